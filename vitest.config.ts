import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest starts with the largest files. These are small and slow, so one of them would be left running alone. */
const SMALL_AND_SLOW = /-walk\.test\.ts$|\/repair\/causes\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(SMALL_AND_SLOW.test(moduleId));
    return (await super.sort(files)).toSorted((one, other) => isSlow(other) - isSlow(one));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // A test often waits for a program to exit, so it takes three to keep two cores busy.
    maxWorkers: 3,
    // Each worker then loads the sources and compiles the protocol's schema once, and not for every file.
    isolate: false,
    sequence: { sequencer: SlowFirst },
  },
});
