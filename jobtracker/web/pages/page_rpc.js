// The jobtracker's RPC server. It keeps only totals, so the rates come from this tab's own samples.

import { timeChart } from "./chart_time.js";
import { h } from "./dom.js";
import { compact, count, duration, plural } from "./format.js";
import { choiceIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { card, heading, headline, meter, table, tabs } from "./widgets.js";

/** @import { CallTotals, MethodMetrics } from "./messages.js" */

const keptSeconds = 300;
const shortestPeriod = 30;
/** After a longer time away, or a restart of the jobtracker, the charts begin anew. */
const longestGap = 15;
/** The table's rates are over so many samples. */
const rateSamples = 10;

/** @typedef {{at: number, total: CallTotals, latencies: number[], calls: Map<string, number>}} Sample */

/** @type {Sample[]} */
let samples = [];

/** @param {MethodMetrics} row */
const identity = ({ protocol, version, endpoint, method }) =>
  [protocol, version, endpoint, method].join(" ");

/**
 * The upper edge of the bucket in which that share of the calls has ended, so up to 41% too high.
 * @param {number[]} latencies See `MethodMetrics` in <muster/ipc/metrics.h>.
 * @param {number} share
 */
function percentile(latencies, share) {
  let rest = share * latencies.reduce((sum, calls) => sum + calls, 0);
  if (rest <= 0) return 0;
  return 2 ** ((latencies.findIndex((calls) => (rest -= calls) <= 0) + 1) / 2) / 1e6;
}

/** @param {MethodMetrics[]} methods */
function takeSample(methods) {
  /** @param {keyof CallTotals} field */
  const sum = (field) => methods.reduce((total, row) => total + row[field], 0);
  const sample = {
    at: Date.now() / 1000,
    total: {
      calls: sum("calls"),
      errors: sum("errors"),
      queue_time: sum("queue_time"),
      handler_time: sum("handler_time"),
    },
    latencies: Array.from(
      { length: Math.max(0, ...methods.map((row) => row.latencies.length)) },
      (_, bucket) => methods.reduce((total, row) => total + (row.latencies[bucket] ?? 0), 0),
    ),
    calls: new Map(methods.map((row) => [identity(row), row.calls])),
  };
  const last = samples.at(-1) ?? sample;
  const broken = last.total.calls > sample.total.calls || last.at < sample.at - longestGap;
  samples = samples.filter(
    ({ at }) => !broken && at > sample.at - keptSeconds && at < sample.at - 0.5,
  );
  samples.push(sample);
  return sample;
}

function charts() {
  const points = samples.slice(1).map(({ at, total, latencies }, index) => {
    const before = samples[index];
    /** @param {keyof CallTotals} field */
    const rate = (field) => (total[field] - before.total[field]) / (at - before.at);
    const recent = latencies.map((calls, bucket) => calls - (before.latencies[bucket] ?? 0));
    return {
      at,
      calls: rate("calls"),
      errors: rate("errors"),
      median: percentile(recent, 0.5),
      slow: percentile(recent, 0.99),
    };
  });
  // The first rate holds from the first sample on, and one point would draw no line.
  if (points.length > 0) points.unshift({ ...points[0], at: samples[0].at });
  const end = samples[samples.length - 1].at;
  const period = { start: Math.min(points[0]?.at ?? end, end - shortestPeriod), end, points };
  return h(
    "div.pair",
    {},
    timeChart("Calls a second", period, compact, "real", [
      ["calls", "running", (point) => point.calls],
      ["errors", "failed", (point) => point.errors],
    ]),
    timeChart("Latency", period, duration, "real", [
      ["99th percentile", "killed", (point) => point.slow],
      ["median", "running", (point) => point.median],
    ]),
  );
}

/**
 * @param {MethodMetrics[]} methods
 * @param {Sample} latest
 */
function methodTable(methods, latest) {
  const earlier = samples.at(-rateSamples) ?? samples[0];
  /** @param {MethodMetrics} row */
  const rate = (row) =>
    (row.calls - (earlier.calls.get(identity(row)) ?? 0)) / (latest.at - earlier.at);
  /** @type {(share: number) => (row: MethodMetrics) => string | false} */
  const latency = (share) => (row) =>
    row.latencies.length > 0 && duration(percentile(row.latencies, share));
  return table(methods, identity, [
    ["Method", "text", (row) => h("b", {}, row.method)],
    ["Protocol", "text extra muted", (row) => row.protocol],
    ["Calls", "number extra", (row) => count(row.calls)],
    ["A second", "number extra", (row) => rate(row) > 0 && rate(row).toFixed(1)],
    ["Errors", "number extra bad", (row) => row.errors > 0 && count(row.errors)],
    ["Median", "number extra", latency(0.5)],
    ["95%", "number extra", latency(0.95)],
    ["99%", "number extra", latency(0.99)],
    [
      "Mean in queue",
      "number extra",
      (row) => row.calls > 0 && duration(row.queue_time / row.calls),
    ],
    [
      "All handler time",
      "extra",
      (row) =>
        row.calls > 0 &&
        meter(row.handler_time, latest.total.handler_time, duration(row.handler_time)),
    ],
  ]);
}

/** @type {import("./main.js").Page} */
export async function rpcPage(route) {
  const metrics = await call("MonitoringProtocol/get_rpc_metrics", {});
  const latest = takeSample(metrics.methods);
  const all = choiceIn(route, "show", ["all"]) !== null;
  const body = [
    heading("RPC", h("span.muted", {}, "since the jobtracker started")),
    headline(
      ["Calls", count(latest.total.calls), plural(latest.total.errors, "error")],
      ["In flight", count(metrics.calls_in_flight), "with those held for an answer"],
      ["Queued", count(metrics.queue_length), "waiting for a handler"],
      [
        "Connections",
        count(metrics.open_connections),
        `${count(metrics.accepted_connections)} accepted`,
      ],
    ),
    charts(),
    card(
      "Methods",
      tabs("Methods", [
        [withQuery(route, { show: null }), "called", !all],
        [withQuery(route, { show: "all" }), "all", all],
      ]),
      methodTable(
        metrics.methods.filter((row) => all || row.calls > 0).sort((a, b) => b.calls - a.calls),
        latest,
      ),
    ),
  ];
  return { title: "RPC", body };
}
