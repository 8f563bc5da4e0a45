// One tasktracker: what it offers, what is in use, and the tasks that run on it.

import { trackerActions } from "./actions.js";
import { h } from "./dom.js";
import { bytes, count, duration, moment, percent } from "./format.js";
import { offers, troubleOf } from "./page_trackers.js";
import { jobAddress, numberIn, taskAddress, withQuery } from "./route.js";
import { CallError, call } from "./rpc.js";
import { badge, outcome, trackerState } from "./states.js";
import {
  callout,
  card,
  cut,
  empty,
  facts,
  heading,
  meter,
  pager,
  table,
  trail,
} from "./widgets.js";

/** @import { TaskOfJob, TrackerStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

const pageLength = 100;

/** @param {Route} route */
function nameIn({ path }) {
  try {
    return decodeURIComponent(path.slice("/trackers/".length));
  } catch {
    throw new CallError("this is no tasktracker’s address", 404);
  }
}

/** @param {TrackerStatus} tracker */
function summary(tracker) {
  const { in_use, cpus, memory, units } = tracker;
  const trouble = troubleOf(tracker);
  return h(
    "section.card.padded",
    { "aria-label": "Summary" },
    trouble && callout(tracker.state === "lost" ? "failed" : "killed", trouble),
    facts(
      ["CPUs", meter(in_use.cpus, cpus, `${in_use.cpus} / ${cpus}`)],
      [
        "Memory claimed",
        meter(in_use.memory, memory, `${bytes(in_use.memory)} / ${bytes(memory)}`),
      ],
      ...units.map(
        /** @returns {[string, import("./dom.js").Content]} */
        ({ resource, name, in_use }) => [`${resource} ${name}`, meter(in_use, 1, percent(in_use))],
      ),
    ),
    facts(
      ["Resources and labels", offers(tracker).join(", ")],
      ["Reserved", tracker.reserved && "for jobs that require one of its labels"],
      ["Users’ tasks", tracker.only_user ? `only ${tracker.only_user}` : tracker.user_tasks],
      ["Host", tracker.host],
      ["Version", tracker.version],
      ["Joined", moment(tracker.joined)],
      ["Last heard", tracker.last_heard && moment(tracker.last_heard)],
    ),
  );
}

/** @param {TaskOfJob[]} rows */
function taskTable(rows) {
  /** @param {TaskOfJob} row */
  const attemptOf = ({ task }) => task.attempts[0];
  return table(rows, (row) => `${row.job}.${row.task.task}.${attemptOf(row).attempt}`, [
    [
      "Task",
      "",
      ({ job, task: { task } }) => h("a.name", { href: taskAddress(job, task) }, `${job}.${task}`),
    ],
    ["Job", "text", ({ job, job_name }) => h("a", { href: jobAddress(job) }, job_name)],
    ["User", "text short extra", (row) => row.user],
    ["Item", "text extra", ({ task }) => task.item !== String(task.task) && cut(task.item)],
    ["Reports", "text extra muted", (row) => cut(outcome(attemptOf(row)))],
    [
      "Claim",
      "number extra",
      (row) => attemptOf(row).memory_claim > 0 && bytes(attemptOf(row).memory_claim),
    ],
    ["Time", "number", (row) => duration(attemptOf(row).elapsed)],
  ]);
}

/** @type {import("./main.js").Page} */
export async function trackerPage(route, caller) {
  const from = numberIn(route, "from") ?? 0;
  const { tracker, tasks, next } = await call("JobSubmissionProtocol/get_tracker_tasks", {
    tracker: nameIn(route),
    tracker_base64: route.query.get("base64") ?? undefined,
    from,
    limit: pageLength,
  });
  const body = [
    trail(["#/trackers", "Tasktrackers"]),
    heading(tracker.name, badge(trackerState(tracker)), trackerActions(caller, tracker)),
    summary(tracker),
    card(
      "Running tasks",
      tracker.running > 0 && count(tracker.running),
      tasks.length > 0 ? taskTable(tasks) : empty("Nothing runs here now"),
      pager(
        null,
        ["First", from > 0 && withQuery(route, { from: null })],
        ["Next", next !== null && withQuery(route, { from: next })],
      ),
    ),
  ];
  return { title: tracker.name, body };
}
