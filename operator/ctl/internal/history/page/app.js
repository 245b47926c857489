// @ts-check
// The two pages: all addons, and one addon. The address holds all that is chosen, so any view can be linked to.

const pageSize = 100, pollInterval = 2000, shortestSpan = 5000;

/** @type {{live: boolean, clusters: Update[]}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const root = /** @type {HTMLElement} */ (document.getElementById("app"));
/** @type {Cluster[]} */
const clusters = data.clusters.map((update) => {
  const cluster = { update, count: 0, byAddon: new Map() };
  absorb(cluster, update);
  return cluster;
});

/** shown is the page on the screen. Its key says which, and its draw brings it up to date without moving the focus. */
let shown = { key: "none", draw: () => {} };
let serverLost = false;

function render() {
  const view = currentView();
  const cluster = clusters.find((cluster) => cluster.update.context === view.cluster);
  const key = cluster && view.addon ? `${view.cluster}/${view.addon}` : "";
  if (shown.key !== key) {
    const first = shown.key === "none";
    shown = { key, draw: cluster && key ? addonPage(cluster, view.addon) : overviewPage() };
    document.title = key ? `${view.addon} · Ballast history` : "Ballast history";
    if (!first) root.querySelector("h1")?.focus();
  }
  shown.draw();
}

/**
 * choose changes a part of the view. Only a step that is worth going back from gets an entry in the browser's history.
 * @param {Partial<View>} change
 */
function choose(change, step = false) {
  history[step ? "pushState" : "replaceState"](null, "", linkTo({ ...currentView(), event: "", ...change }));
  render();
}

/**
 * show puts new content into a part of the page, unless it reads the same. The focus stays on whatever has the same id.
 * @param {HTMLElement} part
 * @param {(Node | false | undefined)[]} children
 */
function show(part, children) {
  const next = html("div", {}, ...children), focused = document.activeElement;
  if (next.innerHTML === part.innerHTML) return;
  const refocus = focused && part.contains(focused) ? focused.id : "";
  part.replaceChildren(...next.childNodes);
  if (refocus) document.getElementById(refocus)?.focus({ preventScroll: true });
}

/** @param {Cluster} cluster */
function notices({ update }) {
  return [
    serverLost && html("p", { class: "notice bad" }, "addonctl ui does not answer, so this is no longer live. Start it again, and open the address that it prints."),
    !update.time && !serverLost && html("p", { class: "notice" }, "Reading the cluster… If this takes long, give addonctl ui a shorter --since."),
    ...(update.problems ?? []).map((problem) =>
      html("p", { class: "notice bad" }, html("strong", {}, "Cannot read this cluster. "), problem,
        data.live ? "\nCheck that addonctl status works for it. This page keeps trying." : "\nCheck that addonctl status works for it, and write this page again.")),
    ...(update.notes ?? []).map((note) => html("p", { class: "notice warn" }, note)),
  ];
}

/** @param {string} state */
function badge(state) {
  const tone = state === "Ready" ? "good" : state === "Stalled" || state === "Contested" ? "bad" : state === "Deleted" ? "plain" : "warn";
  return html("span", { class: `badge ${tone}` }, state);
}

function freshness() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return `${data.live ? "Live" : `As of ${formatTime(clusters[0].update.time)}`}. Times are in ${zone}.`;
}

function overviewPage() {
  const filter = html("input", { type: "search", placeholder: "Filter addons", "aria-label": "Filter addons" });
  const body = html("div");
  filter.addEventListener("input", render);
  root.replaceChildren(html("header", {}, html("h1", { tabindex: -1 }, "Addons"), html("span", { class: "faint" }, freshness()), filter), body);
  return () => show(body, clusters.map((cluster) => {
    const { context, time, problems } = cluster.update, all = addonsOf(cluster);
    const rows = all.filter((addon) => `${addon.name} ${addon.state}`.toLowerCase().includes(filter.value.toLowerCase()));
    const empty = all.length > 0 ? "No addon matches the filter." : "There are no addons yet. addonctl catalog lists the built-in ones.";
    return html("section", {}, context && html("h2", {}, context), ...notices(cluster),
      rows.length > 0 ? html("ul", { class: "addons" }, ...rows.map((addon) => addonRow(cluster, addon))) : time > 0 && !problems && html("p", { class: "notice" }, empty));
  }));
}

