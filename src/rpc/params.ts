import type * as z from "zod";
import { ErrorCode, RpcError } from "./errors.ts";

export function describeSchemaIssues(error: z.ZodError): string {
  const describe = ({ path, message }: z.core.$ZodIssue): string =>
    path.length > 0 ? `field ${path.join(".").replace(/\.(\d+)/g, "[$1]")}: ${message}` : message;
  return error.issues.slice(0, 3).map(describe).join("; ");
}

export function parseParams<Params>(schema: z.ZodType<Params>, params: unknown): Params {
  const result = schema.safeParse(params ?? {});
  if (!result.success)
    throw new RpcError(ErrorCode.invalidParams, `Invalid params: ${describeSchemaIssues(result.error)}`);
  return result.data;
}
