import { DAY, HOUR, MINUTE } from "./durations.ts";

const WHERE_AND_WHEN = [
  { delay: 13 * DAY },
  { delay: 15 * MINUTE, isElsewhere: true },
  { delay: 3 * HOUR },
  { delay: -2 * DAY },
  { delay: 4 * MINUTE },
];

/** The messages of a session's first turn, less its last: what a model says before it has looked at anything. */
function openingWords(turn) {
  return turn.answers.slice(0, -1);
}

function turnsOf(session) {
  const turns = [];
  for (const { timestamp, payload } of session.lines.map((line) => JSON.parse(line))) {
    if (payload.type === "user_message")
      turns.push({ text: payload.message, time: Date.parse(timestamp), answers: [] });
    if (payload.type === "agent_message") turns.at(-1).answers.push(payload.message);
  }
  return turns;
}

/** A session that no conversation owns. It was sent the same prompts, and opened with the same words. */
export function lookAlikeOf(world, chat) {
  const { delay, isElsewhere } = world.variant(WHERE_AND_WHEN);
  const turns = turnsOf(chat.live);
  const session = world.session({
    cwd: isElsewhere ? world.privateWorkspace() : chat.cwd,
    time: turns[0].time + delay,
  });
  let time = turns[0].time + delay;
  for (const turn of turns) {
    session.prompt(turn.text, { time });
    for (const words of openingWords(turn)) session.reply(words);
    session.finish(chat.voice.answer());
    time += world.random.between(MINUTE, 9 * MINUTE);
  }
  return session;
}

/** Each family twice: beside what `addRival` adds to what it staged, and with that rival alone left. */
export function besideRivals(families, addRival) {
  const staging = (stage, isDeleted) => (world) => {
    const chat = addRival(world, stage(world));
    chat.live.deleted = chat.hasLookAlike = isDeleted;
  };
  return Object.fromEntries(
    Object.entries(families).flatMap(([name, stage]) => [
      [name, staging(stage, false)],
      [`${name}-deleted`, staging(stage, true)],
    ]),
  );
}

/** A family gives the chat that it staged. */
export function besideLookAlikes(families) {
  return besideRivals(families, (world, chat) => {
    lookAlikeOf(world, chat);
    return chat;
  });
}
