import { sortBy, uniq } from "es-toolkit";
import { buildClaimant, resolveChains } from "../../src/resolver/resolve.ts";
import { keysOfSession, keysOfSubject, lookUpSessions } from "../../src/resolver/session-lookup.ts";
import { prepareSubject } from "../../src/resolver/subject.ts";

/** The resolver alone, with its sessions filed in memory. */
export function resolveAll(subjects, sessions) {
  const filed = sessions.flatMap((session) => keysOfSession(session).map((key) => ({ ...key, sessionId: session.id })));
  const byKey = Map.groupBy(sortBy(filed, ["time", "sessionId"]), ({ key }) => key);
  const under = (key) => byKey.get(key) ?? [];
  const held = Map.groupBy(
    subjects.flatMap(({ turns }) => uniq(keysOfSubject(turns).map(({ key }) => key))),
    (key) => key,
  );
  const index = {
    filedUnder: under,
    conversations: (key, limit) => Math.min(limit, held.get(key)?.length ?? 0),
  };
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const prepared = subjects.map((subject) => prepareSubject({ rejected: [], ...subject }));
  const claimants = prepared.map((subject) => {
    const lookup = lookUpSessions(subject, index);
    const found = lookup.sessionIds.toSorted().flatMap((id) => byId.get(id) ?? []);
    return buildClaimant(subject, found, index, lookup);
  });
  return resolveChains(claimants);
}
