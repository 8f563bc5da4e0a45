// The pieces from which every page is made.

import { h } from "./dom.js";
import { count, sentence, share } from "./format.js";
import { trackerAddress, withQuery } from "./route.js";

/** @import { Content } from "./dom.js" */
/** @import { Route } from "./route.js" */

const mostNodes = 8;

/**
 * @param {Content} title
 * @param {Content} beside
 * @param {Content} actions
 */
export function heading(title, beside = null, actions = null) {
  return h("div.heading", {}, h("h1", {}, title), beside, h("div.actions", {}, actions));
}

/** @param {...[string, string]} steps The address and the label of each page above this one. */
export function trail(...steps) {
  return h(
    "nav.trail",
    { "aria-label": "Breadcrumb" },
    steps.map(([href, label]) => h("a", { href }, label)),
  );
}

/**
 * @param {string} title
 * @param {Content} aside
 * @param {...Content} content
 */
export function card(title, aside, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h("header", {}, h("h2", {}, title), h("div.aside", {}, aside)),
    content,
  );
}

/**
 * @param {string} title
 * @param {Content} advice What to do next.
 * @param {Content} step A command or a link.
 */
export function empty(title, advice = null, step = null) {
  return h("div.empty", {}, h("b", {}, title), advice && h("p", {}, advice), step);
}

/**
 * @param {string} state
 * @param {string} reason The jobtracker's, which has commands between backticks.
 */
export function callout(state, reason) {
  return h(
    "p.callout",
    { class: state },
    sentence(reason)
      .split(/`((?:jobclient|tasktracker) [^`]*)`/)
      .map((piece, index) => (index % 2 === 1 ? h("code", {}, piece) : piece)),
  );
}

/** @param {{tracker: string, other_nodes: string[]}} attempt */
export function trackerLinks({ tracker, other_nodes }) {
  const links = [tracker, ...other_nodes]
    .slice(0, mostNodes)
    .map((name, index) => [index > 0 && ", ", h("a", { href: trackerAddress(name) }, name)]);
  const rest = other_nodes.length + 1 - links.length;
  return [links, rest > 0 && ` and ${count(rest)} more`];
}

/** @param {string} line */
export const command = (line) => h("code.command", {}, line);

/** @param {...[label: string, value: Content, detail: Content]} figures */
export function headline(...figures) {
  return h(
    "dl.card.figures",
    {},
    figures.map(([label, value, detail]) =>
      h("div", {}, h("dt", {}, label), h("dd.value", {}, value), h("dd.detail", {}, detail)),
    ),
  );
}

/** @param {...[label: string, value: Content]} entries Those with no value are left out. */
export function facts(...entries) {
  return h(
    "dl.facts",
    {},
    entries.map(
      ([label, value]) => Boolean(value) && h("div", {}, h("dt", {}, label), h("dd", {}, value)),
    ),
  );
}

/**
 * @template Row
 * @typedef {[title: string, classes: string, cell: (row: Row) => Content]} Column The classes:
 *   `number` aligns right, `text` wraps, and in a narrow window `extra` moves to a second line.
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} key
 * @param {(Column<Row> | false)[]} wanted
 */
export function table(rows, key, wanted) {
  const columns = wanted.filter((column) => column !== false);
  return h(
    "div.scroller",
    {},
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map(([title, classes]) => h("th", { class: classes, scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            { key: key(row) },
            columns.map(([title, classes, cell]) =>
              h("td", { class: classes, "data-label": title }, cell(row)),
            ),
          ),
        ),
      ),
    ),
  );
}

/**
 * Leaves out the middle of a long text, since names differ at either end.
 * @param {string} text
 * @param {number} most
 */
export function cut(text, most = 120) {
  if (text.length <= most) return text;
  return h(
    "span",
    { title: text.slice(0, 2000) },
    `${text.slice(0, most / 2)}…${text.slice(-most / 2)}`,
  );
}

/**
 * What is typed goes into the address, as `find`.
 * @param {Route} route
 * @param {string} label
 * @param {string} placeholder
 * @param {(text: string) => string | null} [target] The address to which Enter leads, if any.
 */
export function searchBox(route, label, placeholder, target) {
  return h("input", {
    type: "search",
    placeholder,
    "aria-label": label,
    /** @param {{target: HTMLInputElement}} event */
    oninput: ({ target: { value } }) =>
      location.replace(withQuery(route, { find: value || null, from: null })),
    /** @param {{key: string, target: HTMLInputElement}} event */
    onkeydown: ({ key, target: { value } }) => {
      const address = key === "Enter" && target?.(value.trim());
      if (address) location.assign(address);
    },
    /** @param {HTMLInputElement} input */
    onrender: (input) => {
      if (input !== document.activeElement) input.value = route.query.get("find") ?? "";
    },
  });
}

/**
 * @param {string} label
 * @param {[href: string, content: Content, chosen: boolean][]} choices
 */
export function tabs(label, choices) {
  return h(
    "nav.tabs",
    { "aria-label": label },
    choices.map(([href, content, chosen]) =>
      h("a", { key: href, href, "aria-current": chosen && "true" }, content),
    ),
  );
}

/**
 * @template {string} Choice
 * @param {Route} route
 * @param {readonly Choice[]} choices
 * @param {Choice | null} chosen
 * @param {Record<Choice, number>} [counts] With them, a state that nothing is in is left out.
 */
export function stateFilter(route, choices, chosen, counts) {
  const offered = choices.filter((state) => !counts || counts[state] > 0 || state === chosen);
  return tabs(
    "State",
    [null, ...offered].map((state) => [
      withQuery(route, { state, from: null, cause: null }),
      [state ?? "all", state && counts && h("small", {}, count(counts[state]))],
      state === chosen,
    ]),
  );
}

/**
 * @param {Content} summary
 * @param {...[label: string, href: string | false]} links
 */
export function pager(summary, ...links) {
  return (
    links.some(([, href]) => href) &&
    h(
      "footer",
      {},
      h("span", {}, summary),
      h(
        "nav.actions",
        { "aria-label": "Pages" },
        links.map(([label, href]) =>
          h("a.button", { href, "aria-disabled": !href && "true" }, label),
        ),
      ),
    )
  );
}

/**
 * @param {number} used
 * @param {number} total
 * @param {string} text
 */
export function meter(used, total, text) {
  const width = share(Math.min(used / total, 1));
  return h(
    "div.gauge.wide",
    {},
    h("div.progress", {}, h("span.fill.plain", { style: { width } })),
    h("span", {}, text),
  );
}
