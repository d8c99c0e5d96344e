// Files of `Imported` objects, which any host can be exported to.
import type { Host } from "../host.ts";

export const importedFiles: Host = {
  name: "import",
  clock: "loose",
  idsAreUniqueIn: "store",
  stores: (_, imported) => imported,
  open: async (path) => {
    // Most commands find the file unchanged, and need none of its parsers.
    const { scanFile } = await import("./scan-file.ts");
    return { scan: () => scanFile(path) };
  },
};
