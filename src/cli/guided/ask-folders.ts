// Asks where the projects whose folders are gone should work. One question covers them all, and the user is taken
// through them one by one only on request.
import { describeAnswer, describeCause } from "../../language/phrases.ts";
import type { MigrationOptions } from "../../migration/situation.ts";
import {
  type AskedCase,
  type InquiryQuestion,
  type InquiryReply,
  replyAsRecommended,
} from "../../operations/inquiry.ts";
import { type FolderSuggestion, suggestFolders } from "../../operations/moved-projects.ts";
import { findTypedFolder } from "../../shared/typed-path.ts";
import type { CommandContext } from "../command-context.ts";
import { toBulletList } from "./chat-lists.ts";
import type { Dialogue, DialogueChoice } from "./dialogue.ts";

const MOST_FOLDER_SUGGESTIONS = 5;

/** A folder that is gone, the chats that worked in it, and where it may be now, likeliest first. */
type ProjectToLocate = { folder: string; chats: [AskedCase, ...AskedCase[]]; suggestions: FolderSuggestion[] };

function goneFolderOf({ cause }: AskedCase): string {
  return cause.kind === "folder_gone" ? cause.folder : "";
}

async function findProjectsToLocate(context: CommandContext, question: InquiryQuestion): Promise<ProjectToLocate[]> {
  const groups = [...Map.groupBy(question.chats, goneFolderOf)] as [string, ProjectToLocate["chats"]][];
  const idsByFolder = new Map(groups.map(([folder, chats]) => [folder, chats.map((chat) => chat.conversationId)]));
  const suggestions = await suggestFolders(context, idsByFolder);
  return groups.map(([folder, chats]) => ({ folder, chats, suggestions: suggestions.get(folder) ?? [] }));
}

/** Gives the best suggestion, unless the next one has equally good evidence: only the user can then tell them apart. */
function pickLikeliestFolder({ suggestions: [first, second] }: ProjectToLocate): string | undefined {
  return first?.evidence === second?.evidence ? undefined : first?.path;
}

/** A chat in a stand-in is read-only unless `--mode` was given, and the label says which it will be. */
function labelStandInChoice({ say }: Dialogue, chats: AskedCase[]): string {
  const mode = chats[0]?.options.mode;
  if (mode) return say("answer.recommended", { label: say("answer.stand_inWithMode", { mode }) });
  const [answer] = chats.flatMap(({ answers }) => answers);
  const causes = chats.map(({ cause }) => cause);
  return say("answer.recommended", { label: answer ? describeAnswer(say, answer, causes) : "" });
}

/** Asks until the user types a folder that exists. Gives undefined if they type nothing, to go back. */
async function askToTypeFolder({ home }: CommandContext, dialogue: Dialogue): Promise<string | undefined> {
  for (;;) {
    const typed = await dialogue.askText(dialogue.say("folder.typeHint"));
    if (typed.trim() === "") return undefined;
    const folder = await findTypedFolder(typed, process.cwd(), home);
    if (folder) return folder;
    dialogue.tell([dialogue.say("folder.notFound", { folder: typed })]);
  }
}

/** Gives the options for the project's chats, or undefined to leave them as they are. */
async function askWhereProjectIs(
  context: CommandContext,
  dialogue: Dialogue,
  project: ProjectToLocate,
): Promise<MigrationOptions | undefined> {
  const { say } = dialogue;
  const { folder, chats, suggestions } = project;
  const choices: DialogueChoice<MigrationOptions | "type" | undefined>[] = [
    { value: replyAsRecommended(chats[0]), label: labelStandInChoice(dialogue, chats) },
    ...suggestions.slice(0, MOST_FOLDER_SUGGESTIONS).map(({ path, evidence }) => ({
      value: { cwd: path },
      label: say(`folder.${evidence}`, { folder: path }),
    })),
    { value: "type", label: say("folder.type") },
    { value: undefined, label: say("answer.leave", { count: chats.length }) },
  ];
  for (;;) {
    const chosen = await dialogue.choose(say("folder.whereIs", { folder }), choices);
    if (chosen !== "type") return chosen;
    const cwd = await askToTypeFolder(context, dialogue);
    if (cwd) return { cwd };
  }
}

async function askWhereEachProjectIs(
  context: CommandContext,
  dialogue: Dialogue,
  projects: ProjectToLocate[],
): Promise<InquiryReply> {
  const optionsByFolder = new Map<string, MigrationOptions | undefined>();
  for (const project of projects)
    optionsByFolder.set(project.folder, await askWhereProjectIs(context, dialogue, project));
  return (chat) => optionsByFolder.get(goneFolderOf(chat));
}

/** Tells the user where projects seem to be now, and gives the choice to use those folders, if there are any. */
function offerLikeliestFolders(dialogue: Dialogue, projects: ProjectToLocate[]): DialogueChoice<InquiryReply>[] {
  const { say } = dialogue;
  const newByGone = new Map<string, string>();
  for (const project of projects) {
    const likeliest = pickLikeliestFolder(project);
    if (likeliest) newByGone.set(project.folder, likeliest);
  }
  if (newByGone.size === 0) return [];
  dialogue.tell([...newByGone].map(([gone, folder]) => say("folder.suggested", { gone, folder })));
  const reply: InquiryReply = (chat) => {
    const cwd = newByGone.get(goneFolderOf(chat));
    return cwd ? { cwd } : replyAsRecommended(chat);
  };
  const label = say("folder.useSuggested", { count: newByGone.size, rest: projects.length - newByGone.size });
  return [{ value: reply, label }];
}

export async function askAboutGoneFolders(
  context: CommandContext,
  dialogue: Dialogue,
  question: InquiryQuestion,
): Promise<InquiryReply> {
  const { say } = dialogue;
  const projects = await findProjectsToLocate(context, question);
  const gone = projects.map(({ folder, chats }) => say("folder.gone", { folder, count: chats.length }));
  const causes = question.chats.map(({ cause }) => cause);
  dialogue.tell([describeCause(say, causes), ...toBulletList(say, gone)]);
  if (projects.length === 1) return askWhereEachProjectIs(context, dialogue, projects);

  const useLikeliest = offerLikeliestFolders(dialogue, projects);
  const reply = await dialogue.choose<InquiryReply | "each">(say("question.how"), [
    { value: replyAsRecommended, label: labelStandInChoice(dialogue, question.chats) },
    ...useLikeliest,
    { value: "each", label: say("folder.oneByOne") },
    { value: () => undefined, label: say("answer.leave", { count: question.chats.length }) },
  ]);
  return reply === "each" ? askWhereEachProjectIs(context, dialogue, projects) : reply;
}
