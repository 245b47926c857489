// @ts-check
// What the page knows, and what its address says to show. The first types repeat those in data.go.
"use strict";

/**
 * @typedef {{from?: number, to: number, manager: string}} Move
 * @typedef {{ready: number, desired: number, lowest: number}} Pods
 * @typedef {{id: string, time: number, addon?: string, type: string, revision?: number, message: string, cause?: string,
 *   object?: string, actor?: string, reason?: string, commit?: string, diff?: string[], moves?: Move[], pods?: Pods,
 *   fight?: {path: string, managers: string[]}, text?: string}} LogEvent
 * @typedef {{name: string, state: string, message?: string, revision: number, chart?: string}} Addon
 * @typedef {{since?: number, until?: number, why: string}} Gap
 * @typedef {{context: string, time: number, since?: number, until?: number, problems?: string[], notes?: string[],
 *   addons?: Addon[], gaps?: Gap[], first: number, events?: LogEvent[]}} Update
 * @typedef {{update: Update, count: number, byAddon: Map<string, LogEvent[]>}} Cluster
 * @typedef {{from: number, to: number}} Span
 * @typedef {{cluster: string, addon: string, from: string, to: string, text: string, group: string, event: string}} View
 */

/** The groups of events that have a lane on the timeline and can be filtered by. Any other type is in "Other". */
const groups = new Map([
  ["Revisions", ["RevisionStarted", "RolledBack", "Retried", "Applied", "Adopted", "Pruned", "HookStarted", "HookFinished"]],
  ["Checks", ["TrialStarted", "CheckPassed", "CheckFailed", "Unverified"]],
  ["Health", ["Healthy", "Unhealthy", "Availability", "Stalled", "Failed", "HookStopped"]],
  ["Repairs", ["Repaired", "RepairFailed", "Drifted", "Edited"]],
  ["Fights", ["Contested", "Uncontested"]],
  ["Scaling", ["Scaled", "Yielded", "Reclaimed"]],
]);
const groupOfType = new Map([...groups].flatMap(([group, types]) => types.map((type) => [type, group])));
const badTypes = new Set(["CheckFailed", "Unhealthy", "Stalled", "Failed", "RolledBack", "RepairFailed", "Contested", "HookStopped"]);
const goodTypes = new Set(["CheckPassed", "Healthy", "Uncontested"]);
const warningTypes = new Set(["Repaired", "Drifted", "Edited", "Unverified", "Suspended", "Expiring", "Frozen", "Deferred", "Gap"]);

/** @param {LogEvent} event */
function groupOf(event) {
  return groupOfType.get(event.type) ?? "Other";
}

/**
 * toneOf names the colour of an event.
 * @param {LogEvent} event
 */
function toneOf(event) {
  if (event.type === "Availability" && event.pods) return event.pods.ready < event.pods.desired ? "bad" : "good";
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
 * @param {Cluster} cluster
 * @param {Update} update
 */
function absorb(cluster, update) {
  for (const event of (update.events ?? []).slice(cluster.count - update.first)) {
    const name = event.addon ?? "";
    const events = cluster.byAddon.get(name) ?? [];
    cluster.byAddon.set(name, events);
    events.push(event);
    cluster.count++;
  }
  cluster.update = { ...update, events: [] };
}

/**
 * addonsOf lists those that exist, and those of which only history is left.
 * @param {Cluster} cluster
 * @returns {Addon[]}
 */
function addonsOf(cluster) {
  const addons = new Map((cluster.update.addons ?? []).map((addon) => [addon.name, addon]));
  for (const [name, events] of cluster.byAddon) {
    const last = events[events.length - 1];
    if (name && !addons.has(name)) addons.set(name, { name, state: last.type === "Deleted" ? "Deleted" : "Unknown", revision: last.revision ?? 0 });
  }
  return [...addons.values()].sort((a, b) => a.name.localeCompare(b.name));
}

/**
 * matches reports whether an event passes the view's filters.
 * @param {LogEvent} event
 * @param {View} view
 */
function matches(event, view) {
  if (view.group && groupOf(event) !== view.group) return false;
  if (!view.text) return true;
  event.text ??= [event.type, event.message, event.cause, event.actor, event.reason, event.commit, event.diff].join(" ").toLowerCase();
  return event.text.includes(view.text.toLowerCase());
}

/** @returns {View} */
function currentView() {
  const params = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {keyof View} */ key) => params.get(key) ?? "";
  return { cluster: get("cluster"), addon: get("addon"), from: get("from"), to: get("to"), text: get("text"), group: get("group"), event: get("event") };
}

/** @param {Partial<View>} view */
function linkTo(view) {
  return "#" + new URLSearchParams(Object.entries(view).filter(([, value]) => value));
}

/**
 * formatTime gives the time in the reader's own zone, as in 2026-03-01 14:30:05.
 * @param {number} time
 */
function formatTime(time) {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/**
 * fill gives a node its attributes and children. A string is always added as text, never as markup.
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string | false | undefined)[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string | false | undefined)[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string | false | undefined)[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
