import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shortenToolItem } from "../../src/migration/stitch/shorten.ts";
import { measureItem } from "../../src/rollouts/size.ts";
import { PIXEL } from "../support/app-server.ts";
import { FUZZ } from "../support/fuzzing.ts";

test("a shortened output is well-formed text of the planned size, and a shortened call is still JSON", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 400, size: "max" }), (text) => {
    const whole = { type: "function_call_output", call_id: "c", output: text };
    const { item } = shortenToolItem(whole, 3000);
    expect(item.output.isWellFormed()).toBe(true);
    expect(measureItem(item).tools).toBeLessThanOrEqual(measureItem(whole).shortTools);
    expect(item.output === text || item.output.includes("truncated by codex-bridge")).toBe(true);
    const call = shortenToolItem({ type: "function_call", arguments: JSON.stringify({ cmd: text }) }, 3000).item;
    expect(JSON.parse(call.arguments)).toBeTypeOf("object");
  });
  fc.assert(property, FUZZ);
});

test("an image in an output leaves a mark", () => {
  const { item, saved } = shortenToolItem(
    { type: "function_call_output", output: [{ type: "input_image", image_url: PIXEL }] },
    3000,
  );
  expect([item.output, saved > 1500]).toEqual([expect.stringContaining("left out an attachment"), true]);
});
