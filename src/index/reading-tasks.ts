// The work on rollouts that needs nothing but their files, and so can be done on any thread.
import { readFileRecord } from "./file-record.ts";
import { readLoneSession } from "./lone-session.ts";
import { readForStoring } from "./read-whole.ts";

const TASKS = { record: readFileRecord, whole: readForStoring, lone: readLoneSession };

export type TaskName = keyof typeof TASKS;
export type Job<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[0];
export type Outcome<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

export async function runJobs<Name extends TaskName>(
  name: Name,
  jobs: Job<Name>[],
  codexHome: string,
): Promise<Outcome<Name>[]> {
  const task = TASKS[name] as (job: Job<Name>, codexHome: string) => Promise<Outcome<Name>>;
  const results: Outcome<Name>[] = [];
  for (const job of jobs) results.push(await task(job, codexHome));
  return results;
}
