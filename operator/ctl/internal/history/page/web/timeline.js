// The picture of one addon's history. It draws at most a few shapes for each column of pixels, however many events there are.

const plotLeft = 76;
const plotRight = 8;
const plotHeight = 110;
const laneHeight = 24;
const lineHeight = 18;
const mostWorkloads = 6;
const lanes = ["Revisions", "Checks", "Health", "Repairs", "Fights"];
const revisionStarts = ["RevisionStarted", "RolledBack"];
const day = 86400000;
const tickSteps = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, 86400, 172800, 604800, 2592000].map((s) => s * 1000);

/** Timeline draws from the top down, and keeps how far it has come. */
class Timeline {
  /**
   * @param {Span} span
   * @param {number} width
   * @param {Gap[]} gaps
   * @param {number} known is the time after which nothing is known.
   */
  constructor(span, width, gaps, known) {
    this.span = span;
    this.width = width;
    this.gaps = [...gaps];
    // Left blank, the time after what is known would look like a time with no pods. A live page is always a moment behind.
    if (span.to - known > 2 * pollInterval) this.gaps.push({ id: "end", type: "Unread", since: known, why: "History has no more yet." });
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
   * @param {Attributes & {x: number}} attributes
   */
  text(label, attributes, room = this.width - attributes.x) {
    const fits = Math.floor(room / 6.8);
    if (fits > 1) this.shapes.push(svg("text", attributes, label.length > fits ? label.slice(0, fits - 1) + "…" : label));
  }

  /**
   * @param {string} d
   * @param {string} style is the path's class.
   */
  path(d, style) {
    this.shapes.push(svg("path", { d, class: style }));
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
      let low = Infinity;
      let high = -Infinity;
      for (; i < points.length && this.x(points[i].time) <= x; i++) {
        low = Math.min(low, points[i].value);
        high = Math.max(high, points[i].value);
      }
      path += `H${x}V${y(low)}V${y(high)}V${y(points[i - 1].value)}`;
    }
    return `${path}H${this.end}`;
  }

  /**
   * coverGaps hides what has been drawn across a gap, since a count or a revision need not have lasted through it.
   * @param {number} y
   * @param {number} height
   */
  coverGaps(y, height) {
    for (const gap of this.gaps) {
      const x = this.x(startOf(gap));
      const width = Math.max(this.x(endOf(gap)) - x, 2);
      this.shapes.push(svg("rect", { x, y, width, height, class: "gap" }, svg("title", {}, describeGap(gap))));
    }
  }

  /** @param {Workload} workload */
  workload(workload) {
    // With --type, some changes of a count are left out, and a line would say that it held still.
    const whole = !data.scope.types;
    const replicas = pointsWithin(workload.replicas, this.span);
    const ready = pointsWithin(workload.ready, this.span);
    const most = [...replicas, ...ready].reduce((most, point) => Math.max(most, point.value), 1);
    const movers = [...workload.movers].sort(([, a], [, b]) => b.points.length - a.points.length).slice(0, 4);
    if (!whole && movers.length === 0) return;
    this.legend(workload.name, movers);

    const dips = ready.some((point, i) => i > 0 && point.value < ready[i - 1].value);
    const height = movers.length > 0 || dips ? plotHeight : plotHeight / 4;
    this.top += height + 12;
    const bottom = this.top;
    const y = (/** @type {number} */ value) => Math.round(bottom - (value / most) * height);
    const between = most <= 6 && height === plotHeight ? [...Array(most).keys()] : [];
    for (const value of new Set([0, ...between, most])) {
      this.path(`M${plotLeft},${y(value)}H${this.width - plotRight}`, "grid");
      this.text(String(value), { x: plotLeft - 8, y: y(value) + 4, class: "axis end" }, plotLeft);
    }
    if (whole && !covers(this.gaps, this.span)) {
      if (ready.length > 0) this.path(`${this.steps(ready, y)}V${bottom}H${this.x(ready[0].time)}Z`, "ready");
      if (replicas.length > 0) this.path(this.steps(replicas, y), "replicas");
    }
    this.coverGaps(bottom - height - 2, height + 4);
    movers.forEach(([, { points }], i) => {
      const dots = new Set(points.map((point) => `M${this.x(point.time)},${y(point.value)}h0`));
      this.path([...dots].join(""), `dots m${i}`);
    });
    this.top += 10;
  }

