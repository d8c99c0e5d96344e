import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { row } from "../../support/aionui-store.ts";
import { test, visibleTitles } from "../../support/browser.ts";

function addNamed(world, name, prompts) {
  return world.store(world.fabricate(prompts).rows, { name });
}

function addForgotten(world, name, prompt, options) {
  const time = world.nextHour();
  return world.store([row.user(prompt, time), row.assistant("Noted.", time + 900)], { name, ...options });
}

async function search(page, words) {
  await page.fill("#search", words);
  return visibleTitles(page);
}

/** The match that the reader is at, if it is on the screen and nothing covers it. */
function currentMatch(page) {
  return page.locator("mark.current").evaluate((mark) => {
    const { x, y, width, height } = mark.getBoundingClientRect();
    const isSeen = document.elementFromPoint(x + width / 2, y + height / 2) === mark;
    return isSeen && { marked: mark.textContent, within: mark.parentElement.textContent };
  });
}

test("only the chats' own text is searched, and the count is that of the visible cards", async ({
  world,
  openReport,
}) => {
  addNamed(world, "Exports", ["Profile the aardvark export"]);
  addForgotten(world, "Gone", "Feed the aardvark", { cwd: "/srv/zoo" });
  addNamed(world, "Billing", ["Rename the module"]);
  const page = await openReport();
  for (const word of ["migrate", "remembers", "ready", "Details", "Copy", "quoted"]) {
    expect(await search(page, word), word).toEqual([]);
  }
  expect(await page.textContent("#result")).toBe("No chat matches.");
  expect(await search(page, "billing rename")).toEqual(["Billing"]);
  expect(await search(page, "srv/zoo")).toEqual(["Gone"]);
  expect(await search(page, "aardvark")).toEqual(["Gone", "Exports"]);
  expect(await page.textContent("#result")).toContain("Chat 1 of 2");
  await page.click('nav [data-status="missing"]');
  expect(await visibleTitles(page)).toEqual(["Gone"]);
  expect(await page.textContent("#result")).toContain("Chat 1 of 1");
});

test("a match is marked and reached, and the keyboard goes to the next and the previous", async ({
  world,
  openReport,
}) => {
  const steps = Array.from({ length: 30 }, (_, index) => `Audit ledger number ${index * 7919}`);
  addForgotten(world, "Short", "Another capybara");
  addNamed(world, "Long", [...steps, "At last the Capybara"]);
  const page = await openReport();
  await page.locator("#search").pressSequentially("capybara");
  expect(await currentMatch(page)).toEqual({ marked: "Capybara", within: "At last the Capybara" });
  await page.keyboard.press("Shift+Enter");
  expect(await currentMatch(page)).toEqual({ marked: "capybara", within: "Another capybara" });
  expect(await page.textContent("#result")).toBe("Chat 2 of 2 · match 1 of 1");
  expect(await page.textContent("#chat")).toBe("Short");
  await page.keyboard.press("Enter");
  expect(await currentMatch(page)).toMatchObject({ within: "At last the Capybara" });
  await search(page, "");
  await expect.poll(() => page.locator("mark, details[open]").count()).toBe(0);
});

test("after Back, the cards are those that the box and the filter ask for", async ({ world, openReport }) => {
  addNamed(world, "Exports", ["Profile the aardvark export"]);
  addNamed(world, "Billing", ["Rename the module"]);
  addForgotten(world, "Gone", "Feed the aardvark");
  const page = await openReport();
  await page.click('nav [data-status="ready_for_migration"]');
  await search(page, "aardvark");
  await page.goto(pathToFileURL(world.file("elsewhere.html", "<p>Elsewhere</p>")).href);
  await page.goBack();
  await expect.poll(() => visibleTitles(page)).toEqual(["Exports"]);
  expect(await page.inputValue("#search")).toBe("aardvark");
  expect(await page.textContent("#result")).toContain("Chat 1 of 1");
});

test("the report, status and /legacy fold letters alike", async ({ world, openReport }) => {
  addForgotten(world, "North", "Große Ærø ferry to Tromsø");
  addForgotten(world, "East", "A train to Łódź");
  addForgotten(world, "Embrace", "ハグの意味");
  addForgotten(world, "Defect", "このﾊﾞｸﾞを直して");
  const page = await openReport();
  const bridge = await world.start();
  const session = await bridge.newSession();
  for (const [typed, title, marked] of [
    ["tromso", "North", "Tromsø"],
    ["lodz", "East", "Łódź"],
    ["バグ", "Defect", "ﾊﾞｸﾞ"],
    ["ハグ", "Embrace", "ハグ"],
  ]) {
    expect(await search(page, typed)).toEqual([title]);
    expect(await currentMatch(page)).toMatchObject({ marked });
    expect((await world.json("status", "--search", typed)).conversations).toMatchObject([{ title }]);
    const { notices } = await bridge.prompt(session, `/legacy ${typed}`);
    expect(notices.match(/North|East|Embrace|Defect/g)).toEqual([title]);
  }
});
