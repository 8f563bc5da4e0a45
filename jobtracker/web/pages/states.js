// How the states of jobs, tasks, attempts and tasktrackers look. Each has a shape as well as a colour.

import { h } from "./dom.js";
import { count, percent, share } from "./format.js";
import { lastLine } from "./terminal.js";

/** @import { AttemptStatus, Ending, JobStatus, State, TaskCounts, TaskStatus, TrackerStatus } from "./messages.js" */

/** @type {readonly State[]} In the order in which a progress bar fills. */
export const states = ["succeeded", "failed", "killed", "skipped", "running", "pending"];

/** @type {readonly State[]} */
export const filterStates = ["running", "pending", "succeeded", "failed", "killed", "skipped"];

const ring = "M6 1.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9";
const tick = "M2 6.5l2.8 2.8L10 3";
const cross = "M2.5 2.5l7 7m0-7l-7 7";
const pause = "M4 2.5v7m4-7v7";

/** @type {Record<string, string>} */
const shapes = {
  pending: ring,
  running: "M3.5 2.2v7.6L9.8 6z",
  succeeded: tick,
  failed: cross,
  killed: "M2.8 2.8h6.4v6.4H2.8z",
  skipped: "M2 3l3 3l-3 3m4.5-6l3 3l-3 3",
  held: pause,
  "up to date": tick,
  "out of touch": ring,
  lost: "M6 1.8v5M6 10v.2",
  returned: "M5 2.5L2 5.5l3 3M2 5.5h8v4",
  active: tick,
  draining: "M6 2v8M2.5 6.5L6 10l3.5-3.5",
  suspended: pause,
};

/** @param {State} state */
export const hasEnded = (state) => state !== "pending" && state !== "running";

/**
 * How far a job has come. Once no task is left, only those that succeeded count, so that 100% means
 * that all is well.
 * @param {TaskCounts} tasks
 */
export function progressOf({ total, pending, running, succeeded, failed }) {
  const goesOn = pending + running > 0;
  const done = succeeded + (goesOn ? failed : 0);
  return { done, verb: goesOn ? "ended" : "succeeded", share: done / Math.max(total, 1) };
}

/** @param {string} state */
export function stateIcon(state) {
  return h(
    "svg.icon",
    { class: state.replaceAll(" ", "-"), viewBox: "0 0 12 12", "aria-hidden": "true" },
    h("path", { d: shapes[state] ?? ring }),
  );
}

/** @param {string} state */
export const badge = (state) =>
  h("span.badge", { class: state.replaceAll(" ", "-") }, stateIcon(state), state);

/** @param {JobStatus} job */
export const jobBadge = (job) => [
  badge(job.options.hold && !hasEnded(job.state) ? "held" : job.state),
  job.open && h("span.muted", { "data-tip": "More tasks may come" }, " open"),
];

/** @param {TaskStatus} task */
export const taskBadge = ({ state, reused, stopping }) => [
  badge(reused ? "up to date" : state),
  stopping && h("span.muted", {}, " stopping"),
];

/** @param {TrackerStatus} tracker */
export const trackerState = ({ state, out_of_touch }) => (out_of_touch ? "out of touch" : state);

/** @param {Record<State, number>} tasks */
export function describeCounts(tasks) {
  return states
    .filter((state) => tasks[state] > 0)
    .map((state) => `${count(tasks[state])} ${state}`)
    .join(", ");
}

/** @param {TaskCounts} tasks */
export function progressBar(tasks) {
  const text = describeCounts(tasks);
  return h(
    "div.progress",
    { role: "img", "aria-label": text, "data-tip": text },
    states.map(
      (state) =>
        state !== "pending" &&
        tasks[state] > 0 &&
        h("span.fill", { class: state, style: { width: share(tasks[state] / tasks.total) } }),
    ),
  );
}

/** @param {TaskCounts} tasks */
export function progressWithPercent(tasks) {
  return h("div.gauge", {}, progressBar(tasks), h("span", {}, percent(progressOf(tasks).share)));
}

/** @param {Ending} attempt */
export function ending({ signal, exit_code, error }) {
  return [signal ?? (exit_code === null ? "" : `exit code ${exit_code}`), error]
    .filter(Boolean)
    .join(": ");
}

/** @param {AttemptStatus} attempt How it ended or, while it runs, what it reports. */
export function outcome(attempt) {
  const { state, progress, status } = attempt;
  if (state !== "running") {
    const line = lastLine(attempt.stderr_tail);
    return [ending(attempt), !attempt.error.includes(line) && line].filter(Boolean).join(": ");
  }
  return [progress === null ? "" : percent(progress), status].filter(Boolean).join(": ");
}

/**
 * The accepted attempt, else the latest.
 * @param {TaskStatus} task
 */
export function shownAttempt({ attempts, accepted_attempt }) {
  return attempts.find(({ attempt }) => attempt === accepted_attempt) ?? attempts.at(-1);
}
