// Every number by which the resolver decides.
const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** Points of evidence. One point roughly doubles the odds. docs/matching.md gives the reason for each. */
export const WEIGHT = {
  nextPromptAgrees: 1,
  mostForPart: 5,
  otherPrompt: -2,
  replyEqual: 1,
  replyDiffers: -8,
  replyMissing: -4,
  replyCutShort: -1,
  callIdShared: 12,
  callIdsDiffer: -6,
  timeExact: 7,
  timeClose: 3,
  timeNear: 2,
  timeRetried: 5,
  timeRhythm: 3,
  timeOff: -5,
  timeFar: -8,
  sameWorkspace: 2,
  otherWorkspace: -2,
  ownSource: 1,
  foreignSource: -4,
  sameModel: 1,
  otherModel: -2.5,
  skippedTurn: -2,
  skippedUnansweredTurn: -0.5,
  restartInside: -4,
  unknownOpening: -4,
  otherOpening: -12,
  otherContinuation: -8,
  unexplainedDifference: -5,
} as const;

/** How texts are turned into points. Sizes are in letters and digits. */
export const TEXT = {
  denseLetter: 2.5,
  freeLetters: 8,
  lettersPerPoint: 4,
  mostPoints: 8,
  /** A call id that may be unique counts as a text of this size. */
  sizeOfCallId: 60,
  /** The share of a text's points that is left when the text occurs once, twice, and more often. */
  shareByOccurrences: [1, 0.5, 0],
  /** The share that is left of an answer's points when the host has kept less than `mostOfAnswer` of it. */
  shareOfPartAnswer: 0.8,
  mostOfAnswer: 0.5,
} as const;

export const THRESHOLD = {
  /** A claim needs this score to become a link. */
  certain: 7,
  /** A claim needs this lead over every rival to become a link. */
  lead: 3,
  /** Below this score, a session is not even a candidate. */
  candidate: 3,
  /** The score of "none of these", against which confidences are worked out. */
  noMatch: 3.5,
  /** A text with this many points is more than small talk. */
  distinctive: 3,
  /** An exchange or an answer with this many points can identify a session without a time. */
  telling: 5,
  /** An answer with this many points shows that a session did more than quote the prompt. */
  ownAnswer: 1,
  /** This many conversations of a source have to show the same offset before its clock counts as off. */
  witnessesOfClock: 3,
} as const;

/**
 * How much text that occurs nowhere else it takes to overrule a time or a workspace. It is enough to meet any one row
 * of `mild` or `severe`.
 */
export const REALLY_RARE = {
  /** `mild` applies if only the workspace disagrees, or only the time, by at most about a day. */
  mild: [
    { texts: 3, size: 90, promptSize: 0 },
    { texts: 2, size: 90, promptSize: 30 },
  ],
  severe: [
    { texts: 6, size: 150, promptSize: 0 },
    { texts: 2, size: 200, promptSize: 30 },
  ],
  mostOfPrompt: 80,
  mostOfAnswer: 160,
} as const;

export const TIME = {
  exact: 5 * SECOND,
  /** A prompt can arrive this late if its runtime is slow to start, or has to be started again. */
  slowStart: 15 * SECOND,
  close: MINUTE,
  near: 30 * MINUTE,
  /** An import without a zone, or with dates alone, can be this far off. */
  zoneError: 26 * HOUR,
  zoneStep: 30 * MINUTE,
  /** Turns must be this far apart before an equal gap between them means anything. */
  rhythmGap: 20 * SECOND,
  /** The share of the time between two turns that a clock may gain or lose. */
  drift: 0.02,
  /** Two offsets that are within this of each other count as the same clock's. */
  sameOffset: 10 * SECOND,
  retrySlack: 20 * SECOND,
  /** An ACP host stores a prompt and only then starts its agent, which can take this long. */
  agentStart: 2 * MINUTE,
  /** Turns that all lie within this were stamped as they were exported or moved, not as they were said. */
  alike: SECOND,
} as const;

/** Bounds on the work for text that many sessions or turns share. */
export const SEARCH = {
  sessionsPerKey: 48,
  nearestPerSide: 12,
  samplesOfCommonKey: 4,
  callsPerTurn: 3,
  turnsPerKey: 16,
  /** How many turns a repeated prompt may lie from where its neighbours put it. */
  band: 3,
  lookAhead: 4,
  /** How many turns late a host may have stored an answer. */
  lateTurns: 2,
  placements: 8,
  rivalsWeighed: 16,
  /** At most this many candidates besides the links are listed, unless more than that are still open. */
  candidates: 8,
} as const;
