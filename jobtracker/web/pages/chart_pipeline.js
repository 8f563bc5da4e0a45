// The jobs that are joined to one by dependencies. Each stands right of all that it waits for.

import { legend } from "./axes.js";
import { h } from "./dom.js";
import { jobAddress } from "./route.js";
import { progressBar, stateIcon } from "./states.js";
import { card } from "./widgets.js";

/** @import { Pipeline } from "./messages.js" */

// In pixels.
const node = { width: 176, height: 54 };
const pitch = { x: 232, y: 68 };

const kinds = {
  after: "after success",
  after_any: "after any end",
  after_each: "task by task",
  after_failure: "after a failure",
};

/**
 * An edge that passes a column gets a row there, so that it runs behind no job.
 * @param {Pipeline} pipeline
 */
function layOut({ jobs, edges }) {
  /** @type {Map<number, {column: number, row: number}>} */
  const places = new Map();
  /** @type {number[]} How many rows each column has. */
  const rows = [];
  /** @param {number} column */
  const take = (column) => ({ column, row: (rows[column] = (rows[column] ?? 0) + 1) - 1 });
  /** @type {(id: number) => {column: number, row: number}} */
  const placeOf = (id) => {
    const place =
      places.get(id) ??
      take(
        Math.max(
          0,
          ...edges
            .filter(({ child }) => child === id)
            .map(({ parent }) => placeOf(parent).column + 1),
        ),
      );
    places.set(id, place);
    return place;
  };
  for (const { id } of jobs) placeOf(id);

  /** @type {Map<string, {column: number, row: number}>} Edges from one job share their way. */
  const passages = new Map();
  const routes = edges.map(({ parent, child }) => {
    const route = [placeOf(parent)];
    for (let column = route[0].column + 1; column < placeOf(child).column; ++column) {
      const passage = passages.get(`${parent} ${column}`) ?? take(column);
      passages.set(`${parent} ${column}`, passage);
      route.push(passage);
    }
    return [...route, placeOf(child)];
  });

  const tallest = Math.max(...rows);
  /** @param {{column: number, row: number}} place */
  const corner = ({ column, row }) => ({
    x: column * pitch.x,
    y: (row + (tallest - rows[column]) / 2) * pitch.y,
  });
  return {
    corners: jobs.map(({ id }) => corner(placeOf(id))),
    routes: routes.map((route) => route.map(corner)),
    width: (rows.length - 1) * pitch.x + node.width,
    height: (tallest - 1) * pitch.y + node.height,
  };
}

/** @param {{x: number, y: number}[]} route The corners of a parent, of passages and of a child. */
function curve([first, ...rest]) {
  const bend = (pitch.x - node.width) / 2;
  let level = first.y + node.height / 2;
  const start = `M${first.x + node.width} ${level}`;
  return (
    start +
    rest
      .map(({ x, y }) => {
        const before = level;
        level = y + node.height / 2;
        return `H${x - 2 * bend}C${x - bend} ${before} ${x - bend} ${level} ${x} ${level}`;
      })
      .join("")
  );
}

/** @type {WeakSet<Element>} */
const centred = new WeakSet();

/** @param {HTMLElement} frame Is scrolled to the page's own job, once. */
function centre(frame) {
  const own = frame.querySelector("[aria-current]");
  if (centred.has(frame) || !(own instanceof HTMLElement)) return;
  centred.add(frame);
  frame.scrollTo(
    own.offsetLeft - (frame.clientWidth - node.width) / 2,
    own.offsetTop - (frame.clientHeight - node.height) / 2,
  );
}

/**
 * @param {number} job
 * @param {Pipeline} pipeline
 */
export function pipelineCard(job, pipeline) {
  const { jobs, edges, complete } = pipeline;
  if (edges.length === 0) return null;
  const { corners, routes, width, height } = layOut(pipeline);
  const used = Object.entries(kinds).filter(([kind]) => edges.some((edge) => edge.kind === kind));
  const size = { width: `${node.width}px`, height: `${node.height}px` };
  return card(
    "Pipeline",
    [!complete && h("span", {}, `the nearest ${jobs.length} jobs`), legend(used)],
    h(
      "div.pipeline",
      { onrender: centre },
      h(
        "div",
        { style: { width: `${width}px`, height: `${height}px` } },
        h(
          "svg",
          { width, height, "aria-hidden": "true" },
          edges.map(({ kind }, index) => h("path", { class: kind, d: curve(routes[index]) })),
        ),
        jobs.map(({ id, name, state, tasks, held }, index) =>
          h(
            "a",
            {
              key: id,
              href: jobAddress(id),
              title: `Job ${id}, ${name}: ${held ? "held" : state}`,
              "aria-current": id === job && "true",
              style: { ...size, left: `${corners[index].x}px`, top: `${corners[index].y}px` },
            },
            h("div", {}, stateIcon(held ? "held" : state), h("b", {}, name), h("small", {}, id)),
            progressBar(tasks),
          ),
        ),
      ),
    ),
  );
}
