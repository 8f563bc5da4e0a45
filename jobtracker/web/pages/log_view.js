// The card with a task's live log.

import { h } from "./dom.js";
import { bytes, count } from "./format.js";
import { LogReader, UnreadableFile, hasOutput, windowBytes } from "./log_reader.js";
import { choiceIn, numberIn, withQuery } from "./route.js";
import { CallError } from "./rpc.js";
import { styledRuns } from "./terminal.js";
import { callout, card, empty, pager, tabs } from "./widgets.js";

/** @import { Tag } from "./dom.js" */
/** @import { AttemptStatus, OutputSource } from "./messages.js" */
/** @import { Route } from "./route.js" */
/** @typedef {"stdout" | "stderr"} Stream */

/** @type {readonly Stream[]} */
const streams = ["stdout", "stderr"];

/**
 * @type {{key: string, reader: LogReader, drawn?: {end: number, runs: Tag[]}} | null} The one log
 *   that is open.
 */
let open = null;

/** @type {WeakMap<Element, number>} The scroll position that was the bottom at the last update. */
const bottoms = new WeakMap();

/** @param {Element | null} log Whether somebody has scrolled away from its end, or selected in it. */
function isBeingRead(log) {
  if (log === null || !bottoms.has(log)) return false;
  const selection = getSelection();
  const bottom = Math.min(bottoms.get(log) ?? 0, log.scrollHeight - log.clientHeight);
  return (
    log.scrollTop < bottom - 4 ||
    (selection?.isCollapsed === false && log.contains(selection.anchorNode))
  );
}

/** @param {HTMLElement} log */
function keepAtEnd(log) {
  if (!isBeingRead(log)) log.scrollTop = log.scrollHeight;
  bottoms.set(log, log.scrollHeight - log.clientHeight);
}

/** @param {NonNullable<typeof open>} log */
function drawnText(log) {
  const { end, pieces } = log.reader;
  if (log.drawn?.end !== end) {
    const runs = styledRuns(pieces.map(({ text }) => text).join(""));
    log.drawn = { end, runs: runs.map(({ text, style }) => h("span", { style }, text)) };
  }
  return log.drawn.runs;
}

/**
 * @param {string} identity Of the attempt.
 * @param {AttemptStatus} attempt
 * @param {Record<Stream, boolean>} written
 * @returns {Stream}
 */
function likelyStream(identity, attempt, written) {
  // The stream that is being read stays, whatever the attempt does meanwhile.
  const watched = streams.find(
    (name) => open?.key.startsWith(`${identity} ${name}`) && open.reader.end > 0,
  );
  return (
    watched ??
    (written.stderr && (attempt.state === "failed" || !written.stdout) ? "stderr" : "stdout")
  );
}

/**
 * @param {Route} route
 * @param {number} job
 * @param {number} task
 * @param {AttemptStatus} attempt
 */
export async function logCard(route, job, task, attempt) {
  const sizes = { stdout: attempt.stdout_size, stderr: attempt.stderr_size };
  const identity = JSON.stringify([job, task, attempt.attempt, attempt.started]);
  const from = numberIn(route, "offset");
  /** @type {(name: Stream) => OutputSource} */
  const source = (name) => ({
    job,
    task,
    attempt: attempt.attempt,
    stream: name === "stdout" ? "out" : "err",
  });

  const [stdout, stderr] = await Promise.all(
    streams.map((name) => sizes[name] > 0 || hasOutput(source(name))),
  );
  const written = { stdout, stderr };
  const stream = choiceIn(route, "stream", streams) ?? likelyStream(identity, attempt, written);
  const key = `${identity} ${stream} ${from}`;
  if (open?.key !== key) open = { key, reader: new LogReader(source(stream), from) };
  const log = open;
  const { reader } = log;

  const choice = tabs(
    "Stream",
    streams.map((name) => [
      withQuery(route, { stream: name, offset: null }),
      [
        name,
        h("small", {}, sizes[name] > 0 ? bytes(sizes[name]) : written[name] ? "has output" : ""),
      ],
      name === stream,
    ]),
  );
  const title = `Log of attempt ${attempt.attempt}`;
  let trouble = "";
  try {
    await reader.advance(
      sizes[stream],
      () => reader.end > 0 && isBeingRead(document.querySelector(".log")),
    );
  } catch (error) {
    if (error instanceof UnreadableFile) trouble = `On ${attempt.tracker}, ${error.message}`;
    else if (error instanceof CallError && !error.passing) trouble = error.message;
    else throw error;
  }
  if (trouble && reader.pieces.length === 0) {
    return card(title, choice, empty("The log cannot be read", trouble));
  }

  /** @param {number | null} offset */
  const at = (offset) => withQuery(route, { stream, offset });
  const other = streams.find((name) => name !== stream && written[name]);
  const nothing = empty(
    `Nothing on ${stream}${reader.complete ? "" : " yet"}`,
    reader.complete
      ? "The job's page shows where it sends its streams."
      : "Lines appear here as the task writes them.",
    other &&
      h(
        "a",
        { href: withQuery(route, { stream: other, offset: null }) },
        `There is output on ${other}`,
      ),
  );
  return card(
    title,
    choice,
    reader.pieces.length === 0
      ? nothing
      : h(
          "pre.log",
          { key, tabindex: 0, "aria-label": stream, onrender: from === null && keepAtEnd },
          drawnText(log),
        ),
    trouble !== "" && callout("failed", `the rest cannot be read. ${trouble}`),
    pager(
      `Bytes ${count(reader.start)} to ${count(reader.end)}`,
      ["Start", reader.start > 0 && at(0)],
      ["Earlier", reader.start > 0 && at(Math.max(reader.start - windowBytes, 0))],
      ["Later", reader.full && !reader.complete && at(reader.start + windowBytes)],
      ["End", from !== null && at(null)],
    ),
  );
}
