import { uniq } from "es-toolkit";
import type { BuiltInMode } from "./permissions/modes.ts";
import type { ShownTurn } from "./shown-turns.ts";

type ToolStatus = "completed" | "failed";

export type TurnItem =
  | { kind: "message"; text: string }
  | { kind: "reasoning"; text: string }
  | { kind: "error"; text: string }
  | {
      kind: "tool";
      /** Codex's own call id, or null where the host made one up. */
      callId: string | null;
      tool: "execute" | "edit" | "fetch" | "other";
      title: string;
      status: ToolStatus;
      output: string;
      /** Of an edit: the files and their changed lines. */
      patch?: string;
      /** The model wrote a script, which made the calls that the title names. */
      isScript?: true;
    };

export type ToolItem = Extract<TurnItem, { kind: "tool" }>;

/** One user message and what followed it, as the host stored them. */
export type HostTurn = {
  text: string;
  /** Unix milliseconds. */
  time: number | null;
  /** The host recorded a new runtime just before this turn. False proves nothing. */
  startsRuntime: boolean;
  /** The native session that it went to, if the host records that: null where it reached none. */
  sessionId?: string | null;
  items: TurnItem[];
};

/** What a chat that the bridge has added to a host's list is now. */
export type AddedChat = {
  /** The conversation that it was added for or, from release 0.2.0, the session and the id that it was added with. */
  madeFor: { conversationId: string } | { sessionId: string; chatId: string };
  mode: BuiltInMode;
  /** The one that the host asks for, if the user has chosen one there. */
  model: string | null;
  /** Its title and its mode's label tell the truth. */
  isLabelled: boolean;
  /** The user has written in it. */
  isUsed: boolean;
  shown: ShownTurn[];
  /** The old chat as this one shows it, with its prompts and answers alone. */
  old: Pick<HostChat, "title" | "turns">;
};

/** A conversation as a host's reader gives it. */
export type HostChat = {
  sourceId: string;
  /** The host's title, or "" if it has none. */
  title: string;
  /** As the host spelled it, on whichever platform. If it is "", that of the sessions which its turns name. */
  cwd: string;
  model: string | null;
  createdAt: number | null;
  updatedAt: number | null;
  /** What the assistant said before the first user message. */
  opening: TurnItem[];
  turns: HostTurn[];
  /** Set if it ran on an ACP adapter, with the session that its host would resume. It counts only if that lacks turns. */
  acp?: { sessionId: string | null };
  /** Set if the bridge added it. It is then part of another conversation, and `turns` are only those said in it. */
  added?: AddedChat;
};

/** A legacy conversation. A copy is stored as JSON, so fields are only ever added. */
export type HostConversation = HostChat & {
  conversationId: string;
  /** Its host's name. */
  source: string;
  /** Within one origin, a `sourceId` names one conversation at a time. */
  origin: string;
};

/** Something that could not be read, while the rest still works. */
export type Problem = { path: string; message: string };

export function answersIn(items: TurnItem[]): string[] {
  return items.flatMap((item) => (item.kind === "message" ? item.text : []));
}

/** The sessions that a host says a chat ran in. */
export function sessionsNamedBy({
  turns,
  acp,
}: Pick<HostChat, "acp"> & { turns: Pick<HostTurn, "sessionId">[] }): string[] {
  return uniq([...turns.flatMap(({ sessionId }) => sessionId ?? []), ...(acp?.sessionId ? [acp.sessionId] : [])]);
}
