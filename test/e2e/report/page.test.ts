import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { addAmbiguousChat, addChat, ageHome } from "../../support/aged-home.ts";
import { CHINESE, cardOf, PHONE, test } from "../../support/browser.ts";
import { chainOf, workedLink } from "../../support/chains.ts";

const MARKUP = `</p></script><img src="x" onerror="document.title='owned'"><b>bold`;

function openEveryFold(page) {
  return page.locator("details").evaluateAll((folds) => {
    for (const fold of folds) fold.open = true;
  });
}

test("at 390 px a title is readable, and nothing overflows", async ({ world, openReport }) => {
  const unbroken = "x".repeat(300);
  const { id } = addChat(world, "Rename the billing module before the release", {
    cwd: `/gone/${unbroken}/`.slice(0, 200),
  });
  addAmbiguousChat(world, unbroken);
  chainOf(world, [workedLink(world, "a", 1, (builder) => builder.call("call_a", unbroken, unbroken))]);
  const page = await openReport({ viewport: PHONE });
  await page.addStyleTag({ content: "article { content-visibility: visible; }" });
  await openEveryFold(page);
  await page.fill("#search", "e");
  expect((await cardOf(page, id).locator("h2").boundingBox()).width).toBeGreaterThan(200);
  const overflowing = await page
    .locator("body *")
    .evaluateAll((all) =>
      all.filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML),
    );
  expect(overflowing).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
});

test("every command can be copied by keyboard, and the focus is always visible", async ({ world, openReport }) => {
  addChat(world, "Sound");
  addAmbiguousChat(world, "Twins");
  const page = await openReport({ permissions: ["clipboard-read", "clipboard-write"] });
  const commands = await page.locator(".command code").allTextContents();
  expect(commands).toHaveLength(4);
  const copied = [];
  while (copied.length < commands.length) {
    await page.keyboard.press("Tab");
    const focused = page.locator(":focus");
    const outline = await focused.evaluate((each) => getComputedStyle(each.closest("label") ?? each).outlineStyle);
    expect(outline).toBe("solid");
    if ((await focused.textContent()) !== "Copy") continue;
    await page.keyboard.press("Enter");
    await expect.poll(() => focused.textContent()).toBe("Copied");
    copied.push(await page.evaluate(() => navigator.clipboard.readText()));
  }
  expect(copied).toEqual(commands);
});

test("a chat's text stays text, also when it is marked", async ({ world, openReport }) => {
  const link = workedLink(world, MARKUP, 1, (builder) => builder.call("call_a", MARKUP, MARKUP));
  world.store(link.rows, { name: MARKUP, cwd: `/gone/${MARKUP}` });
  const page = await openReport();
  await page.fill("#search", "<img onerror");
  expect(await page.textContent("article h2")).toBe(MARKUP);
  expect(await page.textContent("mark.current")).toBe("<img");
  expect([await page.locator("img").count(), await page.locator("script").count()]).toEqual([0, 1]);
});

test("under a Chinese locale, none of the page's own words is English", async ({ world, openReport }) => {
  ageHome(world);
  const page = await openReport({ env: CHINESE });
  expect(await page.getAttribute("html", "lang")).toBe("zh-CN");
  await page.fill("#search", "code");
  const ownWords = await page.evaluate(() => {
    const labels = [...document.querySelectorAll("*")].flatMap((each) =>
      each.matches("code") ? [] : [each.title, each.ariaLabel, each.placeholder, each.dataset.speaker],
    );
    for (const each of document.querySelectorAll(".own, .excerpt, #chat, .tools, code, script, style")) each.remove();
    return [...labels, document.documentElement.textContent].join(" ");
  });
  const names = /“.*?”|codex-bridge migrate|gpt-[\w.-]+|Codex|AionUi|Shift|Enter/g;
  expect(ownWords).toContain("一条命令");
  expect(ownWords.replace(names, "").match(/[a-z]{2,}/gi)).toBeNull();
});

test("a report in either language, or of the last release, is replaced by the next", async ({ world }) => {
  const path = world.file("report.html", '<!doctype html>\n<html lang="en" data-generator="codex-bridge">\n<head>');
  for (const [env, language] of [
    [CHINESE, "zh-CN"],
    [{}, "en"],
    [{}, "en"],
  ]) {
    expect((await world.cli(["report", path], { env })).exitCode).toBe(0);
    expect(readFileSync(path, "utf8")).toContain(`<html lang="${language}"`);
  }
});
