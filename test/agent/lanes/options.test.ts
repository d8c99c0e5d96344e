import { expect, test } from "vitest";
import { buildOptionAnswer, requestedChoices } from "../../../src/agent/lanes/requested-options.ts";
import { collectCurrentValues, withCurrentMode, withOfferedValues } from "../../../src/agent/pickers.ts";

const MODE = { id: "mode", type: "select", currentValue: "read-only", options: [{ value: "read-only" }] };
const MODEL = {
  id: "model",
  type: "select",
  currentValue: "usual",
  options: [{ value: "usual" }, { group: "older", options: [{ value: "old" }] }],
};
const SWITCH = { id: "fast", type: "boolean", currentValue: false };

test.for([
  ["session/set_mode", { modeId: "agent" }, { mode: "agent" }],
  ["session/set_mode", { modeId: 7 }, {}],
  ["session/set_config_option", { configId: "mode", value: "agent" }, { mode: "agent" }],
  ["session/set_config_option", { configId: "verbosity", value: "low" }, {}],
  ["session/set_model", { modelId: "usual[high]" }, { model: "usual", reasoning_effort: "high" }],
  ["session/set_model", { modelId: "usual" }, { model: "usual" }],
  ["session/load", { configOptions: [{ configId: "mode", value: "agent" }, null] }, { mode: "agent" }],
  ["session/fork", {}, {}],
])("%s with %j chooses %j", ([method, params, expected]) => {
  expect(requestedChoices({ method, params })).toEqual(expected);
});

test("only set_config_option is answered with the options", () => {
  const answerTo = (method) => buildOptionAnswer({ method }, { configOptions: [MODE] });
  expect([answerTo("session/set_config_option"), answerTo("session/set_mode")]).toEqual([
    { configOptions: [MODE] },
    {},
  ]);
});

test("a mode is shown in both of its pickers", () => {
  const pickers = { modes: { currentModeId: "read-only", availableModes: [] }, configOptions: [MODE, MODEL] };
  expect(withCurrentMode(pickers, "agent")).toEqual({
    modes: { currentModeId: "agent", availableModes: [] },
    configOptions: [{ ...MODE, currentValue: "agent" }, MODEL],
  });
});

test("a wanted value is taken only if it is on offer, also in a group", () => {
  const configOptions = withOfferedValues([MODE, MODEL, SWITCH], { mode: "yolo", model: "old", fast: "on" });
  expect(configOptions).toEqual([MODE, { ...MODEL, currentValue: "old" }, SWITCH]);
  expect(collectCurrentValues({ configOptions })).toEqual({ mode: "read-only", model: "old" });
});
