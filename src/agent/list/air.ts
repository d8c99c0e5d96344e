// JetBrains Air keeps its own fields under `_meta.jetbrains.air`.
import { type Fields, fieldsOf } from "../../rpc/message.ts";

export function airFieldsOf({ _meta }: Fields): Fields {
  return fieldsOf(fieldsOf(fieldsOf(_meta).jetbrains).air);
}

export function withAirFields<Holder extends Fields>(holder: Holder, fields: Fields): Holder {
  const meta = fieldsOf(holder._meta);
  const air = { version: 1, ...airFieldsOf(holder), ...fields };
  return { ...holder, _meta: { ...meta, jetbrains: { ...fieldsOf(meta.jetbrains), air } } };
}
