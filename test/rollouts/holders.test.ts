import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { realSystem } from "../../src/process/system.ts";
import { mayBeWrittenFromOutside } from "../../src/rollouts/holders/container.ts";
import { findHolders, findOtherHolders } from "../../src/rollouts/holders/find.ts";
import { isCodexThatCanWrite } from "../../src/rollouts/holders/linux.ts";
import { requireProc } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { scriptedSystem } from "../support/scripted-system.ts";

const ID = "019ba296-0000-7000-8000-000000000001";
const NAME = `rollout-2026-01-01T00-00-00-${ID}.jsonl`;

function onMacOs(lsof) {
  const system = scriptedSystem("darwin");
  system.helpers["/usr/sbin/lsof"] = lsof;
  return findHolders(system, "/Users/me/.codex", () => undefined);
}

test("on macOS, lsof's writers are holders, and its readers are not", async () => {
  const rollout = `n/Users/me/.codex/sessions/2026/01/01/${NAME}`;
  const lock = `n/Users/me/.codex/thread-writer-locks/${ID}.lock`;
  const lines = [`p${process.pid}`, "p7", "f3", "ar", rollout, "p8", "f4", "aw", rollout, "p9", "f5", "au", lock];
  expect(await onMacOs(() => lines.join("\n"))).toEqual({ pids: new Map([[ID, [8, 9]]]), isComplete: true });
  expect(await onMacOs(() => `p${process.pid}\n`)).toEqual({ pids: new Map(), isComplete: true });
});

test("a holder that is the bridge's own, or has exited by the time that is looked up, is no other program", async () => {
  const [bridge, own, other, exited] = [1, 8, 9, 10];
  const system = scriptedSystem("darwin", [
    { pid: own, parent: bridge, group: own },
    { pid: other, parent: 0, group: other },
  ]);
  const writing = (pid) => `p${pid}\nf4\naw\nn/Users/me/.codex/sessions/2026/01/01/${NAME}`;
  system.helpers["/usr/sbin/lsof"] = () => [`p${process.pid}`, ...[own, other, exited].map(writing)].join("\n");
  expect((await findOtherHolders(system, "/Users/me/.codex", () => undefined, bridge)).pids.get(ID)).toEqual([other]);
});

test.for([
  ["prints nothing", () => ""],
  ["is missing", undefined],
  ["runs out of time", () => Promise.reject(new Error("killed"))],
])("on macOS, an lsof that %s does not mean that nothing writes", async ([, lsof]) => {
  expect((await onMacOs(lsof)).isComplete).toBe(false);
});

test("on Windows, a lock file that can be read is free, and a writer can never be ruled out", async () => {
  const codexHome = scratchFolder();
  mkdirSync(join(codexHome, "thread-writer-locks"));
  writeFileSync(join(codexHome, "thread-writer-locks", `${ID}.lock`), "");
  expect(await findHolders(scriptedSystem("win32"), codexHome)).toEqual({ pids: new Map(), isComplete: false });
});

test("on Linux, a process that has the rollout open for writing holds it", async (context) => {
  requireProc(context);
  const codexHome = scratchFolder();
  const path = join(codexHome, NAME);
  writeFileSync(path, "");
  const holdersWith = async (flags) => {
    const file = openSync(path, flags);
    onTestFinished(() => closeSync(file));
    return (await findHolders(realSystem("linux"), codexHome, () => path)).pids.get(ID);
  };
  expect(await holdersWith("r")).toBeUndefined();
  expect(await holdersWith("a")).toEqual([process.pid]);
});

test.for([
  ["codex", "S", 1000, true],
  ["codex-x86_64-un", "S", 0, true],
  ["codex", "S", 1001, false],
  ["codex", "Z", 1000, false],
  ["sshd", "S", 0, false],
])("on Linux, %s in state %s of user %i, whose files are hidden, may write: %s", ([name, state, uid, mayWrite]) => {
  const status = `Name:\t${name}\nState:\t${state} (…)\nUid:\t${uid}\t${uid}\t${uid}\t${uid}\n`;
  expect(isCodexThatCanWrite(status, 1000)).toBe(mayWrite);
});

const [INITIAL, OWN] = ["pid:[4026531836]", "pid:[4026532201]"];

test.for([
  ["outside a container, on a mount of its own", INITIAL, "/home", false],
  ["in a container, on its root", OWN, "/proc", false],
  ["in a container, beside a mount with a similar name", OWN, "/home/my", false],
  ["in a container, with only its login mounted", OWN, "/home/my\\040self/.codex/auth.json", false],
  ["in a container, below a mount", OWN, "/home", true],
  ["in a container, and mounted itself", OWN, "/home/my\\040self/.codex", true],
  ["in a container, with some sessions mounted", OWN, "/home/my\\040self/.codex/sessions/2026", true],
])("on Linux, whether a home may have unseen writers: %s", ([, pidNamespace, mountPoint, mayHave]) => {
  const mountInfo = `32 2 0:50 / / rw - overlay overlay rw\n33 32 254:0 /data ${mountPoint} rw - ext4 /dev/vda rw\n`;
  expect(mayBeWrittenFromOutside({ pidNamespace, mountInfo }, ["/home/my self/.codex/sessions"])).toBe(mayHave);
});
