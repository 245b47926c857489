// The times of which the page knows nothing. They must never look like times when nothing happened.

/**
 * gapsOf lists the gaps in one addon's history that overlap a span.
 * @param {Cluster} cluster
 * @param {string} addon
 * @param {Span} span
 */
function gapsOf(cluster, addon, span) {
  const { gaps = [], through } = cluster.history;
  const own = gaps.filter((gap) => !gap.addon || gap.addon === addon);
  if (!isCurrent(cluster.history)) own.push({ id: "unread", type: "Unread", since: through, why: "This page has not been able to read history." });
  return own.filter((gap) => startOf(gap) <= span.to && endOf(gap) >= span.from);
}

/**
 * startOf takes a gap of one addon that has no start as a moment, since the events before it are there.
 * @param {Gap} gap
 */
function startOf(gap) {
  return gap.since ?? (gap.addon ? endOf(gap) : -Infinity);
}

/** @param {Gap} gap */
function endOf(gap) {
  return gap.until ?? Infinity;
}

/**
 * covers reports whether there is no moment of a span that is outside the gaps.
 * @param {Gap[]} gaps
 * @param {Span} span
 */
function covers(gaps, span) {
  let reached = span.from;
  for (const gap of gaps.toSorted((a, b) => startOf(a) - startOf(b))) {
    if (startOf(gap) <= reached) reached = Math.max(reached, endOf(gap));
  }
  return reached >= span.to;
}

/**
 * describeGap says what is missing, for which time, and why.
 * @param {Gap} gap
 */
function describeGap({ type, since, until, why }) {
  const what = type === "Omitted" ? "Events are left out" : "Events may be missing";
  if (since && until) return `${what} from ${formatTime(since)} until ${formatTime(until)}. ${why}`;
  if (since) return `${what} since ${formatTime(since)}. ${why}`;
  if (until) return `${what} before ${formatTime(until)}. ${why}`;
  return `${what}. ${why}`;
}

/**
 * gapAsEvent makes a row for the list of events. It stands where the gap ends, or else where it starts.
 * @param {Gap} gap
 * @returns {LogEvent}
 */
function gapAsEvent(gap) {
  return { id: gap.id, time: gap.until ?? gap.since ?? now(), type: gap.type, message: describeGap(gap), cause: gap.cause, gap: true };
}

/**
 * holdsAll reports whether the page has every event of some types, which --type and --object can prevent.
 * @param {string[]} types
 */
function holdsAll(types) {
  const { types: kept, object } = data.scope;
  if (object) return false;
  return !kept || types.every((type) => kept.includes(type));
}
