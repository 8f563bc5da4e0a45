// Pages describe what they show with `h`, and `render` changes the document only where it differs.
// So an update keeps scroll, selection and focus, and a string can only ever become text.

/**
 * @typedef {object} Tag
 * @property {string} name
 * @property {Record<string, unknown>} props Attributes, and: `key`, which follows an element among
 *   its siblings; `style`, an object; `onclick` and the like; `onrender`, called with the element.
 * @property {Content} content
 */
/** @typedef {Tag | string | number | false | null | undefined | Contents} Content */
/** @typedef {{length: number, [index: number]: Content}} Contents An array. */

const svgTags = new Set(["svg", "path"]);

/** @type {WeakMap<Node, Tag>} */
const rendered = new WeakMap();

/**
 * @param {string} selector A tag's name, and its classes after dots.
 * @param {Record<string, unknown>} props
 * @param {...Content} content
 * @returns {Tag}
 */
export function h(selector, props = {}, ...content) {
  const [name, ...classes] = selector.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || null }, content };
}

/**
 * Shows control characters as symbols, and disarms those that would reverse the text after them.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character < " " ? String.fromCharCode(0x2400 + character.charCodeAt(0)) : "\ufffd",
  );
}

/**
 * Gives each child a key. One without its own is known by its place, which those that are left out
 * (`false`, `null`) keep for themselves.
 * @param {Content} content
 * @param {string} place
 * @param {Map<string, Tag | string>} children
 */
function flatten(content, place, children) {
  if (content === false || content === null || content === undefined || content === "") return;
  if (typeof content !== "object") {
    children.set(place, visible(String(content)));
  } else if ("name" in content) {
    const { key } = content.props;
    children.set(`${content.name} ${key === undefined ? place : `=${key}`}`, content);
  } else {
    Array.from(content).forEach((child, index) => flatten(child, `${place}.${index}`, children));
  }
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {unknown} value
 * @param {unknown} before
 */
function setProp(element, name, value, before) {
  if (value === before || name === "key" || name === "onrender") return;
  if (name === "style") {
    if (JSON.stringify(value) === JSON.stringify(before)) return;
    for (const property of Object.keys(before ?? {})) element.style.removeProperty(property);
    for (const [property, setting] of Object.entries(value ?? {})) {
      element.style.setProperty(property, String(setting));
    }
  } else if (name.startsWith("on")) {
    Reflect.set(element, name, typeof value === "function" ? value : null);
  } else if (value === false || value === null || value === undefined) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true ? "" : visible(String(value)));
  }
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {Tag} tag
 */
function update(element, tag) {
  const before = rendered.get(element);
  if (before === tag) return;
  for (const name of Object.keys({ ...before?.props, ...tag.props })) {
    setProp(element, name, tag.props[name], before?.props[name]);
  }
  rendered.set(element, tag);
  render(element, tag.content);
  if (typeof tag.props.onrender === "function") tag.props.onrender(element);
}

/**
 * Text that only grows keeps what is selected in it.
 * @param {Text} node
 * @param {string} text
 */
function setText(node, text) {
  if (!text.startsWith(node.data)) node.data = text;
  else if (text.length > node.length) node.appendData(text.slice(node.length));
}

/** @param {Tag | string} child */
function create(child) {
  if (typeof child === "string") return new Text(child);
  return svgTags.has(child.name)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.name)
    : document.createElement(child.name);
}

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function render(parent, content) {
  /** @type {Map<string, Tag | string>} */
  const children = new Map();
  flatten(content, "", children);

  // Removing first means that those which stay need not move, and moving would cost them the focus.
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keys.get(node);
    if (key !== undefined && children.has(key)) kept.set(key, node);
    else node.remove();
  }

  let next = parent.firstChild;
  for (const [key, child] of children) {
    const node = kept.get(key) ?? create(child);
    keys.set(node, key);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (node), child);
    else setText(/** @type {Text} */ (node), child);
  }
}

/** @param {string} id Of an element of index.html. */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
