// The bar above every page: where to go, whether the data is live, and who is signed in.

import { h } from "./dom.js";
import { dismissNotice } from "./notices.js";
import { signOut } from "./token_store.js";

/** @import { ClusterStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

const sections = [
  ["", "Cluster"],
  ["jobs", "Jobs"],
  ["trackers", "Tasktrackers"],
  ["usage", "Usage"],
  ["rpc", "RPC"],
];

const linkStates = { live: "Live", overdue: "Waiting for an answer…", away: "Reconnecting…" };
/** @typedef {keyof typeof linkStates} Link */

/**
 * @param {Route} route
 * @param {ClusterStatus | null} caller
 * @param {Link} link
 * @param {() => void} refresh
 */
export function topBar(route, caller, link, refresh) {
  const here = route.path.split("/")[1];
  const links = sections.map(([path, label]) =>
    h("a", { href: `#/${path}`, "aria-current": path === here && "page" }, label),
  );
  const leave = () => {
    signOut();
    dismissNotice();
    refresh();
  };
  return h(
    "div.bar",
    {},
    h(
      "a.brand",
      { href: "#/", title: caller && `Muster ${caller.version}` },
      h("img", { src: "icon.svg", alt: "" }),
      "Muster",
    ),
    caller && h("nav", { "aria-label": "Sections" }, links),
    h(
      "div.session",
      {},
      (caller || link !== "live") &&
        h("span.link-state", { class: link, role: "status" }, linkStates[link]),
      caller && h("span.caller", {}, h("b", {}, caller.user), " ", caller.role),
      caller && h("button.quiet", { onclick: leave }, "Sign out"),
    ),
  );
}
