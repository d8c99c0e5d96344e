import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mayCallIdBeUnique } from "../../src/resolver/call-ids.ts";
import { findAgreedClockOffset } from "../../src/resolver/clock.ts";
import { compareWording } from "../../src/resolver/wording/compare.ts";
import { findShownLengthLimit } from "../../src/resolver/wording/cuts.ts";
import { isIndentedOtherwise } from "../../src/resolver/wording/indentation.ts";
import { FUZZ } from "../support/fuzzing.ts";

const NO_HABITS = { isLowerCased: false, hasNoSigns: false, limits: [] };
const KEY = "sk-live-4f9a0c7d21b84e6fa3c5";
const LONG = `Explain why the export hangs. ${"It reads the ledger in small pages and sums them. ".repeat(12)}Then fix it.`;
const GUIDE = "See [the guide](https://example.org/guide) first.";

const asPrompt = (sent, stored, habits) => compareWording({ prompt: sent }, stored, { ...NO_HABITS, ...habits });
const asAnswer = (messages, stored) => compareWording({ messages: [messages].flat() }, stored, NO_HABITS);

test.for([
  ["spacing", "Fix  the\r\n\r\n  test", "Fix the test"],
  ["entities", 'if a < b && c == "d"', "if a &lt; b &amp;&amp; c == &quot;d&quot;"],
  ["typography", 'it\'s "done" - really...', "it’s “done” — really…"],
  ["colours", "\u001b[31mFAIL\u001b[0m cart.test.ts", "FAIL cart.test.ts"],
  ["emphasis", "**Cause:** a _stale_ `cache_key`", "Cause: a stale cache_key"],
  ["all markup signs", "## Done\n`max_rows` > 2", "Done maxrows 2"],
  ["a list", "Steps:\n- build\n- test", "Steps:\n• build\n• test"],
  ["a table", "| a | b |\n|---|---|\n| 1 | 2 |", "a b\n1 2"],
  ["HTML", "**Cause:** `List<T>`\n\n- one", "<p><b>Cause:</b> <code>List&lt;T&gt;</code></p><ul><li>one</li></ul>"],
  ["a link's text", GUIDE, "See the guide first."],
  ["a link's target", GUIDE, "See https://example.org/guide first."],
  ["a link in brackets", GUIDE, "See the guide (https://example.org/guide) first."],
  ["a link as HTML", GUIDE, 'See <a href="https://example.org/guide">the guide</a> first.'],
  [
    "a link as in Slack",
    `${GUIDE} 已修改 \`a\`，通过。`,
    "See <https://example.org/guide|the guide> first. 已修改 `a`，通过。",
  ],
  ["an address made a link", "See https://example.org now", "See [https://example.org](https://example.org) now"],
  ["dashes", "It's fine -- use 3-5 workers", "It’s fine — use 3–5 workers"],
  ["French spacing", 'Pourquoi "ça" échoue? Vérifie: merci', "Pourquoi « ça » échoue\u00a0? Vérifie\u00a0: merci"],
  ["a list of tasks", "- [x] write tests\n- [ ] publish", "☑ write tests\n☐ publish"],
  ["emoji", "✅ All tests pass 🎉", "All tests pass"],
])("a host that changes %s has the same text", ([, sent, stored]) => {
  expect(asAnswer(sent, stored)).toBe("same");
});

