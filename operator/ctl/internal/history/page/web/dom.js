// Making elements, and bringing those on the screen up to date.

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number | false>} Attributes An attribute that is false is left out.
 */

/**
 * fill gives a node its attributes and children. A string is always added as text, never as markup.
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const node = html("button", { type: "button", id: label }, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * show puts new content into a part of the page. It changes only what differs, so that an update takes away neither the focus
 * nor the text that someone has selected. An element that stays keeps its listeners, so one that has any needs an id.
 * @param {Element} part
 * @param {Child[]} children
 */
function show(part, children) {
  patchChildren(part, fill(document.createElement("div"), {}, children));
}

/** @param {Node} node */
function identityOf(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

/**
 * @param {Element} part
 * @param {Element} wanted
 */
function patchChildren(part, wanted) {
  const unused = Map.groupBy(part.childNodes, identityOf);
  const pairs = [...wanted.childNodes].map((next) => ({ next, old: unused.get(identityOf(next))?.shift() }));
  for (const node of [...unused.values()].flat()) node.remove();
  let place = part.firstChild;
  for (const { next, old } of pairs) {
    if (old) patchNode(old, next);
    if (old === place) place = old.nextSibling;
    else part.insertBefore(old ?? next, place);
  }
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function patchNode(old, next) {
  if (old.isEqualNode(next)) return;
  if (!(old instanceof Element && next instanceof Element)) {
    old.nodeValue = next.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) old.setAttribute(name, value);
  patchChildren(old, next);
}
