// Does a plan's steps for the session: writes or takes over, verifies, and only then records.
import { mkdir } from "node:fs/promises";
import { runCodex } from "../codex/codex-command.ts";
import { currentCodexPath } from "../codex/locate.ts";
import { readThreadNames } from "../codex/thread-names.ts";
import { readExchanges } from "../conversations/exchanges.ts";
import { discardAttempt } from "../migration/attempts.ts";
import type { SessionStep } from "../migration/plan.ts";
import { isQuoted } from "../migration/quoted-turns.ts";
import { newStitchTarget } from "../migration/stitch/target.ts";
import { writeStitch } from "../migration/stitch/write.ts";
import type { Verifier } from "../migration/verifier.ts";
import { forgetPickedModes } from "../store/app-modes.ts";
import { beginAttempt } from "../store/migrations.ts";
import { choose } from "../store/routes.ts";
import type { Statements } from "../store/sqlite.ts";
import { descriptionOf, factsOf, type Planned, record } from "./migration-record.ts";
import type { Services } from "./services.ts";

type StepOf<Kind> = Extract<SessionStep, { kind: Kind }>;

function codexOn({ programs }: Services, command: "archive" | "unarchive", sessionId: string): Promise<string> {
  return runCodex(currentCodexPath(programs), [command, sessionId], programs.env);
}

/** Gives the session's id. A failure or a kill at any step leaves the conversation as it was. */
export async function applySessionSteps(
  services: Services,
  planned: Planned,
  verifier: Verifier,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { store, places } = services;
  const { inspection, plan } = planned;
  const { conversationId, workspace, settings } = inspection;
  const { session } = plan;
  const stepOf = <Kind extends SessionStep["kind"]>(kind: Kind): StepOf<Kind> | undefined =>
    plan.sessionSteps.find((step): step is StepOf<Kind> => step.kind === kind);
  const copy = stepOf("copy");
  const target = copy && newStitchTarget(places.codexHome, conversationId);
  const sessionId = target?.sessionId ?? session.last.id;
  const isNew = copy !== undefined || stepOf("takeOver") !== undefined;
  const attempt = { sessionId, path: target?.path ?? null };
  const decide = (sql: Statements): void => {
    if (isNew) record(sql, inspection.host, sessionId, factsOf(planned));
    const mode = stepOf("chooseMode")?.mode;
    if (!mode) return;
    choose(sql, conversationId, { mode, mode_folder: workspace.path });
    forgetPickedModes(sql, conversationId);
  };

  let wasUnarchived = false;
  if (isNew) await store.write((sql) => beginAttempt(sql, attempt));
  try {
    if (stepOf("makeFolder")) await mkdir(workspace.path, { recursive: true });
    if (copy && target) {
      const provider = settings.provider ?? session.last.provider;
      const header = { ...copy, conversationId, cwd: workspace.path, provider, description: descriptionOf(planned) };
      const quotes = session.material.entries.some(isQuoted);
      await writeStitch(
        session,
        target,
        header,
        quotes ? await store.read((sql) => readExchanges(sql, inspection)) : [],
      );
    }
    if (stepOf("unarchive")) {
      await codexOn(services, "unarchive", sessionId);
      wasUnarchived = true;
    }
    const namesake = copy?.replaces ?? (copy && inspection.hasNoHost ? conversationId : undefined);
    const earlierName = namesake && (await readThreadNames(places.codexHome, namesake)).get(namesake);
    if (isNew) await verifier.verify(sessionId, session, settings, copy && (earlierName || inspection.title));
    await store.decide(decide, signal);
    return sessionId;
  } catch (error) {
    if (wasUnarchived) await codexOn(services, "archive", sessionId).catch(() => {});
    if (isNew) await discardAttempt(store, places.codexHome, attempt).catch(() => {});
    throw error;
  }
}
