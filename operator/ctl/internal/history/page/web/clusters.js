// What the page knows of each cluster, and how fresh that is.

/** @typedef {{context: string, states: States, history: Log, count: number, byAddon: Map<string, LogEvent[]>}} Cluster */

/** What a live page has not read again for this long is stale. */
const staleAfter = 10000;

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Cluster[]} */
const clusters = data.clusters.map((update) => {
  const cluster = { context: update.context, states: update.states, history: update.history, count: 0, byAddon: new Map() };
  absorb(cluster, update);
  return cluster;
});

/** server is addonctl ui: its clock when it last answered, this browser's then, and whether the last request failed. */
const server = { time: data.time, heard: Date.now(), failed: false };

/** now goes by the clock of addonctl, which may run on another machine. In a file, it stands still. */
function now() {
  return data.live ? server.time + Date.now() - server.heard : data.time;
}

function isServerLost() {
  return server.failed || now() - server.time > staleAfter;
}

/** @param {Reading} reading */
function isCurrent({ read, problem }) {
  if (!read || problem) return false;
  if (!data.live) return true;
  return !isServerLost() && now() - read <= staleAfter;
}

/**
 * @param {Cluster} cluster
 * @param {Update} update
 */
function absorb(cluster, update) {
  for (const event of update.events ?? []) {
    const events = cluster.byAddon.get(event.addon ?? "") ?? [];
    cluster.byAddon.set(event.addon ?? "", events);
    events.push(event);
    cluster.count++;
  }
  cluster.states = update.states;
  cluster.history = update.history;
}

/** askServer takes in the news of all clusters. It is one request, because a browser makes only six at a time. */
async function askServer() {
  const params = new URLSearchParams({ token: new URLSearchParams(location.search).get("token") ?? "" });
  for (const cluster of clusters) params.append("have", String(cluster.count));
  try {
    const response = await fetch(`/update?${params}`);
    /** @type {Data} */
    const news = await response.json();
    clusters.forEach((cluster, i) => absorb(cluster, news.clusters[i]));
    server.time = news.time;
    server.heard = Date.now();
    server.failed = false;
  } catch {
    server.failed = true;
  }
}

/**
 * clusterNamed finds the cluster of a link. With one cluster, neither the link nor the page has to name it.
 * @param {string} context
 */
function clusterNamed(context) {
  const named = clusters.find((cluster) => cluster.context === context);
  if (named || clusters.length > 1) return named;
  return context && clusters[0].context ? undefined : clusters[0];
}

/**
 * formerAddons names those of which a cluster has only history.
 * @param {Cluster} cluster
 */
function formerAddons(cluster) {
  const present = new Set(cluster.states.addons?.map((addon) => addon.name));
  return [...cluster.byAddon.keys()].filter((name) => name && !present.has(name)).sort();
}
