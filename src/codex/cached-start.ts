// Starts the script named in the first argument with Node's compile cache on. Setting NODE_COMPILE_CACHE instead
// would reach every command that Codex runs.
import { enableCompileCache, flushCompileCache } from "node:module";
import { pathToFileURL } from "node:url";

const FLUSH_AFTER_MS = 1000;

enableCompileCache();
process.argv.splice(1, 1);
// The cache is otherwise written at exit, which a signal skips.
setTimeout(flushCompileCache, FLUSH_AFTER_MS).unref();
void import(pathToFileURL(process.argv[1] ?? "").href);
