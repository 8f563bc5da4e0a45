// Runs a refresh again and again, one at a time, and only while the tab can be seen.

const intervalMs = 1000;

/** After a slow refresh it rests this many times as long, to spare a jobtracker that is busy. */
const restFactor = 3;
const longestRestMs = 4000;

export class Poller {
  #refresh;
  #timer = 0;
  #round = 0;

  /** @param {(isCurrent: () => boolean) => Promise<void>} refresh */
  constructor(refresh) {
    this.#refresh = refresh;
    document.addEventListener("visibilitychange", () => this.now());
  }

  /** Starts over. A refresh that is under way is no longer current. */
  async now() {
    clearTimeout(this.#timer);
    const round = ++this.#round;
    if (document.hidden) return;
    const isCurrent = () => round === this.#round;
    const start = performance.now();
    try {
      await this.#refresh(isCurrent);
    } finally {
      const rest = Math.min(restFactor * (performance.now() - start), longestRestMs);
      if (isCurrent()) this.#timer = setTimeout(() => this.now(), Math.max(intervalMs, rest));
    }
  }
}

/** Resolves once no button of the mouse is down: what moves under a press would lose the click. */
export const pointerReleased = (() => {
  let released = Promise.resolve();
  addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    released = new Promise((resolve) => {
      const done = new AbortController();
      const release = () => {
        done.abort();
        setTimeout(resolve); // The click comes first.
      };
      for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
        addEventListener(name, release, { signal: done.signal });
      }
    });
  });
  return () => released;
})();
