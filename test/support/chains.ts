import { row } from "./aionui-store.ts";
import { answerTo } from "./model-script.ts";
import { RolloutBuilder } from "./rollout-builder.ts";

export const QUESTION = "What do you know?";

export function chainOf(world, links) {
  return world.store(links.flatMap((link) => link.rows));
}

/** A conversation of one turn in another folder, which need not exist. */
export function seedIn(world, cwd, prompt) {
  const { rows, builder } = world.fabricate([prompt]);
  builder.lines = builder.lines.map((line) => line.replaceAll(world.workspace, JSON.stringify(cwd).slice(1, -1)));
  builder.write(world.codexHome);
  return world.store(rows, { cwd });
}

/** Text of about so many tokens. */
export function filler(tokens, word = "log") {
  return `${word.slice(0, 3)} `.repeat(tokens);
}

export function tokenCount(tokens) {
  const usage = {
    input_tokens: tokens,
    cached_input_tokens: 0,
    output_tokens: 0,
    reasoning_output_tokens: 0,
    total_tokens: tokens,
  };
  return { type: "token_count", info: { total_token_usage: usage, last_token_usage: usage } };
}

/** A made-up link of numbered turns. `work` adds what the model did between each prompt and its answer. */
export function workedLink(world, name, turns, work, header = {}) {
  const time = world.nextHour();
  const builder = new RolloutBuilder({
    cwd: world.workspace,
    time,
    model: world.oldModel,
    header: { model_provider: world.provider, ...header },
  });
  const prompts = Array.from(
    { length: turns },
    (_, index) => `Task ${name}-${index}: audit ledger ${name}${index * 7919}`,
  );
  const rows = prompts.flatMap((prompt, index) => {
    const at = time + index * 10_000;
    work(builder.prompt(prompt, { time: at }), `${name}-${index}`);
    builder.reply(answerTo(prompt));
    return [row.user(prompt, at), row.assistant(answerTo(prompt), at + 900)];
  });
  return { builder, rows, prompts, nativeId: builder.id, path: builder.write(world.codexHome) };
}

/** Sends a prompt, and gives the reply with the model's request for it. */
export async function ask(world, bridge, id, prompt = QUESTION) {
  const { text, notices, error } = await bridge.prompt(id, prompt);
  if (error) throw new Error(error.message);
  const context = world.model.contextOf(prompt);
  return { text, notices, context, input: JSON.parse(context) };
}

export function reasonsOf({ losses }) {
  return losses.map(({ reason }) => reason);
}
