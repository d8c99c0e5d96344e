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
