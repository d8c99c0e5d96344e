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
      /** For an edit, the names of the files and their changed lines. */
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
  /** The host recorded that it started Codex anew just before this turn. False does not prove that it did not. */
  startsRuntime: boolean;
  /** The native session that the turn went to, if the host records that. Null means that it reached none. */
  sessionId?: string | null;
  items: TurnItem[];
};

/** The present state of a chat that the bridge has added to a host's list. */
export type AddedChat = {
  /**
   * The conversation that the chat was added for. A chat that release 0.2.0 added names instead the session and the
   * chat id that it was added with.
   */
  madeFor: { conversationId: string } | { sessionId: string; chatId: string };
  mode: BuiltInMode;
  /** The model that the host asks Codex for, if the user has chosen one there. */
  model: string | null;
  /** The chat's title has been given the tick, and the mode that the host shows is the one that it runs the chat in. */
  isLabelled: boolean;
  /** The user has written in the chat. */
  isUsed: boolean;
  shown: ShownTurn[];
  /** The old chat as this added chat shows it, with only its prompts and answers. */
  old: Pick<HostChat, "title" | "turns">;
};

/** A conversation as a host's reader gives it. */
export type HostChat = {
  /** The host's own id for the chat. */
  sourceId: string;
  /** The host's title, or "" if it has none. */
  title: string;
  /** The workspace as the host spelled it, on any platform. If it is "", the sessions that the turns name give it. */
  cwd: string;
  model: string | null;
  createdAt: number | null;
  updatedAt: number | null;
  /** What the assistant said before the first user message. */
  opening: TurnItem[];
  turns: HostTurn[];
  /**
   * Set if the chat ran on an ACP adapter, with the session that its host would resume. Such a chat is listed only if
   * that session lacks some of its turns.
   */
  acp?: { sessionId: string | null };
  /**
   * Set if the bridge added the chat. It then belongs to another conversation, and `turns` are only those said in it.
   */
  added?: AddedChat;
};

/**
 * A host's chat with the identity that the bridge gives it. The store keeps these as JSON, so fields are only added.
 */
export type HostConversation = HostChat & {
  conversationId: string;
  /** The name of the conversation's host. */
  source: string;
  /**
   * The scope in which `sourceId` names one conversation at a time: the host's name, or the path of an imported file.
   */
  origin: string;
};

/** Something that could not be read, while the rest still works. */
export type Problem = { path: string; message: string };

export function answerTextsOf(items: TurnItem[]): string[] {
  return items.flatMap((item) => (item.kind === "message" ? item.text : []));
}

/** Lists the native sessions that a host says a chat ran in. */
export function listNamedSessions(chat: Pick<HostChat, "acp"> & { turns: Pick<HostTurn, "sessionId">[] }): string[] {
  const sessionIds = chat.turns.flatMap(({ sessionId }) => sessionId ?? []);
  if (chat.acp?.sessionId) sessionIds.push(chat.acp.sessionId);
  return uniq(sessionIds);
}
