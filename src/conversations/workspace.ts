// The folder that a conversation goes on in.
import type { CheckedChat } from "../index/added-chats.ts";
import type { PlannedWorkspace } from "../migration/situation.ts";
import { isStandIn, standsInFor } from "../shared/stand-in.ts";
import { migrationInForce } from "../store/decisions.ts";
import type { MigrationRecord } from "../store/migrations.ts";
import type { Row } from "./rows.ts";
import type { Surroundings } from "./surroundings.ts";

type Place = Pick<PlannedWorkspace, "path" | "realPath" | "isNamed">;

/** The folders of the added chats that are no longer where the bridge put them. */
function foldersChosenInApps({ facts, findings, decisions: { migrations } }: Row): string[] {
  const wasPutThere = ({ cwd, sessionId }: CheckedChat): boolean => {
    const own = migrations.filter((record) => record.sessionId === sessionId);
    return (own.length > 0 ? own : [...migrations, facts]).some((record) => record.cwd === cwd);
  };
  return findings?.addedChats.filter((chat) => !wasPutThere(chat)).map(({ cwd }) => cwd) ?? [];
}

function beganInStandIn({ decisions }: Row): boolean {
  const areStandIns = decisions.migrations.map(({ cwd }) => isStandIn(cwd));
  return areStandIns.slice(0, areStandIns.lastIndexOf(true) + 1).every(Boolean);
}

/**
 * A migrated conversation follows its chat, and otherwise stays for as long as its folder exists, whatever is `wanted`.
 * A stand-in gives way to a folder that is named, and to the one that it stood in for.
 */
function choosePlace(row: Row, { namedFolders }: Surroundings, wanted: string | undefined): Place {
  const { facts, realCwd, decisions } = row;
  const inHost: Place = { path: facts.cwd, realPath: realCwd, isNamed: false };
  const named = (path: string): Place => ({ path, realPath: namedFolders.get(path) ?? null, isNamed: true });
  const placeOf = ({ cwd, lastRun }: MigrationRecord): Place => {
    const isNamed = lastRun.isFolderNamed;
    return cwd === facts.cwd && !isNamed ? inHost : { ...named(cwd), isNamed };
  };
  const inForce = migrationInForce(decisions.migrations);
  const own = inForce ? placeOf(inForce) : inHost;
  const chosenInApps = foldersChosenInApps(row).map(named);
  const moved = chosenInApps.find(({ realPath }) => realPath !== null && realPath !== own.realPath);
  const settled = moved ?? (inForce && own);
  if (settled?.realPath && !isStandIn(settled.path)) return settled;
  if (wanted) return named(wanted);
  if (!settled?.isNamed) return inHost;
  const earlier = [inHost, ...decisions.migrations.map(placeOf)];
  return earlier.findLast(({ path, realPath }) => realPath !== null && standsInFor(settled.path, path)) ?? settled;
}

/** `wanted` is a folder that the user is naming now. */
export function workspaceOf(row: Row, surroundings: Surroundings, wanted?: string): PlannedWorkspace {
  const place = choosePlace(row, surroundings, wanted);
  const past = { beganInStandIn: beganInStandIn(row) };
  const remade = place.realPath === null ? surroundings.remadeFolders.get(place.path) : undefined;
  if (!remade) return { ...place, isToBeMade: false, ...past };
  return { ...remade, isNamed: place.isNamed || remade.path !== place.path, ...past };
}
