// A job's failed tasks, grouped by cause.

import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { taskAddress, withQuery } from "./route.js";
import { ending } from "./states.js";
import { showTasks } from "./task_list.js";
import { card } from "./widgets.js";

/** @import { JobOverview } from "./messages.js" */
/** @import { Route } from "./route.js" */

/**
 * @param {Route} route
 * @param {number} job
 * @param {JobOverview} overview
 */
export function failuresCard(route, job, { failures, failures_examined, tasks }) {
  if (failures.length === 0) return null;
  const note =
    failures_examined < tasks.failed
      ? `in a sample of ${count(failures_examined)} of ${count(tasks.failed)}`
      : plural(tasks.failed, "task");
  const rows = failures.map((group) => {
    const href = withQuery(route, {
      state: "failed",
      cause: group.cause || null,
      from: null,
      find: null,
    });
    return h(
      "li",
      { key: group.cause },
      h(
        "a.badge.failed",
        { href, onclick: showTasks, title: "List them" },
        plural(group.tasks, "task"),
      ),
      h(
        "div",
        {},
        h("b", {}, ending(group)),
        !group.error.includes(group.message) && h("pre", {}, group.message),
      ),
      h("a", { href: taskAddress(job, group.example) }, `Task ${group.example}`),
    );
  });
  return card("Failures by cause", note, h("ul.failures", {}, rows));
}
