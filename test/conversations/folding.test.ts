import { expect, test } from "vitest";
import { findMatches, foldForSearch } from "../../src/conversations/folding.ts";

function marked(text, typed) {
  return findMatches(text, typed.split(" ").map(foldForSearch)).map(({ start, end }) => text.slice(start, end));
}

test.for([
  ["tromso", "Tromsø"],
  ["lodz", "Łódź"],
  ["ŁÓDŹ", "lodz"],
  ["aero", "Ærø"],
  ["thorsmork", "Þórsmörk"],
  ["da", "Đà"],
  ["strasse", "STRAẞE"],
  ["kirmizi", "kırmızı"],
  ["cafe", "cafe\u0301"],
  ["api", "ＡＰＩ"],
  ["office", "oﬃce"],
  ["バグ", "ﾊﾞｸﾞ"],
  ["バグ", "バグ".normalize("NFD")],
  ["한글", "한글".normalize("NFD")],
  ["отчет", "Отчёт"],
  ["замок", "за\u0301мок"],
  ["ωδη", "ᾠδή"],
  ["שלום", "שָׁלוֹם"],
])("%s finds %s, and marks just that among characters that folding resizes", ([typed, word]) => {
  expect(marked(`ß ﬁ e\u0301 😀 ﾊﾟ ㍿ (${word}) Œ`, typed)).toEqual([word]);
});

test.for([
  ["バグ", "ハグ"],
  ["ハグ", "バグ"],
  ["パン", "ﾊﾞﾝ"],
  ["мой", "мои"],
  ["мои", "мой"],
  ["іх", "їх"],
  ["куќа", "кука"],
  ["कुल", "कल"],
  ["ข้าว", "ขาว"],
  ["하", "한"],
  ["moskva", "Москва"],
  ["bei", "北京"],
])("%s does not find %s", ([typed, text]) => {
  expect(foldForSearch(text)).not.toContain(foldForSearch(typed));
});

test("matches come in order, whole, and without overlaps", () => {
  expect(marked("Straße, Maße", "mass s stra")).toEqual(["Stra", "ß", "Maß"]);
});

test("a word that folds to nothing marks nothing", () => {
  expect(marked("café", "\u0301")).toEqual([]);
});
