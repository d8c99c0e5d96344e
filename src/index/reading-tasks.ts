// The work on rollouts that needs nothing but their files, and so can be done on any thread.
import { readFileRecord } from "./file-record.ts";
import { readLoneSession } from "./lone-session.ts";
import { readWholeRollout } from "./read-whole.ts";

const TASKS = { record: readFileRecord, whole: readWholeRollout, lone: readLoneSession };

export type ReadingTaskName = keyof typeof TASKS;
export type ReadingJob<Name extends ReadingTaskName> = Parameters<(typeof TASKS)[Name]>[0];
export type ReadingResult<Name extends ReadingTaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

export async function runReadingJobs<Name extends ReadingTaskName>(
  name: Name,
  jobs: ReadingJob<Name>[],
  codexHome: string,
): Promise<ReadingResult<Name>[]> {
  const task = TASKS[name] as (job: ReadingJob<Name>, codexHome: string) => Promise<ReadingResult<Name>>;
  const results: ReadingResult<Name>[] = [];
  for (const job of jobs) results.push(await task(job, codexHome));
  return results;
}
