// Decides how a refused prompt is sent again after a repair. The prompt may itself be the cause of the refusal.
import { OMISSION_MARKS } from "../../migration/stitch/marks.ts";
import type { Defect, LossReason, Migration } from "../../protocol/schemas.ts";
import { fieldsOf } from "../../rpc/message.ts";
import { type Call, withParams } from "../call.ts";

/** A prompt of fewer bytes than this is not taken for the reason why a request is too large. */
const LARGE_PROMPT_BYTES = 20_000;
/** The losses by which a copy makes room for a prompt. */
const ROOM_MAKING_LOSSES: LossReason[] = ["reasoning_trimmed", "tools_shortened", "turns_dropped", "images_dropped"];

/** `tooLarge` means that the prompt is not sent again: the history fits without it, so it would only be refused. */
export type ResendPlan = "asItIs" | "withoutMedia" | "tooLarge";

function isMediaBlock(block: unknown): boolean {
  const { type, resource } = fieldsOf(block);
  const isEmbeddedImage = String(fieldsOf(resource).mimeType).startsWith("image/");
  return type === "image" || type === "audio" || isEmbeddedImage;
}

function promptBlocksOf({ params: { prompt } }: Call): unknown[] {
  return Array.isArray(prompt) ? prompt : [];
}

export function planResend(call: Call, defect: Defect, { losses }: Migration): ResendPlan {
  if (defect === "images" && promptBlocksOf(call).some(isMediaBlock)) return "withoutMedia";
  const isOfSize = defect === "too_many_tokens" || defect === "too_many_bytes";
  const makesRoom = losses.some(({ reason }) => ROOM_MAKING_LOSSES.includes(reason));
  const isLarge = call.line.length > LARGE_PROMPT_BYTES;
  return isOfSize && isLarge && !makesRoom ? "tooLarge" : "asItIs";
}

export function withoutMediaBlocks(call: Call): Call {
  const prompt = promptBlocksOf(call).map((block) =>
    isMediaBlock(block) ? { type: "text", text: OMISSION_MARKS.media } : block,
  );
  return withParams(call, { prompt });
}
