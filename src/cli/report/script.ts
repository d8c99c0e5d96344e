import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entryPointPath } from "../../process/entry-points.ts";
import { Html } from "./html.ts";

/** The page's Content-Security-Policy names `hash`, so that this script can run and no other. */
type PageScript = { source: Html; hash: string };

/** Reads the script that the build has bundled from the `browser` folder. */
export function readPageScript(): PageScript {
  const source = readFileSync(join(dirname(entryPointPath("program")), "report-page.js"), "utf8");
  return { source: new Html(source), hash: `sha256-${hash("sha256", source, "base64")}` };
}
