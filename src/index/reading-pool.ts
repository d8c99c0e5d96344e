// Shares the reading of many rollouts between this thread and a few workers.
import { availableParallelism } from "node:os";
import { setImmediate as nextTask } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import { chunk } from "es-toolkit";
import { entryPoint } from "../process/entry-points.ts";
import { type Job, type Outcome, runJobs, type TaskName } from "./reading-tasks.ts";

/** Each has a heap of its own, and beyond a few they only wait for this thread to store what they have read. */
const MOST_WORKERS = 3;
/** A worker takes about as long to start as this many files take to read. */
const JOBS_PER_WORKER = 600;
const JOBS_PER_BATCH = 64;
/** So that a worker has its next batches at hand while this thread is busy with its own. */
const BATCHES_AHEAD = 3;
const YOUNG_GENERATION_MIB = 12;

type Runner = typeof runJobs;
type Helper = { worker: Worker; run: Runner };

function startHelper(): Helper {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB };
  const worker = new Worker(entryPoint("reading-worker"), { resourceLimits, execArgv: [] });
  const rpc = createBirpc<{ runJobs: Runner }>(
    {},
    { post: (message) => worker.postMessage(message), on: (deliver) => worker.on("message", deliver), timeout: -1 },
  );
  worker.on("error", (error) => rpc.$close(error as Error));
  return { worker, run: rpc.runJobs as Runner };
}

const runHere: Runner = async (...batch) => {
  // The workers' answers come in, and the index's readers are served.
  await nextTask();
  return runJobs(...batch);
};

export class ReadingPool {
  readonly #codexHome: string;
  readonly #helpers: Helper[] = [];

  constructor(codexHome: string) {
    this.#codexHome = codexHome;
  }

  /** `take` is given each batch with its outcomes, in no particular order. */
  async run<Name extends TaskName>(
    name: Name,
    jobs: Job<Name>[],
    take: (jobs: Job<Name>[], outcomes: Outcome<Name>[]) => unknown,
  ): Promise<void> {
    const wanted = Math.min(MOST_WORKERS, availableParallelism() - 1, Math.floor(jobs.length / JOBS_PER_WORKER));
    while (this.#helpers.length < wanted) this.#helpers.push(startHelper());
    const batches = chunk(jobs, JOBS_PER_BATCH);
    const drain = async (run: Runner): Promise<void> => {
      try {
        for (let batch = batches.pop(); batch; batch = batches.pop()) {
          await take(batch, await run(name, batch, this.#codexHome));
        }
      } finally {
        // After a failure, the others stop too.
        batches.length = 0;
      }
    };
    const runners = [runHere, ...this.#helpers.flatMap(({ run }) => Array<Runner>(BATCHES_AHEAD).fill(run))];
    await Promise.all(runners.map(drain));
  }

  close(): void {
    for (const { worker } of this.#helpers.splice(0)) void worker.terminate();
  }
}
