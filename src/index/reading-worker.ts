// A worker thread of the `ReadingPool`.
import { parentPort } from "node:worker_threads";
import { createBirpc } from "birpc";
import pLimit from "p-limit";
import { runReadingJobs } from "./reading-tasks.ts";

// All the reads of a thread share one buffer, so batches must not overlap.
const oneAtATime = pLimit(1);

createBirpc(
  { runJobs: (...batch: Parameters<typeof runReadingJobs>) => oneAtATime(() => runReadingJobs(...batch)) },
  { post: (message) => parentPort?.postMessage(message), on: (deliver) => parentPort?.on("message", deliver) },
);
