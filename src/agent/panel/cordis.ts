// Cordis is the protocol by which an agent runs a plug-in in Martty.
import { type Fields, fieldsOf } from "../../rpc/message.ts";

const PROTOCOL = 0;

export const CORDIS = {
  sync: "_dsh/cordis/inspect/sync",
  ask: "_dsh/cordis/run/request",
  allowed: "_dsh/cordis/run/host",
  answered: "_dsh/cordis/run/resolve",
  run: "_dsh/cordis/run/user",
  code: "_dsh/cordis/run/client-code",
  ran: "_dsh/cordis/run/settle",
  invoke: "_dsh/cordis/plugin/invoke",
  list: "_dsh/cordis/plugins/list",
  start: "_dsh/cordis/plugins/start",
  stop: "_dsh/cordis/plugins/stop",
  retract: "_dsh/cordis/plugins/retract",
  listInstalled: "_dsh/plugins/list",
} as const;

/** Martty draws each of these kinds as plain text. */
export type PanelNode =
  | { id: string; kind: "text"; text: string; tone?: "caption" }
  | { id: string; kind: "notice"; level: "info" | "warn" | "error"; text: string }
  | {
      id: string;
      kind: "generic";
      title: string;
      body: string;
      status?: "running" | "ok" | "err";
      action?: { kind: "command"; name: string; args: string };
    };

/** Whether a client's or an agent's capabilities include Cordis. */
export function speaksCordis({ _meta }: Fields): boolean {
  return fieldsOf(fieldsOf(fieldsOf(_meta).dsh).cordis).protocol === PROTOCOL;
}

export function withCordis(meta: Fields): Fields {
  const dsh = fieldsOf(meta.dsh);
  return { ...meta, dsh: { cordis: { protocol: PROTOCOL }, ...dsh } };
}