test.for([
  ["a label", `Deploy with ${KEY} today`, "Deploy with [REDACTED] today"],
  ["stars", `TOKEN=${KEY} make deploy`, "TOKEN=******** make deploy"],
  ["its ends", `Deploy with ${KEY} today`, "Deploy with sk-li…a3c5 today"],
  ["nothing", `Deploy with ${KEY} today`, "Deploy with today"],
  ["a name", "Write to Mei Tanaka at mei@example.org", "Write to <PERSON> at [email]"],
  ["a word of its language", "Überweise an DE89 3704 0044 0532 0130 00 die Miete", "Überweise an [entfernt] die Miete"],
  ["two stars", "请给张小明写一封感谢信", "请给张**写一封感谢信"],
  ["a cut with dots", LONG, `${LONG.slice(0, 93)}…`],
  ["a cut with a note", LONG, `${LONG.slice(0, 60)}\n[… 400 characters omitted …]\n${LONG.slice(-60)}`],
  ["a cut at a limit", LONG, LONG.slice(0, 256)],
  ["a block of code", "Run this:\n```sh\nmake all\n```\nThen wait.", "Run this:\nThen wait."],
  ["a mention", "Read /home/mei/shop/src/cart.ts again", "Read @cart.ts again"],
  ["a variable", "Look in /srv/atlas/src again", "Look in $PROJECT/src again"],
  ["the home folder", "Read /home/mei/notes.txt again", "Read ~/notes.txt again"],
])("a part that the host has replaced by %s is explained", ([, sent, stored]) => {
  expect(asPrompt(sent, stored)).toBe("shortened");
});

test.for([
  ["Port the parser to C++", "Port the parser to C#"],
  ["Port the parser to C#", "Port the parser to C"],
  ["Keep rows where total > 0", "Keep rows where total <= 0"],
  ["Set the offset to -5 now", "Set the offset to 5 now"],
  ["Run rm -rf / tmp please", "Run rm -rf /tmp please"],
  ["Rename getUser in the cart", "Rename getuser in the cart"],
  ["Change the <b> in the cart", "Change the <i> in the cart"],
  ["Block the address 10.4.2.17 now", "Block the address 0.0.0.0 now"],
  ["Clean out /srv/prod/backups today", "Clean out ~/backups today"],
  ["Call merge(first, args) inside it", "Call merge(...args) inside it"],
  ["Call login(user) inside it", "Call login(password) inside it"],
  ["Solve x² + 10³ for me", "Solve x2 + 103 for me"],
  ["Match the pattern a.b here", "Match the pattern a\\.b here"],
  ["Make it return Promise<void> here", "Make it return Promise here"],
  ["Deploy the worker to production now", "Deploy the worker to $STAGING now"],
  ["Begin the title with RELEASE today", "Begin the title with [WIP] today"],
  ["Send the invoice to bob@corp.io", "Send the invoice to alice@example.com"],
  ["Add this:\n# 0 3 * * * purge.sh", "Add this:\n0 3 * * * purge.sh"],
  ["Close ticket 123", "Close ticket 12"],
  ["Apply this:\n+ the cart limit\nThanks", "Apply this:\n- the cart limit\nThanks"],
  [GUIDE, GUIDE.replace("/guide", "/other")],
  [GUIDE, 'See <a href="https://example.org/other">the guide</a> first.'],
  ["Run this now:\n```sh\nmake all\n```", "Run this now:\n```sh\nmake any\n```"],
  [`Deploy with ${KEY} not today but on Friday`, "Deploy with [REDACTED] today but on Friday"],
  [`Deploy with ${KEY} today`, `Deploy with ${KEY.replace("4f", "5e")} today`],
  [`${LONG.slice(0, 100).trim()} too`, LONG.slice(0, 100).trim()],
  [LONG.replace("sums", "adds"), LONG],
  ["In the cart:\nFix the totals\nUse tabs", "In the cart:\nFix the totals\nUse spaces"],
])("nothing explains %j beside %j", ([sent, stored]) => {
  expect(["edited", undefined]).toContain(asPrompt(sent, stored));
});

test("case and signs may be lost only by a host that has kept none anywhere", () => {
  const sent = "Fix the Cart, please.";
  expect(asPrompt(sent, "fix the cart, please.")).toBe("edited");
  expect(asPrompt(sent, "fix the cart, please.", { isLowerCased: true })).toBe("same");
  expect(asPrompt(sent, "Fix the Cart please")).toBe("edited");
  expect(asPrompt(sent, "Fix the Cart please", { hasNoSigns: true })).toBe("same");
});

