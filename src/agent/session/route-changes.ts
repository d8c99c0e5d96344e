/** Tracks the migrations, undos and rejections that this connection has under way. */
export class RouteChanges {
  /** Maps each change to the id of its conversation. */
  readonly #changes = new Map<Promise<unknown>, string>();

  /** Runs a change. `findRoute` makes calls to the conversation wait until it has ended, so they take the new route. */
  run<Result>(conversationId: string, work: () => Promise<Result>): Promise<Result> {
    const change: Promise<Result> = work().finally(() => this.#changes.delete(change));
    this.#changes.set(change, conversationId);
    return change;
  }

  listPending(conversationId: string | undefined): Promise<unknown>[] {
    return [...this.#changes].filter(([, id]) => id === conversationId).map(([change]) => change);
  }
}
