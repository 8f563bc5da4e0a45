// What a browser with no valid token sees.

import { h } from "./dom.js";
import { command } from "./widgets.js";

/**
 * Asks before a link signs the browser in, since any page or mail can hold a link.
 * @param {import("./messages.js").ClusterStatus} holder Of the link's token.
 * @param {(accepted: boolean) => void} answer
 * @returns {import("./main.js").View}
 */
export function confirmLinkPage(holder, answer) {
  const body = h(
    "section.card.sign-in",
    { key: "confirm" },
    h("h1", {}, `Sign in as ${holder.user}?`),
    h(
      "p",
      {},
      `This link has the token of ${holder.user}, whose role is ${holder.role}. `,
      "Go on only if that is you, or if you asked for the link.",
    ),
    h(
      "div.actions",
      {},
      h("button", { id: "decline", onclick: () => answer(false) }, "Cancel"),
      h("button.filled", { id: "accept", onclick: () => answer(true) }, "Sign in"),
    ),
  );
  return { title: "Sign in", body };
}

/**
 * @param {boolean} refused Whether a token was tried.
 * @param {(token: string) => void} offer
 * @returns {import("./main.js").View}
 */
export function signInPage(refused, offer) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
    offer(
      String(form.get("token"))
        .replace(/^.*#token=/, "")
        .trim(),
    );
  };
  const body = h(
    "section.card.sign-in",
    {},
    h("h1", {}, "Sign in"),
    refused &&
      h(
        "p.callout.failed",
        { role: "alert" },
        "That token is not valid here. It may be cut short or for another cluster, or its user was removed.",
      ),
    h("p", {}, "Run this where you use Muster, and open the link that it prints:"),
    command("jobclient dashboard"),
    h(
      "form",
      { onsubmit },
      h("label", { for: "token" }, "Or paste the link or its token"),
      h("input", {
        id: "token",
        name: "token",
        type: "password",
        autocomplete: "off",
        required: true,
      }),
      h("button.filled", {}, "Sign in"),
    ),
  );
  return { title: "Sign in", body };
}
