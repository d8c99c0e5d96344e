import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { sessionUpdate } from "../messages.ts";
import type { MigratedRoute } from "../session/route.ts";
import { GapFiller } from "./gap-filler.ts";
import type { Visit } from "./lane.ts";
import { ToolFiller } from "./tool-filler.ts";

/** Puts into codex-acp's replay what that leaves out. `before` is given each update before it is passed on. */
export type Filler = { before(update: Fields): void; finish(): void };

/** Undefined for a replay from a cursor, which goes on from what the client has. */
export async function fillerFor({ bridge, thread, route, call }: Visit<MigratedRoute>): Promise<Filler | undefined> {
  if (fieldsOf(call.params.replayFrom).type === "cursor") return undefined;
  const send = (update: SessionUpdate): void => bridge.client.send(sessionUpdate(thread.id, update));
  // A turn's last calls come before any missing turn that follows it.
  const fillers: Filler[] = [await ToolFiller.for(bridge.places.codexHome, route.nativeId, send)];
  if (route.origin.kind === "migration") fillers.push(await GapFiller.for(bridge.store, route.origin.record, send));
  return {
    before: (update) => {
      for (const filler of fillers) filler.before(update);
    },
    finish: () => {
      for (const filler of fillers) filler.finish();
    },
  };
}
