// The host of files that the user imports. They hold `Imported` objects, which any other host can be exported to.
import type { Host } from "../host.ts";

export const importedFiles: Host = {
  name: "import",
  clock: "loose",
  idsAreUniqueIn: "store",
  stores: (_, imported) => imported,
  open: async (path) => {
    const { scanFile } = await import("./scan-file.ts");
    return { scan: () => scanFile(path) };
  },
};
