import * as fc from "fast-check";

/** Seeded and quick. FUZZ_SEED and FUZZ_RUNS give a longer search. */
export const FUZZ = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) };

const edit = fc.tuple(
  fc.nat(),
  fc.nat(40),
  fc.oneof(fc.uint8Array({ maxLength: 6 }), fc.constantFrom('"', "\n", "{", "]", "\\", "null", ",").map(Buffer.from)),
);

/** The bytes with a few runs cut out, or replaced by others. */
export function damaged(original) {
  return fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) =>
    edits.reduce((bytes, [where, length, insert]) => {
      const at = where % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + length)]);
    }, Buffer.from(original)),
  );
}
