export const RULES_MARKER = "[Assistant Rules - You MUST follow these instructions]";
export const REQUEST_MARKER = "\n\n[User Request]\n";
export const FILES_MARKER = "[[AION_FILES]]";

const SKILL_BODIES = `[Available Skills]\n## Skill: slides\n${"Keep one idea on each slide, and name its source.\n".repeat(120)}`;
const SKILL_INDEX =
  "[Available Skills]\nAsk for one with [LOAD_SKILL: skill-name].\n- cron: plans recurring work\n\n[Skills Location]\n/opt/skills";

const unwrapped = (text) => text;
const suffixed = (text, preset) =>
  preset ? `${text}\n\n<system_instruction>\n${preset}\n</system_instruction>` : text;
const prefixed = (skills) => (text, preset) =>
  `${RULES_MARKER}\n${[preset, skills].filter(Boolean).join("\n\n")}${REQUEST_MARKER}${text}`;

const basename = (path) => path.split("/").at(-1);
const dropMentions = (text, files) =>
  files.reduce((sent, file) => sent.replaceAll(`@${basename(file)}`, basename(file)), text);

function mentioned(text, { uploads = [], items = [] }) {
  const group = (paths) => paths.map((path) => `@${path}`).join(" ");
  const stored = `${group(uploads.map(basename))} ${group(items)} ${text}`;
  return { stored, sent: dropMentions(stored, [...uploads, ...items]) };
}

function listed(text, { uploads = [], items = [] }) {
  const files = [...uploads, ...items];
  const stored = `${text}\n\n${FILES_MARKER}\n${files.join("\n")}`;
  return { stored, sent: dropMentions(stored.split(FILES_MARKER)[0].trimEnd(), files) };
}

function release(from, codex, wrap, attach, traits = {}) {
  return { from: Date.parse(from), codex, wrap, attach, ...traits };
}

/** How each AionUi release stored and sent a message, and the Codex of its day. */
export const RELEASES = {
  "1.3.1": release("2025-10-06", "0.46.0", unwrapped, mentioned, { fileStore: true }),
  "1.4.0": release("2025-11-20", "0.63.0", unwrapped, mentioned, { rowPerEvent: true }),
  "1.7.0": release("2026-01-10", "0.80.0", suffixed, mentioned, { rowPerEvent: true }),
  "1.7.1": release("2026-01-16", "0.86.0", suffixed, listed, { rowPerEvent: true }),
  "1.7.2": release("2026-01-20", "0.87.0", prefixed(SKILL_BODIES), listed, { rowPerEvent: true }),
  "1.8.0": release("2026-02-01", "0.93.0", prefixed(SKILL_INDEX), listed, { rowPerEvent: true }),
  "1.8.25": release("2026-03-10", "0.114.0", prefixed(SKILL_INDEX), listed),
};