/**
 * @param {Cluster} cluster
 * @param {Addon} addon
 */
function addonRow(cluster, addon) {
  const context = cluster.update.context, last = cluster.byAddon.get(addon.name)?.findLast(isListed);
  const link = { href: linkTo({ cluster: context, addon: addon.name }), id: `addon ${context}/${addon.name}` };
  return html("li", {}, html("a", link,
    html("strong", {}, addon.name), badge(addon.state),
    html("span", { class: "faint" }, [`revision ${addon.revision}`, addon.chart].filter(Boolean).join(" · ")),
    html("span", { class: "detail" }, addon.message || (last ? `${formatTime(last.time)}  ${last.message}` : "Nothing has happened yet."))));
}

/**
 * spanOf returns the view's range, or else one that holds all of the events.
 * @param {View} view
 * @param {LogEvent[]} events
 * @param {Update} update
 * @returns {Span}
 */
function spanOf(view, events, update) {
  const first = update.since ?? events[0]?.time ?? update.time, last = Math.max(update.until ?? update.time, events.at(-1)?.time ?? 0);
  const from = Date.parse(view.from) || first - (last - first) / 50, to = Date.parse(view.to) || last;
  return { from: Math.min(from, to - shortestSpan), to };
}

/** @param {Span} span */
function zoomTo({ from, to }, step = false) {
  const short = Math.max(shortestSpan - (to - from), 0) / 2, text = (/** @type {number} */ time) => new Date(time).toISOString();
  if (Number.isFinite(from + to) && from > 0) choose({ from: text(from - short), to: text(to + short) }, step);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action, id = label) {
  const node = html("button", { type: "button", id }, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * @param {Cluster} cluster
 * @param {string} name
 */
function addonPage(cluster, name) {
  const events = () => cluster.byAddon.get(name) ?? [];
  const span = () => spanOf(currentView(), events(), cluster.update);
  const head = html("div"), range = rangeControls(span, () => cluster.update.until ?? cluster.update.time), filters = filterControls();
  const chart = chartPart(span, range.keys), list = listPart();
  const crumbs = html("nav", {}, html("a", { href: "#" }, "All addons"), cluster.update.context && ` / ${cluster.update.context}`);
  const state = html("span");
  root.replaceChildren(crumbs, html("header", {}, html("h1", { tabindex: -1 }, name), state, html("span", { class: "faint" }, freshness())), head,
    range.node, chart.node, html("p", { class: "faint key" }, html("span", { class: "swatch line" }), "replicas", html("span", { class: "swatch area" }),
      "ready pods", html("span", { class: "swatch hatched" }), "a gap in history. Drag to zoom, or use + − ← → 0."),
    filters.node, list.node);
  return () => {
    const addon = addonsOf(cluster).find((addon) => addon.name === name), view = currentView(), now = span();
    const unknown = !addon && cluster.update.time > 0 && !cluster.update.problems;
    show(state, [addon && badge(addon.state)]);
    show(head, [...notices(cluster), !!addon?.message && html("p", { class: "notice warn" }, addon.message),
      unknown && html("p", { class: "notice" }, "There is no addon of this name. “All addons” lists those there are.")]);
    range.draw(now);
    filters.draw(view);
    chart.draw(events(), cluster.update, now);
    const listed = [...events(), ...(cluster.byAddon.get("") ?? [])].filter((event) =>
      event.id === view.event || (isListed(event) && event.time >= now.from && event.time <= now.to && matches(event, view)));
    list.draw(listed.reverse().sort((a, b) => b.time - a.time), view);
  };
}

/**
 * @param {() => Span} span
 * @param {() => number} end
 */
function rangeControls(span, end) {
  const move = (/** @type {number} */ early, /** @type {number} */ late) => () => {
    const { from, to } = span();
    zoomTo({ from: from + (to - from) * early, to: to + (to - from) * late });
  };
  const zoomIn = move(0.25, -0.25), zoomOut = move(-0.5, 0.5), all = () => choose({ from: "", to: "" }, true);
  const last = (/** @type {number} */ hours) => () => choose({ from: new Date(end() - hours * 3600000).toISOString(), to: "" }, true);
  const inputs = ["From", "To"].map((label) => html("input", { type: "datetime-local", step: 1, "aria-label": label }));
  for (const input of inputs) {
    input.addEventListener("change", () => {
      const [from, to] = inputs.map((input) => Date.parse(input.value));
      if (from < to) zoomTo({ from, to });
    });
  }
  return {
    keys: new Map([["+", zoomIn], ["=", zoomIn], ["-", zoomOut], ["ArrowLeft", move(-0.25, -0.25)], ["ArrowRight", move(0.25, 0.25)], ["0", all]]),
    node: html("div", { class: "controls", role: "group", "aria-label": "Range of time" },
      button("1 hour", last(1)), button("1 day", last(24)), button("1 week", last(168)), button("All", all),
      button("Zoom in", zoomIn), button("Zoom out", zoomOut), ...inputs),
    draw: (/** @type {Span} */ { from, to }) => [from, to].forEach((time, i) => {
      if (!inputs.some((input) => input === document.activeElement)) inputs[i].value = formatTime(time).replace(" ", "T");
    }),
  };
}

function filterControls() {
  const text = html("input", { type: "search", placeholder: "Filter by text, field or author", "aria-label": "Filter events" });
  const group = html("select", { "aria-label": "Kind of event" }, html("option", { value: "" }, "All kinds"),
    ...[...groups.keys(), "Other"].map((name) => html("option", {}, name)));
  text.addEventListener("input", () => choose({ text: text.value }));
  group.addEventListener("change", () => choose({ group: group.value }));
  return {
    node: html("div", { class: "controls" }, html("h2", {}, "Events"), text, group),
    draw: (/** @type {View} */ view) => {
      if (text.value !== view.text) text.value = view.text;
      group.value = view.group;
    },
  };
}

/**
 * @param {() => Span} span
 * @param {Map<string, () => void>} keys
 */
function chartPart(span, keys) {
  const label = "Timeline. Plus and minus zoom, the arrow keys move, and 0 shows all. The events are listed below.";
  const node = html("div", { id: "timeline", tabindex: 0, role: "application", "aria-label": label }), selection = html("div", { class: "selection" });
  let timeAt = (/** @type {number} */ _) => span().from;
  /** @type {{x: number, event?: string} | undefined} */
  let pressed;
  const position = (/** @type {PointerEvent} */ event) => event.clientX - node.getBoundingClientRect().left;
  const release = () => {
    pressed = undefined;
    selection.remove();
  };
  node.addEventListener("keydown", (event) => {
    const action = keys.get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  node.addEventListener("pointerdown", (event) => {
    pressed = { x: position(event), event: event.target instanceof SVGElement ? event.target.dataset.event : undefined };
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener("pointermove", (event) => {
    if (!pressed) return;
    selection.style.left = `${Math.min(pressed.x, position(event))}px`;
    selection.style.width = `${Math.abs(pressed.x - position(event))}px`;
    node.append(selection);
  });
  node.addEventListener("pointercancel", release);
  node.addEventListener("pointerup", (event) => {
    const start = pressed, x = position(event);
    release();
    if (start && Math.abs(x - start.x) > 5) zoomTo({ from: timeAt(Math.min(x, start.x)), to: timeAt(Math.max(x, start.x)) }, true);
    else if (start?.event) choose({ event: start.event }, true);
  });
  return {
    node,
    draw: (/** @type {LogEvent[]} */ events, /** @type {Update} */ update, /** @type {Span} */ now) => {
      if (pressed) return;
      const drawn = drawTimeline(events, update, now, node.clientWidth);
      timeAt = drawn.timeAt;
      node.replaceChildren(drawn.picture);
    },
  };
}

/** listPart shows one page of events at a time, newest first. */
function listPart() {
  const node = html("div", { id: "events" });
  /** @type {Set<string>} */
  const open = new Set();
  let page = 0, chosen = "";
  const turn = (/** @type {number} */ by) => () => {
    page += by;
    render();
  };
  node.addEventListener("toggle", ({ target }) => {
    if (target instanceof HTMLDetailsElement) open[target.open ? "add" : "delete"](target.dataset.event ?? "");
  }, true);
  const draw = (/** @type {LogEvent[]} */ events, /** @type {View} */ view) => {
    const linked = events.findIndex((event) => event.id === view.event), choice = linkTo(view);
    const arrived = choice !== chosen && linked >= 0;
    if (choice !== chosen && (linked >= 0 || !view.event)) [chosen, page] = [choice, Math.floor(Math.max(linked, 0) / pageSize)];
    if (arrived) open.add(view.event);
    page = Math.max(Math.min(page, Math.ceil(events.length / pageSize) - 1), 0);
    const first = page * pageSize, rows = events.slice(first, first + pageSize);
    const count = `${(first + 1).toLocaleString()} to ${(first + rows.length).toLocaleString()} of ${events.length.toLocaleString()}, newest first`;
    show(node, [
      html("div", { class: "controls" },
        html("span", { class: "faint", id: "count" }, rows.length > 0 ? count : "No event matches. Choose “All” above the timeline, or clear the filter."),
        page > 0 && button("Newer", turn(-1)), first + pageSize < events.length && button("Older", turn(1))),
      ...rows.map((event) => eventRow(event, view, open.has(event.id))),
    ]);
    if (arrived) document.getElementById(`event ${view.event}`)?.focus();
  };
  return { node, draw };
}

/**
 * @param {LogEvent} event
 * @param {View} view
 * @param {boolean} open
 */
function eventRow(event, view, open) {
  const facts = [["By", event.actor], ["Reason", event.reason], ["Commit", event.commit], ["Why", event.cause], ["Object", event.object],
    ["Revision", event.revision ? String(event.revision) : ""]].filter(([, value]) => value);
  const marks = new Map([["+", "good"], ["-", "bad"], [" ", "faint"]]);
  return html("details", { class: event.id === view.event ? "linked" : "", "data-event": event.id, ...(open && { open: "" }) },
    html("summary", { id: `event ${event.id}` }, html("time", {}, formatTime(event.time)), html("span", { class: `type ${toneOf(event)}` }, event.type),
      html("span", { class: "message" }, event.message)),
    html("dl", {}, ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    event.diff && fill(html("pre"), {}, event.diff.map((line) =>
      html("span", { class: marks.get(line[0]) ?? "" }, line[0] === "@" ? line.slice(1) : `  ${line[0]} ${line.slice(1)}`))),
    html("a", { href: linkTo({ ...view, event: event.id }), id: `link ${event.id}` }, "Link to this event"));
}

/**
 * follow asks the server for a cluster's news, for as long as the page is open.
 * @param {Cluster} cluster
 * @param {number} index
 */
async function follow(cluster, index) {
  for (;;) {
    const token = new URLSearchParams(location.search).get("token") ?? "";
    try {
      const response = await fetch(`/update?${new URLSearchParams({ token, cluster: String(index), have: String(cluster.count) })}`);
      absorb(cluster, await response.json());
      serverLost = false;
    } catch {
      serverLost = true;
    }
    render();
    await new Promise((resolve) => setTimeout(resolve, pollInterval));
  }
}

addEventListener("hashchange", render);
addEventListener("popstate", render);
addEventListener("resize", render);
render();
if (data.live) clusters.forEach(follow);
