// Starts the script that the first argument names, with Node's compile cache on. Setting NODE_COMPILE_CACHE would do
// the same, but every command that Codex runs would inherit the variable.
import { enableCompileCache, flushCompileCache } from "node:module";
import { pathToFileURL } from "node:url";

const FLUSH_AFTER_MS = 1000;

enableCompileCache();
process.argv.splice(1, 1);
// Node otherwise writes the cache at exit, which it skips when a signal ends the process.
setTimeout(flushCompileCache, FLUSH_AFTER_MS).unref();
void import(pathToFileURL(process.argv[1] ?? "").href);
