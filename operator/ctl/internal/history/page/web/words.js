// Times and counts, as people read them.

/**
 * formatTime gives the time in the reader's own zone, as in 2026-03-01 14:30:05.
 * @param {number} time
 */
function formatTime(time) {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/**
 * formatAge says how long ago a time was, as in "12 s ago".
 * @param {number} time
 */
function formatAge(time) {
  const seconds = Math.max(Math.round((now() - time) / 1000), 0);
  if (seconds < 120) return `${seconds} s ago`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min ago`;
  return `${Math.floor(seconds / 3600)} h ago`;
}

/**
 * counted gives a number with its noun, as in "1 addon" or "2 addons".
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}
