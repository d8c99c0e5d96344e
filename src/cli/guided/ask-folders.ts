// Asks where the projects whose folders are gone should work. One question covers them all, and the user is taken
// through them one by one only on request.
import { describeAnswer, describeCause } from "../../language/phrases.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import { type Asked, type Question, RECOMMENDED, type Reply } from "../../operations/inquiry.ts";
import { type Suggestion, suggestFolders } from "../../operations/moved-projects.ts";
import { findTypedFolder } from "../../shared/typed-path.ts";
import type { Context } from "../context.ts";
import type { Choice, Dialogue } from "./dialogue.ts";
import { bulleted } from "./listing.ts";

const MOST_SUGGESTIONS = 5;

/** A folder that is gone, the chats that worked in it, and where it may be now, likeliest first. */
type Project = { folder: string; chats: [Asked, ...Asked[]]; suggestions: Suggestion[] };

function folderOf({ cause }: Asked): string {
  return cause.kind === "folder_gone" ? cause.folder : "";
}

async function findProjects(context: Context, question: Question): Promise<Project[]> {
  const groups = [...Map.groupBy(question.chats, folderOf)] as [string, Project["chats"]][];
  const idsByFolder = new Map(groups.map(([folder, chats]) => [folder, chats.map((chat) => chat.conversationId)]));
  const suggestions = await suggestFolders(context, idsByFolder);
  return groups.map(([folder, chats]) => ({ folder, chats, suggestions: suggestions.get(folder) ?? [] }));
}

/** Gives the best suggestion, unless the next one has equally good evidence: only the user can then tell them apart. */
function onlyLikelyPlace({ suggestions: [first, second] }: Project): string | undefined {
  return first?.evidence === second?.evidence ? undefined : first?.path;
}

/** A chat in a stand-in is read-only unless `--mode` was given, and the label says which it will be. */
function standInLabel({ say }: Dialogue, chats: Asked[]): string {
  const mode = chats[0]?.options.mode;
  if (mode) return say("answer.recommended", { label: say("answer.stand_inWithMode", { mode }) });
  const [answer] = chats.flatMap(({ answers }) => answers);
  const causes = chats.map(({ cause }) => cause);
  return say("answer.recommended", { label: answer ? describeAnswer(say, answer, causes) : "" });
}

/** Asks until the user types a folder that exists. Gives undefined if they type nothing, to go back. */
async function askToType({ home }: Context, dialogue: Dialogue): Promise<string | undefined> {
  for (;;) {
    const typed = await dialogue.askText(dialogue.say("folder.typeHint"));
    if (typed.trim() === "") return undefined;
    const folder = await findTypedFolder(typed, process.cwd(), home);
    if (folder) return folder;
    dialogue.tell([dialogue.say("folder.notFound", { folder: typed })]);
  }
}

/** Gives the options for the project's chats, or undefined to leave them as they are. */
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
  const optionsByFolder = new Map<string, MigrationOptions | undefined>();
  for (const project of projects) optionsByFolder.set(project.folder, await askForOne(context, dialogue, project));
  return (chat) => optionsByFolder.get(folderOf(chat));
}

/** Tells the user where projects seem to be now, and gives the choice to use those folders, if there are any. */
function offerLikeliestFolders(dialogue: Dialogue, projects: Project[]): Choice<Reply>[] {
  const { say } = dialogue;
  const newByGone = new Map<string, string>();
  for (const project of projects) {
    const likeliest = onlyLikelyPlace(project);
    if (likeliest) newByGone.set(project.folder, likeliest);
  }
  if (newByGone.size === 0) return [];
  dialogue.tell([...newByGone].map(([gone, folder]) => say("folder.suggested", { gone, folder })));
  const reply: Reply = (chat) => {
    const cwd = newByGone.get(folderOf(chat));
    return cwd ? { cwd } : RECOMMENDED(chat);
  };
  const label = say("folder.useSuggested", { count: newByGone.size, rest: projects.length - newByGone.size });
  return [{ value: reply, label }];
}

export async function askFolders(context: Context, dialogue: Dialogue, question: Question): Promise<Reply> {
  const { say } = dialogue;
  const projects = await findProjects(context, question);
  const gone = projects.map(({ folder, chats }) => say("folder.gone", { folder, count: chats.length }));
  const causes = question.chats.map(({ cause }) => cause);
  dialogue.tell([describeCause(say, causes), ...bulleted(say, gone)]);
  if (projects.length === 1) return askForEach(context, dialogue, projects);

  const useLikeliest = offerLikeliestFolders(dialogue, projects);
  const reply = await dialogue.choose<Reply | "each">(say("question.how"), [
    { value: RECOMMENDED, label: standInLabel(dialogue, question.chats) },
    ...useLikeliest,
    { value: "each", label: say("folder.oneByOne") },
    { value: () => undefined, label: say("answer.leave", { count: question.chats.length }) },
  ]);
  return reply === "each" ? askForEach(context, dialogue, projects) : reply;
}
