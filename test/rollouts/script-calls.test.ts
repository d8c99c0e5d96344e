import { expect, test } from "vitest";
import { parseToolScript } from "../../src/rollouts/script-calls.ts";

test.for([
  ['text(await tools.exec_command({"cmd":"echo \\"a\\""}));', ['echo "a"']],
  ["const r = await tools.exec_command({ workdir: '/shop', cmd: 'ls -l' });", ["ls -l"]],
  ['await Promise.all([tools.exec_command({cmd: `pwd`}), tools.exec_command({cmd: "ls"})]);', ["pwd", "ls"]],
  ["await tools.exec_command({ cmd: built });", []],
])("the commands of %s", ([script, commands]) => {
  expect(parseToolScript(script)).toEqual({ commands, patch: undefined });
});

test("a patch in a script has its lines", () => {
  const patch = "*** Begin Patch\n*** Add File: notes.txt\n+patched\n*** End Patch";
  expect(parseToolScript(`await tools.apply_patch(${JSON.stringify(patch)})`).patch).toBe(patch);
});
