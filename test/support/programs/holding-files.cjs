// Preloaded, it refuses to rename or remove the files in HELD_FILES, as Windows does while another program has them open.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const { pattern, times } = JSON.parse(process.env.HELD_FILES);
const refusals = new Map();

function refuseIfHeld(act, path) {
  const key = `${act} ${path}`;
  const isHeld = new RegExp(pattern).test(path) && fs.existsSync(path) && (refusals.get(key) ?? 0) < times;
  if (!isHeld) return;
  refusals.set(key, (refusals.get(key) ?? 0) + 1);
  throw Object.assign(new Error(`EBUSY: resource busy or locked, ${act} '${path}'`), { code: "EBUSY" });
}

for (const act of ["rename", "rm", "unlink"]) {
  const [real, realSync] = [fs.promises[act], fs[`${act}Sync`]];
  fs.promises[act] = async (path, ...rest) => {
    refuseIfHeld(act, path);
    return real(path, ...rest);
  };
  fs[`${act}Sync`] = (path, ...rest) => {
    refuseIfHeld(act, path);
    return realSync(path, ...rest);
  };
}
syncBuiltinESMExports();
