import { AGENT_METHODS, type AuthenticateRequest } from "@agentclientprotocol/sdk/unstable";
import { EXTENSIONS } from "../codex/acp-methods.ts";
import { type GatewayRequest, toGatewayProvider } from "../codex/gateway-request.ts";
import { askSelectedProvider, DEFAULT_PROVIDER, GATEWAY_PROVIDER } from "../codex/provider.ts";
import { refusal } from "../protocol/refusal.ts";
import { ErrorCode } from "../rpc/errors.ts";
import { fieldsOf, type RpcResponse } from "../rpc/message.ts";
import { parseJson } from "../shared/json.ts";
import type { Call } from "./call.ts";
import type { Upstream } from "./upstream.ts";

const NO_SESSION = "00000000-0000-0000-0000-000000000000";

function setsGateway({ method, params }: Call): boolean {
  const isGatewayLogin = method === AGENT_METHODS.authenticate && params.methodId === "gateway";
  return isGatewayLogin || method === AGENT_METHODS.providers_set;
}

/** codex-acp drops its gateway as soon as any other login begins, whether or not that succeeds. */
function clearsGateway({ method, params }: Call, { error }: RpcResponse): boolean {
  if (method === AGENT_METHODS.authenticate) return error?.code !== ErrorCode.invalidParams;
  return method === AGENT_METHODS.providers_disable && params.providerId === DEFAULT_PROVIDER;
}

/**
 * Tracks the gateway, a model service that the client has told codex-acp to use. The legacy runtime has to send its
 * prompts there as well.
 */
export class Gateway {
  readonly #upstream: Upstream;
  /** The login in the variable `DEFAULT_AUTH_REQUEST`, which codex-acp uses only if it finds no other. */
  readonly #defaultLogin: AuthenticateRequest | undefined;
  /** Settles when codex-acp has answered each request that sets or disables a gateway. Undefined before the first. */
  #lastAnswered: Promise<unknown> | undefined;

  constructor(upstream: Upstream, env: NodeJS.ProcessEnv) {
    this.#upstream = upstream;
    this.#defaultLogin = parseJson(env.DEFAULT_AUTH_REQUEST ?? "") as AuthenticateRequest | undefined;
  }

  /** Forwards a login or a change of provider, and notes what it did. */
  forward(call: Call): void {
    const answered = Promise.withResolvers<void>();
    // A login in a browser can take minutes, so no prompt waits for one.
    const isWaitedFor = setsGateway(call) || call.method === AGENT_METHODS.providers_disable;
    if (isWaitedFor && call.id !== undefined) this.#lastAnswered = Promise.all([this.#lastAnswered, answered.promise]);
    this.#upstream.forward(call, (response) => {
      if (setsGateway(call) && !response.error) {
        this.#upstream.gateway = { method: call.method, params: call.params } as GatewayRequest;
      } else if (clearsGateway(call, response)) this.#upstream.gateway = undefined;
      answered.resolve();
      return undefined;
    });
  }

  /**
   * Returns the gateway that a new session would use. codex-acp is asked, so that the bridge's own notes never decide
   * alone where a prompt goes.
   */
  async inForce(): Promise<GatewayRequest | undefined> {
    if (!this.#lastAnswered && !this.#defaultLogin) return undefined;
    await this.#lastAnswered;
    const { request } = this.#upstream;
    // Any read makes codex-acp check its login first, as a new session would.
    if (this.#defaultLogin) await request(EXTENSIONS.session_read, { sessionId: NO_SESSION }).catch(() => {});
    if ((await askSelectedProvider(request)) !== GATEWAY_PROVIDER) return undefined;

    const gateway = this.#upstream.gateway ?? this.#defaultGateway();
    const { providers } = await request(AGENT_METHODS.providers_list, {});
    const baseUrl = gateway && toGatewayProvider(gateway).base_url;
    if (gateway && providers.some(({ current }) => current?.baseUrl === baseUrl)) return gateway;
    throw refusal("unavailable", "codex-acp uses a gateway whose setting-up did not complete. Set the provider again.");
  }

  #defaultGateway(): GatewayRequest | undefined {
    const params = this.#defaultLogin;
    return params && fieldsOf(params).methodId === "gateway"
      ? { method: AGENT_METHODS.authenticate, params }
      : undefined;
  }
}
