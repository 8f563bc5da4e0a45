// Picks the page for the address, and keeps it up to date.

import { afterEachAction } from "./actions.js";
import { h, part, render } from "./dom.js";
import { sentence } from "./format.js";
import { dismissNotice, notify } from "./notices.js";
import { clusterPage } from "./page_cluster.js";
import { jobPage } from "./page_job.js";
import { jobsPage } from "./page_jobs.js";
import { rpcPage } from "./page_rpc.js";
import { confirmLinkPage, signInPage, whyRefused } from "./page_sign_in.js";
import { taskPage } from "./page_task.js";
import { trackerPage } from "./page_tracker.js";
import { trackersPage } from "./page_trackers.js";
import { usagePage } from "./page_usage.js";
import { Poller, pointerReleased } from "./poller.js";
import { currentRoute, takeToken } from "./route.js";
import { CallError, call, checkToken } from "./rpc.js";
import { rememberScroll, restoreScroll } from "./scroll.js";
import { signIn, signOut, storedToken } from "./token_store.js";
import { followPointer } from "./tooltip.js";
import { topBar } from "./top_bar.js";
import { empty } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/** @import { ClusterStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

/** @typedef {{title: string, body: Content}} View */
/** @typedef {(route: Route, caller: ClusterStatus, ...numbers: number[]) => Promise<View>} Page */

/** @type {[RegExp, Page][]} */
const pages = [
  [/^\/$/, clusterPage],
  [/^\/jobs$/, jobsPage],
  [/^\/jobs\/(\d+)$/, jobPage],
  [/^\/jobs\/(\d+)\/tasks\/(\d+)$/, taskPage],
  [/^\/trackers$/, trackersPage],
  [/^\/trackers\/.+$/, trackerPage],
  [/^\/usage$/, usagePage],
  [/^\/rpc$/, rpcPage],
];

/** A refresh that takes longer is shown as overdue, and goes on. */
const overdueMs = 2500;

/** @type {ClusterStatus | null} */
let caller = null;
/** @typedef {{token: string, confirmed: boolean}} Offer A token from a link, or one that was typed. */
/** @type {Offer | null} Until the jobtracker and the person have both judged it. */
let offer = null;
/** Why the last token was refused, if it was. */
let refusal = "";
let wasAway = false;
/** @type {string | null} */
let shownPath = null;

/**
 * @param {string} title
 * @param {string} message
 * @returns {View}
 */
function problem(title, message) {
  const back = h("a", { href: "#/jobs" }, "See all jobs");
  return { title, body: h("section.card", {}, empty(title, sentence(message), back)) };
}

/**
 * @param {Offer} tried
 * @returns {Promise<View | null>} A question, if the person has yet to agree.
 */
async function tryOffer(tried) {
  try {
    const { holder, signedIn } = await checkToken(tried.token);
    if (tried !== offer) return null;
    if (!signedIn && !tried.confirmed) {
      caller = null;
      return confirmLinkPage(holder, (accepted) => offerToken(accepted ? tried.token : null, true));
    }
    signIn(tried.token);
    dismissNotice();
  } catch (error) {
    if (!(error instanceof CallError) || error.passing) throw error;
    if (error.status !== 401) notify(sentence(error.message), true);
    else if (storedToken())
      notify("That link’s token is not valid. You are still signed in as before.", true);
    else refusal = whyRefused(error, false);
  }
  if (tried === offer) offer = null;
  return null;
}

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
async function load(route) {
  const question = offer && (await tryOffer(offer));
  if (question) return question;
  if (!storedToken()) {
    caller = null;
    return signInPage(refusal, (token) => offerToken(token, true));
  }
  caller = await call("JobSubmissionProtocol/get_cluster_status", {});
  refusal = "";
  for (const [pattern, page] of pages) {
    const match = pattern.exec(route.path);
    if (match) return page(route, caller, ...match.slice(1).map(Number));
  }
  return problem("No such page", "the dashboard has nothing at this address");
}

/**
 * @param {Route} route
 * @param {() => boolean} isCurrent If not, an error may be about a token that has since gone.
 * @returns {Promise<View | null>} Null while the jobtracker is away.
 */
async function loadOrExplain(route, isCurrent) {
  try {
    return await load(route);
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    if (error.passing || !isCurrent()) return null;
    if (error.status !== 401) {
      return problem(error.status === 403 ? "Not allowed" : "Nothing to show", error.message);
    }
    signOut();
    dismissNotice();
    refusal = whyRefused(error, true);
    return load(route);
  }
}

/**
 * @param {Route} route
 * @param {import("./top_bar.js").Link} link
 */
function showLink(route, link) {
  render(
    part("top"),
    topBar(route, caller, link, () => poller.now()),
  );
  part("page").classList.toggle("stale", link !== "live");
  if (wasAway && link === "live") dismissNotice();
  wasAway = link === "away";
}

const poller = new Poller(async (isCurrent) => {
  const route = currentRoute();
  const overdue = setTimeout(
    () => isCurrent() && !wasAway && showLink(route, "overdue"),
    overdueMs,
  );
  const view = await loadOrExplain(route, isCurrent).finally(() => clearTimeout(overdue));
  await pointerReleased();
  if (!isCurrent()) return;

  showLink(route, view === null ? "away" : "live");
  if (view === null && route.path === shownPath) return;

  const { title, body } =
    view ?? problem("Waiting for the jobtracker", "this page goes on by itself");
  document.title = `${title} · Muster`;
  const isAnotherPage = route.path !== shownPath && shownPath !== null;
  rememberScroll();
  render(part("page"), h("div.stack", { key: route.path, "data-path": route.path }, body));
  restoreScroll(isAnotherPage);
  if (isAnotherPage) part("page").focus({ preventScroll: true });
  shownPath = route.path;
});

/**
 * @param {string | null} token Null withdraws the offer.
 * @param {boolean} confirmed
 */
function offerToken(token, confirmed) {
  offer = token === null ? null : { token, confirmed };
  poller.now();
}

function followAddress() {
  const token = takeToken();
  if (currentRoute().path !== shownPath) dismissNotice();
  if (token === null) poller.now();
  else offerToken(token, false);
}

addEventListener("hashchange", followAddress);
afterEachAction(() => poller.now());
followPointer();
followAddress();
