// Shares the reading of many rollouts between this thread and a few workers.
import { availableParallelism } from "node:os";
import { setImmediate as nextTask } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import { clamp } from "es-toolkit";
import { entryPointPath } from "../process/entry-points.ts";
import { type ReadingJob, type ReadingResult, type ReadingTaskName, runReadingJobs } from "./reading-tasks.ts";

/**
 * Each worker has a heap of its own, and more than a few would only wait for this thread to store what they have read.
 */
const MOST_WORKERS = 3;
/** A worker takes about as long to start as this many files take to read. */
const JOBS_PER_WORKER = 600;
/** This thread takes only small batches, because it has other work too. */
const SMALL_BATCH = 48;
/**
 * Each worker is given `ahead` batches at once, so that it can go on while this thread is busy. A batch is a share of
 * the jobs that are left, so batches shrink towards the end and all workers finish together.
 */
const WORKERS_BATCHES = { ahead: 3, shareOfRest: 1 / 7, largest: 1200 };
const YOUNG_GENERATION_MIB = 12;

type BatchRunner = typeof runReadingJobs;
type PoolWorker = { worker: Worker; run: BatchRunner };

function startPoolWorker(): PoolWorker {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB };
  const worker = new Worker(entryPointPath("reading-worker"), { resourceLimits, execArgv: [] });
  const rpc = createBirpc<{ runJobs: BatchRunner }>(
    {},
    { post: (message) => worker.postMessage(message), on: (deliver) => worker.on("message", deliver), timeout: -1 },
  );
  worker.on("error", (error) => rpc.$close(error as Error));
  return { worker, run: rpc.runJobs as BatchRunner };
}

const runOnThisThread: BatchRunner = async (...batch) => {
  // Yielding lets the workers' answers come in, and other requests be answered.
  await nextTask();
  return runReadingJobs(...batch);
};

export class ReadingPool {
  readonly #codexHome: string;
  readonly #workers: PoolWorker[] = [];
  #jobsSoFar = 0;

  constructor(codexHome: string) {
    this.#codexHome = codexHome;
  }

  /** Runs a task on each job. `onBatch` is given each batch with its results, in no particular order. */
  async run<Name extends ReadingTaskName>(
    name: Name,
    jobs: ReadingJob<Name>[],
    onBatch: (jobs: ReadingJob<Name>[], results: ReadingResult<Name>[]) => unknown,
  ): Promise<void> {
    this.#jobsSoFar += jobs.length;
    const wanted = Math.min(MOST_WORKERS, availableParallelism() - 1, Math.floor(this.#jobsSoFar / JOBS_PER_WORKER));
    while (this.#workers.length < wanted) this.#workers.push(startPoolWorker());
    const waiting = [...jobs];
    const drain = async (run: BatchRunner, share: number): Promise<void> => {
      try {
        while (waiting.length > 0) {
          const size = Math.round(clamp(waiting.length * share, SMALL_BATCH, WORKERS_BATCHES.largest));
          const batch = waiting.splice(-size);
          await onBatch(batch, await run(name, batch, this.#codexHome));
        }
      } finally {
        // Emptying the queue stops the other runners too if this one has failed.
        waiting.length = 0;
      }
    };
    const { ahead, shareOfRest } = WORKERS_BATCHES;
    const share = shareOfRest / this.#workers.length;
    const onWorkers = this.#workers.flatMap(({ run }) => Array.from({ length: ahead }, () => drain(run, share)));
    await Promise.all([...onWorkers, drain(runOnThisThread, 0)]);
  }

  close(): void {
    for (const { worker } of this.#workers.splice(0)) void worker.terminate();
  }
}
