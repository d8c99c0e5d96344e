import { createHash } from "node:crypto";

/** A seeded source of every choice and id in a corpus. */
export class Random {
  #pool = Buffer.alloc(0);
  #draws = 0;

  constructor(seed) {
    this.seed = seed;
  }

  fraction() {
    if (this.#pool.length === 0) {
      this.#pool = createHash("sha512")
        .update(`${this.seed}:${this.#draws++}`)
        .digest();
    }
    const value = this.#pool.readUInt32BE() / 2 ** 32;
    this.#pool = this.#pool.subarray(4);
    return value;
  }

  /** Both ends are included. */
  between(low, high) {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  hex(length) {
    return Array.from({ length }, () => this.between(0, 15).toString(16)).join("");
  }

  /** Version 7 when given a time, else version 4. */
  uuid(time) {
    const head = time === undefined ? `${this.hex(12)}4` : `${time.toString(16).padStart(12, "0")}7`;
    return `${head}${this.hex(3)}a${this.hex(15)}`.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }
}
