// The buttons that change something, offered only to those who may.

import { h, part, render } from "./dom.js";
import { plural, sentence } from "./format.js";
import { notify } from "./notices.js";
import { CallError, call } from "./rpc.js";
import { hasEnded } from "./states.js";

/** @import { ClusterStatus, JobStatus, TaskStatus, TrackerStatus } from "./messages.js" */

/** Clicks that lie closer are one double click, even if the button has changed in between. */
const doubleClickMs = 600;

/** @type {() => Promise<void>} */
let refresh;

/** @param {() => Promise<void>} callback Draws the page anew. */
export function afterEachAction(callback) {
  refresh = callback;
}

/**
 * @param {string} what "job 7".
 * @returns {Promise<boolean>}
 */
function confirmKill(what) {
  const dialog = /** @type {HTMLDialogElement} */ (part("question"));
  render(
    dialog,
    h(
      "form",
      {
        method: "dialog",
        /** @param {MouseEvent} event The dialog may have opened under a double click. */
        onclick: (event) => {
          if (event.detail > 1) event.preventDefault();
        },
      },
      h("h2", { id: "question-title" }, `Kill ${what}?`),
      h("p", {}, "What runs gets SIGTERM, and SIGKILL after 5 seconds. You can retry it later."),
      h(
        "div.actions",
        {},
        h("button", { value: "", autofocus: true }, "Cancel"),
        h("button.danger.filled", { value: "kill" }, "Kill"),
      ),
    ),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "kill")));
}

/**
 * @param {string} verb
 * @param {string} what
 * @param {() => Promise<string | null>} act Gives the notice.
 */
function button(verb, what, act) {
  const label = `${verb} ${what}`;
  /** @param {MouseEvent} event */
  const onclick = async (event) => {
    // No button works from one click until the page shows what came of it.
    const { classList } = document.body;
    if (event.detail > 1 || classList.contains("acting")) return;
    classList.add("acting");
    const pause = new Promise((resolve) => setTimeout(resolve, doubleClickMs));
    try {
      const outcome = await act();
      if (outcome) notify(outcome, false);
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      const result = error.status === 0 ? "may not have worked" : "failed";
      notify(`“${label}” ${result}. ${sentence(error.message)}`, true);
    } finally {
      await Promise.allSettled([refresh(), pause]);
      classList.remove("acting");
    }
  };
  const props = { class: verb === "Kill" && "danger", "aria-label": label, onclick };
  return h("button.action", props, verb);
}

/**
 * Whether the caller may steer the job and read its output. The jobtracker checks for itself.
 * @param {ClusterStatus} caller
 * @param {JobStatus} job
 */
export function controls(caller, job) {
  return caller.role === "admin" || (caller.role === "user" && caller.user === job.user);
}

/**
 * @param {number} job
 * @param {number | null} task
 */
const subject = (job, task) => (task === null ? `job ${job}` : `task ${job}.${task}`);

/**
 * The jobtracker takes a kill of what has ended, and changes nothing. So this looks for itself.
 * @param {number} job
 * @param {number | null} task
 */
async function kill(job, task) {
  const stateNow = async () => (await call("JobSubmissionProtocol/explain", { job, task })).state;
  /** @param {string} state */
  const tooLate = (state) =>
    sentence(`${subject(job, task)} had already ended as ${state}, so nothing was killed`);
  const before = await stateNow();
  if (hasEnded(before)) return tooLate(before);
  await call("JobSubmissionProtocol/kill_job", { job, task });
  const after = await stateNow();
  return hasEnded(after) && after !== "killed" ? tooLate(after) : `Killed ${subject(job, task)}.`;
}

/** @type {(job: number, task: number | null) => import("./dom.js").Tag} */
const killButton = (job, task) =>
  button("Kill", subject(job, task), async () =>
    (await confirmKill(subject(job, task))) ? kill(job, task) : null,
  );

/** @type {(job: number, task: number | null) => import("./dom.js").Tag} */
const retryButton = (job, task) =>
  button("Retry", subject(job, task), async () => {
    const { tasks, resumed } = await call("JobSubmissionProtocol/retry_job", { job, task });
    if (tasks === 0)
      return resumed
        ? `Job ${job} goes on.`
        : `Nothing of ${subject(job, task)} can run again now.`;
    return `${plural(tasks, "task")} of job ${job} will run again.`;
  });

/**
 * @param {ClusterStatus} caller
 * @param {JobStatus} job
 */
export function jobActions(caller, job) {
  if (!controls(caller, job)) return null;
  const { id, tasks } = job;
  const hold = !job.options.hold;
  const holdButton = button(hold ? "Hold" : "Release", `job ${id}`, async () => {
    await call("JobSubmissionProtocol/update_job", { job: id, hold });
    return hold ? `Job ${id} is held: it starts no more tasks.` : `Job ${id} is released.`;
  });
  return [
    tasks.failed + tasks.killed + tasks.skipped > 0 && retryButton(id, null),
    !hasEnded(job.state) && [holdButton, killButton(id, null)],
  ];
}

/**
 * @param {ClusterStatus} caller
 * @param {JobStatus} job
 * @param {TaskStatus} task
 */
export function taskActions(caller, job, { task, state }) {
  if (!controls(caller, job) || state === "succeeded") return null;
  return [
    hasEnded(state) && retryButton(job.id, task),
    !hasEnded(state) && killButton(job.id, task),
  ];
}

/**
 * @param {ClusterStatus} caller
 * @param {TrackerStatus} tracker
 */
export function trackerActions(caller, { name, name_base64, state, problem, only_user }) {
  if (caller.role !== "admin" && (caller.role !== "user" || caller.user !== only_user)) return null;
  /** @param {boolean} drain */
  const drainButton = (drain) =>
    button(drain ? "Drain" : "Undrain", name, async () => {
      await call("AdminOperationsProtocol/drain", {
        tracker: name,
        tracker_base64: name_base64,
        drain,
      });
      return drain
        ? `${name} finishes its tasks and gets no more.`
        : `${name} may take tasks again.`;
    });
  // Undrain also ends a suspension. A lost tasktracker has a problem only if it stays drained.
  return [
    (state === "draining" || state === "suspended" || (state === "lost" && problem !== "")) &&
      drainButton(false),
    (state === "active" || state === "suspended") && drainButton(true),
  ];
}
