// The part of an addon's page that holds its timeline, and answers the pointer and the keyboard.

/** @param {Map<string, () => void>} keys are what each key does. */
function chartPart(keys) {
  const label = "Timeline. Plus and minus zoom, the arrow keys move, and 0 shows all. The events are listed below.";
  const node = html("div", { id: "timeline", tabindex: 0, role: "application", "aria-label": label });
  const selection = html("div", { class: "selection" });
  /** @type {Timeline | undefined} */
  let timeline;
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
    const start = pressed;
    const x = position(event);
    release();
    if (!start || !timeline) return;
    if (Math.abs(x - start.x) > 5) zoomTo({ from: timeline.timeAt(Math.min(x, start.x)), to: timeline.timeAt(Math.max(x, start.x)) }, true);
    else if (start.event) choose({ event: start.event }, true);
  });

  /**
   * @param {LogEvent[]} events
   * @param {Span} span
   * @param {Gap[]} gaps
   * @param {number} known is the time after which nothing is known.
   */
  function draw(events, span, gaps, known) {
    if (pressed) return;
    timeline = new Timeline(span, node.clientWidth, gaps, known);
    node.replaceChildren(timeline.draw(events));
  }
  return { node, draw };
}

function chartKey() {
  return html("p", { class: "faint key" },
    html("span", { class: "swatch line" }), "replicas",
    html("span", { class: "swatch area" }), "ready pods",
    html("span", { class: "swatch hatched" }), "not known. Drag to zoom, or use + − ← → 0.");
}
