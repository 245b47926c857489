// The page's address holds all that is chosen, so that anything on the screen can be linked to, and Back returns to it.

/**
 * @typedef {object} Address
 * @property {string} filter is the overview's.
 * @property {string} cluster
 * @property {string} addon
 * @property {string} from
 * @property {string} to
 * @property {string} text filters an addon's events, as does group.
 * @property {string} group
 * @property {string} event is the one that is open.
 */

/** @returns {Address} */
function currentAddress() {
  const params = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {keyof Address} */ key) => params.get(key) ?? "";
  return {
    filter: get("filter"), cluster: get("cluster"), addon: get("addon"),
    from: get("from"), to: get("to"), text: get("text"), group: get("group"), event: get("event"),
  };
}

/** @param {Partial<Address>} address */
function linkTo(address) {
  return "#" + new URLSearchParams(Object.entries(address).filter(([, value]) => value));
}

/**
 * choose changes a part of the address, and closes the open event unless the change names one.
 * @param {Partial<Address>} change
 * @param {boolean} step makes an entry in the browser's history, for a change that is worth going back from.
 */
function choose(change, step = false) {
  history[step ? "pushState" : "replaceState"](null, "", linkTo({ ...currentAddress(), event: "", ...change }));
  render();
}
