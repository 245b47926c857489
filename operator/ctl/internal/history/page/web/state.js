// Shows addonctl's view of an addon. All that the page adds is that a view grows stale when it is not read again.

/** @typedef {{cluster: Cluster, addon: Addon}} Row */

/** @type {Map<Severity, {word: string, tone: Tone}>} The worst is first. */
const severities = new Map([
  ["failing", { word: "failing", tone: "bad" }],
  ["warning", { word: "warning", tone: "warn" }],
  ["unknown", { word: "unknown", tone: "unknown" }],
  ["progressing", { word: "progressing", tone: "busy" }],
  ["ok", { word: "well", tone: "good" }],
]);
const compareNames = new Intl.Collator(undefined, { numeric: true }).compare;

/** @param {Cluster} cluster */
function isStale({ states }) {
  return !isCurrent(states) || states.operator === "down";
}

/**
 * isInDoubt reports whether a cluster answers, but does not show whether its operator is running.
 * @param {Cluster} cluster
 */
function isInDoubt(cluster) {
  return !isStale(cluster) && cluster.states.operator === "unknown";
}

/**
 * @param {Row} row
 * @returns {Severity}
 */
function severityOf({ cluster, addon }) {
  return isCurrent(cluster.states) ? addon.severity : "unknown";
}

/** @param {Severity} severity */
function toneOfSeverity(severity) {
  return severities.get(severity)?.tone ?? "plain";
}

/** @param {Row} row */
function toneOfRow(row) {
  if (isInDoubt(row.cluster) && row.addon.severity === "ok") return "unknown";
  return toneOfSeverity(severityOf(row));
}

/** @param {Severity} severity */
function isUnwell(severity) {
  return severity === "failing" || severity === "warning" || severity === "unknown";
}

/**
 * needsAttention keeps an addon that was unwell when it was last known. The others of a stale cluster are not singled out.
 * @param {Row} row
 */
function needsAttention({ cluster, addon }) {
  if (addon.severity === "unknown" && isStale(cluster)) return flagsOf(addon).length > 0;
  return isUnwell(addon.severity);
}

/** @param {Addon} addon */
function isOutage(addon) {
  return addon.serves === "no" && addon.severity === "failing";
}

/** allRows lists the addons of all clusters, worst first. An outage comes before an upgrade that failed. */
function allRows() {
  const order = [...severities.keys()];
  const rank = (/** @type {Row} */ { addon }) => (isOutage(addon) ? -1 : order.indexOf(addon.severity));
  const rows = clusters.flatMap((cluster) => (cluster.states.addons ?? []).map((addon) => ({ cluster, addon })));
  return rows.sort((a, b) => rank(a) - rank(b) || compareNames(a.addon.name, b.addon.name) || compareNames(a.cluster.context, b.cluster.context));
}

/**
 * flagsOf returns a note of each kind that needs attention, and that the state does not already name.
 * @param {Addon} addon
 */
function flagsOf(addon) {
  const notes = (addon.notes ?? []).filter((note) => isUnwell(note.severity) && note.kind !== addon.state);
  if (isOutage(addon)) notes.unshift({ kind: "Unavailable", severity: "failing", text: "" });
  return [...Map.groupBy(notes, (note) => note.kind).values()].map(([worst]) => worst);
}

/** @param {Row} row */
function stateWords({ addon }) {
  return [...flagsOf(addon).map((note) => note.kind), addon.state];
}

/** @param {Row} row */
function badges(row) {
  const { cluster, addon } = row;
  const badge = (/** @type {Tone} */ tone, /** @type {string} */ word) => html("span", { class: `badge ${tone}` }, word);
  if (isStale(cluster)) return html("span", { class: "badges was" }, ...stateWords(row).map((word) => badge(toneOfRow(row), `was ${word}`)));
  const flags = flagsOf(addon).map((note) => badge(toneOfSeverity(note.severity), note.kind));
  // The colour goes to the word that earns it, so a drifted addon is not a green Ready, nor a stalled one a red Suspended.
  if (flagsOf(addon)[0]?.severity === addon.severity) return html("span", { class: "badges" }, ...flags, badge("plain", addon.state));
  return html("span", { class: "badges" }, badge(toneOfRow(row), addon.state), ...flags);
}

/** @param {Row} row */
function causesOf({ cluster, addon }) {
  const notes = (addon.notes ?? []).filter((note) => isUnwell(note.severity));
  const causes = notes.map(({ kind, text }) => `${kind}: ${text}`);
  if (addon.message) causes.unshift(addon.message);
  // Only history has the count of a fight's rounds.
  if (notes.some((note) => note.kind === "Contested")) causes.push(...ongoingFights(cluster.byAddon.get(addon.name) ?? []));
  return [...new Set(causes)];
}

/** @param {string[]} causes */
function causesNode(causes) {
  return causes.length > 0 ? html("span", { class: "cause" }, causes.join("\n")) : undefined;
}

/**
 * describeVersion puts the application's version first, since one version of a chart can run several.
 * @param {Version | undefined} version
 */
function describeVersion(version) {
  if (!version) return "none yet";
  const { name, version: chartVersion, appVersion } = version.chart;
  const chart = `chart ${chartVersion || name}`;
  return appVersion ? `${appVersion} (${chart})` : chart;
}

/** @param {Version | undefined} version */
function versionNode(version) {
  return html("span", { class: "version", title: version?.chart.name ?? false }, describeVersion(version));
}

/** @param {Row} row */
function versionsOf({ addon: { running, tried, state } }) {
  const verb = state === "Reconciling" ? "trying" : "tried";
  const same = describeVersion(tried) === describeVersion(running);
  return html("span", { class: "version" },
    running && html("span", {}, html("span", { class: "faint" }, "runs "), describeVersion(running)),
    tried && html("span", { class: "toned warn" }, `${verb} ${same ? `revision ${tried.revision}` : describeVersion(tried)}`));
}

/**
 * searchTextOf is all that the overview's filter can match of an addon.
 * @param {Row} row
 */
function searchTextOf(row) {
  const { name, reason, running, tried } = row.addon;
  const versions = [running, tried].map((version) => version && `${version.chart.name} ${describeVersion(version)}`);
  return [name, row.cluster.context, reason, severities.get(severityOf(row))?.word, ...stateWords(row), ...versions, ...causesOf(row)].join(" ");
}

/**
 * addonLink carries the overview's filter along, for the way back.
 * @param {{cluster: Cluster, addon: {name: string}}} row
 * @param {string} label
 */
function addonLink({ cluster, addon }, label) {
  return html("a", { href: linkTo({ filter: currentAddress().filter, cluster: cluster.context, addon: addon.name }) }, label);
}
