// The tasktrackers. The jobtracker lists them by name only, so the browser filters and pages them.

import { trackerActions } from "./actions.js";
import { h } from "./dom.js";
import { bytes, count, moment, pairs, plural } from "./format.js";
import { choiceIn, numberIn, searchText, trackerAddress, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { badge, trackerState } from "./states.js";
import {
  command,
  cut,
  empty,
  heading,
  meter,
  pager,
  searchBox,
  stateFilter,
  table,
} from "./widgets.js";

/** @import { ClusterStatus, TrackerStatus } from "./messages.js" */

const pageLength = 100;
const trackerStates = /** @type {const} */ ([
  "active",
  "out of touch",
  "draining",
  "suspended",
  "lost",
]);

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
export function offers({ resources, in_use, labels }) {
  const named = Object.entries(resources).map(([name, total]) => {
    const used = [in_use.named, in_use.shares]
      .map((amounts) => (Object.hasOwn(amounts, name) ? amounts[name] : 0))
      .reduce((whole, shares) => whole + shares);
    return `${name} ${Number(used.toFixed(4))}/${total}`;
  });
  return [...named, ...pairs(labels, "=")];
}

/** @param {TrackerStatus} tracker */
export function troubleOf({ state, out_of_touch, last_heard, lost, problem }) {
  return [
    state === "lost" && lost && `lost at ${moment(lost)}`,
    (state === "lost" || out_of_touch) && last_heard && `last heard at ${moment(last_heard)}`,
    out_of_touch && !last_heard && "not heard since the jobtracker started",
    problem,
  ]
    .filter(Boolean)
    .join("; ");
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
      ({ name, name_base64 }) => h("a.name", { href: trackerAddress(name, name_base64) }, name),
    ],
    ["State", "", (row) => badge(trackerState(row))],
    trackers.some(troubleOf) && ["Problem", "text extra", (row) => cut(troubleOf(row), 300)],
    ["CPUs", "", ({ in_use, cpus }) => meter(in_use.cpus, cpus, `${in_use.cpus} / ${cpus}`)],
    [
      "Memory claimed",
      "extra",
      ({ in_use, memory }) =>
        meter(in_use.memory, memory, `${bytes(in_use.memory)} / ${bytes(memory)}`),
    ],
    ["Running", "number extra", (row) => count(row.running)],
    ["Resources and labels", "text extra muted", (row) => cut(offers(row).join(", "), 200)],
    trackers.some((row) => trackerActions(caller, row)) && [
      "",
      "number control",
      (row) => trackerActions(caller, row),
    ],
  ]);
}

/** @type {import("./main.js").Page} */
export async function trackersPage(route, caller) {
  const all = await allTrackers();
  const state = choiceIn(route, "state", trackerStates);
  const text = searchText(route).toLowerCase();
  const counts = { active: 0, "out of touch": 0, draining: 0, suspended: 0, lost: 0 };
  for (const tracker of all) ++counts[trackerState(tracker)];
  const found = all.filter(
    (tracker) =>
      (state === null || state === trackerState(tracker)) &&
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
      all.length > 0 && [
        searchBox(route, "Find tasktrackers", "Name, host or label", (typed) =>
          all.some(({ name }) => name === typed) ? trackerAddress(typed) : null,
        ),
        stateFilter(route, trackerStates, state, counts),
      ],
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
