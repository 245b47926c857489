// The range of time that an addon's page shows, and its controls.

/** @typedef {{from: number, to: number}} Span */

const shortestSpan = 5000;

/**
 * @param {number} time
 * @param {Span} span
 */
function isWithin(time, span) {
  return time >= span.from && time <= span.to;
}

/**
 * isBackwards reports whether the address has a range that ends before it starts.
 * @param {Address} address
 */
function isBackwards(address) {
  return Date.parse(address.from) > Date.parse(address.to);
}

/**
 * spanOf returns the range in the address, or else one that holds all of the events.
 * @param {Address} address
 * @param {LogEvent[]} events
 * @param {number} end is where history ends.
 * @returns {Span}
 */
function spanOf(address, events, end) {
  const first = data.scope.since ?? events[0]?.time ?? end;
  const all = { from: first - (end - first) / 50, to: end };
  const { from, to } = isBackwards(address) ? all : { from: Date.parse(address.from) || all.from, to: Date.parse(address.to) || all.to };
  return { from: Math.min(from, to - shortestSpan), to };
}

/** @param {number} time */
function timeInAddress(time) {
  return new Date(time).toISOString();
}

/** @param {Span} span */
function zoomTo({ from, to }, step = false) {
  const short = Math.max(shortestSpan - (to - from), 0) / 2;
  if (Number.isFinite(from + to) && from > 0) choose({ from: timeInAddress(from - short), to: timeInAddress(to + short) }, step);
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
  const zoomIn = move(0.25, -0.25);
  const zoomOut = move(-0.5, 0.5);
  const all = () => choose({ from: "", to: "" }, true);
  const last = (/** @type {number} */ hours) => () => choose({ from: timeInAddress(end() - hours * 3600000), to: "" }, true);
  const keys = new Map([["+", zoomIn], ["=", zoomIn], ["-", zoomOut], ["ArrowLeft", move(-0.25, -0.25)], ["ArrowRight", move(0.25, 0.25)], ["0", all]]);

  const fromInput = html("input", { type: "datetime-local", step: 1, id: "from" });
  const toInput = html("input", { type: "datetime-local", step: 1, id: "to" });
  const complaint = html("div", { role: "alert" });
  const chooseTyped = () => {
    const from = Date.parse(fromInput.value);
    const to = Date.parse(toInput.value);
    if (Number.isFinite(from + to)) choose({ from: timeInAddress(from), to: timeInAddress(to) });
  };
  fromInput.addEventListener("change", chooseTyped);
  toInput.addEventListener("change", chooseTyped);
  const controls = html("div", { class: "controls", role: "group", "aria-label": "Range of time" },
    button("1 hour", last(1)), button("1 day", last(24)), button("1 week", last(168)), button("All", all),
    button("Zoom in", zoomIn), button("Zoom out", zoomOut), html("label", {}, "From ", fromInput), html("label", {}, "To ", toInput));

  /** @param {Address} address */
  function draw(address) {
    const backwards = isBackwards(address);
    show(complaint, [backwards && notice("bad", "From is later than To, so all of history is shown.")]);
    fromInput.ariaInvalid = String(backwards);
    if (document.activeElement === fromInput || document.activeElement === toInput) return;
    const { from, to } = backwards ? { from: Date.parse(address.from), to: Date.parse(address.to) } : span();
    fromInput.value = formatTime(from).replace(" ", "T");
    toInput.value = formatTime(to).replace(" ", "T");
  }
  return { node: html("div", {}, controls, complaint), keys, draw };
}
