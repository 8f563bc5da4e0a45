// Where the window is scrolled to after a move. The browser cannot restore that itself, because a
// page is drawn only once its data has come.

history.scrollRestoration = "manual";

/** @type {Map<number, number>} By the id that each entry of the history gets. */
const positions = new Map();
let shownEntry = 0;

/** Call it before a page is drawn over. */
export function rememberScroll() {
  positions.set(shownEntry, scrollY);
}

/**
 * Call it after a page has been drawn. Back and Forward return to where they were. Another page
 * starts at its top, and another view of the same page stays where it is.
 * @param {boolean} isAnotherPage
 */
export function restoreScroll(isAnotherPage) {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  if (history.state === shownEntry) return;
  const before = positions.get(shownEntry) ?? 0;
  shownEntry = history.state;
  scrollTo(0, positions.get(shownEntry) ?? (isAnotherPage ? 0 : before));
}
