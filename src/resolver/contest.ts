import type { Claim } from "./claims.ts";
import { areRivals } from "./rivalry.ts";
import { THRESHOLD } from "./weights.ts";

export type Standing = { state: "open" | "won" | "lost"; isPinned: boolean; rivals: Claim[]; lostTo?: Claim };

function byStrength(a: Claim, b: Claim): number {
  return b.score - a.score || a.first.host.index - b.first.host.index || a.first.native - b.first.native;
}

/** Decides all claims together. Each round looks only at the last one's outcome, so no order of input matters. */
export class Contest {
  readonly #standings = new Map<Claim, Standing>();
  readonly #bySession: Map<string, Claim[]>;

  constructor(claimsBySubject: Claim[][]) {
    const claims = claimsBySubject.flat();
    this.#bySession = Map.groupBy(claims.toSorted(byStrength), (claim) => claim.session.id);
    for (const own of claimsBySubject) {
      for (const claim of own) {
        const sharing = this.#sharingSession(claim).filter((other) => other.subject !== claim.subject);
        const rivals = [...own, ...sharing].filter((other) => areRivals(claim, other));
        this.#standings.set(claim, { state: "open", isPinned: false, rivals });
      }
    }
    for (const own of claimsBySubject) this.#honourPins(own);
    let open = claims.sort(byStrength);
    for (let winners = open; winners.length > 0; ) {
      open = open.filter((claim) => this.standingOf(claim).state === "open");
      winners = open.filter((claim) => this.#isCertain(claim));
      for (const claim of winners) this.#award(claim);
    }
  }

  standingOf(claim: Claim): Standing {
    return this.#standings.get(claim) as Standing;
  }

  #sharingSession(claim: Claim): Claim[] {
    return this.#bySession.get(claim.session.id) ?? [];
  }

  #honourPins(own: Claim[]): void {
    for (const id of own[0]?.subject.pinned ?? []) {
      // A newer decision of the same conversation replaces an older one. Another conversation's takes nothing away.
      const isFree = (claim: Claim): boolean =>
        !this.standingOf(claim).rivals.some(
          (rival) => rival.subject === claim.subject && this.standingOf(rival).state === "won",
        );
      const claim = own
        .filter((candidate) => candidate.session.id === id)
        .sort(byStrength)
        .find(isFree);
      if (!claim) continue;
      Object.assign(this.standingOf(claim), { state: "open", isPinned: true });
      this.#award(claim);
    }
  }

  #isCertain(claim: Claim): boolean {
    const isBeaten = (rival: Claim): boolean =>
      this.standingOf(rival).state === "lost" || claim.score - rival.score >= THRESHOLD.lead;
    return claim.score >= THRESHOLD.certain && !claim.doubt && this.standingOf(claim).rivals.every(isBeaten);
  }

  #award(claim: Claim): void {
    const standing = this.standingOf(claim);
    if (standing.state !== "open") return;
    standing.state = "won";
    const otherPlaces = this.#sharingSession(claim).filter((other) => other.subject === claim.subject);
    for (const loser of [...standing.rivals, ...otherPlaces].map((other) => this.standingOf(other))) {
      if (loser.state === "open") Object.assign(loser, { state: "lost", lostTo: claim });
    }
  }
}
