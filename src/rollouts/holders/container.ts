// A container hides the processes outside it, and those can write to any folder that is mounted into it.
import { isWithin } from "../../shared/permissions/policy.ts";

/** The kernel gives its first namespace of process ids this inode. */
const INITIAL_PID_NAMESPACE = "pid:[4026531836]";

/** `pidNamespace` is the link /proc/self/ns/pid, and `mountInfo` the text of /proc/self/mountinfo. */
export type Confinement = { pidNamespace: string; mountInfo: string };

/** The fifth field of each line, in which a space or a backslash is written in octal. */
function mountPointsIn(mountInfo: string): string[] {
  const decode = (_: string, octal: string): string => String.fromCharCode(Number.parseInt(octal, 8));
  return mountInfo.split("\n").flatMap((line) => line.split(" ")[4]?.replace(/\\([0-7]{3})/g, decode) ?? []);
}

/** `folders` have their links resolved. */
export function mayBeWrittenFromOutside({ pidNamespace, mountInfo }: Confinement, folders: string[]): boolean {
  if (pidNamespace === INITIAL_PID_NAMESPACE) return false;
  const mounted = mountPointsIn(mountInfo).filter((point) => point !== "/");
  return mounted.some((point) => folders.some((folder) => isWithin(folder, point) || isWithin(point, folder)));
}
