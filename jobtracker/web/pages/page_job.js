// One job. Every reply that it asks for is bounded, however many tasks the job has.

import { jobActions } from "./actions.js";
import { durationsCard } from "./chart_durations.js";
import { pipelineCard } from "./chart_pipeline.js";
import { mostSquares, taskMap } from "./chart_task_map.js";
import { timelineCard } from "./chart_timeline.js";
import { h } from "./dom.js";
import { failuresCard } from "./failures.js";
import {
  bytes,
  compact,
  count,
  duration,
  epochSeconds,
  moment,
  pairs,
  percent,
  plural,
} from "./format.js";
import { choiceIn, jobAddress, numberIn, taskAddress, withQuery } from "./route.js";
import { call } from "./rpc.js";
import {
  badge,
  endedShare,
  endedTasks,
  filterStates,
  jobBadge,
  outcome,
  progressBar,
  shownAttempt,
} from "./states.js";
import {
  callout,
  card,
  cut,
  empty,
  facts,
  heading,
  pager,
  stateFilter,
  table,
  trackerLink,
  trail,
} from "./widgets.js";

/** @import { AttemptStatus, JobOptions, JobStatus, TaskStatus } from "./messages.js" */
/** @import { Route } from "./route.js" */

const pageLength = 25;
const mostParents = 20;

