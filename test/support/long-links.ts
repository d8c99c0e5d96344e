// What makes a `workedLink` too long for a window.
import { PIXEL } from "./app-server.ts";
import { filler } from "./chains.ts";
import { answerTo } from "./model-script.ts";

/** Each output is within what Codex lets an unknown model have. */
export function toolWork(calls, tokens = 2100) {
  return (builder, turn) => {
    for (let index = 0; index < calls; index++) {
      builder.call(`call_${turn}_${index}`, `cat ${turn}.log`, `start-${turn} ${filler(tokens)} end-${turn}`);
    }
  };
}

export function reasoning(characters) {
  return { type: "reasoning", summary: [], encrypted_content: "sealed".padEnd(characters, "A") };
}

export function withImages(builder) {
  const content = Array.from({ length: 6 }, () => ({ type: "input_image", image_url: PIXEL }));
  const [prompt] = builder.lines.splice(-3, 1).map((line) => JSON.parse(line));
  prompt.payload.content.push(...content);
  builder.lines.splice(-2, 0, JSON.stringify(prompt));
}

/** The prompts and answers of the links that `context` lacks. */
export function absentFrom(context, links) {
  const texts = links.flatMap(({ prompts }) => prompts.flatMap((prompt) => [prompt, answerTo(prompt)]));
  return texts.filter((text) => !context.includes(text));
}
