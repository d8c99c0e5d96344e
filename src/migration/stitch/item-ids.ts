// The service refuses a whole request for one id that is malformed, too long or used twice.
import { omit } from "es-toolkit";
import type { Fields } from "../../rpc/message.ts";
import { shortHash } from "../../shared/ids.ts";

const LONGEST_ID = 64;
const ID_CHARACTERS = /^[\w-]+$/;
const ID_PREFIXES: Record<string, string> = {
  message: "msg",
  reasoning: "rs",
  function_call: "fc",
  function_call_output: "fc",
  custom_tool_call: "ctc",
  custom_tool_call_output: "ctc",
  local_shell_call: "lsh",
  web_search_call: "ws",
  image_generation_call: "ig",
  compaction: "cmp",
};
/** Codex cannot read these without their id. */
const NEEDS_ID = new Set(["image_generation_call"]);

/** The ids of one link's items, within one stitch. */
export class ItemIds {
  /** Of all links. Local providers count from zero in every session. */
  readonly #used: Set<string>;
  /** For each call that was copied, its id in the copy. */
  readonly #calls = new Map<string, string>();

  constructor(used: Set<string>) {
    this.#used = used;
  }

  /** A compaction's history may repeat items from before it, which it replaces. */
  startAfresh(replacedIds: Iterable<string>): void {
    for (const id of replacedIds) this.#used.delete(id);
  }

  /** An item's id ties it to the reasoning before it, so `isUntied` where that may be gone. Undefined for an orphan. */
  valid(item: Fields, isUntied: boolean): Fields | undefined {
    const paired = this.#paired(item);
    if (!paired || item.id === undefined || NEEDS_ID.has(String(item.type))) return paired;
    const id = String(item.id);
    const isWellFormed =
      id.length <= LONGEST_ID && ID_CHARACTERS.test(id) && id.startsWith(ID_PREFIXES[String(item.type)] ?? "");
    if (isUntied || !isWellFormed || this.#used.has(id)) return omit(paired, ["id"]);
    this.#used.add(id);
    return paired;
  }

  /** The call was left out, and so must its output be. */
  forget({ call_id: callId }: Fields): void {
    this.#calls.delete(String(callId));
  }

  #paired(item: Fields): Fields | undefined {
    const { call_id: callId, type, execution } = item;
    if (typeof callId !== "string") return item;
    if (String(type).endsWith("_output")) {
      const copied = this.#calls.get(callId);
      if (copied) return { ...item, call_id: copied };
      // The service ran this one itself, and gave no call for it.
      return execution === "server" ? item : undefined;
    }
    let unique = callId;
    const isUsable = (): boolean => unique !== "" && unique.length <= LONGEST_ID && !this.#used.has(unique);
    while (!isUsable()) unique = `call_${shortHash(`${unique} ${this.#used.size}`, 24)}`;
    this.#used.add(unique);
    this.#calls.set(callId, unique);
    return { ...item, call_id: unique };
  }
}