  /**
   * @param {string} title
   * @param {[string, Mover][]} movers
   */
  legend(title, movers) {
    this.top += lineHeight;
    this.text(title, { x: 0, y: this.top, class: "title" });
    movers.forEach(([name, { up, down }], i) => {
      const moved = [up && `${up} up`, down && `${down} down`].filter(Boolean).join(", ");
      this.top += lineHeight;
      this.shapes.push(svg("circle", { cx: 5, cy: this.top - 4, r: 4, class: `mover m${i}` }));
      this.text(`${name}: ${moved}`, { x: 15, y: this.top, class: "legend" });
    });
  }

  /**
   * stretches draws stretches of time in the current lane, each with its label if that fits.
   * @param {Stretch[]} stretches
   */
  stretches(stretches) {
    let drawn = -1;
    for (const { from, to, label, tone } of stretches) {
      const left = this.x(from);
      const right = Math.min(this.x(to), this.end);
      if (to < this.span.from || from > this.span.to) continue;
      if (right <= drawn && right - left < 2) continue;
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
      if (!isWithin(event.time, this.span)) continue;
      const column = this.x(event.time) >> 2;
      const other = worst.get(column);
      if (!other || rank(event) > rank(other)) worst.set(column, event);
    }
    for (const event of worst.values()) {
      const box = { x: this.x(event.time) - 2, y: this.top + 3, width: 4, height: laneHeight - 6, rx: 1 };
      const title = svg("title", {}, `${formatTime(event.time)} ${event.type}: ${event.message}`);
      this.shapes.push(svg("rect", { ...box, class: `mark ${toneOf(event)}`, "data-event": event.id }, title));
    }
  }

  /**
   * @param {string} name
   * @param {LogEvent[]} events are those of the lane's group.
   */
  lane(name, events) {
    const types = name === "Revisions" ? revisionStarts : (groups.get(name) ?? []);
    const own = events.filter((event) => types.includes(event.type));
    this.path(`M0,${this.top}H${this.width - plotRight}`, "grid");
    this.text(name, { x: 0, y: this.top + 16, class: "axis" });
    if (holdsAll(types)) {
      if (name === "Revisions") this.stretches(revisionsOf(own));
      if (name === "Fights") this.stretches(fightsOf(own));
      this.coverGaps(this.top + 1, laneHeight - 1);
    } else {
      this.shapes.push(svg("rect", { x: plotLeft, y: this.top + 1, width: this.width - plotLeft - plotRight, height: laneHeight - 1, class: "gap" }));
      this.text(own.length > 0 ? "partly left out" : "left out", { x: plotLeft + 9, y: this.top + 16, class: "label omitted" });
    }
    this.marks(own);
    this.top += laneHeight;
  }

  axis() {
    const length = this.span.to - this.span.from;
    const most = (this.width - plotLeft) / 110;
    const step = tickSteps.find((step) => length / step <= most) ?? Math.ceil(length / most / day) * day;
    const offset = new Date(this.span.from).getTimezoneOffset() * 60000;
    const labelStart = length > day ? 5 : 11;
    const labelEnd = step < 60000 ? 19 : step < day ? 16 : 10;
    this.path(`M0,${this.top}H${this.width - plotRight}`, "grid");
    for (let time = Math.ceil((this.span.from - offset) / step) * step + offset; time <= this.span.to; time += step) {
      const x = this.x(time);
      this.path(`M${x},${this.top}v5`, "tick");
      this.text(formatTime(time).slice(labelStart, labelEnd), { x: Math.min(x, this.width - 36), y: this.top + 18, class: "axis middle" }, 110);
    }
    this.top += laneHeight;
  }

  /**
   * draw returns the whole picture.
   * @param {LogEvent[]} events
   */
  draw(events) {
    const workloads = workloadsOf(events, this.span);
    for (const workload of workloads.slice(0, mostWorkloads)) this.workload(workload);
    if (workloads.length > mostWorkloads) {
      this.top += laneHeight;
      this.text(`Not drawn: ${counted(workloads.length - mostWorkloads, "quieter workload")}.`, { x: 0, y: this.top - 8, class: "axis" });
    }
    const byGroup = Map.groupBy(events, groupOf);
    for (const name of lanes) this.lane(name, byGroup.get(name) ?? []);
    this.axis();
    const hatch = svg("pattern", { id: "hatch", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      svg("rect", { width: 7, height: 7, class: "blank" }), svg("path", { d: "M0,0V7", class: "hatch" }));
    return fill(svg("svg", { width: this.width, height: this.top, "aria-hidden": "true" }, svg("defs", {}, hatch)), {}, this.shapes);
  }
}
