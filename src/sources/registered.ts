// One line for each host.
export { aionUi } from "./aionui/host.ts";
export { happy } from "./happy/host.ts";
export { importedFiles } from "./import/host.ts";
