// Decides which of the rival claims become links.
import { memoize } from "es-toolkit";
import type { Claim } from "./claims.ts";
import { areClaimsOfCopies } from "./copied-conversations.ts";
import { type PreparedSubject, settledSessionIds } from "./subject.ts";
import { SEARCH, THRESHOLD } from "./weights.ts";

/** A claim is `open` until it has won or lost. `isSettled` is true if it won on the word of the user or the host. */
export type ClaimStatus = { state: "open" | "won" | "lost"; isSettled: boolean; lostTo?: Claim };

function byStrength(a: Claim, b: Claim): number {
  return b.score - a.score || a.first.host.index - b.first.host.index || a.first.native - b.first.native;
}

/** One conversation's claims, indexed by the turns that they span. */
class ClaimsByTurn {
  readonly #starting: Map<number, Claim[]>;
  readonly #spanning = new Map<number, Claim[]>();

  constructor(claims: Claim[]) {
    this.#starting = Map.groupBy(claims, ({ first }) => first.host.index);
    for (const index of this.#starting.keys()) this.#spanning.set(index, []);
    for (const claim of claims) {
      for (let index = claim.first.host.index; index <= claim.last.host.index; index++)
        this.#spanning.get(index)?.push(claim);
    }
  }

  /** Finds the claims of other sessions that would hold one of this claim's turns. */
  findOverlapping({ first, last, session }: Claim): Claim[] {
    const found = [...(this.#spanning.get(first.host.index) ?? [])];
    for (let index = first.host.index + 1; index <= last.host.index; index++)
      found.push(...(this.#starting.get(index) ?? []));
    return found.filter((other) => other.session !== session);
  }
}

/**
 * Decides all claims together. Each round looks only at the outcome of the round before, so the order of the input does
 * not matter. Rivals are claims that cannot both be true: they put one turn in two sessions, or one session in two
 * conversations that are not copies of each other.
 */
export class Contest {
  readonly #statuses = new Map<Claim, ClaimStatus>();
  readonly #bySession: Map<string, Claim[]>;
  readonly #settledBySession = new Map<string, Claim[]>();
  readonly #ownRivals: (claim: Claim) => Claim[];

  constructor(claimsBySubject: Claim[][]) {
    let open = claimsBySubject.flat().sort(byStrength);
    this.#bySession = Map.groupBy(open, (claim) => claim.session.id);
    const spans = new Map<PreparedSubject | undefined, ClaimsByTurn>(
      claimsBySubject.map((own) => [own[0]?.subject, new ClaimsByTurn(own)]),
    );
    this.#ownRivals = memoize((claim: Claim) => spans.get(claim.subject)?.findOverlapping(claim) ?? []);
    for (const claim of open) this.#statuses.set(claim, { state: "open", isSettled: false });
    for (const own of claimsBySubject) this.#honourSettled(own);
    open = open.filter((claim) => claim.score >= THRESHOLD.certain && !claim.doubt);
    for (let winners = open; winners.length > 0; ) {
      open = open.filter((claim) => this.statusOf(claim).state === "open");
      winners = open.filter((claim) => this.#leadsAllRivals(claim));
      for (const claim of winners) this.#award(claim);
    }
  }

  statusOf(claim: Claim): ClaimStatus {
    return this.#statuses.get(claim) as ClaimStatus;
  }

  /**
   * All of a claim's rivals in its own conversation, but only the strongest in others, where there may be thousands.
   */
  strongestRivalsOf(claim: Claim): Claim[] {
    const sharing = this.#sharingSession(claim).slice(0, SEARCH.rivalsWeighed);
    return [...this.#ownRivals(claim), ...sharing.filter((other) => contendForSession(claim, other))];
  }

  /** Whether the user or a host has given a claim's session to another conversation. */
  isSpokenFor(claim: Claim): boolean {
    return this.#settledBySession.get(claim.session.id)?.some((other) => contendForSession(claim, other)) ?? false;
  }

  #sharingSession(claim: Claim): Claim[] {
    return this.#bySession.get(claim.session.id) ?? [];
  }

  #honourSettled(own: Claim[]): void {
    const bySession = Map.groupBy(
      own.filter(({ isSettled }) => isSettled),
      ({ session }) => session.id,
    );
    for (const id of own[0] ? settledSessionIds(own[0].subject) : []) {
      // A newer decision of the same conversation replaces an older one. Another conversation's takes nothing away.
      const isFree = (claim: Claim): boolean =>
        !this.#ownRivals(claim).some((rival) => this.statusOf(rival).state === "won");
      const claim = bySession.get(id)?.toSorted(byStrength).find(isFree);
      if (!claim) continue;
      Object.assign(this.statusOf(claim), { state: "open", isSettled: true });
      this.#settledBySession.set(id, [...(this.#settledBySession.get(id) ?? []), claim]);
      this.#award(claim);
    }
  }

  #leadsAllRivals(claim: Claim): boolean {
    const isFarBehind = (rival: Claim): boolean => claim.score - rival.score >= THRESHOLD.lead;
    const hasLost = (rival: Claim): boolean => this.statusOf(rival).state === "lost";
    for (const other of this.#sharingSession(claim)) {
      if (isFarBehind(other)) break;
      if (!hasLost(other) && contendForSession(claim, other)) return false;
    }
    return this.#ownRivals(claim).every((rival) => hasLost(rival) || isFarBehind(rival));
  }

  #award(claim: Claim): void {
    const status = this.statusOf(claim);
    if (status.state !== "open") return;
    status.state = "won";
    const isOpen = (other: Claim): boolean => this.statusOf(other).state === "open";
    const isDisplaced = (other: Claim): boolean => other.subject === claim.subject || contendForSession(claim, other);
    const losers = [
      ...this.#ownRivals(claim).filter(isOpen),
      ...this.#sharingSession(claim).filter(isOpen).filter(isDisplaced),
    ];
    for (const loser of losers) Object.assign(this.statusOf(loser), { state: "lost", lostTo: claim });
  }
}

function contendForSession(one: Claim, other: Claim): boolean {
  return one.subject !== other.subject && !areClaimsOfCopies(one, other);
}
