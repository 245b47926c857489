// The kinds of event, and their colours.

/** The groups of events that can be filtered by. Any other type is in "Other". */
const groups = new Map([
  ["Revisions", ["SpecChanged", "RevisionStarted", "RolledBack", "Retried", "Applied", "Adopted", "Pruned", "HookStarted", "HookFinished"]],
  ["Checks", ["TrialStarted", "CanaryStarted", "CanaryPassed", "CheckPassed", "CheckFailed", "Unverified"]],
  ["Health", ["Healthy", "Unhealthy", "Availability", "Available", "Unavailable", "Stalled", "Failed", "HookStopped"]],
  ["Repairs", ["Repaired", "RepairFailed", "Drifted", "Edited"]],
  ["Fights", ["Contested", "Uncontested"]],
  ["Scaling", ["Scaled", "Yielded", "Reclaimed"]],
]);
const groupOfType = new Map([...groups].flatMap(([group, types]) => types.map((type) => [type, group])));
const badTypes = new Set(["CheckFailed", "Unhealthy", "Unavailable", "Stalled", "Failed", "RolledBack", "RepairFailed", "Contested", "HookStopped"]);
const goodTypes = new Set(["CheckPassed", "Healthy", "Available", "Uncontested"]);
const warningTypes = new Set(["Repaired", "Drifted", "Edited", "Unverified", "Suspended", "Expiring", "Frozen", "Deferred"]);

/** @param {LogEvent} event */
function groupOf(event) {
  return groupOfType.get(event.type) ?? "Other";
}

/**
 * toneOf names the colour of an event.
 * @param {LogEvent} event
 * @returns {Tone}
 */
function toneOf(event) {
  if (event.type === "Availability" && event.pods) return event.pods.ready < event.pods.desired ? "bad" : "good";
  if (event.gap) return "warn";
  if (badTypes.has(event.type)) return "bad";
  if (goodTypes.has(event.type)) return "good";
  return warningTypes.has(event.type) ? "warn" : "plain";
}

/**
 * isListed leaves out the counts of pods that are only there to be drawn.
 * @param {LogEvent} event
 */
function isListed(event) {
  return event.type !== "Observed";
}

/**
 * matchesFilters reports whether an event is of the kind, and has the text, that the address asks for.
 * @param {LogEvent} event
 * @param {Address} address
 */
function matchesFilters(event, address) {
  if (address.group && groupOf(event) !== address.group) return false;
  if (!address.text) return true;
  event.text ??= [event.type, event.message, event.cause, event.actor, event.reason, event.commit, event.diff].join(" ").toLowerCase();
  return event.text.includes(address.text.toLowerCase());
}
