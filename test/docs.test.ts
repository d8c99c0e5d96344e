import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { inProject } from "./support/codex-versions.ts";

const PAGES = globSync(["*.md", "docs/**/*.md", "src/**/*.md"], { cwd: inProject("") }).map(inProject);

function listAnchors(page) {
  const headings = readFileSync(page, "utf8").matchAll(/^#+ (.*)$/gm);
  return [...headings].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(" ", "-")
      .replace(/[^\w-]/g, ""),
  );
}

function isBroken(link, page) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(target) || (anchor !== undefined && !listAnchors(target).includes(anchor));
}

test("every link in the docs leads to a file, and to a heading in it", () => {
  const broken = PAGES.flatMap((page) => {
    const links = [...readFileSync(page, "utf8").matchAll(/\]\((?!https:)([^)]+)\)/g)].map(([, link]) => link);
    return links.filter((link) => isBroken(link, page)).map((link) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
});

test("every source file that the docs name exists", () => {
  const files = globSync("{src,test,bench,browser}/**/*.ts", { cwd: inProject(""), exclude: ["**/node_modules"] });
  const paths = files.map((file) => `/${file.replaceAll("\\", "/")}`);
  const named = PAGES.flatMap((page) => [...readFileSync(page, "utf8").matchAll(/`([\w/.-]+\.ts)`/g)]);
  expect(named.length).toBeGreaterThan(20);
  expect(named.map(([, name]) => name).filter((name) => !paths.some((path) => path.endsWith(`/${name}`)))).toEqual([]);
});
