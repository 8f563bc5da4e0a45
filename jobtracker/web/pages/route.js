// All that a page shows follows from its address, "#/jobs/7?state=failed", so any view can be linked.

/**
 * @typedef {object} Route
 * @property {string} path
 * @property {URLSearchParams} query
 */

/** @returns {Route} */
export function currentRoute() {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path || "/", query: new URLSearchParams(query) };
}

/**
 * The address of the same page with other parameters. Null removes one.
 * @param {Route} route
 * @param {Record<string, string | number | null>} changes
 */
export function withQuery(route, changes) {
  const query = new URLSearchParams(route.query);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) query.delete(name);
    else query.set(name, String(value));
  }
  return `#${route.path}${String(query) && "?"}${query}`;
}

/**
 * @param {Route} route
 * @param {string} name
 */
export function numberIn(route, name) {
  const text = route.query.get(name) ?? "";
  return /^\d{1,16}$/.test(text) ? Number(text) : null;
}

/**
 * @template {string} Choice
 * @param {Route} route
 * @param {string} name
 * @param {readonly Choice[]} choices
 */
export function choiceIn(route, name, choices) {
  return choices.find((choice) => choice === route.query.get(name)) ?? null;
}

/** @param {number} job */
export const jobAddress = (job) => `#/jobs/${job}`;

/**
 * @param {number} job
 * @param {number} task
 */
export const taskAddress = (job, task) => `#/jobs/${job}/tasks/${task}`;

/**
 * @param {string} name
 * @param {string} [base64] Its exact bytes, if they are not UTF-8.
 */
export const trackerAddress = (name, base64) =>
  `#/trackers/${encodeURIComponent(name)}${base64 ? `?${new URLSearchParams({ base64 })}` : ""}`;

/** @param {Route} route What the page's search box holds, without the spaces that pasting brings. */
export const searchText = (route) => (route.query.get("find") ?? "").trim();

/** Takes the token of "#token=..." out of the address bar and the tab's history. */
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return null;
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", "#/");
  return token;
}