test("a prompt can be wrapped in lines or sentences, but not in quotation marks", () => {
  const typed = "Fix the cart.";
  expect(asPrompt(`Be brief.\n\n${typed}\n\nThen stop.`, typed)).toBe("wrapped");
  expect(asPrompt(`${typed} Answer in French.`, typed)).toBe("extended");
  expect(asPrompt(`Someone asked "${typed}" Is that wise?`, typed)).toBeUndefined();
});

test("a text that is only a mark, or whose middle is one, does not fit every other", () => {
  expect(asPrompt("Paste the text of the lines here", "[Pasted text #1 +30 lines]")).toBeUndefined();
  expect(asPrompt("Profile the cart\nat step 1\nat step 2", "Fix the cart\n[…]\nat step 2\nThanks")).toBeUndefined();
});

test("the messages of a turn may be run together, but none may gain words", () => {
  const messages = ["I'll look first.", "Found it.", "It is fixed."];
  expect(asAnswer(messages, "I'll look first.It is fixed.")).toBe("same");
  expect(asAnswer(messages, "I'll look first. It is not fixed.")).not.toBe("same");
});

test.for([
  ["for x in xs:\n    total += x\nprint(total)", "for x in xs:\n    total += x\n    print(total)", true],
  ["tls:\n  port: 443", "tls:\n    port: 443", true],
  ["if a:\n\tb\n\t\tc", "if a:\n  b\n    c", false],
  ["if a:\r\n    b", "if a:\n    b\n", false],
  ["if a:\n    b", "if a:\n b", false],
])("%j is indented otherwise than %j: %s", ([sent, stored, expected]) => {
  expect(isIndentedOtherwise(sent, stored)).toBe(expected);
});

test.for(["a...", "a@", "*a ", "<a>", "[a](", "<!--", "| ", "xxxx ", "\\.", "`", "A_", "/a?b="])(
  "two long texts that are full of %j are told apart",
  (unit) => {
    const filler = unit.repeat(40_000);
    const verdict = asPrompt(`Start ${filler} alpha ${filler} end`, `Start ${filler} beta ${filler} end`);
    expect(["edited", undefined]).toContain(verdict);
  },
);

test("a limit shows once two texts have been cut at it", () => {
  expect(findShownLengthLimit([LONG.slice(0, 93), LONG.slice(5, 98), "ok"])).toBe(93);
  expect(findShownLengthLimit([LONG.slice(0, 93), "ok"])).toBeUndefined();
});

test("changing one letter or digit anywhere is never explained", () => {
  const text = `## Result\n\n${GUIDE}\n\n- **Cause:** \`total\` was 12\n\n\`\`\`ts\nconst rows = 3;\n\`\`\`\n${LONG}`;
  const places = [...text.matchAll(/[a-z\d]/g)].map(({ index }) => index);
  const property = fc.property(fc.constantFrom(...places), fc.boolean(), (at, isPrompt) => {
    const changed = `${text.slice(0, at)}${text[at] === "q" ? "7" : "q"}${text.slice(at + 1)}`;
    expect(isPrompt ? asPrompt(changed, text) : asAnswer(changed, text)).toBe("edited");
  });
  fc.assert(property, FUZZ);
});

test.for([
  ["call_Xk29fQ7bLw01sdT3", true],
  ["toolu_01A09q90qw90lq917835lq9", true],
  ["0b4f6c1e-8d2a-4f7b-9c3e-5a1d7e9f2b60", true],
  ["functions.shell:0", false],
  ["functions.getUserProfileById:12", false],
  ["call_0000000000000017", false],
  ["call_1768467600123", false],
  ["call_7", false],
])("the call id %s may be unique: %s", ([id, expected]) => {
  expect(mayCallIdBeUnique(id)).toBe(expected);
});

test("a clock is off only if at least three conversations, and most, agree on how much", () => {
  const off = 11_820_000;
  expect(findAgreedClockOffset([off, off + 900, off - 400, 80])).toBeCloseTo(off, -4);
  expect(findAgreedClockOffset([off, off + 900])).toBeUndefined();
  expect(findAgreedClockOffset([off, off, off, 80, 5e6, 9e6])).toBeUndefined();
});
