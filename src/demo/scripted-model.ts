// A model service that answers from a script, for the demo and the tests.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

const OUTPUT_TOKENS = 10;

type ModelInputItem = { type?: string; role?: string; content?: { text?: string }[]; [field: string]: unknown };

/** A request as Codex sent it. Its `input` is the model's whole context. */
export type ModelRequest = { model: string; input: ModelInputItem[]; tools?: { name?: string; type: string }[] };

/**
 * One output of the model. It is a text, given whole or as deltas, or any other item, such as a `function_call`, with
 * the events to send while that item is open.
 */
type ModelOutput = string | { deltas: string[] } | { item: object; events?: object[] };
/** The model's outputs, or an error. With the status 200, the error comes as the failure of a stream that has begun. */
type ModelReply = ModelOutput[] | { status: number; error: object };
export type ModelScript = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

type ModelEvent = { type: string };
/** What goes back to Codex: a stream of events, or one JSON body. */
type ModelResponse = { events: ModelEvent[] } | { status: number; body: object };

export function lastPromptOf(request: ModelRequest): string {
  const message = request.input.findLast((item) => item.role === "user");
  return message?.content?.map((part) => part.text ?? "").join("") ?? "";
}

function* streamOutputEvents(output: ModelOutput): Generator<object> {
  if (typeof output !== "string" && "item" in output) {
    yield { type: "response.output_item.added", item: output.item };
    yield* output.events ?? [];
    yield { type: "response.output_item.done", item: output.item };
    return;
  }
  const deltas = typeof output === "string" ? [output] : output.deltas;
  const message = { type: "message", role: "assistant", id: `msg_${randomUUID()}` };
  yield { type: "response.output_item.added", item: { ...message, content: [] } };
  for (const delta of deltas) yield { type: "response.output_text.delta", item_id: message.id, delta };
  const content = [{ type: "output_text", text: deltas.join("") }];
  yield { type: "response.output_item.done", item: { ...message, content } };
}

function listResponseEvents(reply: ModelReply, inputTokens: number): ModelEvent[] {
  const id = `resp_${randomUUID()}`;
  const usage = { input_tokens: inputTokens, output_tokens: OUTPUT_TOKENS, total_tokens: inputTokens + OUTPUT_TOKENS };
  const rest = Array.isArray(reply)
    ? [
        ...reply.flatMap((output) => [...streamOutputEvents(output)]),
        { type: "response.completed", response: { id, usage } },
      ]
    : [{ type: "response.failed", response: { id, error: reply.error } }];
  return [{ type: "response.created", response: { id } }, ...rest] as ModelEvent[];
}

export function sendOverHttp(response: ServerResponse, answer: ModelResponse): void {
  if ("body" in answer) {
    response.writeHead(answer.status, { "content-type": "application/json" }).end(JSON.stringify(answer.body));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(answer.events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

/** A Responses API on loopback that answers from a script and keeps every request. */
export class ScriptedModel {
  readonly requests: ModelRequest[] = [];
  script: ModelScript = () => ["Noted."];
  /** Gets each request before the script does. A test can replace it, to refuse requests as a real service would. */
  answer = (request: ModelRequest, script: ModelScript): ReturnType<ModelScript> => script(request);
  countTokens = (_request: ModelRequest): number => 100;
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch(() => response.destroy());
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  /**
   * Gives, as JSON, the context of the newest request whose prompt is exactly `prompt`. That leaves out codex-acp's
   * requests for a title, which only quote the prompt.
   */
  contextOf(prompt: string): string {
    const request = this.requests.findLast((candidate) => lastPromptOf(candidate) === prompt);
    if (!request) throw new Error(`The model never received the prompt "${prompt}".`);
    return JSON.stringify(request.input);
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, "close");
  }

  /** `isCompaction` says that the request came to the address at which older versions of Codex ask for a compaction. */
  async respond(request: ModelRequest, isCompaction = false): Promise<ModelResponse> {
    // Later versions ask for a compaction with this item. Adding it here lets a script handle both ways alike.
    if (isCompaction) request.input.push({ type: "compaction_trigger" });
    this.requests.push(request);
    const reply = await this.answer(request, this.script);
    const isRefusedAtOnce = !Array.isArray(reply) && (reply.status !== 200 || isCompaction);
    if (isRefusedAtOnce) return { status: Math.max(400, reply.status), body: { error: reply.error } };
    if (isCompaction && Array.isArray(reply)) {
      return { status: 200, body: { output: reply.map((output) => (output as { item: object }).item) } };
    }
    return { events: listResponseEvents(reply, this.countTokens(request)) };
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const isCompaction = incoming.url === "/v1/responses/compact";
    if (incoming.method !== "POST" || !(isCompaction || incoming.url === "/v1/responses")) {
      response.writeHead(404).end();
      return;
    }
    sendOverHttp(response, await this.respond((await json(incoming)) as ModelRequest, isCompaction));
  }
}
