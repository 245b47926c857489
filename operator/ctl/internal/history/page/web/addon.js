// The page of one addon in one cluster: its state, its timeline and its events.

/**
 * @param {HTMLElement} root
 * @param {Cluster} cluster
 * @param {string} name
 */
function addonPage(root, cluster, name) {
  const events = () => cluster.byAddon.get(name) ?? [];
  const lastEvent = () => events().at(-1)?.time ?? 0;
  const end = () => Math.max(Math.min(data.scope.until ?? Infinity, now()), lastEvent());
  const span = () => spanOf(currentAddress(), events(), end());
  const head = html("div");
  const range = rangeControls(span, end);
  const chart = chartPart(range.keys);
  const filters = filterControls();
  const list = listPart();
  root.replaceChildren(head, range.node, chart.node, chartKey(), filters.node, list.node);

  return () => {
    const address = currentAddress();
    const shownSpan = span();
    const gaps = gapsOf(cluster, name, shownSpan);
    show(head, [...addonHead(cluster, name), missingEventNotice(cluster, events(), gaps, address)]);
    range.draw(address);
    filters.draw(address);
    chart.draw(events(), shownSpan, gaps, Math.max(cluster.history.through ?? 0, lastEvent()));
    list.draw(events(), gaps, shownSpan, address);
  };
}

/**
 * @param {Cluster} cluster
 * @param {string} name
 */
function addonHead(cluster, name) {
  const addon = cluster.states.addons?.find((addon) => addon.name === name);
  const row = addon && { cluster, addon };
  const absent = cluster.byAddon.has(name) ? "There is no longer an Addon of this name. This is its history." : "This page has no addon of this name.";
  const causes = row ? causesOf(row) : [];
  return [
    html("nav", {}, html("a", { href: linkTo({ filter: currentAddress().filter }) }, "All addons")),
    html("header", {},
      html("h1", { tabindex: -1 }, name, cluster.context && html("span", { class: "faint" }, ` in ${cluster.context}`)),
      row && badges(row), freshness([cluster])),
    html("p", { class: "facts faint" },
      row && versionsOf(row), !!addon?.revision && html("span", {}, `revision ${addon.revision}`), data.live && html("span", {}, lastRead(cluster))),
    ...pageNotices(),
    ...clusterNotices(cluster),
    !addon && isCurrent(cluster.states) && notice("plain", absent),
    row && causes.length > 0 && notice(toneOfRow(row), causes.join("\n")),
  ];
}

/**
 * @param {Cluster} cluster
 * @param {LogEvent[]} events
 * @param {Gap[]} gaps
 * @param {Address} address
 */
function missingEventNotice(cluster, events, gaps, address) {
  const isLinked = (/** @type {{id: string}} */ { id }) => id === address.event;
  if (!address.event || !cluster.history.read) return undefined;
  if (events.some(isLinked) || gaps.some(isLinked)) return undefined;
  return notice("warn", "The event that this link names is not on this page. It may be older than the history that was read, or from another log.");
}
