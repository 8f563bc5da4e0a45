// One task: its attempts, and the log of one of them.

import { controls, taskActions } from "./actions.js";
import { h } from "./dom.js";
import { bytes, duration, moment, pairs } from "./format.js";
import { logCard } from "./log_view.js";
import { jobAddress, numberIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { badge, outcome, shownAttempt } from "./states.js";
import { callout, card, cut, empty, facts, heading, table, trackerLink, trail } from "./widgets.js";

/** @import { AttemptStatus, TaskStatus } from "./messages.js" */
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
    ["Outcome", "text", (row) => cut(outcome(row))],
    ["Tasktracker", "text short extra", (row) => trackerLink(row.tracker)],
    ["Started", "number extra muted", (row) => moment(row.started)],
    ["Time", "number extra", (row) => duration(row.elapsed)],
    ["CPU time", "number extra", (row) => row.cpu_time > 0 && duration(row.cpu_time)],
    ["Peak memory", "number extra", (row) => row.peak_memory > 0 && bytes(row.peak_memory)],
    ["Claim", "number extra", (row) => row.memory_claim > 0 && bytes(row.memory_claim)],
  ]);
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
    call("JobSubmissionProtocol/get_tasks", { job: id, from: number, limit: 1 }),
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
    heading(title, badge(task.state), taskActions(caller, job, task)),
    h(
      "section.card.padded",
      {},
      callout(task.state, why.reason),
      facts(
        ["Item", task.item && h("code", {}, task.item)],
        ["Command", h("code", {}, job.command)],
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
