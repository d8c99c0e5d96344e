import { shortHash } from "../../shared/ids.ts";

export const PLUG_IN_ID = "codex-bridge-panel";
export const MIGRATE_COMMAND = "legacy-migrate";
const POLL_MS = 1000;

/** The code that Martty runs. It holds no stored text and decides nothing, and only draws the newest snapshot. */
export const PLUG_IN_CODE = `return {
  inject: ["tuiSlots", "tuiCommands", "acpSessionStatus", "timer"],
  apply(ctx) {
    const rail = ctx.tuiSlots.register({ name: "chrome.right", id: "${PLUG_IN_ID}" }, []);
    const dock = ctx.tuiSlots.register({ name: "conversation.input.dock", id: "${PLUG_IN_ID}" }, []);
    let drawnRev = 0;
    let isPolling = false;

    async function callAndDraw(method, args) {
      try {
        const { sessionId } = ctx.acpSessionStatus.current().session;
        const snapshot = await host.call(method, { ...args, sessionId: sessionId ?? null });
        if (snapshot.rev <= drawnRev) return;
        rail.update(snapshot.rail);
        dock.update(snapshot.dock);
        drawnRev = snapshot.rev;
      } catch {
        // The last snapshot stays, and the next poll tries again.
      }
    }

    async function poll() {
      if (isPolling) return;
      isPolling = true;
      await callAndDraw("snapshot", {});
      isPolling = false;
    }

    ctx.tuiCommands.register(
      { name: "${MIGRATE_COMMAND}", description: "Migrate the old chat that the panel offers, or the one with this id" },
      (typed) => callAndDraw("migrate", { typed }),
    );
    ctx.interval(poll, ${POLL_MS});
    poll();
  },
};`;

/** A consent to one version of the code is not a consent to the next. */
export const PLUG_IN_VERSION: string = shortHash(PLUG_IN_CODE, 12);
