// What both pages say about themselves: how fresh they are, what they leave out, and what could not be read.

/**
 * @param {Tone} tone
 * @param {Child[]} children
 */
function notice(tone, ...children) {
  return html("p", { class: `notice ${tone}` }, ...children);
}

/**
 * freshness says "Live" only while all that is shown is being kept up to date, by addonctl and by the operators.
 * @param {Cluster[]} shownClusters
 */
function freshness(shownClusters) {
  const zone = ` Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  const stale = shownClusters.filter(isStale).length;
  /** @type {(tone: Tone, text: string) => HTMLElement} */
  const say = (tone, text) => html("span", { id: "freshness", class: "faint" }, html("strong", { class: `toned ${tone}` }, text), zone);
  if (!data.live) return say("plain", `As of ${formatTime(data.time)}.`);
  if (isServerLost()) return say("bad", `Not live since ${formatTime(server.time)}.`);
  if (stale === shownClusters.length) return say("warn", "Not up to date.");
  if (stale > 0) return say("warn", `Not up to date for ${stale} of ${shownClusters.length} clusters.`);
  if (shownClusters.some(isInDoubt)) return say("warn", "May not be up to date.");
  return say("good", "Live.");
}

/**
 * lastRead says when a cluster's states were read.
 * @param {Cluster} cluster
 */
function lastRead({ states }) {
  if (!states.read) return "not read";
  return data.live ? `read ${formatAge(states.read)}` : `read at ${formatTime(states.read).slice(11)}`;
}

function pageNotices() {
  const lost = "addonctl ui does not answer, so nothing here is up to date. Start it again, and open the address that it prints.";
  return [isServerLost() && notice("bad", lost), data.scope.note && notice("plain", data.scope.note)];
}

/**
 * whyStale says what keeps a cluster's states from being up to date, unless that is the loss of addonctl ui.
 * @param {Cluster} cluster
 * @returns {Problem | undefined}
 */
function whyStale({ states }) {
  if (states.problem) return states.problem;
  if (isServerLost()) return states.stale;
  if (!states.read) return { summary: "Waiting for the API server's first answer." };
  if (!isCurrent(states)) return { summary: `The API server has not answered since ${formatTime(states.read)}.` };
  return states.stale;
}

/**
 * problemText sets the commands in the advice, which are between backticks, as code.
 * @param {Problem} problem
 */
function problemText({ summary, advice, detail }) {
  const parts = (advice ?? "").split("`").map((part, i) => (i % 2 === 1 ? html("code", {}, part) : part));
  return [html("strong", {}, summary), " ", ...parts, detail && html("span", { class: "faint raw" }, detail)];
}

/** @param {Cluster} cluster */
function clusterNotices(cluster) {
  const { states, history } = cluster;
  const stale = whyStale(cluster);
  return [
    stale && notice(states.problem ? "bad" : "warn", ...problemText(stale)),
    // If the states cannot be read either, the cause is most often the same.
    history.problem && !states.problem && notice("warn", ...problemText(history.problem)),
    ...(history.notes ?? []).map((note) => notice("warn", note)),
  ];
}
