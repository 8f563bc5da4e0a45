// The tasktrackers. The jobtracker lists them by name only, so the browser filters and pages them.

import { trackerActions } from "./actions.js";
import { h } from "./dom.js";
import { bytes, count, moment, pairs, plural } from "./format.js";
import { choiceIn, numberIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { badge } from "./states.js";
import { command, cut, empty, heading, meter, pager, stateFilter, table } from "./widgets.js";

/** @import { ClusterStatus, TrackerStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

const pageLength = 100;
const trackerStates = /** @type {const} */ (["active", "draining", "suspended", "lost"]);

async function allTrackers() {
  let page = await call("JobSubmissionProtocol/get_trackers", {});
  const all = page.trackers;
  while (page.next !== null) {
    page = await call("JobSubmissionProtocol/get_trackers", {
      from: page.next,
      from_base64: page.next_base64,
    });
    all.push(...page.trackers);
  }
  return all;
}

export function noTrackers() {
  return empty(
    "No tasktrackers",
    "Tasks wait until one joins. Start one on each machine that should run them.",
    command("tasktracker --detach"),
  );
}

/** @param {TrackerStatus} tracker */
function offers({ resources, in_use, labels }) {
  const named = Object.entries(resources).map(([name, total]) => {
    const used = [in_use.named, in_use.shares]
      .map((amounts) => (Object.hasOwn(amounts, name) ? amounts[name] : 0))
      .reduce((whole, shares) => whole + shares);
    return `${name} ${Number(used.toFixed(4))}/${total}`;
  });
  return [...named, ...pairs(labels, "=")];
}

/**
 * @param {ClusterStatus} caller
 * @param {TrackerStatus[]} trackers
 */
function trackerTable(caller, trackers) {
  return table(trackers, (row) => row.name_base64 ?? row.name, [
    [
      "Name",
      "text",
      ({ name, host, version }) =>
        h("b", { title: `${name} on ${host}, version ${version}` }, name),
    ],
    ["State", "", (row) => badge(row.state)],
    trackers.some((row) => row.problem) && ["Problem", "text", (row) => cut(row.problem)],
    ["CPUs", "", ({ in_use, cpus }) => meter(in_use.cpus, cpus, `${in_use.cpus} / ${cpus}`)],
    [
      "Memory claimed",
      "extra",
      ({ in_use, memory }) =>
        meter(in_use.memory, memory, `${bytes(in_use.memory)} / ${bytes(memory)}`),
    ],
    ["Running", "number extra", (row) => count(row.running)],
    ["Resources and labels", "text extra muted", (row) => cut(offers(row).join(", "))],
    ["Joined", "number extra muted", (row) => moment(row.joined)],
    caller.role === "admin" && ["", "number control", (row) => trackerActions(caller, row)],
  ]);
}

/** @param {Route} route */
function searchBox(route) {
  const text = route.query.get("find") ?? "";
  return h("input", {
    type: "search",
    placeholder: "Name, host or label",
    "aria-label": "Find tasktrackers",
    /** @param {{target: HTMLInputElement}} event */
    oninput: ({ target }) =>
      location.replace(withQuery(route, { find: target.value || null, from: null })),
    /** @param {HTMLInputElement} input */
    onrender: (input) => {
      if (input !== document.activeElement) input.value = text;
    },
  });
}

/** @type {import("./main.js").Page} */
export async function trackersPage(route, caller) {
  const all = await allTrackers();
  const state = choiceIn(route, "state", trackerStates);
  const text = (route.query.get("find") ?? "").toLowerCase();
  const counts = { active: 0, draining: 0, suspended: 0, lost: 0 };
  for (const tracker of all) ++counts[tracker.state];
  const found = all.filter(
    (tracker) =>
      (state ?? tracker.state) === tracker.state &&
      [tracker.name, tracker.host, ...offers(tracker)].some((each) =>
        each.toLowerCase().includes(text),
      ),
  );

  const asked = numberIn(route, "from") ?? 0;
  const from = asked < found.length ? asked : 0;
  const shown = found.slice(from, from + pageLength);
  const end = from + shown.length;
  const nothing =
    all.length === 0
      ? noTrackers()
      : empty("No tasktracker matches", null, h("a", { href: "#/trackers" }, "See them all"));
  const body = [
    heading(
      "Tasktrackers",
      all.length > 0 && h("span.muted", {}, count(all.length)),
      all.length > 0 && [searchBox(route), stateFilter(route, trackerStates, state, counts)],
    ),
    h(
      "section.card",
      {},
      shown.length > 0 ? trackerTable(caller, shown) : nothing,
      pager(
        `${count(from + 1)} to ${count(end)} of ${plural(found.length, "tasktracker")}`,
        ["Previous", from > 0 && withQuery(route, { from: Math.max(from - pageLength, 0) })],
        ["Next", end < found.length && withQuery(route, { from: end })],
      ),
    ),
  ];
  return { title: "Tasktrackers", body };
}
