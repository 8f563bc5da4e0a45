// The card with a page of a job's tasks, found by state, cause of failure, number or item.

import { controls } from "./actions.js";
import { h } from "./dom.js";
import { bytes, duration } from "./format.js";
import { columnsOf } from "./items.js";
import { choiceIn, numberIn, searchText, taskAddress, withQuery } from "./route.js";
import { call, fillPage } from "./rpc.js";
import { filterStates, outcome, shownAttempt, taskBadge } from "./states.js";
import { card, cut, empty, pager, searchBox, stateFilter, table, trackerLinks } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/** @import { AttemptStatus, ClusterStatus, JobOverview, JobStatus, TaskStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */
/** @import { Column } from "./widgets.js" */

const pageLength = 25;
/** A task's own page has the rest. */
const mostColumns = 6;

export const showTasks = () => document.getElementById("tasks")?.scrollIntoView();

/** @param {string} text Such as "654987" or "654,987". */
const taskNumberIn = (text) =>
  /^#?\d[\d,]{0,19}$/.test(text)
    ? Math.min(Number(text.replace(/\D/g, "")), Number.MAX_SAFE_INTEGER)
    : null;

/**
 * @param {JobStatus} job
 * @param {TaskStatus[]} tasks
 * @returns {Column<TaskStatus>[]}
 */
function itemColumns(job, tasks) {
  const cells = new Map(tasks.map(({ task, item }) => [task, columnsOf(item)]));
  const names = new Set([...cells.values()].flatMap((columns) => [...columns.keys()]));
  if (names.size > 0 && [...cells.values()].every(({ size }) => size > 0)) {
    return [...names]
      .slice(0, mostColumns)
      .map((name) => [name, "cell", ({ task }) => cut(cells.get(task)?.get(name) ?? "", 60)]);
  }
  const hasItems = tasks.some(({ task, item }) => item && item !== String(task));
  return hasItems ? [[job.calls ? "Call" : "Item", "text", (row) => cut(row.item)]] : [];
}

/**
 * @param {JobStatus} job
 * @param {TaskStatus[]} tasks
 */
function taskTable(job, tasks) {
  /** @type {(cell: (attempt: AttemptStatus) => Content) => (task: TaskStatus) => Content} */
  const ofAttempt = (cell) => (task) => {
    const attempt = shownAttempt(task);
    return attempt && cell(attempt);
  };
  const outcomeOf = ofAttempt(
    (attempt) => attempt.state !== "succeeded" && cut(outcome(attempt), 200),
  );
  return table(tasks, (row) => row.task, [
    ["Task", "number", ({ task }) => h("a.name", { href: taskAddress(job.id, task) }, task)],
    ...itemColumns(job, tasks),
    ["State", "", taskBadge],
    tasks.some(outcomeOf) && ["Outcome", "text extra muted", outcomeOf],
    ["Tasktracker", "text short extra", ofAttempt(trackerLinks)],
    tasks.some((row) => row.attempts.length > 1) && [
      "Attempts",
      "number extra",
      (row) => row.attempts.length || null,
    ],
    [
      "Peak memory",
      "number extra",
      ofAttempt(({ peak_memory }) => peak_memory > 0 && bytes(peak_memory)),
    ],
    ["Time", "number extra", ofAttempt((attempt) => duration(attempt.elapsed))],
  ]);
}

/**
 * @param {Route} route
 * @param {ClusterStatus} caller
 * @param {JobStatus} job
 */
async function findTasks(route, caller, job) {
  const text = searchText(route);
  const start = numberIn(route, "from");
  const seesItems = controls(caller, job);
  const filter = {
    job: job.id,
    state: choiceIn(route, "state", filterStates),
    cause: (seesItems && route.query.get("cause")) || "",
  };
  const { rows, next } =
    text && !seesItems
      ? { rows: [], next: null }
      : await fillPage(pageLength, start, async (from, limit) => {
          const page = await call("JobSubmissionProtocol/get_tasks", {
            ...filter,
            item: text,
            from: from ?? 0,
            limit,
          });
          return [page.tasks, page.next];
        });

  // The task with that number comes first, and then those whose items have it.
  const number = start === null ? taskNumberIn(text) : null;
  if (number === null) return { rows, next };
  const { tasks } = await call("JobSubmissionProtocol/get_tasks", {
    job: job.id,
    from: number,
    limit: 1,
  });
  return {
    rows: [
      ...tasks.filter(({ task }) => task === number),
      ...rows.filter(({ task }) => task !== number),
    ],
    next,
  };
}

/**
 * @param {Route} route
 * @param {ClusterStatus} caller
 * @param {JobStatus} job
 * @param {JobOverview} overview
 */
export async function tasksCard(route, caller, job, { failures }) {
  const { rows, next } = await findTasks(route, caller, job);
  const state = choiceIn(route, "state", filterStates);
  const from = numberIn(route, "from");
  const cause = route.query.get("cause");
  const group = failures.find((each) => each.cause === cause);
  /** @param {string} text */
  const target = (text) =>
    rows.length === 1 && text === searchText(route) ? rows[0].task : taskNumberIn(text);
  const box = searchBox(route, "Find tasks", "Number or item", (text) => {
    const task = target(text);
    return task === null ? null : taskAddress(job.id, task);
  });
  const nothing = searchText(route) ? "No task matches" : `No ${state ?? ""} tasks`;
  return h(
    "div",
    { id: "tasks" },
    card(
      job.calls ? "Calls" : "Tasks",
      [job.tasks.total > 1 && box, stateFilter(route, filterStates, state, job.tasks)],
      cause &&
        h(
          "p.filter",
          {},
          "Only those that failed like this: ",
          h("code", {}, group?.message || group?.error || cause),
          " ",
          h("a", { href: withQuery(route, { cause: null, from: null }) }, "Show all failed"),
        ),
      rows.length > 0 ? taskTable(job, rows) : empty(nothing + (next === null ? "" : " so far")),
      pager(
        null,
        ["First", from !== null && withQuery(route, { from: null })],
        ["Next", next !== null && withQuery(route, { from: next })],
      ),
    ),
  );
}
