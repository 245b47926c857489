// The list of an addon's events, and its filters.

const pageSize = 100;

/** In these types of event, the change is Ballast's, and leads from what someone else left to what the revision has. */
const undoLabels = new Map([
  ["Repaired", { removed: "found", added: "restored", undoneBy: "Ballast" }],
  ["Drifted", { removed: "found", added: "wanted", undoneBy: "Nobody. Ballast only reported it." }],
]);

function filterControls() {
  const text = html("input", { type: "search", placeholder: "Filter by text, field or author", "aria-label": "Filter events" });
  const group = html("select", { "aria-label": "Kind of event" }, html("option", { value: "" }, "All kinds"),
    ...[...groups.keys(), "Other"].map((name) => html("option", {}, name)));
  text.addEventListener("input", () => choose({ text: text.value }));
  group.addEventListener("change", () => choose({ group: group.value }));

  /** @param {Address} address */
  function draw(address) {
    if (text.value !== address.text) text.value = address.text;
    group.value = address.group;
  }
  return { node: html("div", { class: "controls" }, html("h2", {}, "Events"), text, group), draw };
}

/**
 * whyEmpty explains a list that has no events.
 * @param {LogEvent[]} events are all of the addon's.
 * @param {Gap[]} gaps
 * @param {Span} span
 */
function whyEmpty(events, gaps, span) {
  if (covers(gaps, span)) return "This page has no record of this time, so it cannot tell what happened.";
  if (events.some((event) => isListed(event) && isWithin(event.time, span))) return "No event matches the filter.";
  if (gaps.length > 0 || data.scope.object || data.scope.types) return "This page has no event of this time, but its record is not whole.";
  return "Nothing happened in this time.";
}

/** listPart shows one page of events at a time, newest first. The gaps are among them whatever the filter, since they may hide any event. */
function listPart() {
  const node = html("div", { id: "events" });
  let page = 0;
  /** shownFor is the address for which the page was last chosen. */
  let shownFor = "";
  const turn = (/** @type {number} */ by) => () => {
    page += by;
    render();
  };
  node.addEventListener("click", (click) => {
    const id = click.target instanceof Element ? click.target.closest("summary")?.dataset.event : undefined;
    if (!id) return;
    click.preventDefault();
    if (getSelection()?.containsNode(/** @type {Element} */ (click.target), true) && !getSelection()?.isCollapsed) return;
    const event = id === currentAddress().event ? "" : id;
    shownFor = linkTo({ ...currentAddress(), event });
    choose({ event });
  });

  /**
   * @param {LogEvent[]} events are all of the addon's.
   * @param {Gap[]} gaps
   * @param {Span} span
   * @param {Address} address
   */
  function draw(events, gaps, span, address) {
    const passes = (/** @type {LogEvent} */ event) => isListed(event) && isWithin(event.time, span) && matchesFilters(event, address);
    const matching = events.filter((event) => event.id === address.event || passes(event));
    const ongoing = gaps.filter((gap) => !gap.until).map(gapAsEvent);
    const ended = gaps.filter((gap) => gap.until).map(gapAsEvent);
    const all = [...ongoing, ...[...ended, ...matching].reverse().sort((a, b) => b.time - a.time)];
    const linked = all.findIndex((event) => event.id === address.event);
    // An event that is linked to may come with a later update.
    const awaited = address.event !== "" && linked < 0;
    const arrived = linkTo(address) !== shownFor && !awaited;
    if (arrived) {
      shownFor = linkTo(address);
      page = Math.floor(Math.max(linked, 0) / pageSize);
    }
    page = Math.max(Math.min(page, Math.ceil(all.length / pageSize) - 1), 0);
    const first = page * pageSize;
    const rows = all.slice(first, first + pageSize);
    const count = `${(first + 1).toLocaleString()} to ${(first + rows.length).toLocaleString()} of ${all.length.toLocaleString()}, newest first`;
    show(node, [
      html("div", { class: "controls" },
        html("span", { class: "faint", id: "count" }, matching.length > 0 ? count : whyEmpty(events, gaps, span)),
        page > 0 && button("Newer", turn(-1)),
        first + pageSize < all.length && button("Older", turn(1))),
      ...rows.map((event) => eventRow(event, event.id === address.event)),
    ]);
    if (arrived && linked >= 0) document.getElementById(`summary ${address.event}`)?.focus();
  }
  return { node, draw };
}

/**
 * @param {LogEvent} event
 * @param {boolean} isOpen
 */
function eventRow(event, isOpen) {
  const summary = html("summary", { id: `summary ${event.id}`, "data-event": event.id },
    html("time", {}, formatTime(event.time)), html("span", { class: `type ${toneOf(event)}` }, event.type),
    html("span", { class: "message" }, event.message));
  return html("details", { id: `event ${event.id}`, class: !!event.gap && "unknown", open: isOpen && "" },
    summary, isOpen && eventFacts(event), isOpen && eventDiff(event));
}

/** @param {LogEvent} event */
function eventFacts(event) {
  const undo = undoLabels.get(event.type);
  const authors = undo ? [["Edited by", event.actor], ["Undone by", undo.undoneBy]] : [["By", event.actor]];
  const facts = [
    ...authors, ["Reason", event.reason], ["Commit", event.commit], ["Why", event.cause], ["Object", event.object],
    ["Revision", event.revision ? String(event.revision) : ""],
  ];
  return html("dl", {}, ...facts.filter(([, value]) => value).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

/** @param {LogEvent} event */
function eventDiff(event) {
  if (!event.diff) return undefined;
  const { removed, added } = undoLabels.get(event.type) ?? { removed: "-", added: "+" };
  const width = Math.max(removed.length, added.length);
  const marks = new Map([["-", { label: removed, tone: "bad" }], ["+", { label: added, tone: "good" }], [" ", { label: "", tone: "faint" }]]);
  return fill(html("pre"), {}, event.diff.map((line) => {
    const mark = marks.get(line[0]);
    return mark ? html("span", { class: mark.tone }, `  ${mark.label.padEnd(width)} ${line.slice(1)}`) : html("span", {}, line.slice(1));
  }));
}
