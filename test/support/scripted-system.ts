/**
 * A platform that the tests do not run on. `processes` are its live ones, which a signal ends unless they ignore it, and
 * its helper programs print them as the real ones do.
 */
export function scriptedSystem(platform, processes = []) {
  const live = new Map(processes.map((each) => [each.pid, each]));
  const table = (third, lineEnd) =>
    [...live.values()].map((each) => `${each.pid} ${each.parent} ${each[third]}${lineEnd}`).join("");
  const helpers = {
    "/bin/ps": () => table("group", "\n"),
    "powershell.exe": () => table("createdAt", "\r\n"),
    "taskkill.exe": ([, pid]) => String(live.delete(Number(pid))),
  };
  return {
    platform,
    live,
    helpers,
    async run(file, args) {
      if (!helpers[file]) throw new Error(`spawn ${file} ENOENT`);
      return helpers[file](args);
    },
    signal(pid, name) {
      const target = live.get(pid);
      if (name !== 0 && target?.ignores !== name) live.delete(pid);
      return target !== undefined;
    },
  };
}
