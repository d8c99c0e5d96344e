import { sortBy } from "es-toolkit";
import { claimantOf, resolve } from "../../src/resolver/resolve.ts";
import { keysOfSession, sessionIdsFor } from "../../src/resolver/session-lookup.ts";
import { prepare } from "../../src/resolver/subject.ts";

/** The resolver alone, with its sessions filed in memory. */
export function resolveAll(subjects, sessions) {
  const filed = sessions.flatMap((session) => keysOfSession(session).map((key) => ({ ...key, sessionId: session.id })));
  const byKey = Map.groupBy(sortBy(filed, ["time", "sessionId"]), ({ key }) => key);
  const under = (key) => byKey.get(key) ?? [];
  const index = {
    earliest: (key, limit) => under(key).slice(0, limit),
    around: (key, time, limit) => [
      ...under(key)
        .filter((each) => each.time < time)
        .slice(-limit),
      ...under(key)
        .filter((each) => each.time >= time)
        .slice(0, limit),
    ],
  };
  const claimantFor = (subject) => {
    const ids = sessionIdsFor(subject, index);
    return claimantOf(
      subject,
      sessions.filter(({ id }) => ids.includes(id)),
    );
  };
  return resolve(subjects.map(prepare).map(claimantFor));
}
