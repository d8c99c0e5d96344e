import { expect, test } from "vitest";
import { pickExcerpt } from "../../src/conversations/excerpt.ts";
import { foldForSearch } from "../../src/conversations/folding.ts";

test.for([
  ["登录", "先看配置。登录页面打不开！然后呢", "登录页面打不开！"],
  ["ﾛｸﾞｲﾝ", "まず設定。ログインできません。", "ログインできません。"],
  ["로그인", "설정을 보세요. 로그인이 안 됩니다.", "로그인이 안 됩니다."],
  ["ОТЧЁТ", "Привет. Нужен отчет сегодня.", "Нужен отчет сегодня."],
  ["strasse", "Hallo. Die Straße fehlt.", "Die Straße fehlt."],
  ["ΟΔΟΣ", "Γεια. Η οδός λείπει.", "Η οδός λείπει."],
  ["istanbul", "Merhaba. İstanbul nerede?", "İstanbul nerede?"],
  ["cafe\u0301", "Bonjour.\nLe café est prêt. Merci.", "Le café est prêt."],
  ["كتاب", "مرحبا. هذا كِتَاب جديد.", "هذا كِتَاب جديد."],
  ["100%_a", "Try it. It is 100%_a now.", "It is 100%_a now."],
])("%s is found in its sentence", ([word, text, sentence]) => {
  expect(pickExcerpt(text, [foldForSearch(word)])).toBe(sentence);
});

test("a long sentence is cut to the part around the word", () => {
  const excerpt = pickExcerpt(`${"größe ".repeat(500)}needle ${"hay ".repeat(500)}`, [foldForSearch("needle")]);
  expect(excerpt).toMatch(/^….{50,70}needle.*…$/);
  expect(excerpt).toHaveLength(160);
});

test.for(["Ærø ", "ﾊﾞｸﾞ ", "ﬃ "])("the cut lands on the word after many of %s, which folding resizes", (filler) => {
  const excerpt = pickExcerpt(`${filler.repeat(500)}Łódź ${"hay ".repeat(500)}`, [foldForSearch("lodz")]);
  expect(excerpt.indexOf("Łódź")).toBe(61);
});
