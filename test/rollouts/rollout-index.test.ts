import { appendFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { summaryOf } from "../../src/rollouts/read-rollout.ts";
import { Relevance } from "../../src/rollouts/relevance.ts";
import { RolloutIndex } from "../../src/rollouts/rollout-index.ts";
import { IndexCache } from "../../src/store/index-cache.ts";
import { RolloutBuilder } from "../support/rollout-builder.ts";
import { scratchFolder } from "../support/scratch.ts";

function setUp(options) {
  const home = scratchFolder();
  const builder = new RolloutBuilder(options).turn("first", "one").turn("second", "two".repeat(400));
  const path = builder.write(home);
  utimesSync(path, 1000, 1000);
  const index = new RolloutIndex(home, IndexCache.inMemory());
  const prompts = async (workspace = builder.cwd, prompt = "first") => {
    await index.refresh(new Relevance([{ workspaces: [workspace], turns: [{ prompt }] }]));
    return [...index.complete()].flatMap(({ reading }) => summaryOf(reading).turns.map((turn) => turn.prompts[0]));
  };
  // A change that only a second reading of those bytes would show.
  const tamper = () => writeFileSync(path, readFileSync(path, "utf8").replaceAll("first", "FIRST"));
  return { builder, path, prompts, tamper };
}

test("an unchanged file is not read again", async () => {
  const { path, prompts, tamper } = setUp();
  await prompts();
  tamper();
  utimesSync(path, 1000, 1000);
  expect(await prompts()).toEqual(["first", "second"]);
});

test("a grown file is read from where it ended", async () => {
  const { builder, path, prompts, tamper } = setUp();
  await prompts();
  tamper();
  builder.lines = [];
  appendFileSync(path, builder.turn("third", "three").text);
  expect(await prompts()).toEqual(["first", "second", "third"]);
});

test("a file that was rewritten is read anew, even if it is now longer", async () => {
  const { builder, path, prompts } = setUp();
  await prompts();
  writeFileSync(path, new RolloutBuilder({ id: builder.id }).turn("first", "uno".repeat(2000)).text);
  expect(await prompts()).toEqual(["first"]);
});

test("a rollout is read on only once it could matter", async () => {
  const { prompts } = setUp({ header: { source: "cli" } });
  expect(await prompts("/elsewhere")).toEqual([]);
  expect(await prompts(undefined, "another prompt")).toEqual([]);
  expect(await prompts()).toEqual(["first", "second"]);
});
