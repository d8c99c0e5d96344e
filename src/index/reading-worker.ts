// A worker thread of the `ReadingPool`.
import { parentPort } from "node:worker_threads";
import { createBirpc } from "birpc";
import pLimit from "p-limit";
import { runJobs } from "./reading-tasks.ts";

// A thread's reads share one buffer.
const oneAtATime = pLimit(1);

createBirpc(
  { runJobs: (...batch: Parameters<typeof runJobs>) => oneAtATime(() => runJobs(...batch)) },
  { post: (message) => parentPort?.postMessage(message), on: (deliver) => parentPort?.on("message", deliver) },
);
