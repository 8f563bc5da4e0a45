// Every task of a job as a square or, in a large job, as a share of one.

import { legend } from "./axes.js";
import { h } from "./dom.js";
import { count, share } from "./format.js";
import { taskAddress, withQuery } from "./route.js";
import { describeCounts, states } from "./states.js";
import { showTasks } from "./task_list.js";
import { card } from "./widgets.js";

/** @import { JobOverview, TaskBucket, TaskCounts } from "./messages.js" */
/** @import { Route } from "./route.js" */

export const mostSquares = 1000;

/** A state counts for at least this much of a square, so that one failure in a million shows. */
const leastShare = 0.2;
const leastFailedShare = 0.6;

/** @param {TaskCounts} tasks */
function paint(tasks) {
  const present = states.filter((state) => tasks[state] > 0);
  if (present.length === 1) return { class: present[0] };
  const weights = present.map((state) =>
    Math.max(tasks[state] / tasks.total, state === "failed" ? leastFailedShare : leastShare),
  );
  const sum = weights.reduce((a, b) => a + b, 0);
  let edge = 0;
  const bands = present.map(
    (state, index) => `var(--${state}) ${share(edge)} ${share((edge += weights[index] / sum))}`,
  );
  return { style: { background: `linear-gradient(to top, ${bands.join(", ")})` } };
}

/**
 * @param {Route} route
 * @param {number} job
 * @param {TaskBucket} bucket
 */
function square(route, job, { first, last, tasks }) {
  const single = first === last;
  const list = { from: first, state: tasks.failed > 0 ? "failed" : null, cause: null, find: null };
  return h("a", {
    ...paint(tasks),
    href: single ? taskAddress(job, first) : withQuery(route, list),
    onclick: !single && showTasks,
    tabindex: -1, // The keyboard has the table of tasks.
    "data-tip": single
      ? `Task ${first}\n${states.find((state) => tasks[state] > 0)}`
      : `Tasks ${first} to ${last}\n${describeCounts(tasks)}`,
  });
}

/**
 * @param {Route} route
 * @param {number} job
 * @param {JobOverview} overview
 */
export function taskMap(route, job, { map, tasks }) {
  const each = map[0]?.tasks.total ?? 1;
  const side = map.length <= 100 ? 24 : map.length <= 400 ? 16 : 12;
  const shown = states.filter((state) => tasks[state] > 0);
  return card(
    "Task map",
    [
      each > 1 && h("span", {}, `${count(each)} tasks to a square`),
      legend(shown.map((state) => [state, [h("b", {}, count(tasks[state])), ` ${state}`]])),
    ],
    h(
      "div.task-map",
      { role: "img", "aria-label": describeCounts(tasks), style: { "--side": `${side}px` } },
      map.map((bucket) => square(route, job, bucket)),
    ),
  );
}
