// Shows the page that the address asks for, and keeps a live one up to date.

const pollInterval = 2000;

/**
 * A Page is on the screen. Its key says which it is, and its draw brings it up to date without moving the focus.
 * @typedef {{key: string, draw: () => void}} Page
 */

/** @type {Page | undefined} */
let shown;
let asking = false;

function render() {
  const address = currentAddress();
  const cluster = address.addon ? clusterNamed(address.cluster) : undefined;
  const key = cluster ? `${cluster.context}/${address.addon}` : "";
  if (shown?.key !== key) {
    const root = /** @type {HTMLElement} */ (document.getElementById("app"));
    const first = !shown;
    shown = { key, draw: cluster ? addonPage(root, cluster, address.addon) : overviewPage(root) };
    document.title = [cluster && address.addon, (cluster ?? clusterNamed(""))?.context, "Ballast"].filter(Boolean).join(" · ");
    if (!first) root.querySelector("h1")?.focus();
  }
  shown.draw();
}

/** poll draws the page even while a request hangs, so that what is on it grows stale. */
async function poll() {
  if (!asking) {
    asking = true;
    await askServer();
    asking = false;
  }
  render();
}

addEventListener("DOMContentLoaded", () => {
  addEventListener("hashchange", render);
  addEventListener("popstate", render);
  addEventListener("resize", render);
  render();
  if (!data.live) return;
  setInterval(poll, pollInterval);
  // A browser stops the timers of a tab that is not seen, so what it last drew may be old.
  document.addEventListener("visibilitychange", () => {
    render();
    poll();
  });
  poll();
});
