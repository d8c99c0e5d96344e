import { ErrorCode, type ErrorObject, RpcError } from "./errors.ts";
import type { OversizedLine } from "./line-splitter.ts";

export type RequestId = string | number | null;
export type RpcRequest = { id: RequestId; method: string; params?: unknown };
export type RpcNotification = { id?: undefined; method: string; params?: unknown };
export type RpcResponse = { id: RequestId; method?: undefined; result?: unknown; error?: ErrorObject };
export type RpcMessage = RpcRequest | RpcNotification | RpcResponse;

export type Fields = Record<string, unknown>;

/**
 * Gives an object's fields, or none for any other value. Use this to look into a message that is only being routed,
 * where a schema would cost time and drop unknown fields.
 */
export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

/**
 * Serialises a message as one line. A message that was parsed may still be refused here, because JSON.parse takes any
 * depth of nesting, whereas JSON.stringify runs out of stack at a few thousand levels.
 */
export function toJsonLine(value: unknown): string {
  try {
    return `${JSON.stringify(value)}\n`;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new RpcError(ErrorCode.invalidParams, "Invalid params: the message is nested too deeply to be passed on.");
  }
}

/** A line that is not a usable message. `id` is the one to answer with the error, or null if the line showed none. */
export type RejectedLine = { error: RpcError; id: RequestId; isResponse: boolean };

function isRequestId(value: unknown): value is RequestId {
  return value === null || typeof value === "string" || typeof value === "number";
}

export function parseMessage(text: string): { message: RpcMessage } | RejectedLine {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { error: new RpcError(ErrorCode.parse, "Parse error: the line is not JSON."), id: null, isResponse: false };
  }
  const fields = fieldsOf(value);
  const isCall = typeof fields.method === "string" && (fields.id === undefined || isRequestId(fields.id));
  const isResponse = fields.method === undefined && isRequestId(fields.id) && ("result" in fields || "error" in fields);
  if (isCall || isResponse) return { message: fields as RpcMessage };
  const error = new RpcError(ErrorCode.invalidRequest, "Invalid request: expected one JSON-RPC 2.0 object per line.");
  return { error, id: isRequestId(fields.id) ? fields.id : null, isResponse: false };
}

export function rejectOversized({ head, length }: OversizedLine, limit: number): RejectedLine {
  // Only the part before the payload is searched, so that an "id" inside the payload is never taken for the message's.
  const [, envelope = "", payloadKey] = /^(.*?)"(params|result|error)"\s*:/s.exec(head.toString()) ?? [];
  const id = /"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-[\]-~]*")/.exec(envelope)?.[1];
  const text = `A message of ${length} bytes is past the limit of ${limit / 2 ** 20} MiB for one line.`;
  return {
    error: new RpcError(ErrorCode.invalidRequest, text),
    id: id === undefined ? null : (JSON.parse(id) as RequestId),
    isResponse: payloadKey === "result" || payloadKey === "error",
  };
}
