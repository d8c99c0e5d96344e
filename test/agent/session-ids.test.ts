// Fails when the installed SDK or codex-acp gains a place for a session id that the bridge does not handle.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { set } from "es-toolkit/compat";
import { expect, test } from "vitest";
import { CONNECTION_METHODS } from "../../src/agent/router.ts";
import { CALL_KINDS } from "../../src/agent/session/call-kinds.ts";
import { withClientIdInError, withClientIds } from "../../src/agent/session-ids.ts";
import { EXTENSIONS } from "../../src/codex/acp-methods.ts";
import { STOCK_ACP } from "../support/codex-versions.ts";

const { $defs } = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.unstable.json");

/** The dotted paths at which a schema holds a session id. `0` stands for each item of a list. */
function idPathsIn(schema, path = [], entered = []) {
  if (typeof schema !== "object") return [];
  const name = schema.$ref?.split("/").at(-1);
  if (name === "SessionId") return [path.join(".")];
  if (entered.includes(name)) return [];
  const alternatives = [schema.allOf, schema.anyOf, schema.oneOf].flatMap((list) => list ?? []);
  const paths = [
    ...(name ? idPathsIn($defs[name], path, [...entered, name]) : []),
    ...alternatives.flatMap((each) => idPathsIn(each, path, entered)),
    ...idPathsIn(schema.items, [...path, 0], entered),
    ...idPathsIn(schema.additionalProperties, [...path, "anyKey"], entered),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, each]) => idPathsIn(each, [...path, key], entered)),
  ];
  return [...new Set(paths)];
}

/** `side` is the one that receives the call. */
function placesIn(side, areResponses) {
  return Object.entries($defs)
    .filter(([name, schema]) => schema["x-side"] === side && name.endsWith("Response") === areResponses)
    .flatMap(([, schema]) => idPathsIn(schema).map((path) => ({ method: schema["x-method"], path })));
}

test.for(placesIn("client", false))("$path in $method reaches the client under its own id", ({ path }) => {
  const rename = (id) => (id === "native" ? "client's" : id);
  expect(withClientIds(set({}, path, "native"), rename)).toEqual(set({}, path, "client's"));
});

test("every call to the agent that names a session is routed", () => {
  const places = placesIn("agent", false);
  expect(places.length).toBeGreaterThan(10);
  expect(places.filter(({ method, path }) => path !== "sessionId" || !CALL_KINDS.has(method))).toEqual([]);
});

test("the only answers that name a session are those of the methods that make or list them", () => {
  expect([...placesIn("agent", true), ...placesIn("client", true)]).toEqual([
    { method: "session/new", path: "sessionId" },
    { method: "session/list", path: "sessions.0.sessionId" },
    { method: "session/fork", path: "sessionId" },
  ]);
});

test("each of codex-acp's own session methods is routed", () => {
  const named = readFileSync(STOCK_ACP, "utf8").matchAll(/_METHOD\d* = "([\w/]*session\/[\w/]+)"/g);
  const methods = [...new Set([...named].map(([, method]) => method))];
  expect(methods).toContain("_session/steering");
  const isHandled = (method) =>
    CALL_KINDS.has(method) || CONNECTION_METHODS.has(method) || method === EXTENSIONS.list_changes;
  expect(methods.filter((method) => !isHandled(method))).toEqual([]);
});

test("a message or an error that names no renamed session is left as it is", () => {
  const params = { sessionId: "other", update: { content: [{ sessionId: 7 }, null] } };
  expect(withClientIds(params, (id) => id)).toBe(params);
  const failure = (sessionId) => ({ id: 1, error: { code: -32002, message: "Gone", data: { sessionId } } });
  expect(withClientIdInError("client's", "native", failure("other"))).toBeUndefined();
  expect(withClientIdInError("client's", "native", failure("native"))).toEqual(failure("client's"));
});
