// The report as a person has it: written by the command, and opened from its file in Chromium.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect } from "vitest";
import which from "which";
import { test as inWorld } from "./fixture.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const CHROMIUM = NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const CHINESE = { LC_ALL: "zh_CN.UTF-8", LANGUAGE: "" };
export const PHONE = { width: 390, height: 844 };

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads from this pattern which fixtures are needed.
async function launchBrowser({}, use) {
  const browser = CHROMIUM && (await chromium.launch({ executablePath: CHROMIUM, args: OFFLINE }));
  await use(browser);
  await browser?.close();
}

/** `openReport` writes a new report and gives its page. No page may have an error, or ask for anything but a file. */
export const test = inWorld.extend({
  browser: [launchBrowser, { scope: "file" }],
  openReport: async ({ world, browser, skip }, use) => {
    skip(!browser, "No Chromium is on PATH");
    const complaints = [];
    await use(async ({ env, ...options } = {}) => {
      const { stdout: path } = await world.cli(["report"], { env, reject: true });
      const page = await browser.newPage(options);
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      page.on("request", (request) => request.url().startsWith("file:") || complaints.push(request.url()));
      await page.goto(pathToFileURL(path).href);
      return page;
    });
    for (const context of browser.contexts()) await context.close();
    expect(complaints).toEqual([]);
  },
});

export function cardOf(page, conversationId) {
  return page.locator(`article[id="${conversationId}"]`);
}

export function commandOf(card) {
  return card.locator(".next code").textContent();
}

export function visibleTitles(page) {
  return page.locator("article:visible h2").allTextContents();
}

/** The mark of each turn, which is "" for one that the model remembers. */
export function turnMarksOf(card) {
  return card.locator("h3").evaluateAll((all) => all.map((heading) => heading.querySelector("b")?.textContent ?? ""));
}

/** Runs a command of the page as it is printed. */
export async function runPrinted(world, command) {
  const [program, ...args] = command.split(" ");
  expect(program).toBe("codex-bridge");
  const { exitCode, stdout, stderr } = await world.cli([...args, "--json"]);
  expect(exitCode, `${command}\n${stdout}${stderr}`).toBe(0);
  return JSON.parse(stdout);
}
