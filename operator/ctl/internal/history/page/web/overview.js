// The page of all addons. It answers "what is wrong, and where?" first, and then lines up the versions.

/** @param {HTMLElement} root */
function overviewPage(root) {
  const input = html("input", { type: "search", placeholder: "Filter by name, cluster, version, cause", "aria-label": "Filter addons" });
  input.addEventListener("input", () => choose({ filter: input.value, cluster: "", addon: "" }));
  const title = html("div", { class: "title" });
  const body = html("div");
  root.replaceChildren(html("header", {}, title, input), body);

  return () => {
    const address = currentAddress();
    const context = clusterNamed("")?.context;
    if (input.value !== address.filter) input.value = address.filter;
    show(title, [html("h1", { tabindex: -1 }, "Addons", context && html("span", { class: "faint" }, ` in ${context}`)), freshness(clusters)]);
    show(body, [...pageNotices(), strayLinkNotice(address), summaryOf(allRows()), ...sectionsFor(address.filter)]);
  };
}

/** @param {Address} address */
function strayLinkNotice({ addon, cluster }) {
  if (!addon) return undefined;
  if (cluster) return notice("warn", `This link is to ${addon} in ${cluster}, a cluster that is not on this page.`);
  return notice("warn", `This link is to ${addon}, and names no cluster. Choose one below.`);
}

/**
 * summaryOf counts all the addons, whatever the filter.
 * @param {Row[]} rows
 */
function summaryOf(rows) {
  const unwell = rows.filter(needsAttention);
  const stale = clusters.filter(isStale);
  const bySeverity = Map.groupBy(rows, severityOf);
  const none = data.scope.addons ? "No such addon exists now." : "There are no addons yet.";
  const sentences = [];
  if (unwell.length > 0) {
    const places = new Set(unwell.map((row) => row.cluster)).size;
    const where = clusters.length > 1 ? `, in ${places} of ${clusters.length} clusters` : "";
    sentences.push(`${unwell.length} of ${counted(rows.length, "addon")} ${unwell.length === 1 ? "needs" : "need"} attention${where}.`);
  }
  if (stale.length > 0) {
    sentences.push(`The state of ${clusters.length > 1 ? counted(stale.length, "cluster") : "the addons"} is not known.`);
  }
  if (sentences.length === 0) sentences.push(rows.length > 0 ? "No addon needs attention." : none);
  if (clusters.some(isInDoubt)) sentences.push("It is not known whether every operator is running.");
  const counts = [...severities].map(([severity, { word, tone }]) => {
    const count = bySeverity.get(severity)?.length;
    return !!count && html("a", { class: `badge ${tone}`, href: linkTo({ filter: word }) }, `${count} ${word}`);
  });
  return html("div", { id: "summary" }, html("strong", {}, sentences.join(" ")), html("span", { class: "badges" }, ...counts));
}

/**
 * sectionsFor shows what has every word of the filter. A word that is a cluster's whole name matches no other, so eu-1 is not eu-10.
 * @param {string} filter
 */
function sectionsFor(filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const named = clusters.filter((cluster) => words.includes(cluster.context.toLowerCase()));
  const rest = words.filter((word) => !named.some((cluster) => cluster.context.toLowerCase() === word));
  const matches = (/** @type {string} */ text) => rest.every((word) => text.toLowerCase().includes(word));
  const chosen = named.length > 0 ? named : clusters;
  const rows = allRows().filter((row) => chosen.includes(row.cluster) && matches(searchTextOf(row)));
  const hasAny = clusters.some((cluster) => cluster.states.addons);
  return [
    words.length > 0 && html("p", { class: "faint" }, `The filter matches ${counted(rows.length, "addon")}. `, html("a", { href: "#" }, "Clear it")),
    !hasAny && !data.scope.addons && !clusters.some(isStale) && notice("plain", html("code", {}, "addonctl catalog"), " lists the built-in ones."),
    ...(chosen.length === 1 ? clusterSections(chosen[0], rows) : fleetSections(chosen, rows)),
    formerSection(chosen, matches),
  ];
}

/**
 * @param {Cluster} cluster
 * @param {Row[]} rows
 */
function clusterSections(cluster, rows) {
  const lines = rows.map((row) => html("li", { id: `row ${row.addon.name}`, class: isStale(cluster) && "stale" },
    badges(row), html("strong", {}, addonLink(row, row.addon.name)), versionsOf(row), causesNode(causesOf(row)) ?? lastEventOf(row)));
  return [
    clusters.length > 1 && html("h2", {}, cluster.context),
    ...clusterNotices(cluster),
    fill(html("ul"), { id: "addons", class: "rows" }, lines),
    data.live && html("p", { class: "faint" }, `${cluster.context || "The cluster"} was ${lastRead(cluster)}.`),
  ];
}

/**
 * lastEventOf is empty unless the page is sure to have the last event.
 * @param {Row} row
 */
function lastEventOf({ cluster, addon }) {
  const { until, types, object } = data.scope;
  if (until || types || object || !isCurrent(cluster.history)) return undefined;
  const last = cluster.byAddon.get(addon.name)?.findLast(isListed);
  return html("span", { class: "cause faint" }, last && `${formatTime(last.time)}  ${last.message}`);
}

/**
 * @param {Cluster[]} chosen
 * @param {(text: string) => boolean} matches
 */
function formerSection(chosen, matches) {
  const links = chosen.filter((cluster) => cluster.states.read || cluster.states.problem).flatMap((cluster) =>
    formerAddons(cluster).filter((name) => matches(`${name} ${cluster.context}`)).map((name) =>
      addonLink({ cluster, addon: { name } }, chosen.length > 1 ? `${name} in ${cluster.context}` : name)));
  return links.length > 0 && html("section", { id: "former" }, html("h2", {}, "Known only from history"), fill(html("p"), { class: "places" }, links));
}
