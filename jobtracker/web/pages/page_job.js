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
import { jobAddress } from "./route.js";
import { call } from "./rpc.js";
import { jobBadge, progressBar, progressOf } from "./states.js";
import { tasksCard } from "./task_list.js";
import { callout, facts, heading, trail } from "./widgets.js";

/** @import { JobOptions, JobOverview, JobStatus } from "./messages.js" */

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
    options.on.length > 0 && `only on ${options.on.join(" or ")}`,
    options.not_on.length > 0 && `not on ${options.not_on.join(" or ")}`,
    options.begin !== null && `not before ${moment(options.begin)}`,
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
 * By how long tasks take and how many run now. So time in which the job was held or waited does not
 * count, and another machine shows at once.
 * @param {JobStatus} job
 * @param {JobOverview} overview
 */
function secondsLeft({ tasks, options, open }, { durations: { mean }, timeline }) {
  if (mean === 0 || tasks.running === 0 || options.hold || open) return null;
  const rests = timeline
    .flatMap(({ attempts }) => attempts.filter(({ state }) => state === "running"))
    .map(({ elapsed }) => Math.max(mean - elapsed, 0));
  const rest = rests.reduce((sum, each) => sum + each, 0) / Math.max(rests.length, 1);
  return Math.ceil((tasks.pending * mean) / tasks.running + rest) || null;
}

/**
 * @param {JobStatus} job
 * @param {JobOverview} overview
 * @param {string} reason
 * @param {number} now
 */
function summary(job, overview, reason, now) {
  const { tasks, started, ended } = job;
  const { done, verb, share } = progressOf(tasks);
  const noun = job.calls ? "call" : "task";
  const elapsed =
    started === null ? 0 : (ended === null ? now : epochSeconds(ended)) - epochSeconds(started);
  const { mean } = overview.durations;
  const pace = mean > 0 ? tasks.running / mean : 0;
  const left = secondsLeft(job, overview);
  return h(
    "section.card.padded",
    { "aria-label": "Progress" },
    h(
      "div.tally",
      {},
      h("b", {}, percent(share)),
      h(
        "span",
        {},
        `${count(done)} of ${plural(tasks.total, noun)} ${verb}`,
        job.reused > 0 && `, ${count(job.reused)} of them up to date`,
      ),
      h("span.muted", {}, left && `about ${duration(left)} left`),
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
      [
        "Command",
        job.calls
          ? "calls of Python functions"
          : job.command
            ? h("code", {}, job.command)
            : "private",
      ],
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
          (pace < 1 ? `a ${noun} in ${duration(1 / pace)}` : `${compact(pace)} ${noun}s/s`),
      ],
      ["Stored", job.stored_bytes > 0 && bytes(job.stored_bytes)],
      ["Counters", pairs(job.counters, " = ").join(", ")],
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
  const tasks = await tasksCard(route, caller, job, overview);
  const now = epochSeconds(metrics.now);
  const many = job.tasks.total > 1;
  const body = [
    trail(["#/jobs", "Jobs"]),
    heading(job.name, [h("span.muted", {}, `Job ${id}`), jobBadge(job)], jobActions(caller, job)),
    summary(job, overview, why.reason, now),
    failuresCard(route, id, overview),
    many && taskMap(route, id, overview),
    many &&
      job.started &&
      h("div.pair.uneven", {}, timelineCard(id, overview, now), durationsCard(overview)),
    pipelineCard(id, pipeline),
    tasks,
  ];
  return {
    title: `${job.ended ? job.state : percent(progressOf(job.tasks).share)} ${job.name}`,
    body,
  };
}
