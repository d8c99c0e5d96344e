import * as z from "zod";
import { refusal } from "../protocol/refusal.ts";

const promptBlocksSchema = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("resource_link"), uri: z.string(), name: z.string() }),
    z.object({ type: z.literal("resource"), resource: z.object({ uri: z.string(), text: z.string().optional() }) }),
    z.object({ type: z.literal(["image", "audio"]) }),
  ]),
);

export const promptParamsSchema = z.object({ prompt: promptBlocksSchema.min(1) });

function refuseNonText(what: string): never {
  throw refusal(
    "unsupported",
    `The legacy runtime takes only text, so ${what} cannot be sent. Remove it, or /migrate this conversation first.`,
  );
}

/** Joins a prompt's blocks into the one string that the legacy runtime takes. Refuses a block that is not text. */
export function toLegacyPrompt(blocks: z.infer<typeof promptBlocksSchema>): string {
  const texts = blocks.map((block) => {
    switch (block.type) {
      case "text":
        return block.text;
      case "resource_link":
        return `[@${block.name}](${block.uri})`;
      case "resource": {
        const text = block.resource.text ?? refuseNonText("a binary file or image");
        return `<context ref=${JSON.stringify(block.resource.uri)}>\n${text}\n</context>`;
      }
      default:
        return refuseNonText(block.type === "image" ? "an image" : "audio");
    }
  });
  return texts.join("\n");
}
