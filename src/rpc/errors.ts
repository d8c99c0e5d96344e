export const ErrorCode = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  cancelled: -32800,
} as const;

export type ErrorObject = { code: number; message: string; data?: unknown };

export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toErrorObject(error: unknown): ErrorObject {
  return error instanceof RpcError
    ? { code: error.code, message: error.message, data: error.data }
    : { code: ErrorCode.internal, message: messageOf(error) };
}

export function fromErrorObject({ code, message, data }: ErrorObject): RpcError {
  return new RpcError(code, message, data);
}
