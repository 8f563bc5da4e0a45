// What each user has used and stores, and their limits.

import { h } from "./dom.js";
import { bytes, compact, moment, plural } from "./format.js";
import { choiceIn, withQuery } from "./route.js";
import { call } from "./rpc.js";
import { empty, heading, meter, table, tabs } from "./widgets.js";

/** @import { UserUsage } from "./messages.js" */

const day = 24 * 3600;
/** @type {Record<string, number | null>} */
const spans = { "24h": day, "7d": 7 * day, "30d": 30 * day, all: null };

/** @param {UserUsage} usage */
function describeLimits({ limits: { max_cpus, max_gpus, max_stored } }) {
  return [
    max_cpus !== null && plural(max_cpus, "CPU"),
    max_gpus !== null && plural(max_gpus, "GPU"),
    max_stored !== null && `${bytes(max_stored)} stored`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {UserUsage[]} users */
function usageTable(users) {
  const total = users.reduce((sum, row) => sum + row.cpu_hours, 0);
  return table(users, (row) => row.user, [
    [
      "User",
      "text",
      ({ user }) => h("a.name", { href: `#/jobs?${new URLSearchParams({ find: user })}` }, user),
    ],
    ["CPU hours", "extra", (row) => meter(row.cpu_hours, total, compact(row.cpu_hours))],
    ["GPU hours", "number extra", (row) => row.gpu_hours > 0 && compact(row.gpu_hours)],
    ["Stored now", "number extra", (row) => bytes(row.stored_bytes)],
    ["Limits", "text extra muted", describeLimits],
  ]);
}

/** @type {import("./main.js").Page} */
export async function usagePage(route) {
  const span = choiceIn(route, "span", Object.keys(spans)) ?? "7d";
  const { since, users } = await call("JobSubmissionProtocol/get_usage", { since: spans[span] });
  const body = [
    heading(
      "Usage",
      h("span.muted", {}, since ? `since ${moment(since)}` : "since the cluster began"),
      tabs(
        "Period",
        Object.keys(spans).map((name) => [withQuery(route, { span: name }), name, name === span]),
      ),
    ),
    h(
      "section.card",
      {},
      users.length > 0
        ? usageTable(users.sort((one, other) => other.cpu_hours - one.cpu_hours))
        : empty("No usage yet", "A user appears here with their first job."),
    ),
  ];
  return { title: "Usage", body };
}
