// The one question for all the projects whose folders are gone. Only a user who asks for that is taken through each.
import { describeAnswer, describeCause } from "../../language/phrases.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { type Asked, type Question, RECOMMENDED, type Reply } from "../../operations/inquiry.ts";
import { type Suggestion, suggestFolders } from "../../operations/moved-projects.ts";
import { findTypedFolder } from "../../shared/typed-path.ts";
import type { Context } from "../context.ts";
import type { Choice, Dialogue } from "./dialogue.ts";
import { bulleted } from "./listing.ts";

const MOST_SUGGESTIONS = 5;

type Project = { folder: string; chats: [Asked, ...Asked[]]; suggestions: Suggestion[] };

/** By the folder that is gone. Undefined leaves its chats as they are. */
type Places = Map<string, MigrationOptions | undefined>;

function folderOf({ cause }: Asked): string {
  return cause.kind === "folder_gone" ? cause.folder : "";
}

async function findProjects(context: Context, { chats }: Question): Promise<Project[]> {
  const byFolder = [...Map.groupBy(chats, folderOf)] as [string, Project["chats"]][];
  const ids = byFolder.map(([folder, own]) => [folder, own.map(({ conversationId }) => conversationId)] as const);
  const suggestions = await suggestFolders(context, new Map(ids));
  return byFolder.map(([folder, own]) => ({ folder, chats: own, suggestions: suggestions.get(folder) ?? [] }));
}

/** Undefined where several are as likely, since only the user can tell then. */
function onlyLikelyPlace({ suggestions: [first, second] }: Project): string | undefined {
  return first?.evidence === second?.evidence ? undefined : first?.path;
}

function standInLabel({ say }: Dialogue, chats: Asked[]): string {
  const [answer] = chats.flatMap(({ answers }) => answers);
  const causes = chats.map(({ cause }) => cause);
  const { mode } = chats[0]?.options ?? {};
  const readOnly = answer ? describeAnswer(say, answer, causes) : "";
  return say("answer.recommended", { label: mode ? say("answer.stand_inWithMode", { mode }) : readOnly });
}

/** Undefined if the user types nothing. */
async function askToType({ home }: Context, dialogue: Dialogue): Promise<string | undefined> {
  for (;;) {
    const typed = await dialogue.askText(dialogue.say("folder.typeHint"));
    if (typed.trim() === "") return undefined;
    const folder = await findTypedFolder(typed, process.cwd(), home);
    if (folder) return folder;
    dialogue.tell([dialogue.say("folder.notFound", { folder: typed })]);
  }
}

async function askForOne(
  context: Context,
  dialogue: Dialogue,
  project: Project,
): Promise<MigrationOptions | undefined> {
  const { say } = dialogue;
  const { folder, chats, suggestions } = project;
  const choices: Choice<MigrationOptions | "type" | undefined>[] = [
    { value: RECOMMENDED(chats[0]), label: standInLabel(dialogue, chats) },
    ...suggestions.slice(0, MOST_SUGGESTIONS).map(({ path, evidence }) => ({
      value: { cwd: path },
      label: say(`folder.${evidence}`, { folder: path }),
    })),
    { value: "type", label: say("folder.type") },
    { value: undefined, label: say("answer.leave", { count: chats.length }) },
  ];
  for (;;) {
    const chosen = await dialogue.choose(say("folder.whereIs", { folder }), choices);
    if (chosen !== "type") return chosen;
    const cwd = await askToType(context, dialogue);
    if (cwd) return { cwd };
  }
}

async function askForEach(context: Context, dialogue: Dialogue, projects: Project[]): Promise<Reply> {
  const places: Places = new Map();
  for (const project of projects) places.set(project.folder, await askForOne(context, dialogue, project));
  return (chat) => places.get(folderOf(chat));
}

export async function askFolders(context: Context, dialogue: Dialogue, question: Question): Promise<Reply> {
  const { say } = dialogue;
  const projects = await findProjects(context, question);
  const gone = projects.map(({ folder, chats }) => say("folder.gone", { folder, count: chats.length }));
  const cause = describeCause(
    say,
    question.chats.map((chat) => chat.cause),
  );
  dialogue.tell([cause, ...bulleted(say, gone)]);
  if (projects.length === 1) return askForEach(context, dialogue, projects);

  const likely = new Map(
    projects.flatMap((project) => {
      const place = onlyLikelyPlace(project);
      return place ? [[project.folder, place] as const] : [];
    }),
  );
  if (likely.size > 0)
    dialogue.tell([...likely].map(([from, folder]) => say("folder.suggested", { gone: from, folder })));
  const useLikely: Reply = (chat) =>
    likely.has(folderOf(chat)) ? { cwd: likely.get(folderOf(chat)) } : RECOMMENDED(chat);
  const likelyLabel = say("folder.useSuggested", { count: likely.size, rest: projects.length - likely.size });
  const reply = await dialogue.choose<Reply | "each">(say("question.how"), [
    { value: RECOMMENDED, label: standInLabel(dialogue, question.chats) },
    ...(likely.size > 0 ? [{ value: useLikely, label: likelyLabel }] : []),
    { value: "each", label: say("folder.oneByOne") },
    { value: () => undefined, label: say("answer.leave", { count: question.chats.length }) },
  ]);
  return reply === "each" ? askForEach(context, dialogue, projects) : reply;
}
