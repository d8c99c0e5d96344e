// Takes out of one item what a service cannot be given, and leaves a mark in its place.
import { mapValues, omit } from "es-toolkit";
import { contentPartsOf, isEncryptedPart, isMediaPart } from "../../rollouts/size.ts";
import { type Fields, fieldsOf } from "../../rpc/message.ts";
import { parseJson } from "../../shared/json.ts";
import { OMISSION_MARKS, textMessage, textPart } from "./marks.ts";

function withPartsMarked(item: Fields, mark: string, isMarked: (part: Fields) => boolean): Fields {
  const key = Array.isArray(item.output) ? "output" : "content";
  if (!Array.isArray(item[key])) return item;
  return { ...item, [key]: contentPartsOf(item[key]).map((part) => (isMarked(part) ? textPart(mark) : part)) };
}

/** Replaces an item's first `most` images and recordings with a mark. */
export function replaceMediaWithMark(item: Fields, mark: string, most: number = Number.POSITIVE_INFINITY): Fields {
  if (item.type === "image_generation_call") return textMessage("developer", mark);
  let left = most;
  return withPartsMarked(item, mark, (part) => isMediaPart(part) && left-- > 0);
}

/** A call names those of its arguments that the service has encrypted, such as a message to a sub-agent. */
function withoutEncryptedArguments(item: Fields): Fields {
  const { encrypted_function_args: names } = item;
  if (!Array.isArray(names)) return item;
  const given = fieldsOf(parseJson(String(item.arguments)));
  const marked = mapValues(given, (value, name) => (names.includes(name) ? OMISSION_MARKS.encrypted : value));
  return { ...omit(item, ["encrypted_function_args"]), arguments: JSON.stringify(marked) };
}

/**
 * Replaces the encrypted parts of an item, or of a sub-agent's mail, with a mark. Do not pass reasoning or a summary,
 * of which nothing would be left.
 */
export function replaceEncryptedWithMark(item: Fields): Fields {
  const marked = withPartsMarked(withoutEncryptedArguments(item), OMISSION_MARKS.encrypted, isEncryptedPart);
  if (!marked.encrypted_content) return marked;
  const rest = omit(marked, ["encrypted_content"]);
  return typeof rest.content === "string"
    ? { ...rest, content: `${rest.content}\n${OMISSION_MARKS.encrypted}`.trim() }
    : rest;
}
