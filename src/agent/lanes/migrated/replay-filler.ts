import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { type Fields, fieldsOf } from "../../../rpc/message.ts";
import { sessionUpdate } from "../../messages.ts";
import { Presenter } from "../../presentation/presenter.ts";
import type { MigratedCall } from "../lane.ts";
import { GapFiller } from "./gap-filler.ts";
import { ToolFiller } from "./tool-filler.ts";

/** Adds to codex-acp's replay what that leaves out. `before` is given each update, and returns the one to pass on. */
type ReplayFiller = { before(update: Fields): Fields; finish(): void };

/** A replay from a cursor gets no fillers, because it only continues what the client already has. */
async function readReplayFillers(
  { services, route, call }: MigratedCall,
  send: (update: SessionUpdate) => void,
): Promise<(ToolFiller | GapFiller)[]> {
  if (fieldsOf(call.params.replayFrom).type === "cursor") return [];
  const tools = await ToolFiller.read(services.places.codexHome, route.nativeId, send);
  if (route.origin.kind !== "migration") return [tools];
  // A turn's last calls come before any missing turn that follows it.
  return [tools, await GapFiller.read(services.store, route.origin.record, send)];
}

export async function createReplayFiller(routed: MigratedCall): Promise<ReplayFiller> {
  const { services, thread, route } = routed;
  const presenter = new Presenter(
    services.client,
    route.origin.kind === "rollout" ? undefined : route.origin.record.cwd,
  );
  const send = (updates: SessionUpdate[]): void =>
    services.client.send(...updates.map((update) => sessionUpdate(thread.id, update)));
  const parts = await readReplayFillers(routed, (update) => send(presenter.present(update)));
  return {
    before: (replayed) => {
      for (const part of parts) part.before(replayed);
      const { first, update } = presenter.presentReplayed(replayed);
      send(first);
      return update;
    },
    finish: () => {
      for (const part of parts) part.finish();
      send(presenter.finish());
    },
  };
}
