import { expect, test } from "vitest";
import { matchConversationsByTitle } from "../../src/conversations/find-by-title.ts";

const NAMES = [
  { conversationId: "aaaa1111", title: "Café an der Straße" },
  { conversationId: "bbbb2222", title: "Fix the\nlogin" },
  { conversationId: "cccc3333", title: "fix the login" },
  { conversationId: "dddd4444", title: 'Explain "this"', formerTitle: "修复登录" },
  { conversationId: "eeee5555", title: "✓ Done", formerTitle: "Café an der Straße" },
  { conversationId: "ffff6666", title: "Done" },
  { conversationId: "00007777", title: "" },
];

test.for([
  [" “CAFE\u0301 AN DER STRASSE” ", ["aaaa1111"]],
  ["✓ Café an der Straße", ["aaaa1111"]],
  ["[migrated] Café an der Straße", ["aaaa1111"]],
  ["Fix the login", ["bbbb2222", "cccc3333"]],
  ["[legacy] cccc fix the login", ["cccc3333"]],
  ['[original] Explain "this"', ["dddd4444"]],
  ["「修复登录」", ["dddd4444"]],
  ["✓ Done", ["eeee5555"]],
  ["Café", []],
  ["Cafe an der Straße", []],
  ["[legacy] also fix the login", []],
  ['""', []],
  ["✓", []],
])("%j names %j", ([typed, ids]) => {
  expect(matchConversationsByTitle(NAMES, typed).map(({ conversationId }) => conversationId)).toEqual(ids);
});
