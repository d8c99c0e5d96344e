import { setImmediate as nextTask } from "node:timers/promises";
import { expect, test } from "vitest";
import { AT_ONCE, CallQueue } from "../../../src/agent/session/call-queue.ts";

function recordingQueue() {
  const queue = new CallQueue();
  const log = [];
  const add = (name, { mayStart = AT_ONCE, signal = new AbortController().signal, work = nextTask } = {}) =>
    queue.run(mayStart, signal, async (slot) => {
      log.push(`${name} began`);
      await work(slot);
      log.push(`${name} ended`);
    });
  return { queue, log, add };
}

test("calls run one at a time and in order, also after one has failed", async () => {
  const { queue, log, add } = recordingQueue();
  await Promise.allSettled([add("a"), add("b", { work: () => Promise.reject(new Error("no")) }), add("c")]);
  expect(log).toEqual(["a began", "a ended", "b began", "c began", "c ended"]);
  expect(queue.isEmpty).toBe(true);
});

test("a call that may not start holds up those behind it, until it is cancelled", async () => {
  const { log, add } = recordingQueue();
  const controller = new AbortController();
  const [stuck, next] = [add("stuck", { mayStart: () => false, signal: controller.signal }), add("next")];
  await nextTask();
  expect(log).toEqual([]);
  controller.abort(new Error("cancelled"));
  await expect(stuck).rejects.toThrow("cancelled");
  await next;
  expect(log).toEqual(["next began", "next ended"]);
});

test("a call that retakes the queue follows those sent meanwhile, and precedes one that waits for it", async () => {
  const { log, add } = recordingQueue();
  const askUser = async (slot) => {
    slot.release();
    await nextTask();
    await slot.retake();
  };
  await Promise.all([
    add("turn", { work: askUser }),
    add("mode"),
    add("next turn", { mayStart: () => log.includes("turn ended") }),
  ]);
  expect(log).toEqual(["turn began", "mode began", "mode ended", "turn ended", "next turn began", "next turn ended"]);
});
