// When and where a job's attempts ran. A row is one path for each state, not an element for each
// attempt, so thousands of them cost little to redraw.

import { bottomAxis, extent, pointed, stretched, timeTicks } from "./axes.js";
import { h } from "./dom.js";
import { clock, count, duration, epochSeconds } from "./format.js";
import { taskAddress, trackerAddress } from "./route.js";
import { card, empty } from "./widgets.js";

/** @import { JobOverview, TimelineAttempt } from "./messages.js" */

/** @typedef {TimelineAttempt & {from: number, to: number}} Span */
/** @typedef {Span & {left: number, width: number, lane: number}} Bar */

/** The last is drawn on top. */
const drawingOrder = ["succeeded", "returned", "killed", "running", "lost", "failed"];

// In units of `extent`.
const gap = 1.5;
const leastWidth = 2;

/**
 * Puts each attempt in the first lane that is free.
 * @param {Span[]} spans By their start.
 * @param {(time: number) => number} x
 */
function pack(spans, x) {
  /** @type {number[]} */
  const ends = [];
  const bars = spans.map((span) => {
    const [left, right] = [x(span.from), x(span.to)];
    const free = ends.findIndex((end) => end <= left + gap);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = right;
    return { ...span, left, width: Math.max(right - left - gap, leastWidth), lane };
  });
  return { bars, lanes: Math.max(ends.length, 1) };
}

/**
 * @param {number} job
 * @param {{bars: Bar[], lanes: number}} row
 */
function track(job, { bars, lanes }) {
  /** @param {MouseEvent} event */
  const under = (event) => {
    const { x, y } = pointed(event);
    return bars.findLast(
      ({ left, width, lane }) =>
        lane === Math.floor(y * lanes) && left <= x * extent && x * extent <= left + width + gap,
    );
  };
  /** @param {PointerEvent} event */
  const onpointermove = (event) => {
    const bar = under(event);
    pointed(event).element.dataset.tip = bar
      ? `Task ${bar.task}, attempt ${bar.attempt}\n${bar.state}\n${duration(bar.to - bar.from)} from ${clock(bar.from)}`
      : "";
  };
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    const bar = under(event);
    if (bar) location.assign(`${taskAddress(job, bar.task)}?attempt=${bar.attempt}`);
  };
  /** @param {Bar} bar */
  const outline = ({ left, width, lane }) =>
    `M${left.toFixed(1)} ${lane + 0.1}h${width.toFixed(1)}v.8H${left.toFixed(1)}z`;
  return h(
    "div.track",
    { onpointermove, onclick, style: { "--lanes": lanes } },
    stretched(
      lanes,
      drawingOrder.map((state) =>
        h("path", {
          class: state,
          d:
            bars
              .filter((bar) => bar.state === state)
              .map(outline)
              .join("") || null,
        }),
      ),
    ),
  );
}

/**
 * @param {number} job
 * @param {JobOverview} overview
 * @param {number} now
 */
export function timelineCard(job, { timeline, sampled_one_in, attempts_left_out }, now) {
  const rows = timeline.map(({ attempts }) =>
    attempts.map((attempt) => {
      const from = epochSeconds(attempt.started);
      return {
        ...attempt,
        from,
        to: Math.max(from + attempt.elapsed, attempt.state === "running" ? now : 0),
      };
    }),
  );
  const all = rows.flat();
  if (all.length === 0) return card("Timeline", null, empty("No task has started"));

  const start = Math.min(...all.map(({ from }) => from));
  const end = Math.max(start + 0.001, ...all.map(({ to }) => to));
  /** @param {number} time */
  const x = (time) => ((extent - leastWidth) * (time - start)) / (end - start);
  const notes = [
    sampled_one_in > 1 && `a sample of one task in ${count(sampled_one_in)}`,
    attempts_left_out > 0 && `${count(attempts_left_out)} attempts left out`,
  ];
  const ticks = timeTicks(start, end);
  return card(
    "Timeline",
    notes.filter(Boolean).join("; ") || "by tasktracker",
    h(
      "div.timeline",
      {},
      h(
        "div.rows",
        {},
        timeline.map(({ tracker }, index) => [
          h("a", { href: trackerAddress(tracker), title: tracker }, tracker),
          track(job, pack(rows[index], x)),
        ]),
      ),
      bottomAxis(
        ticks.length > 1
          ? ticks
          : [
              [0, clock(start)],
              [0.95, `+${duration(end - start)}`],
            ],
      ),
    ),
  );
}
