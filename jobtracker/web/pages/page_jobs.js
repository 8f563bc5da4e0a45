// The jobs, newest first.

import { h } from "./dom.js";
import { count, duration, epochSeconds, moment } from "./format.js";
import { choiceIn, jobAddress, numberIn, searchText, taskAddress, withQuery } from "./route.js";
import { call, fillPage } from "./rpc.js";
import { filterStates, jobBadge, progressWithPercent } from "./states.js";
import { command, cut, empty, heading, pager, searchBox, stateFilter, table } from "./widgets.js";

/** @import { JobStatus } from "./messages.js" */

const pageLength = 50;

/**
 * @param {JobStatus} job
 * @param {string} now By the jobtracker's clock.
 */
function runTime({ started, ended }, now) {
  return started && duration(epochSeconds(ended ?? now) - epochSeconds(started));
}

export function noJobs() {
  return empty(
    "No jobs yet",
    "Submit one, and it appears here.",
    command("jobclient submit --array 1-100 -- echo {}"),
  );
}

/** @param {{jobs: JobStatus[], now: string}} page */
export function jobTable({ jobs, now }) {
  return table(jobs, (job) => job.id, [
    ["Job", "number muted", (job) => job.id],
    [
      "Name",
      "text",
      (job) => h("a.name", { href: jobAddress(job.id), title: job.command }, job.name),
    ],
    ["User", "text short extra", (job) => cut(job.user)],
    ["State", "", jobBadge],
    ["Progress", "", (job) => progressWithPercent(job.tasks)],
    ["Tasks", "number extra", (job) => count(job.tasks.total)],
    ["Running", "number extra", ({ tasks }) => tasks.running > 0 && count(tasks.running)],
    ["Failed", "number extra bad", ({ tasks }) => tasks.failed > 0 && count(tasks.failed)],
    ["Submitted", "number extra muted", (job) => moment(job.submitted)],
    ["Time", "number extra", (job) => runTime(job, now)],
  ]);
}

/** @param {string} text "7" is a job, and "7.3" one of its tasks. */
function numbersIn(text) {
  const [, job, task] = /^(\d{1,15})(?:\.(\d{1,15}))?$/.exec(text) ?? [];
  if (job === undefined) return null;
  return {
    job: Number(job),
    address: task ? taskAddress(Number(job), Number(task)) : jobAddress(Number(job)),
  };
}

/**
 * @param {string} contains
 * @param {import("./messages.js").State | null} state
 * @param {number | null} start
 */
async function findJobs(contains, state, start) {
  const filter = { contains, states: state ? [state] : [] };
  let now = "";
  const { rows, next } = await fillPage(pageLength, start, async (from, limit) => {
    const page = await call("JobSubmissionProtocol/get_all_jobs", { limit, from, filter });
    now = page.now;
    return [page.jobs, page.next];
  });

  // The job with that number comes first, and then those whose names have it.
  const id = start === null ? numbersIn(contains)?.job : undefined;
  if (id === undefined) return { jobs: rows, next, now };
  const { jobs } = await call("JobSubmissionProtocol/get_all_jobs", { limit: 1, from: id });
  return {
    jobs: [...jobs.filter((job) => job.id === id), ...rows.filter((job) => job.id !== id)],
    next,
    now,
  };
}

/** @type {import("./main.js").Page} */
export async function jobsPage(route) {
  const state = choiceIn(route, "state", filterStates);
  const from = numberIn(route, "from");
  const text = searchText(route);
  const page = await findJobs(text, state, from);
  const none = text ? "No job matches" : `No ${state ?? "older"} jobs`;
  const nothing =
    !text && state === null && from === null
      ? noJobs()
      : empty(
          none + (page.next === null ? "" : " so far"),
          null,
          h("a", { href: "#/jobs" }, "See all jobs"),
        );
  const box = searchBox(
    route,
    "Find jobs",
    "Name, user, 7 or 7.3",
    (typed) =>
      numbersIn(typed)?.address ??
      (typed === text && page.jobs.length === 1 ? jobAddress(page.jobs[0].id) : null),
  );
  const body = [
    heading("Jobs", null, [box, stateFilter(route, filterStates, state)]),
    h(
      "section.card",
      {},
      page.jobs.length > 0 ? jobTable(page) : nothing,
      pager(
        null,
        ["Newest", from !== null && withQuery(route, { from: null })],
        ["Older", page.next !== null && withQuery(route, { from: page.next })],
      ),
    ),
  ];
  return { title: "Jobs", body };
}
