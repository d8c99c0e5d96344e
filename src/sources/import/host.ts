// Files of `Imported` objects, which any host can be exported to.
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
