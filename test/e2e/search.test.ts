import { expect } from "vitest";
import { row } from "../support/aionui-store.ts";
import { providerTest as test } from "../support/fixture.ts";

async function excerpts(world, words) {
  const { conversations } = await world.json("status", "--search", words);
  return conversations.map(({ excerpt }) => excerpt);
}

test("a search covers the answers that only a rollout has, legacy turns and those made since a migration", async ({
  world,
}) => {
  const { builder, rows } = world.fabricate(["Profile the invoice export"]);
  builder.reply("It is slow. The culprit is the aardvark cache. Shall I go on?").write(world.codexHome);
  const id = world.store(rows);
  world.seedMissing();
  expect(await excerpts(world, "AARDVARK culprit")).toEqual(["The culprit is the aardvark cache."]);

  const bridge = await world.start();
  world.model.script = () => [{ deltas: ["Ask the buf", "falo."] }];
  await bridge.prompt(id, "Who knows about herons?");
  await bridge.migrate(id);
  expect(await excerpts(world, "capybara")).toEqual([]);
  world.model.script = () => ["The capybara does."];
  await bridge.prompt(id, "And about dingoes?");
  for (const [words, excerpt] of [
    ["herons", "Who knows about herons?"],
    ["buffalo", "Ask the buffalo."],
    ["dingoes", "And about dingoes?"],
    ["capybara", "The capybara does."],
  ]) {
    expect(await excerpts(world, words)).toEqual([excerpt]);
  }
  expect(await excerpts(world, "capybara billing")).toEqual([]);
  expect((await bridge.prompt(id, "/legacy capybara")).notices).toContain("“The capybara does.”");
});

test("a title and an excerpt stay text in a chat", async ({ world }) => {
  world.store([row.user("Mail me@example.com or see www.example.com", Date.now())], {
    name: "# Sign in at http://localhost/x",
  });
  const bridge = await world.start();
  const { notices } = await bridge.prompt(await bridge.newSession(), "/legacy mail");
  expect(notices).toContain(String.raw`- \# Sign in at http\://localhost/x`);
  expect(notices).toContain(String.raw`“Mail me\@example.com or see www\.example.com”`);
});
