import { expect, test } from "vitest";
import { unwrapServiceError } from "../../src/codex/acp-errors.ts";
import { isOlderVersion } from "../../src/codex/codex-command.ts";
import {
  chooseOfferedModel,
  findRefusedDefault,
  isNewerThanCatalog,
  modelsUpTo,
} from "../../src/shared/model-offer.ts";

function listed(slug, isOffered = true) {
  return { slug, isOffered, compHash: null };
}

function offer(model, usesChatGpt = true) {
  return { model, usesChatGpt, catalog: [listed("hidden", false), listed("gpt-6.1-sol"), listed("gpt-5.5")] };
}

test.for([
  ["its own, while that is offered", offer("gpt-6.1-sol"), "gpt-5.5", "gpt-5.5"],
  ["the configured one, for a retired one", offer("gpt-5.5"), "gpt-5.4", "gpt-5.5"],
  ["the default, if ChatGPT lacks the configured one too", offer("gpt-5.4"), "gpt-5.4", "gpt-6.1-sol"],
  ["any configured one, on another provider", offer("local", false), "gpt-5.4", "local"],
  ["a hidden one that is configured", offer("hidden"), null, "hidden"],
  ["no hidden one otherwise", offer(null), "hidden", "gpt-6.1-sol"],
])("a session gets %s", ([, models, wanted, expected]) => {
  expect(chooseOfferedModel(models, wanted)).toBe(expected);
});

test("only ChatGPT refuses a configured model that its catalog lacks", () => {
  expect([offer("gpt-5.4"), offer("gpt-5.4", false), offer(null)].map(findRefusedDefault)).toEqual([
    "gpt-5.4",
    undefined,
    undefined,
  ]);
});

test("a model's age is told by its number", () => {
  const catalog = ["gpt-5", "gpt-5.3-codex", "gpt-5.4-mini", "gpt-5.5", "gpt-5.10", "gpt-6-sol", "gpt-daybreak"].map(
    (slug) => listed(slug),
  );
  expect(modelsUpTo(catalog, "5.4")).toEqual(catalog.slice(0, 3));
  expect(
    ["gpt-7", "gpt-6.2", "gpt-6.1-luna", "gpt-5.4", "local"].filter((slug) => isNewerThanCatalog(offer(null), slug)),
  ).toEqual(["gpt-7", "gpt-6.2"]);
});

test("versions are compared part by part", () => {
  const olderThanBundled = (version) => isOlderVersion(version.split(".").map(Number), [0, 177, 4]);
  expect(["0.99.9", "0.177.3", "0.177.4", "0.177.10", "1.0.0"].filter(olderThanBundled)).toEqual(["0.99.9", "0.177.3"]);
});

test.for([
  ['{"type":"error","status":400,"error":{"message":"No such {model}."}}', "No such {model}."],
  ['unexpected status 400: {"detail":"Too old."}, request id: 7', "unexpected status 400: Too old., request id: 7"],
  ["A brace { that is no JSON }", "A brace { that is no JSON }"],
])("the failure %s is put in plain words", ([text, expected]) => {
  expect(unwrapServiceError(text)).toBe(expected);
});
