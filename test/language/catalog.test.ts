import { IntlMessageFormat } from "intl-messageformat";
import { expect, test } from "vitest";
import { describeTurns } from "../../src/language/phrases.ts";
import { createTranslator, inEnglish, MESSAGE_CATALOG } from "../../src/language/translator.ts";
import { detectLanguage, LANGUAGES } from "../../src/shared/language.ts";

const LITERAL = 0;

function namesIn(elements) {
  return elements.flatMap(({ type, value, options = {} }) => [
    ...(type === LITERAL || value === undefined ? [] : [value]),
    ...Object.values(options).flatMap((option) => namesIn(option.value)),
  ]);
}

function valuesTakenBy(message) {
  return new Set(namesIn(new IntlMessageFormat(message, "en", undefined, { ignoreTag: true }).getAst()));
}

test.for(Object.entries(MESSAGE_CATALOG))("%s is in both languages, with the same values", ([, translations]) => {
  expect(Object.keys(translations)).toEqual([...LANGUAGES]);
  const { en, "zh-CN": chinese } = translations;
  expect(valuesTakenBy(chinese)).toEqual(valuesTakenBy(en));
  const hasWords = /[a-z]{2}/i.test(en.replace(/\{\w+\}|Codex|AionUi/g, ""));
  expect(/\p{Script=Han}/u.test(chinese)).toBe(hasWords);
  expect(en).not.toMatch(/rollout|stitch|native session|legacy runtime/i);
});

test("a value is never read as a message", () => {
  expect(createTranslator("zh-CN")("chat.named", { title: "{count} <b>'#'" })).toBe("“{count} <b>'#'”");
});

test.for([
  [{ total: 3, inContext: 3 }, "remembers all 3 turns"],
  [{ total: 3, inContext: 1 }, "remembers 1 of 3 turns"],
  [{ total: 3, inContext: 1, quoted: 2 }, "remembers 1 of 3 turns, and has 2 only as quoted text"],
  [{ total: 1, inContext: 0, quoted: 1 }, "has 1 of 1 turn as quoted text, and no memory of them"],
])("%j is told as it is", ([turns, words]) => {
  expect(describeTurns(inEnglish, turns)).toBe(words);
});

test.for([
  [{ LANG: "zh_CN.UTF-8" }, "zh-CN"],
  [{ LANG: "zh_TW.UTF-8" }, "zh-CN"],
  [{ LANG: "en_US.UTF-8", LC_MESSAGES: "zh_SG" }, "zh-CN"],
  [{ LANG: "en_US.UTF-8", LANGUAGE: "zh_CN:en" }, "zh-CN"],
  [{ LANG: "zh_CN.UTF-8", LC_ALL: "en_GB.UTF-8" }, "en"],
  [{ LANGUAGE: "zh_CN", LC_ALL: "C" }, "en"],
  [{ LANG: "de_DE.UTF-8" }, "en"],
])("%j means %s", ([env, language]) => {
  expect(detectLanguage(env)).toBe(language);
});
