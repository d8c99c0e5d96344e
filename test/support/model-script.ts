import { randomUUID } from "node:crypto";
import { lastPromptOf } from "../../src/demo/scripted-model.ts";
import { typedText } from "../../src/sources/prompts.ts";
import { message } from "./rollout-builder.ts";

const SHELL_TOOL = /^(shell|shell_command|exec_command)$/;

export function answerTo(prompt) {
  return `Answering ${[...prompt.slice(0, 60)].reverse().join("")}`;
}

export function functionCall(name, args, extra = {}) {
  return {
    item: { type: "function_call", call_id: `call_${randomUUID()}`, name, arguments: JSON.stringify(args), ...extra },
  };
}

/** Today's models of a ChatGPT login have one tool, which runs a script that calls the others. */
function runsScripts({ input }) {
  return JSON.stringify(input.find(({ type }) => type === "additional_tools") ?? "").includes('"name":"exec"');
}

function scriptCall(tool, argument) {
  const input = `text(JSON.stringify(await tools.${tool}(${JSON.stringify(argument)})));`;
  return { item: { type: "custom_tool_call", call_id: `call_${randomUUID()}`, name: "exec", input } };
}

function shellCall(request, command, extra = {}) {
  if (runsScripts(request)) return scriptCall("exec_command", { cmd: command, ...extra });
  const name = request.tools.map((tool) => tool.name).find((each) => SHELL_TOOL.test(each));
  const args =
    name === "shell" ? { command: ["bash", "-c", command] } : name === "exec_command" ? { cmd: command } : { command };
  return functionCall(name, { ...args, ...extra });
}

function patchCall(request, file) {
  const patch = `*** Begin Patch\n*** Add File: ${file}\n+patched\n*** End Patch`;
  if (runsScripts(request)) return scriptCall("apply_patch", patch);
  const hasPlainShell = request.tools.some((tool) => tool.name === "shell");
  return hasPlainShell
    ? functionCall("shell", { command: ["apply_patch", patch] })
    : shellCall(request, `apply_patch <<'EOF'\n${patch}\nEOF`);
}

const ESCALATED = { sandbox_permissions: "require_escalated", with_escalated_permissions: true, justification: "test" };

/** A model that a test steers by its prompts, such as "run: ls". `onHang` is told when a "hang:" request has arrived. */
export function steerableScript(onHang = () => {}) {
  return (request) => {
    if (request.input.at(-1).type === "compaction_trigger") {
      return [{ item: { type: "compaction", encrypted_content: `sealed summary ${randomUUID()}` } }];
    }
    if (request.input.at(-1).type?.endsWith("_output")) return ["The tool has run."];
    const prompt = typedText(lastPromptOf(request));
    const [, verb, argument] = /^(\w+): (.*)$/s.exec(prompt) ?? [];
    switch (verb) {
      case "run":
        return ["Let me run it.", shellCall(request, argument)];
      case "escalate":
        return [shellCall(request, argument, ESCALATED)];
      case "patch":
        return [patchCall(request, argument)];
      case "emit":
        return JSON.parse(argument).map((item) => ({ item }));
      case "flood":
        return Array.from({ length: Number(argument) }, () => shellCall(request, "seq 100000 102000"));
      case "fail":
        return { status: Number(argument.slice(0, 3)), error: { message: argument.slice(4) } };
      case "deltas":
        return [{ deltas: Array.from({ length: Number(argument) }, (_, index) => `${index} `) }];
      case "think": {
        const item = {
          type: "reasoning",
          id: `rs_${randomUUID()}`,
          summary: [{ type: "summary_text", text: argument }],
          encrypted_content: "sealed",
        };
        return [
          { item, events: [{ type: "response.reasoning_summary_text.delta", delta: argument, summary_index: 0 }] },
          { item: { ...message("assistant", answerTo(prompt)), id: `msg_${randomUUID()}` } },
        ];
      }
      case "hang":
        onHang();
        return new Promise(() => {});
      default:
        return [{ deltas: answerTo(prompt).split(/(?<= )/) }];
    }
  };
}

/**
 * For turns whose prompt Codex writes itself. The model runs one command, and then never answers again, since a goal
 * would go on for ever. `tried` resolves when it has been told the result.
 */
export function obeying(prompt) {
  const command = prompt.replace(/^run: /, "");
  const { promise: tried, resolve } = Promise.withResolvers();
  const script = (request) => {
    const canRunCommands = runsScripts(request) || request.tools?.some((tool) => SHELL_TOOL.test(tool.name));
    if (!canRunCommands) return ["A title"];
    if (!JSON.stringify(request.input).includes(command)) return [shellCall(request, command)];
    resolve();
    return new Promise(() => {});
  };
  return { script, tried };
}
