// A worker thread of the `ReadingPool`.
import { parentPort } from "node:worker_threads";
import { createBirpc } from "birpc";
import pLimit from "p-limit";
import { runJobs } from "./reading-tasks.ts";

// All the reads of a thread share one buffer, so batches must not overlap.
const oneAtATime = pLimit(1);

createBirpc(
  { runJobs: (...batch: Parameters<typeof runJobs>) => oneAtATime(() => runJobs(...batch)) },
  { post: (message) => parentPort?.postMessage(message), on: (deliver) => parentPort?.on("message", deliver) },
);
