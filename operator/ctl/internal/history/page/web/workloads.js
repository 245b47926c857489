// What an addon's events say of its workloads and its fights, over time.

/**
 * @typedef {{time: number, value: number}} Point
 * @typedef {{up: number, down: number, points: Point[]}} Mover
 * @typedef {{name: string, replicas: Point[], ready: Point[], movers: Map<string, Mover>}} Workload
 * @typedef {{from: number, to: number, label: string, tone: Tone}} Stretch
 */

/**
 * workloadsOf gathers each workload's counts, and who moved them within a span. Those that moved most come first.
 * @param {LogEvent[]} events
 * @param {Span} span
 */
function workloadsOf(events, span) {
  /** @type {Map<string, Workload>} */
  const workloads = new Map();
  for (const { object, moves, pods, time } of events) {
    if (!object) continue;
    if (!moves && !pods) continue;
    /** @type {Workload} */
    const workload = workloads.get(object) ?? { name: object, replicas: [], ready: [], movers: new Map() };
    workloads.set(object, workload);
    if (pods) {
      workload.ready.push({ time, value: pods.lowest }, { time, value: pods.ready });
      workload.replicas.push({ time, value: pods.desired });
    }
    for (const { from, to, manager } of moves ?? []) {
      if (from !== undefined && workload.replicas.length === 0) workload.replicas.push({ time, value: from });
      workload.replicas.push({ time, value: to });
      if (from === undefined || !isWithin(time, span)) continue;
      const mover = workload.movers.get(manager) ?? { up: 0, down: 0, points: [] };
      workload.movers.set(manager, mover);
      mover[to > from ? "up" : "down"]++;
      mover.points.push({ time, value: to });
    }
  }
  return [...workloads.values()].sort((a, b) => b.replicas.length + b.ready.length - a.replicas.length - a.ready.length);
}

/**
 * pointsWithin returns the points in a span, after the value that held as it began.
 * @param {Point[]} points
 * @param {Span} span
 */
function pointsWithin(points, span) {
  const before = points.findLast((point) => point.time < span.from);
  const inside = points.filter((point) => isWithin(point.time, span));
  return before ? [{ time: span.from, value: before.value }, ...inside] : inside;
}

/**
 * revisionsOf returns each revision from its start to that of the next.
 * @param {LogEvent[]} starts
 * @returns {Stretch[]}
 */
function revisionsOf(starts) {
  return starts.map((event, i) => ({
    from: event.time, to: starts[i + 1]?.time ?? Infinity, tone: toneOf(event),
    label: event.type === "RolledBack" ? `${event.revision}, a rollback` : String(event.revision),
  }));
}

/**
 * ongoingFights gives the count of each fight that has not ended. The start of one against Ballast has it in its cause.
 * @param {LogEvent[]} events
 */
function ongoingFights(events) {
  const latest = new Map(events.filter((event) => event.fight).map((event) => [`${event.object} ${event.fight?.path}`, event]));
  return [...latest.values()].filter((start) => start.type === "Contested").map((start) => {
    const { path, managers } = start.fight ?? { path: "", managers: [] };
    if (managers.length === 1) return `As of ${formatTime(start.time)}: ${start.cause}`;
    const later = events.slice(events.indexOf(start)).filter((event) => event.object === start.object);
    const changes = later.flatMap((event) => event.diff ?? []).filter((line) => line.startsWith(`@${path}`));
    return `This page has ${counted(changes.length, "change")} of ${path} since ${formatTime(start.time)}.`;
  });
}

/**
 * fightsOf returns each fight from its start to its end, named for both sides.
 * @param {LogEvent[]} events
 */
function fightsOf(events) {
  /** @type {Map<string, Stretch>} */
  const ongoing = new Map();
  /** @type {Stretch[]} */
  const all = [];
  for (const { type, object, fight, time } of events) {
    const key = `${object} ${fight?.path}`;
    const earlier = ongoing.get(key);
    if (earlier) earlier.to = time;
    ongoing.delete(key);
    if (type !== "Contested" || !fight) continue;
    const sides = fight.managers.length === 1 ? [...fight.managers, "Ballast"] : fight.managers;
    /** @type {Stretch} */
    const stretch = { from: time, to: Infinity, label: `${sides.join(" and ")}, over ${fight.path}`, tone: "bad" };
    ongoing.set(key, stretch);
    all.push(stretch);
  }
  return all;
}
