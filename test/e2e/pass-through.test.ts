import { once } from "node:events";
import * as fc from "fast-check";
import { expect } from "vitest";
import { inProject } from "../support/codex-versions.ts";
import { providerTest as test } from "../support/fixture.ts";

function startEchoing(world) {
  const bridge = world.spawn({
    env: { CODEX_BRIDGE_ACP: inProject("test/support/programs/echo-agent.js") },
    isChecked: false,
  });
  bridge.answers = {};
  const lines = [];
  bridge.on("line", (line) => lines.push(line));
  return async (bytes, cuts, count) => {
    const edges = [0, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
    for (const [index, start] of edges.slice(0, -1).entries()) {
      await new Promise((written) => bridge.child.stdin.write(bytes.subarray(start, edges[index + 1]), written));
    }
    while (lines.length < count) await once(bridge, "line");
    return Buffer.concat(lines.splice(0));
  };
}

const id = fc.oneof(fc.integer().map(String), fc.string().map(JSON.stringify), fc.constant("12345678901234567890"));
const oddJson = fc.constantFrom("1.0", "1e400", "-0", '"\\u00e9\\ud800"', '{"a":1,"a":2}', "9007199254740993");
const payload = fc.oneof(fc.json({ stringUnit: "binary" }), oddJson);
const method = fc.constantFrom(
  "_dsh/cordis/run",
  "session/update",
  "session/prompt",
  "session/new",
  "session/load",
  "session/cancel",
  "session/request_permission",
  "authenticate",
  "$/cancel_request",
  "future/method",
);
const space = fc.constantFrom("", " ", "\t");
const line = fc
  .tuple(
    fc.constantFrom("request", "notification", "result", "error"),
    id,
    method,
    payload,
    space,
    fc.constantFrom("\n", "\r\n"),
  )
  .map(([kind, id, method, value, gap, end]) => {
    const call = `"method":"${method}","params":{"sessionId":"other",${gap}"_meta":{"dsh":${value}}}`;
    const members = {
      request: `"id":${gap}${id},${call}`,
      notification: call,
      result: `"result":${value},"id":${id}`,
      error: `"id":${id},"error":{"code":1,"message":"m","data":${value}}`,
    };
    return `{"jsonrpc":"2.0",${members[kind]},"unknown":${value}}${gap}${end}`;
  });

test("arbitrary messages leave the bridge as they came, however they are cut into chunks", async ({ world }) => {
  const roundTrip = startEchoing(world);
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 1, maxLength: 12 }),
    fc.array(fc.nat(), { maxLength: 10 }),
    async (lines, cuts) => {
      const bytes = Buffer.from(lines.join(""));
      expect((await roundTrip(bytes, cuts, lines.length)).toString()).toBe(bytes.toString());
    },
  );
  await fc.assert(property, { seed: 2026, numRuns: 200 });
});

test("a 60 MB line passes both ways unchanged", async ({ world }) => {
  const bytes = Buffer.from(
    `{"jsonrpc":"2.0", "id":1,"method":"_big","params":{"text":"${"ü".repeat(30_000_000)}"}}\n`,
  );
  expect((await startEchoing(world)(bytes, [], 1)).equals(bytes)).toBe(true);
});
