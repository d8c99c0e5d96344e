import { randomUUID } from "node:crypto";

const ACCOUNT_ID = "account-1";
const HOUR_SECONDS = 3600;

function unsignedToken(secondsLeft) {
  const claims = {
    email: "user@example.test",
    exp: Math.floor(Date.now() / 1000) + secondsLeft,
    jti: randomUUID(),
    "https://api.openai.com/auth": {
      chatgpt_plan_type: "plus",
      chatgpt_account_id: ACCOUNT_ID,
      chatgpt_user_id: "user-1",
    },
  };
  const parts = [JSON.stringify({ alg: "none", typ: "JWT" }), JSON.stringify(claims), "unsigned"];
  return parts.map((part) => Buffer.from(part).toString("base64url")).join(".");
}

/** One account's tokens, as the service knows them. */
export class Login {
  accountId = ACCOUNT_ID;
  refreshes = 0;
  #accessTokens = new Set();
  #refreshToken;

  /** The contents of `auth.json`. */
  logIn({ isExpired = false } = {}) {
    const tokens = { ...this.#issue(isExpired ? -HOUR_SECONDS : 24 * HOUR_SECONDS), account_id: ACCOUNT_ID };
    return JSON.stringify({ OPENAI_API_KEY: null, tokens, last_refresh: new Date().toISOString() });
  }

  revoke() {
    this.#accessTokens.clear();
    this.#refreshToken = undefined;
  }

  accepts({ authorization = "" }) {
    return this.#accessTokens.has(authorization.replace("Bearer ", ""));
  }

  /** A refresh token works once. */
  refresh(token) {
    if (token !== this.#refreshToken) {
      const code = this.#refreshToken ? "refresh_token_reused" : "refresh_token_invalidated";
      return { status: 401, body: { error: { code, message: "This refresh token is no longer valid." } } };
    }
    this.refreshes++;
    return { status: 200, body: this.#issue(24 * HOUR_SECONDS) };
  }

  #issue(secondsLeft) {
    const token = unsignedToken(secondsLeft);
    if (secondsLeft > 0) this.#accessTokens.add(token);
    this.#refreshToken = randomUUID();
    return { id_token: token, access_token: token, refresh_token: this.#refreshToken };
  }
}
