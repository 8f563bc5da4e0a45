// One task: its attempts, and the log of one of them.

import { controls, taskActions } from "./actions.js";
import { h } from "./dom.js";
import { bytes, duration, moment, pairs } from "./format.js";
import { columnsOf } from "./items.js";
import { logCard } from "./log_view.js";
import { jobAddress, numberIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { badge, outcome, shownAttempt, taskBadge } from "./states.js";
import {
  callout,
  card,
  cut,
  empty,
  facts,
  heading,
  table,
  trackerLinks,
  trail,
} from "./widgets.js";

/** @import { AttemptStatus, JobStatus, TaskStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

/**
 * @param {Route} route
 * @param {TaskStatus} task
 * @param {AttemptStatus} shown
 */
function attemptTable(route, task, shown) {
  /** @param {AttemptStatus} row */
  const link = ({ attempt }) =>
    h(
      "a.name",
      {
        href: withQuery(route, { attempt, offset: null }),
        "aria-current": attempt === shown.attempt && "true",
      },
      `Attempt ${attempt}`,
    );
  return table(task.attempts, (row) => row.attempt, [
    ["Attempt", "", link],
    ["State", "", (row) => badge(row.state)],
    ["Outcome", "text extra", (row) => cut(outcome(row), 300)],
    ["Tasktracker", "text short extra", (row) => trackerLinks(row)],
    ["Started", "number extra muted", (row) => moment(row.started)],
    ["Time", "number extra", (row) => duration(row.elapsed)],
    ["CPU time", "number extra", (row) => row.cpu_time > 0 && duration(row.cpu_time)],
    ["Peak memory", "number extra", (row) => row.peak_memory > 0 && bytes(row.peak_memory)],
    ["Claim", "number extra", (row) => row.memory_claim > 0 && bytes(row.memory_claim)],
  ]);
}

/**
 * @param {JobStatus} job
 * @param {TaskStatus} task
 * @returns {[string, import("./dom.js").Content][]}
 */
function itemFacts(job, { task, item }) {
  const columns = columnsOf(item);
  if (columns.size === 0 && item !== String(task)) columns.set(job.calls ? "Call" : "Item", item);
  return [...columns].map(([name, value]) => [name, value && h("code", {}, value)]);
}

/** @type {import("./main.js").Page} */
export async function taskPage(route, caller, id, number) {
  const [
    job,
    {
      tasks: [task],
    },
    why,
  ] = await Promise.all([
    call("JobSubmissionProtocol/get_job_status", { job: id }),
    call("JobSubmissionProtocol/get_tasks", {
      job: id,
      from: number,
      limit: 1,
      with_commands: true,
    }),
    call("JobSubmissionProtocol/explain", { job: id, task: number }), // Refuses an unknown task.
  ]);
  const asked = numberIn(route, "attempt");
  const attempt = task.attempts.find((each) => each.attempt === asked) ?? shownAttempt(task);
  const log =
    attempt && controls(caller, job)
      ? await logCard(route, id, number, attempt)
      : attempt &&
        card(
          "Log",
          null,
          empty("The log is private", `Only ${job.user} and admins may read this job’s output.`),
        );

  const title = `Task ${id}.${number}`;
  const body = [
    trail(["#/jobs", "Jobs"], [jobAddress(id), job.name]),
    heading(title, taskBadge(task), taskActions(caller, job, task)),
    h(
      "section.card.padded",
      {},
      callout(task.state, why.reason),
      facts(...itemFacts(job, task)),
      facts(
        ["Command", task.command && h("code", {}, task.command)],
        ["Not up to date, since", attempt?.stale],
        ["Counters", pairs(attempt?.counters ?? {}, " = ").join(", ")],
      ),
    ),
    h(
      "section.card",
      { "aria-label": "Attempts" },
      attempt
        ? attemptTable(route, task, attempt)
        : empty("No attempts", "Attempts and their logs appear here once the task starts."),
    ),
    log,
  ];
  return { title, body };
}
