// ChatGPT's backend on loopback, in front of the scripted model.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { WebSocketServer } from "ws";
import { sendOverHttp } from "../../../src/demo/scripted-model.ts";
import { loopbackCertificate } from "./certificate.ts";
import { Login } from "./login.ts";
import { Models } from "./models.ts";

/** Under this path the service is as it was when the old chats were held, and takes any model from any client. */
const PAST = "/past";
const UNAUTHORIZED = { status: 401, body: { error: { code: "token_invalidated", message: "Please sign in again." } } };
const NOT_FOUND = { status: 404, body: {} };
/** Under this one it takes a client for another version than it is. */
const AS_VERSION = /^\/as\/([\d.]+)/;

function versionOf({ url, headers }) {
  const [, claimed] = AS_VERSION.exec(url) ?? /client_version=([\d.]+)/.exec(url) ?? [];
  return claimed ?? headers.version ?? /\/(\d+\.\d+\.\d+)/.exec(headers["user-agent"])?.[1] ?? "0.0.0";
}

async function bodyOf(incoming) {
  const bytes = await buffer(incoming);
  return (incoming.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes).toString();
}

function warmUpEvents() {
  const response = { id: `resp_${randomUUID()}` };
  return ["response.created", "response.completed"].map((type) => ({ type, response }));
}

export class ChatGpt {
  login = new Login();
  /** "hanging" takes connections and never answers, and "down" closes them at once. */
  state = "up";
  /** The path of every request, and every refusal of a model. A test that expects refusals takes them out. */
  paths = [];
  refusals = [];
  /** By response id: all items up to its end, since a request over a WebSocket can hold only the new ones. */
  #histories = new Map();
  #webSockets = new WebSocketServer({ noServer: true });
  #sockets = new Set();
  #servers;
  #home;

  constructor(home, certificate) {
    this.#home = home;
    this.models = new Models(home.env);
    this.#servers = [createServer(), createSecureServer(certificate)];
    for (const server of this.#servers) this.#listenTo(server);
  }

  /** Logs an `OfflineHome` in. */
  static async start(home) {
    const certificate = await loopbackCertificate();
    const chatGpt = new ChatGpt(home, certificate);
    await Promise.all(chatGpt.#servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
    const authorityPath = join(home.root, "authority.pem");
    writeFileSync(authorityPath, certificate.authority);
    Object.assign(home.env, chatGpt.#variables(), { CODEX_CA_CERTIFICATE: authorityPath });
    chatGpt.logIn();
    return chatGpt;
  }

  get #origin() {
    return `http://127.0.0.1:${this.#servers[0].address().port}`;
  }

  /** For `config.toml`. */
  get settings() {
    return { openai_base_url: `${this.#origin}/backend-api/codex`, chatgpt_base_url: `${this.#origin}/backend-api/` };
  }

  get pastUrl() {
    return `${this.#origin}${PAST}/backend-api/codex`;
  }

  urlForVersion(version) {
    return `${this.#origin}/as/${version}/backend-api/codex`;
  }

  logIn(options) {
    writeFileSync(join(this.#home.codexHome, "auth.json"), this.login.logIn(options));
  }

  /** Codex keeps a catalog for five minutes. This lets them pass. */
  changeModels(change) {
    change(this.models);
    rmSync(join(this.#home.codexHome, "models_cache.json"), { force: true });
  }

  async close() {
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(this.#servers.map((server) => once(server.close(), "close")));
  }

  /** Codex's terminal asks other hosts by itself. As their proxy, this refuses all of that. */
  #variables() {
    return {
      OPENAI_BASE_URL: this.settings.openai_base_url,
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${this.#origin}/oauth/token`,
      HTTP_PROXY: this.#origin,
      HTTPS_PROXY: this.#origin,
      NO_PROXY: "127.0.0.1",
    };
  }

  #listenTo(server) {
    server.on("connection", (socket) => {
      this.#sockets.add(socket.on("error", () => {}));
      if (this.state === "down") socket.destroy();
    });
    server.on("connect", (_incoming, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    server.on("request", (incoming, response) => {
      this.paths.push(incoming.url);
      if (this.state === "hanging") return;
      this.#answer(incoming).then(
        (answer) => sendOverHttp(response, answer),
        () => response.destroy(),
      );
    });
    server.on("upgrade", (incoming, socket, head) => {
      this.paths.push(incoming.url);
      if (this.state === "hanging") return;
      if (!this.login.accepts(incoming.headers)) return void socket.end("HTTP/1.1 401 Unauthorized\r\n\r\n");
      this.#webSockets.handleUpgrade(incoming, socket, head, (webSocket) => this.#converse(webSocket, incoming));
    });
  }

  async #answer(incoming) {
    const isForAnotherHost = !incoming.url.startsWith("/");
    if (isForAnotherHost) return { status: 403, body: {} };
    const { pathname } = new URL(incoming.url, this.#origin);
    const body = await bodyOf(incoming);
    if (pathname === "/oauth/token") {
      const fields = body.startsWith("{") ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
      return this.login.refresh(fields.refresh_token);
    }
    if (!this.login.accepts(incoming.headers)) return UNAUTHORIZED;
    if (pathname.endsWith("/accounts/check")) return { status: 200, body: { accounts: [this.#account()] } };
    if (pathname.endsWith("/codex/models") && !pathname.startsWith(PAST)) {
      return { status: 200, body: { models: this.models.catalogFor(versionOf(incoming)) } };
    }
    const isCompaction = pathname.endsWith("/responses/compact");
    const isForModel = incoming.method === "POST" && (isCompaction || pathname.endsWith("/responses"));
    if (!isForModel) return NOT_FOUND;
    const request = JSON.parse(body);
    return this.#refusalOf(request, incoming) ?? this.#home.model.respond(request, isCompaction);
  }

  #account() {
    return {
      id: this.login.accountId,
      workspace_backend_origin: `https://127.0.0.1:${this.#servers[1].address().port}`,
      account_routing_override: "NO_CONSTRAINT",
    };
  }

  #refusalOf({ model, generate }, incoming) {
    const message = !incoming.url.startsWith(PAST) && this.models.refusalOf(model, versionOf(incoming));
    if (!message) return undefined;
    if (generate !== false) this.refusals.push(message);
    return { status: 400, body: { detail: message } };
  }

  #converse(webSocket, incoming) {
    const send = (event) => webSocket.send(JSON.stringify(event));
    webSocket.on("error", () => {});
    webSocket.on("message", async (text) => {
      const { previous_response_id: previous, ...sent } = JSON.parse(text);
      if (sent.type !== "response.create") return;
      const request = { ...sent, input: [...(this.#histories.get(previous) ?? []), ...sent.input] };
      const { events, status, body } = await this.#respond(request, incoming);
      if (!events) {
        const error = body.error ?? { type: "invalid_request_error", message: body.detail };
        return send({ type: "error", status, error });
      }
      const outputs = events.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
      this.#histories.set(events[0].response.id, [...request.input, ...outputs]);
      for (const event of events) send(event);
    });
  }

  #respond(request, incoming) {
    const refusal = this.#refusalOf(request, incoming);
    if (refusal) return refusal;
    return request.generate === false ? { events: warmUpEvents() } : this.#home.model.respond(request);
  }
}
