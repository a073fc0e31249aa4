// Small helpers for building the page. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);

/**
 * `el("button.chip", { onclick, "aria-pressed": true }, "text", child)`.
 * Names that start with `--` are style properties. `key` lets focus survive a redraw.
 */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name === "key" ? "data-key" : name, value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Lists are flattened, and what is null, false or empty is left out. */
function fill(node, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  node.replaceChildren(...shown);
  return node;
}

const numbers = new Intl.NumberFormat("en");
const number = (value) => numbers.format(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(share * 100)}%`;
const signed = (value) => (value < 0 ? "−" : "+") + number(Math.abs(value));
const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/[^.?!]$/, "$&.");
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

const section = (title, ...children) => el("section", el("h2", title), children);

/** A score beside a dot of its colour. */
function scoreTag(sheet, level) {
  if (level == null || level < 0) return el("span.score.none", "–");
  return el("span.score", { "--level": level / (sheet.scores.length - 1) }, sheet.scores[level]);
}

const glyph = (mark) => el(`i.glyph.${mark}`, { "aria-hidden": true });

/** `text` with each `{ start, end, className, title }` marked. Of two that overlap, the first wins. */
function marked(text, spans) {
  const pieces = [];
  let at = 0;
  for (const { start, end, className, title } of spans.toSorted((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    const from = Math.max(start, at);
    pieces.push(text.slice(at, from), el(`mark.${className}`, { title }, text.slice(from, end)));
    at = end;
  }
  return [pieces, text.slice(at)];
}

/** Scrolls a node clear of the details, which cover the foot of a small screen. */
const keepInSight = (node) => node?.scrollIntoView({ block: "nearest" });

let toastTimer;
function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), 7000);
}
