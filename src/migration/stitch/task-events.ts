// Codex finds a turn by the events that begin and end its task: to fork there, and to roll it back.
import { v7 as uuidV7 } from "uuid";
import type { Fields } from "../../rpc/message.ts";

/** Gives every turn of a stitch a task that has an id of its own and an end. */
export class TaskEvents {
  /**
   * Each turn's id in the stitch, by its link and its old id. Old ids can clash, because the legacy runtime numbered
   * its turns from the start in every session.
   */
  readonly #ids = new Map<string, string>();
  readonly #used = new Set<string>();
  #open: string | undefined;

  /** Gives a payload with the `turn_id` that its turn has in the stitch. */
  withNewTurnId(linkId: string, payload: Fields): Fields {
    const { turn_id: oldId } = payload;
    if (typeof oldId !== "string") return payload;
    const key = `${linkId} ${oldId}`;
    const id = this.#ids.get(key) ?? (this.#used.has(oldId) ? uuidV7() : oldId);
    this.#ids.set(key, id);
    this.#used.add(id);
    return { ...payload, turn_id: id };
  }

  /** Begins a task, and ends any that is still open. Omit `event` for a turn whose version of Codex recorded none. */
  begin(linkId: string, event: Fields = { type: "task_started", turn_id: uuidV7() }): Fields[] {
    const ending = this.close();
    this.#ids.delete(`${linkId} ${event.turn_id}`);
    const started = this.withNewTurnId(linkId, event);
    this.#open = String(started.turn_id);
    return [...ending, started];
  }

  end(linkId: string, event: Fields): Fields[] {
    const ended = this.withNewTurnId(linkId, { turn_id: this.#open, ...event });
    this.#open = undefined;
    return [ended];
  }

  /** Ends a task whose runtime was killed, or stored no end. */
  close(): Fields[] {
    const id = this.#open;
    this.#open = undefined;
    return id === undefined ? [] : [{ type: "task_complete", turn_id: id, last_agent_message: null }];
  }
}
