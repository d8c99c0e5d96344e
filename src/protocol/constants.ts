export const PROTOCOL = 0;
export const META_KEY = "codex-bridge";
export const REFUSAL_CODE = -32010;
export const METHODS = [
  "_bridge/status",
  "_bridge/import",
  "_bridge/confirm",
  "_bridge/reject",
  "_bridge/migrate",
  "_bridge/undo",
] as const;
export const STATUS_UPDATE = "_bridge/status_update";
