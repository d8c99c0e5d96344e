const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** Points of evidence. One point roughly doubles the odds. docs/matching.md gives the reason for each. */
export const WEIGHT = {
  perContentWord: 1.5,
  mostForText: 8,
  nextPromptAgrees: 1,
  replyEqual: 1,
  mostForSimilarReply: 5,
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
  legacySource: 1,
  foreignSource: -4,
  sameModel: 1,
  otherModel: -2.5,
  skippedTurn: -2,
  skippedUnansweredTurn: -0.5,
  restartInside: -4,
  unknownOpening: -4,
  otherOpening: -12,
  otherContinuation: -8,
} as const;

export const THRESHOLD = {
  /** A link needs this score... */
  certain: 7,
  /** ...and this lead over every rival. */
  lead: 3,
  /** Below this, a session is not even a candidate. */
  candidate: 3,
  /** The score of "none of these", against which confidences are worked out. */
  noMatch: 3.5,
  /** Text with at least these points counts as distinctive. */
  distinctive: 3,
  /** Shorter call ids, such as `call_1`, are counters that any session may hold. */
  callIdLength: 12,
} as const;

export const TIME = {
  exact: 5 * SECOND,
  close: MINUTE,
  near: 30 * MINUTE,
  /** An import without a zone, or with dates alone, can be this far off. */
  zoneError: 26 * HOUR,
  zoneStep: 30 * MINUTE,
  /** Turns must be this far apart before an equal gap between them means anything. */
  rhythmGap: 20 * SECOND,
  retrySlack: 20 * SECOND,
} as const;

/** Bounds on the work for text that many sessions or turns share. */
export const SEARCH = {
  sessionsPerKey: 24,
  samplesOfCommonKey: 4,
  callsPerTurn: 3,
  turnsPerPrompt: 32,
  lookAhead: 4,
  candidates: 8,
} as const;
