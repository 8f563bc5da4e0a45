// What a browser with no valid token sees.

import { h } from "./dom.js";
import { sentence } from "./format.js";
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
 * @param {import("./rpc.js").CallError} error
 * @param {boolean} wasGood Whether this browser was signed in with the token.
 */
export function whyRefused(error, wasGood) {
  if (error.type === "token_ended") return sentence(error.message);
  return wasGood
    ? "Your token is no longer valid. Your key has been replaced, or your user is no longer in this cluster."
    : "That token is not valid here. Check that it is whole, and from this cluster’s newest key for you.";
}

/**
 * @param {string} refusal Of the last token, if any.
 * @param {(token: string) => void} offer
 * @returns {import("./main.js").View}
 */
export function signInPage(refusal, offer) {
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
    refusal && h("p.callout.failed", { role: "alert" }, refusal),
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
