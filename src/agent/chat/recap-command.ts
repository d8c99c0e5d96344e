import type { Inspection } from "../../conversations/inspection.ts";
import { untilAborted } from "../../rpc/abort.ts";
import { turnsOf } from "../../store/turns.ts";
import { withParams } from "../call.ts";
import type { Visit } from "../lanes/lane.ts";
import { recapOf } from "./recap-prompt.ts";

/** With a `visit`, that is the turn to run, and the notice follows it. */
export type RecapTurn = { visit?: Visit; notice: string };

type IsLacking = (turn: number) => boolean;

function lackingInMigrated({ host, chain, legacyTurns, inForce }: Inspection): IsLacking {
  const gaps = inForce?.gaps.map(({ turn }) => ("host" in turn ? turn.host : host.turns.length + turn.bridge)) ?? [];
  const incomplete = chain.flatMap(({ liveTurns }) =>
    liveTurns.filter((turn) => turn.lacksAnswer).map(({ held }) => held),
  );
  const saidSince = legacyTurns.slice(inForce?.legacyTurns).map(({ turn }) => turn);
  const lacking = new Set([...gaps, ...incomplete, ...saidSince]);
  return (turn) => lacking.has(turn);
}

/** The legacy runtime has only the turns that were made since it started. */
async function lackingInLegacy({ bridge }: Visit, { host: { conversationId, turns } }: Inspection): Promise<IsLacking> {
  const { nativeId } = bridge.conversations.sessionOf(conversationId);
  const bridgeTurns = await bridge.store.read((sql) => turnsOf(sql, conversationId));
  return (turn) => !nativeId || bridgeTurns[turn - turns.length]?.nativeId !== nativeId;
}

export async function recapTurn(visit: Visit): Promise<RecapTurn> {
  const { bridge, route, call, signal } = visit;
  const isConversation = route.lane === "legacy" || (route.lane === "migrated" && route.origin.kind === "migration");
  const conversationId = isConversation ? route.conversationId : undefined;
  if (conversationId === undefined) {
    return {
      notice: "This thread has no stored turns that the model lacks. Send `/legacy` to list your old conversations.",
    };
  }
  const inspection = await untilAborted(bridge.catalog.inspect(conversationId, "last"), signal);
  const isLacking = route.lane === "legacy" ? await lackingInLegacy(visit, inspection) : lackingInMigrated(inspection);
  const recap = await bridge.store.read((sql) => recapOf(sql, inspection, isLacking));
  if (!recap)
    return { notice: "The model already has every turn that `/recap` could give it. Carry on in this thread." };
  return {
    visit: { ...visit, call: withParams(call, { prompt: [{ type: "text", text: recap.prompt }] }) },
    notice: recap.notice,
  };
}
