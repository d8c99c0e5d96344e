// The real codex-acp, with a line in STARTS_LOG for each start.
import { appendFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

appendFileSync(process.env.STARTS_LOG, "started\n");
await import(pathToFileURL(process.env.REAL_ACP).href);
