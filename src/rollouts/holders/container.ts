// A container hides the processes outside it, and those can write to any folder that is mounted into it.
import { isWithin } from "../../shared/permissions/policy.ts";

/** The link /proc/self/ns/pid has this fixed value outside any container. */
const INITIAL_PID_NAMESPACE = "pid:[4026531836]";

/** `pidNamespace` is the link /proc/self/ns/pid, and `mountInfo` the text of /proc/self/mountinfo. */
type ProcessNamespaces = { pidNamespace: string; mountInfo: string };

/**
 * The mount point is the fifth field of each line. A space or a backslash in it is written in octal, such as `\040`.
 */
function parseMountPoints(mountInfo: string): string[] {
  const decode = (_: string, octal: string): string => String.fromCharCode(Number.parseInt(octal, 8));
  return mountInfo.split("\n").flatMap((line) => line.split(" ")[4]?.replace(/\\([0-7]{3})/g, decode) ?? []);
}

/** Whether this is a container in which a mount overlaps one of `folders`, whose symbolic links must be resolved. */
export function mayBeWrittenFromOutside({ pidNamespace, mountInfo }: ProcessNamespaces, folders: string[]): boolean {
  if (pidNamespace === INITIAL_PID_NAMESPACE) return false;
  const mounted = parseMountPoints(mountInfo).filter((point) => point !== "/");
  return mounted.some((point) => folders.some((folder) => isWithin(folder, point) || isWithin(point, folder)));
}
