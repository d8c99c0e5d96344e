// What the real service is reported to refuse. It counts tokens its own way, and shares no code with the bridge.

const IMAGE_TOKENS = 1844;
const ID_PREFIXES = { message: "msg", reasoning: "rs", function_call: "fc", custom_tool_call: "ctc" };

function imagesIn(item) {
  return [item.content, item.output].flat().filter((part) => part?.type === "input_image").length;
}

function textBytesIn(value, key = "") {
  if (typeof value === "string")
    return /^(text|arguments|input|output|description)$/.test(key) ? Buffer.byteLength(value) : 0;
  return Object.entries(value ?? {}).reduce((sum, [name, each]) => sum + textBytesIn(each, name), 0);
}

/** Reasoning counts only since the last prompt, unless the request asks for that of all turns. */
export function tokensOf({ input, tools, instructions = "", reasoning }) {
  const lastPrompt = reasoning?.context === "all_turns" ? -1 : input.findLastIndex(({ role }) => role === "user");
  const ofItem = (item, index) => {
    const encrypted = ((item.encrypted_content?.length ?? 0) * 0.75) / 5;
    if (item.type === "reasoning") return index > lastPrompt ? encrypted : 0;
    return 10 + textBytesIn(item) / 4 + encrypted + imagesIn(item) * IMAGE_TOKENS;
  };
  const fixed = (JSON.stringify(tools ?? []).length + instructions.length) / 4;
  return Math.ceil(input.reduce((sum, item, index) => sum + ofItem(item, index), fixed));
}

function idFault({ type, id, call_id: callId }, at, earlier) {
  const prefix = ID_PREFIXES[type];
  if (id && prefix && !id.startsWith(prefix)) {
    return `Invalid '${at}.id': '${id}'. Expected an ID that begins with '${prefix}'.`;
  }
  if (id?.length > 64) return `Invalid '${at}.id': string too long. Expected a string with maximum length 64.`;
  if (callId === "" || callId?.length > 64) return `Invalid '${at}.call_id': expected 1 to 64 characters.`;
  return id && earlier.some((other) => other.id === id) && `Duplicate item found with id ${id}.`;
}

function pairFault({ type, call_id: callId }, earlier, later) {
  const has = (items, ending) => items.some((other) => other.call_id === callId && other.type.endsWith(ending));
  if (!callId) return undefined;
  if (type.endsWith("_output")) {
    return !has(earlier, "_call") && `No tool call found for function call output with call_id ${callId}.`;
  }
  if (has(earlier, "_call")) return `Duplicate item found with call_id ${callId}.`;
  return !has(later, "_output") && `No tool output found for function call ${callId}.`;
}

function isJsonObject(text) {
  try {
    return JSON.parse(text)?.constructor === Object;
  } catch {
    return false;
  }
}

function callFault({ type, name, arguments: args }, at) {
  if (type !== "function_call" && type !== "custom_tool_call") return undefined;
  if (!/^[\w-]+$/.test(name)) return `Invalid '${at}.name': string does not match pattern '^[a-zA-Z0-9_-]+$'.`;
  return type === "function_call" && !isJsonObject(args) && "The tool call's arguments are not valid JSON.";
}

export class Service {
  window = 258_400;
  /** The start of the encrypted content that this account can read. */
  account = "sealed";
  byteLimit = Number.POSITIVE_INFINITY;
  takesImages = true;
  /** A relay takes any history. */
  isStrict = true;
  /** Every refusal so far. A test that expects some takes them out. */
  refusals = [];
  /** For each item that it answered with after reasoning, that reasoning's id. */
  #ties = new Map();

  /** Puts a script behind the rules. */
  answer = async (request, script) => {
    const refusal = this.#refusalOf(request);
    if (refusal) {
      this.refusals.push(refusal.error.message);
      return refusal;
    }
    const reply = await script(request);
    this.#noteTies(reply);
    return reply;
  };

  #noteTies(reply) {
    const items = Array.isArray(reply) ? reply.map((output) => output.item ?? {}) : [];
    const reasoning = items.find(({ type }) => type === "reasoning");
    for (const { id } of reasoning ? items : []) if (id && id !== reasoning.id) this.#ties.set(id, reasoning.id);
  }

  #reasoningFault({ type, id, content, output, encrypted_content: encrypted }, at, earlier) {
    const sealed = [encrypted, ...[content, output].flat().map((part) => part?.encrypted_content)].filter(Boolean);
    if (sealed.some((each) => !each.startsWith(this.account))) return "The encrypted content could not be verified.";
    if (type === "reasoning" && content?.length > 0) {
      return `Invalid '${at}.content': array too long. Expected an array with maximum length 0.`;
    }
    const tie = this.#ties.get(id);
    const isUntied = tie && !earlier.some((other) => other.id === tie);
    return isUntied && `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${tie}'.`;
  }

  #refusalOf(request) {
    if (Number.isFinite(this.byteLimit) && JSON.stringify(request).length > this.byteLimit) {
      return { status: 413, error: { message: "Request Entity Too Large" } };
    }
    if (!this.takesImages && request.input.some((item) => imagesIn(item) > 0)) {
      return { status: 400, error: { message: "This model does not support image inputs." } };
    }
    if (tokensOf(request) > this.window) {
      const message = "Your input exceeds the context window of this model.";
      return { status: 200, error: { code: "context_length_exceeded", message } };
    }
    for (const [index, item] of this.isStrict ? request.input.entries() : []) {
      const [at, earlier, later] = [`input[${index}]`, request.input.slice(0, index), request.input.slice(index + 1)];
      const message =
        idFault(item, at, earlier) ||
        pairFault(item, earlier, later) ||
        callFault(item, at) ||
        this.#reasoningFault(item, at, earlier);
      if (message) return { status: 400, error: { type: "invalid_request_error", message } };
    }
    return undefined;
  }
}