/** @param {JobOptions} options */
function describeOptions(options) {
  const { resources, require, priority, max_running, time_limit, retries } = options;
  return [
    options.all_cpus ? "all CPUs" : plural(resources.cpus, "CPU"),
    options.auto_memory && "auto memory",
    resources.memory > 0 &&
      bytes(resources.memory) + (options.max_memory > 0 ? ` to ${bytes(options.max_memory)}` : ""),
    ...pairs(resources.named, ":"),
    ...pairs(resources.shares, ":"),
    options.pin && "pinned",
    options.nodes > 0 && `on each of ${plural(options.nodes, "node")}`,
    ...pairs(require, "="),
    time_limit !== null && `time limit ${duration(time_limit)}`,
    retries > 0 && `${retries} ${retries === 1 ? "retry" : "retries"}`,
    priority !== 0 && `priority ${priority}`,
    max_running !== null && `at most ${count(max_running)} at once`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {JobStatus} job */
function describeMemory({ options, ended, peak_memory, memory_claim, memory_reruns }) {
  const learnt = ended === null && memory_claim > options.resources.memory;
  return [
    peak_memory > 0 && `peak ${bytes(peak_memory)}`,
    learnt && `a new task claims ${bytes(memory_claim)}`,
    memory_reruns > 0 && `${plural(memory_reruns, "rerun")} with more`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {string} path */
const pathFact = (path) => path && h("code", {}, path);

/**
 * @param {JobStatus} job
 * @param {JobStatus["dependencies"][number]["kind"]} kind
 */
function parentLinks({ dependencies }, kind) {
  const parents = dependencies.filter((each) => each.kind === kind);
  const links = parents
    .slice(0, mostParents)
    .map(({ job }, index) => [index > 0 && ", ", h("a", { href: jobAddress(job) }, `job ${job}`)]);
  const rest = parents.length - links.length;
  return links.length > 0 && [links, rest > 0 && ` and ${count(rest)} more`];
}

/**
 * @param {JobStatus} job
 * @param {string} reason
 * @param {number} now
 */
function summary(job, reason, now) {
  const { tasks, started, ended } = job;
  const done = endedTasks(tasks);
  const elapsed =
    started === null ? 0 : (ended === null ? now : epochSeconds(ended)) - epochSeconds(started);
  const pace = elapsed > 0 ? (tasks.succeeded + tasks.failed) / elapsed : 0;
  const left =
    pace > 0 &&
    tasks.running > 0 &&
    !job.options.hold &&
    !job.open &&
    `about ${duration(Math.ceil((tasks.total - done) / pace))} left at this pace`;
  return h(
    "section.card.padded",
    { "aria-label": "Progress" },
    h(
      "div.tally",
      {},
      h("b", {}, percent(endedShare(tasks))),
      h("span", {}, `${count(done)} of ${plural(tasks.total, "task")} ended`),
      h("span.muted", {}, left),
    ),
    progressBar(tasks),
    job.state !== "succeeded" &&
      callout(
        job.state,
        tasks.running > 0 && tasks.pending > 0
          ? reason.replace(/^it waits/, "the next task waits")
          : reason,
      ),
    facts(
      ["Command", job.command ? h("code", {}, job.command) : "private"],
      ["Folder", pathFact(job.paths.cwd)],
      ["Stdin", pathFact(job.paths.stdin_path)],
      ["Stdout", pathFact(job.paths.stdout_path)],
      ["Stderr", pathFact(job.paths.stderr_path)],
      ["Log", pathFact(job.paths.log_path)],
      ["After", parentLinks(job, "after")],
      ["After any", parentLinks(job, "after_any")],
      ["After each", parentLinks(job, "after_each")],
      ["After a failure of", parentLinks(job, "after_failure")],
      ["User", job.user],
      ["Options", describeOptions(job.options)],
      ["Memory", describeMemory(job)],
      ["Submitted", moment(job.submitted)],
      ["Time", started && duration(elapsed)],
      ["CPU time", job.cpu_time > 0 && duration(job.cpu_time)],
      [
        "Pace",
        tasks.total > 1 &&
          pace > 0 &&
          (pace < 1 ? `a task in ${duration(1 / pace)}` : `${compact(pace)} tasks/s`),
      ],
      ["Counters", pairs(job.counters, " = ").join(", ")],
    ),
  );
}

/**
 * @param {number} job
 * @param {TaskStatus[]} tasks
 */
function taskTable(job, tasks) {
  /** @type {(cell: (attempt: AttemptStatus) => import("./dom.js").Content) => (task: TaskStatus) => import("./dom.js").Content} */
  const ofAttempt = (cell) => (task) => {
    const attempt = shownAttempt(task);
    return attempt && cell(attempt);
  };
  return table(tasks, (row) => row.task, [
    ["Task", "number", ({ task }) => h("a.name", { href: taskAddress(job, task) }, task)],
    tasks.some(({ task, item }) => item && item !== String(task)) && [
      "Item",
      "text",
      (row) => cut(row.item),
    ],
    ["State", "", (row) => badge(row.state)],
    [
      "Outcome",
      "text extra muted",
      ofAttempt((attempt) => attempt.state !== "succeeded" && cut(outcome(attempt))),
    ],
    ["Tasktracker", "text short extra", ofAttempt((attempt) => trackerLink(attempt.tracker))],
    ["Attempts", "number extra", (row) => row.attempts.length || null],
    [
      "Peak memory",
      "number extra",
      ofAttempt(({ peak_memory }) => peak_memory > 0 && bytes(peak_memory)),
    ],
    ["Time", "number", ofAttempt((attempt) => duration(attempt.elapsed))],
  ]);
}

/**
 * @param {Route} route
 * @param {JobStatus} job
 */
async function tasksCard(route, job) {
  const state = choiceIn(route, "state", filterStates);
  const from = numberIn(route, "from") ?? 0;
  const { tasks, next } = await call("JobSubmissionProtocol/get_tasks", {
    job: job.id,
    from,
    limit: pageLength,
    state,
  });
  const nothing = `No ${state ?? ""} tasks${from > 0 ? ` from ${from} on` : ""}`;
  return h(
    "div",
    { id: "tasks" },
    card(
      "Tasks",
      stateFilter(route, filterStates, state, job.tasks),
      tasks.length > 0 ? taskTable(job.id, tasks) : empty(nothing),
      pager(
        null,
        ["First", from > 0 && withQuery(route, { from: null })],
        ["Next", next !== null && withQuery(route, { from: next })],
      ),
    ),
  );
}

/** @type {import("./main.js").Page} */
export async function jobPage(route, caller, id) {
  const [job, why, overview, pipeline, metrics] = await Promise.all([
    call("JobSubmissionProtocol/get_job_status", { job: id }),
    call("JobSubmissionProtocol/explain", { job: id, task: null }),
    call("MonitoringProtocol/get_job_overview", { job: id, buckets: mostSquares }),
    call("MonitoringProtocol/get_pipeline", { job: id }),
    call("MonitoringProtocol/get_cluster_metrics", {}),
  ]);
  const [failures, tasks] = await Promise.all([failuresCard(id, overview), tasksCard(route, job)]);
  const now = epochSeconds(metrics.now);
  const many = job.tasks.total > 1;
  const body = [
    trail(["#/jobs", "Jobs"]),
    heading(job.name, [h("span.muted", {}, `Job ${id}`), jobBadge(job)], jobActions(caller, job)),
    summary(job, why.reason, now),
    many && taskMap(route, id, overview),
    many &&
      job.started &&
      h("div.pair.uneven", {}, timelineCard(id, overview, now), durationsCard(overview)),
    failures,
    pipelineCard(id, pipeline),
    tasks,
  ];
  return { title: `${percent(endedShare(job.tasks))} ${job.name}`, body };
}
