import { sketchHead } from "../shared/text-sketch.ts";
import { WEIGHT } from "./weights.ts";

// Words that anyone says to a coding agent, or hears from one, in any conversation.
const COMMONPLACE = new Set(
  `a about again ahead all also am an and any anything are as assist at be been but by can carry check code codex continue
  could day did do does done else error everything explain fine fix for from get go going good got great have hello help
  here hey hi how i if in is it its just keep know let like ll look m me more morning my need next no not noted now of ok
  okay on one or please proceed project re ready retry right run s see should so something start sure t tell test testing
  tests thank thanks that the then there this to today try understood up us ve want was we well what where which who why
  will with work working would yes you your`.split(/\s+/),
);
const COMMONPLACE_CJK =
  /你好|您好|继续|繼續|谢谢|謝謝|好的|在吗|你是谁|帮我|帮你|帮助|看看|一下|可以|什么|怎么|运行|测试|请问|こんにちは|ありがとう|続けて|ください|お願いします|안녕하세요|계속|[请的了吗吧呢我你有]/g;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|[^\s\p{P}\p{S}\p{sc=Han}]+/gu;
const ENOUGH_WORDS = Math.ceil(WEIGHT.mostForText / WEIGHT.perContentWord);

/** How unlikely it is that another conversation holds the same text, in points. It depends on the text alone. */
export function distinctiveness(sketched: string): number {
  const words = new Set<string>();
  for (const word of sketchHead(sketched).toLowerCase().replace(COMMONPLACE_CJK, " ").match(WORD) ?? []) {
    if (!COMMONPLACE.has(word) && words.add(word).size >= ENOUGH_WORDS) break;
  }
  return Math.min(WEIGHT.mostForText, words.size * WEIGHT.perContentWord);
}
