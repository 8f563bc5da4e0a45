// Calls the jobtracker with the user's token.

import { storedToken } from "./token_store.js";

/** @import { ClusterStatus, Methods } from "./messages.js" */

const timeoutMs = 20_000;
const callsPerPage = 50;

export class CallError extends Error {
  /**
   * @param {string} message
   * @param {number} status Of HTTP; 0 if there was no answer.
   * @param {string} type Of the jobtracker's refusal.
   */
  constructor(message, status, type = "") {
    super(message);
    this.type = type;
    this.status = status;
  }

  /** Whether the same call may well succeed later. */
  get passing() {
    return [0, 408, 421, 429, 502, 503, 504].includes(this.status);
  }
}

/**
 * @template {keyof Methods} Name
 * @param {Name} method "Protocol/method".
 * @param {Methods[Name][0]} request
 * @param {string | null} token
 * @returns {Promise<Methods[Name][1]>}
 */
export async function call(method, request, token = storedToken()) {
  if (!token || !/^[!-~]+$/.test(token)) throw new CallError("This is not a token.", 401);
  let response, reply;
  try {
    response = await fetch(`rpc/${method}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(request),
      // Whoever holds the port meanwhile could else turn this call into another.
      redirect: "error",
      signal: AbortSignal.timeout(timeoutMs),
    });
    reply = await response.json();
  } catch {
    throw new CallError(
      "The jobtracker does not answer.",
      response?.ok ? 0 : (response?.status ?? 0),
    );
  }
  if (response.status === 421) {
    // The jobtracker has restarted, and redirects a new load to its new address.
    location.reload();
    await new Promise((resolve) => setTimeout(resolve, timeoutMs)); // A second reload aborts it.
  }
  if (!response.ok) throw new CallError(reply.message, response.status, reply.type);
  return reply;
}

/**
 * A search may give a short page and a place to go on from. This goes on until the page is full,
 * though not for ever.
 * @template Row
 * @param {number} length
 * @param {number | null} start
 * @param {(from: number | null, limit: number) => Promise<[rows: Row[], next: number | null]>} search
 */
export async function fillPage(length, start, search) {
  let [rows, next] = await search(start, length);
  for (let calls = 1; rows.length < length && next !== null && calls < callsPerPage; ++calls) {
    const [more, after] = await search(next, length - rows.length);
    [rows, next] = [[...rows, ...more], after];
  }
  return { rows, next };
}

/**
 * Throws unless the token is good and would displace no other user's.
 * @param {string} token
 * @returns {Promise<{holder: ClusterStatus, signedIn: boolean}>} Whose it is, and whether the
 *   browser is already signed in as that user.
 */
export async function checkToken(token) {
  const holder = await call("JobSubmissionProtocol/get_cluster_status", {}, token);
  const present = await call("JobSubmissionProtocol/get_cluster_status", {}).catch((error) => {
    if (error.passing) throw error;
  });
  if (present && present.user !== holder.user) {
    const message = `That link is for ${holder.user}. To switch, sign out and open it again.`;
    throw new CallError(message, 409);
  }
  return { holder, signedIn: Boolean(present) };
}
