// The real codex-acp, except that it kills the process that started it at the step named in KILL_AT.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const { KILL_AT, REAL_ACP } = process.env;
const parent = process.ppid;
const reach = (step) => step === KILL_AT && process.kill(parent, "SIGKILL");

reach("start");
const real = spawn(process.execPath, [REAL_ACP], { stdio: ["pipe", "pipe", "inherit"] });
real.on("exit", () => process.exit());
process.on("SIGTERM", () => {});
let namingId;
const requests = createInterface({ input: process.stdin });
requests.on("line", (line) => {
  if (line.includes('"_session/read"')) reach("load");
  if (line.includes("set_title")) namingId = JSON.parse(line).id;
  real.stdin.write(`${line}\n`);
});
requests.on("close", () => real.stdin.end());
createInterface({ input: real.stdout }).on("line", (line) => {
  if (line.includes("user_message_chunk")) reach("replay");
  if (namingId !== undefined && JSON.parse(line).id === namingId) reach("named");
  console.log(line);
});
