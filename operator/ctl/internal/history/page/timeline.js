// @ts-check
// The timeline of one addon. It draws at most a few shapes for each column of pixels, however many events there are.

/**
 * @typedef {{time: number, value: number}} Point
 * @typedef {{name: string, replicas: Point[], ready: Point[], movers: Map<string, {up: number, down: number, points: Point[]}>}} Workload
 */

const plotLeft = 76, plotRight = 8, plotHeight = 110, laneHeight = 24, lineHeight = 18, mostWorkloads = 6;
const lanes = ["Revisions", "Checks", "Health", "Repairs", "Fights"];
const tickSteps = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, 86400, 172800, 604800, 2592000].map((s) => s * 1000);

/**
 * workloadsOf gathers each workload's counts, and who moved them within a span. Those that moved most come first.
 * @param {LogEvent[]} events
 * @param {Span} span
 */
function workloadsOf(events, span) {
  /** @type {Map<string, Workload>} */
  const workloads = new Map();
  for (const { object, moves, pods, time } of events) {
    if (!object || !(moves || pods)) continue;
    /** @type {Workload} */
    const workload = workloads.get(object) ?? { name: object, replicas: [], ready: [], movers: new Map() };
    workloads.set(object, workload);
    if (pods) workload.ready.push({ time, value: pods.lowest }, { time, value: pods.ready });
    if (pods) workload.replicas.push({ time, value: pods.desired });
    for (const { from, to, manager } of moves ?? []) {
      if (from !== undefined && workload.replicas.length === 0) workload.replicas.push({ time, value: from });
      workload.replicas.push({ time, value: to });
      if (from === undefined || time < span.from || time > span.to) continue;
      const mover = workload.movers.get(manager) ?? { up: 0, down: 0, points: [] };
      workload.movers.set(manager, mover);
      mover[to > from ? "up" : "down"]++;
      mover.points.push({ time, value: to });
    }
  }
  return [...workloads.values()].sort((a, b) => b.replicas.length + b.ready.length - a.replicas.length - a.ready.length);
}

/**
 * within returns the points in a span, after the value that held as it began.
 * @param {Point[]} points
 * @param {Span} span
 */
function within(points, span) {
  const before = points.findLast((point) => point.time < span.from);
  const inside = points.filter((point) => point.time >= span.from && point.time <= span.to);
  return before ? [{ time: span.from, value: before.value }, ...inside] : inside;
}

/** Timeline draws from the top down, and keeps how far it has come. */
class Timeline {
  /**
   * @param {Span} span
   * @param {number} width
   * @param {number} known is the time after which nothing is known.
   */
  constructor(span, width, known) {
    this.span = span;
    this.width = width;
    this.end = this.x(known);
    this.top = 0;
    /** @type {SVGElement[]} */
    this.shapes = [];
  }

  /** @param {number} time */
  x(time) {
    const share = Math.min(Math.max((time - this.span.from) / (this.span.to - this.span.from), 0), 1);
    return Math.round(plotLeft + share * (this.width - plotLeft - plotRight));
  }

  /** @param {number} x */
  timeAt(x) {
    return this.span.from + ((x - plotLeft) / (this.width - plotLeft - plotRight)) * (this.span.to - this.span.from);
  }

  /**
   * text writes a label, cut to the room that it has.
   * @param {string} label
   * @param {Record<string, string | number> & {x: number}} attributes
   */
  text(label, attributes, room = this.width - attributes.x) {
    const fits = Math.floor(room / 6.8);
    if (fits > 1) this.shapes.push(svg("text", attributes, label.length > fits ? label.slice(0, fits - 1) + "…" : label));
  }

  /**
   * steps returns a path through some points. In each column it spans the lowest and the highest, so no dip is lost.
   * @param {Point[]} points
   * @param {(value: number) => number} y
   */
  steps(points, y) {
    let path = `M${this.x(points[0].time)},${y(points[0].value)}`;
    for (let i = 0; i < points.length; ) {
      const x = this.x(points[i].time);
      let low = Infinity, high = -Infinity;
      for (; i < points.length && this.x(points[i].time) <= x; i++) {
        low = Math.min(low, points[i].value);
        high = Math.max(high, points[i].value);
      }
      path += `H${x}V${y(low)}V${y(high)}V${y(points[i - 1].value)}`;
    }
    return `${path}H${this.end}`;
  }

