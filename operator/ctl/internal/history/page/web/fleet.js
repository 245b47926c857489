// The overview's sections for several clusters.

/**
 * @param {Cluster[]} chosen
 * @param {Row[]} rows are worst first.
 */
function fleetSections(chosen, rows) {
  return [attentionSection(chosen, rows), clustersSection(chosen), versionsSection(rows)];
}

/**
 * attentionSection has the failing addons, the clusters that are not known, and then the other addons that are not well.
 * An addon with the same trouble in several clusters takes one line.
 * @param {Cluster[]} chosen
 * @param {Row[]} rows
 */
function attentionSection(chosen, rows) {
  const troubleOf = (/** @type {Row} */ row) => JSON.stringify([row.addon.name, badges(row).textContent, versionsOf(row).textContent, causesOf(row)]);
  const linesOf = (/** @type {Row[]} */ some) => [...Map.groupBy(some, troubleOf).values()].map(troubleLine);
  const unwell = rows.filter(needsAttention);
  const lines = [
    ...linesOf(unwell.filter((row) => toneOfRow(row) === "bad")),
    ...chosen.map(staleClusterLine),
    ...linesOf(unwell.filter((row) => toneOfRow(row) !== "bad")),
  ];
  return lines.some(Boolean) && fill(html("ul"), { id: "attention", class: "rows" }, lines);
}

/** @param {Row[]} rows have the same trouble. */
function troubleLine(rows) {
  const [row] = rows;
  const places = rows.map((row) => addonLink(row, row.cluster.context));
  return html("li", { id: `trouble ${row.cluster.context}/${row.addon.name}`, class: isStale(row.cluster) && "stale" },
    badges(row), html("span", {}, html("strong", {}, row.addon.name), fill(html("span"), { class: "places" }, places)),
    versionsOf(row), causesNode(causesOf(row)));
}

/** @param {Cluster} cluster */
function staleClusterLine(cluster) {
  const problem = whyStale(cluster);
  const count = cluster.states.addons?.length;
  return problem && html("li", { id: `stale ${cluster.context}` },
    html("span", { class: "badges" }, html("span", { class: "badge unknown" }, isStale(cluster) ? "Unknown" : "May be stale")),
    html("strong", {}, html("a", { href: linkTo({ filter: cluster.context }) }, cluster.context)),
    html("span", { class: "faint" }, !!count && `${counted(count, "addon")}, `, lastRead(cluster)),
    html("span", { class: "cause" }, ...problemText(problem)));
}

/** @param {Cluster[]} chosen */
function clustersSection(chosen) {
  const byCluster = Map.groupBy(allRows(), (row) => row.cluster);
  const tiles = chosen.toSorted((a, b) => compareNames(a.context, b.context)).map((cluster) => {
    const rows = byCluster.get(cluster) ?? [];
    const unwell = rows.filter(needsAttention).length;
    const worst = rows.length > 0 ? toneOfRow(rows[0]) : "plain";
    const counts = unwell > 0 ? `${unwell} of ${rows.length} unwell` : counted(rows.length, "addon");
    const stale = isStale(cluster);
    return html("a", { id: `cluster ${cluster.context}`, class: `tile ${stale ? "unknown" : worst}`, href: linkTo({ filter: cluster.context }) },
      html("strong", {}, cluster.context), html("span", { class: "toned" }, stale ? "not known" : counts),
      data.live && html("span", { class: "faint" }, lastRead(cluster)),
      !stale && cluster.history.problem && html("span", { class: "faint" }, "no history"));
  });
  return html("section", { id: "clusters" }, html("h2", {}, "Clusters"), fill(html("div"), { class: "tiles" }, tiles));
}

/**
 * versionsSection has a line for each version of an addon, newest first, with the clusters that run it.
 * @param {Row[]} rows
 */
function versionsSection(rows) {
  const sorted = rows.toSorted((a, b) =>
    compareNames(a.addon.name, b.addon.name) ||
    compareNames(describeVersion(b.addon.running), describeVersion(a.addon.running)) ||
    compareNames(a.cluster.context, b.cluster.context));
  const bodies = [...Map.groupBy(sorted, (row) => row.addon.name)].map(([name, own]) => {
    const versions = [...Map.groupBy(own, (row) => describeVersion(row.addon.running)).values()];
    return html("tbody", { id: `versions ${name}` }, ...versions.map((same, i) => html("tr", {},
      i === 0 && html("th", { rowspan: versions.length, scope: "rowgroup" }, html("a", { href: linkTo({ filter: name }) }, name)),
      html("td", {}, versionNode(same[0].addon.running)),
      html("td", { class: "faint" }, String(same.length)),
      html("td", {}, fill(html("span"), { class: "places" }, same.map(placeChip))))));
  });
  return rows.length > 0 && html("section", { id: "versions" }, html("h2", {}, "What runs where"), fill(html("table"), {}, bodies));
}

/** @param {Row} row */
function placeChip(row) {
  const tone = toneOfRow(row);
  const state = isStale(row.cluster) ? "not known" : stateWords(row).join(", ");
  return fill(addonLink(row, row.cluster.context), { class: `chip ${tone}`, title: state }, [tone !== "good" && `: ${state}`]);
}
