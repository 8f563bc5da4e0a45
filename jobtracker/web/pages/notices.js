// The line at the foot of the window that tells how something went.

import { h, part, render } from "./dom.js";

const goodNewsMs = 6000;

let timer = 0;

export function dismissNotice() {
  clearTimeout(timer);
  render(part("notices"), null);
}

/**
 * @param {string} text
 * @param {boolean} failed Then it stays until it is dismissed, or the page or the user changes, or
 *   the jobtracker is back.
 */
export function notify(text, failed) {
  clearTimeout(timer);
  if (!failed) timer = setTimeout(dismissNotice, goodNewsMs);
  render(
    part("notices"),
    h(
      "div.notice",
      { class: failed && "error" },
      h("span", {}, text),
      h("button.quiet", { onclick: dismissNotice }, "Dismiss"),
    ),
  );
}