  /** @param {Workload} workload */
  workload(workload) {
    const replicas = within(workload.replicas, this.span), ready = within(workload.ready, this.span);
    const most = [...replicas, ...ready].reduce((most, point) => Math.max(most, point.value), 1);
    this.text(workload.name, { x: 0, y: (this.top += lineHeight), class: "title" });
    const movers = [...workload.movers].sort(([, a], [, b]) => b.points.length - a.points.length).slice(0, 4);
    movers.forEach(([name, { up, down }], i) => {
      const moved = [up && `${up} up`, down && `${down} down`].filter(Boolean).join(", ");
      this.shapes.push(svg("circle", { cx: 5, cy: (this.top += lineHeight) - 4, r: 4, class: `mover m${i}` }));
      this.text(`${name}: ${moved}`, { x: 15, y: this.top, class: "legend" });
    });
    const eventful = movers.length > 0 || ready.some((point, i) => i > 0 && point.value < ready[i - 1].value);
    const height = eventful ? plotHeight : plotHeight / 4, bottom = (this.top += height + 12);
    const y = (/** @type {number} */ value) => Math.round(bottom - (value / most) * height);
    for (const value of new Set([0, most <= 6 && height > 60 ? [...Array(most).keys()] : [], most].flat())) {
      this.shapes.push(svg("path", { d: `M${plotLeft},${y(value)}H${this.width - plotRight}`, class: "grid" }));
      this.text(String(value), { x: plotLeft - 8, y: y(value) + 4, class: "axis end" }, plotLeft);
    }
    if (ready.length > 0) this.shapes.push(svg("path", { d: `${this.steps(ready, y)}V${bottom}H${this.x(ready[0].time)}Z`, class: "ready" }));
    if (replicas.length > 0) this.shapes.push(svg("path", { d: this.steps(replicas, y), class: "replicas" }));
    movers.forEach(([, { points }], i) => {
      const dots = new Set(points.map((point) => `M${this.x(point.time)},${y(point.value)}h0`));
      this.shapes.push(svg("path", { d: [...dots].join(""), class: `dots m${i}` }));
    });
    this.top += 10;
  }

  /**
   * spans draws stretches of time in the current lane, each with its label if that fits.
   * @param {{from: number, to: number, label: string, tone: string}[]} spans
   */
  spans(spans) {
    let drawn = -1;
    for (const { from, to, label, tone } of spans) {
      const left = this.x(from), right = Math.min(this.x(to), this.end);
      if (to < this.span.from || from > this.span.to || (right <= drawn && right - left < 2)) continue;
      drawn = right;
      const box = { x: left, y: this.top + 3, width: Math.max(right - left, 1), height: laneHeight - 6, rx: 3, class: `span ${tone}` };
      this.shapes.push(svg("rect", box, svg("title", {}, label)));
      this.text(label, { x: left + 9, y: this.top + 16, class: "label" }, right - left - 12);
    }
  }

  /**
   * marks draws one mark for every few pixels that have events: that of the worst among them.
   * @param {LogEvent[]} events
   */
  marks(events) {
    const rank = (/** @type {LogEvent} */ event) => ["plain", "good", "warn", "bad"].indexOf(toneOf(event));
    /** @type {Map<number, LogEvent>} */
    const worst = new Map();
    for (const event of events) {
      const column = this.x(event.time) >> 2, other = worst.get(column);
      if (event.time >= this.span.from && event.time <= this.span.to && (!other || rank(event) > rank(other))) worst.set(column, event);
    }
    for (const event of worst.values()) {
      const box = { x: this.x(event.time) - 2, y: this.top + 3, width: 4, height: laneHeight - 6, rx: 1 };
      const title = svg("title", {}, `${formatTime(event.time)} ${event.type}: ${event.message}`);
      this.shapes.push(svg("rect", { ...box, class: `mark ${toneOf(event)}`, "data-event": event.id }, title));
    }
  }

