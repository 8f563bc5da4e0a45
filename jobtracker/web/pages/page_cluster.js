// The cluster: how it is doing now and over time, and its newest jobs.

import { timeChart } from "./chart_time.js";
import { h } from "./dom.js";
import { bytes, compact, count, duration, epochSeconds, percent, plural } from "./format.js";
import { jobTable, noJobs } from "./page_jobs.js";
import { noTrackers } from "./page_trackers.js";
import { choiceIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { card, heading, headline, tabs } from "./widgets.js";

/** @import { ClusterHistory, ClusterMetrics } from "./messages.js" */

/** @type {Record<string, number>} */
const spans = { "10m": 600, "1h": 3600, "6h": 6 * 3600, "24h": 24 * 3600 };
const newestJobs = 8;
const shortestPeriod = 60;

/** @param {ClusterMetrics} metrics */
function figures(metrics) {
  const { trackers, cpus, cpus_in_use, attempts } = metrics;
  const unwell = Object.entries(trackers)
    .filter(([state, number]) => state !== "active" && number > 0)
    .map(([state, number]) => `${count(number)} ${state}`);
  return headline(
    ["CPUs in use", percent(cpus_in_use / cpus), `${count(cpus_in_use)} of ${count(cpus)}`],
    [
      "Memory claimed",
      percent(metrics.memory_in_use / metrics.memory),
      `${bytes(metrics.memory_in_use)} of ${bytes(metrics.memory)}`,
    ],
    ["Active tasktrackers", count(trackers.active), unwell.join(", ")],
    ["Jobs running", count(metrics.jobs_running), `${count(metrics.jobs_pending)} pending`],
    ["Tasks running", count(metrics.tasks_running), `${count(metrics.tasks_pending)} pending`],
    [
      "Attempts succeeded",
      count(attempts.succeeded),
      h(
        "span",
        { class: attempts.failed + attempts.lost > 0 && "bad" },
        `${count(attempts.failed)} failed`,
        attempts.lost > 0 && `, ${count(attempts.lost)} lost`,
      ),
    ],
  );
}

/**
 * The charts begin where the history does, so a young cluster fills them too.
 * @param {ClusterHistory} history
 */
function charts(history) {
  const points = history.points.map((point) => ({ ...point, at: epochSeconds(point.time) }));
  const end = epochSeconds(history.now);
  if (points.length > 0) points.unshift({ ...points[0], at: points[0].at - history.step });
  const period = { start: Math.min(points[0]?.at ?? end, end - shortestPeriod), end, points };
  return h(
    "div.pair",
    {},
    timeChart("CPUs", period, compact, "whole", [
      ["in use", "running", (point) => point.cpus_in_use],
      ["offered", "limit", (point) => point.cpus],
    ]),
    timeChart("Attempts a second", period, compact, "real", [
      ["succeeded", "succeeded", (point) => point.succeeded_per_second],
      ["failed or lost", "failed", (point) => point.failed_per_second],
    ]),
    timeChart("Waiting tasks", period, compact, "whole", [
      ["pending", "skipped", (point) => point.tasks_pending],
      ["ready to run", "killed", (point) => point.tasks_ready],
    ]),
    timeChart("Memory", period, bytes, "bytes", [
      ["claimed", "running", (point) => point.memory_in_use],
      ["offered", "limit", (point) => point.memory],
    ]),
  );
}

/** @type {import("./main.js").Page} */
export async function clusterPage(route) {
  const span = choiceIn(route, "span", Object.keys(spans)) ?? "1h";
  const [metrics, history, jobs] = await Promise.all([
    call("MonitoringProtocol/get_cluster_metrics", {}),
    call("MonitoringProtocol/get_cluster_history", { span: spans[span] }),
    call("JobSubmissionProtocol/get_all_jobs", { limit: newestJobs }),
  ]);
  const uptime = epochSeconds(metrics.now) - epochSeconds(metrics.started);
  const unused = jobs.jobs.length === 0;
  const body = [
    heading(
      "Cluster",
      h(
        "span.muted",
        {},
        `up ${uptime < 60 ? plural(Math.floor(uptime), "second") : duration(uptime)}`,
      ),
      tabs(
        "Period",
        Object.keys(spans).map((name) => [withQuery(route, { span: name }), name, name === span]),
      ),
    ),
    figures(metrics),
    (metrics.cpus === 0 || unused) &&
      h(
        "div.pair",
        {},
        metrics.cpus === 0 && h("section.card", {}, noTrackers()),
        unused && h("section.card", {}, noJobs()),
      ),
    charts(history),
    !unused && card("Newest jobs", h("a", { href: "#/jobs" }, "All jobs"), jobTable(jobs)),
  ];
  return { title: "Cluster", body };
}