  /**
   * @param {string} name
   * @param {LogEvent[]} events are the lane's own.
   */
  lane(name, events) {
    this.shapes.push(svg("path", { d: `M0,${this.top}H${this.width - plotRight}`, class: "grid" }));
    this.text(name, { x: 0, y: this.top + 16, class: "axis" });
    if (name === "Revisions") {
      events = events.filter((event) => event.type === "RevisionStarted" || event.type === "RolledBack");
      this.spans(events.map((event, i) => ({
        from: event.time, to: events[i + 1]?.time ?? Infinity, tone: toneOf(event),
        label: event.type === "RolledBack" ? `${event.revision}, a rollback` : String(event.revision),
      })));
    }
    if (name === "Fights") this.spans(fightsOf(events));
    this.marks(events);
    this.top += laneHeight;
  }

  /** @param {Gap[]} gaps */
  gaps(gaps) {
    for (const { since = -Infinity, until = Infinity, why } of gaps) {
      if (until < this.span.from || since > this.span.to) continue;
      const box = { x: this.x(since), y: 0, width: Math.max(this.x(until) - this.x(since), 2), height: this.top, class: "gap" };
      this.shapes.unshift(svg("rect", box, svg("title", {}, `A gap in history. ${why}`)));
    }
  }

  axis() {
    const length = this.span.to - this.span.from, most = (this.width - plotLeft) / 110;
    const step = tickSteps.find((step) => length / step <= most) ?? Math.ceil(length / most / 86400000) * 86400000;
    const offset = new Date(this.span.from).getTimezoneOffset() * 60000;
    this.shapes.push(svg("path", { d: `M0,${this.top}H${this.width - plotRight}`, class: "grid" }));
    for (let time = Math.ceil((this.span.from - offset) / step) * step + offset; time <= this.span.to; time += step) {
      const label = formatTime(time).slice(length > 86400000 ? 5 : 11, step < 60000 ? 19 : step < 86400000 ? 16 : 10);
      this.shapes.push(svg("path", { d: `M${this.x(time)},${this.top}v5`, class: "tick" }));
      this.text(label, { x: Math.min(this.x(time), this.width - 36), y: this.top + 18, class: "axis middle" }, 110);
    }
    this.top += laneHeight;
  }
}

/**
 * fightsOf returns each fight from its start to its end, named for its managers.
 * @param {LogEvent[]} events
 */
function fightsOf(events) {
  /** @type {Map<string, {from: number, to: number, label: string, tone: string}>} */
  const open = new Map();
  const all = [];
  for (const { type, object, fight, time } of events) {
    const key = `${object} ${fight?.path}`, earlier = open.get(key);
    if (earlier) earlier.to = time;
    open.delete(key);
    if (type === "Contested" && fight) {
      const span = { from: time, to: Infinity, label: `${fight.managers.join(" and ")}, over ${fight.path}`, tone: "bad" };
      open.set(key, span);
      all.push(span);
    }
  }
  return all;
}

/**
 * drawTimeline returns the picture, and what turns a position in it into a time.
 * @param {LogEvent[]} events
 * @param {Update} update
 * @param {Span} span
 * @param {number} width
 */
function drawTimeline(events, update, span, width) {
  const timeline = new Timeline(span, width, Math.max(update.until ?? update.time, events.at(-1)?.time ?? 0));
  const workloads = workloadsOf(events, span);
  workloads.slice(0, mostWorkloads).forEach((workload) => timeline.workload(workload));
  if (workloads.length > mostWorkloads) {
    timeline.text(`${workloads.length - mostWorkloads} quieter workloads are not drawn.`, { x: 0, y: (timeline.top += laneHeight) - 8, class: "axis" });
  }
  const byGroup = Map.groupBy(events, groupOf);
  for (const name of lanes) timeline.lane(name, byGroup.get(name) ?? []);
  timeline.gaps(update.gaps ?? []);
  timeline.axis();
  const hatch = svg("pattern", { id: "hatch", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("path", { d: "M0,0V7", class: "hatch" }));
  const picture = svg("svg", { width, height: timeline.top, "aria-hidden": "true" }, svg("defs", {}, hatch));
  for (const shape of timeline.shapes) picture.append(shape);
  return { picture, timeAt: (/** @type {number} */ x) => timeline.timeAt(x) };
}
