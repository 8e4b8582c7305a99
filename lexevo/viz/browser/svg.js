// Drawings carry their style as attributes, so that a saved or printed one looks the same.
const INK = "#1d2733";
const MUTED = "#66707c";
const FAINT = "#e3e6ea";
const FONT = 'system-ui, "Segoe UI", "Noto Sans", "DejaVu Sans", sans-serif';
const FONT_SIZE = 12;
const ROW = 18;

/** Strings go in as text, never as markup. XML has no room for control characters. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  const plain = (child) =>
    child.nodeType ? child : `${child}`.replace(/[\0-\x08\x0b-\x1f]/g, " ");
  node.append(...children.flat().filter(Boolean).map(plain));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, onclick, attributes = {}) {
  return Object.assign(html("button", { type: "button", ...attributes }, text), { onclick });
}

const drawing = (label) =>
  svg("svg", { role: "img", "aria-label": label, "font-family": FONT, "font-size": FONT_SIZE });

function resize(picture, width, height) {
  filled(picture, { width, height, viewBox: `0 0 ${width} ${height}` }, []);
}

const textAt = (x, y, text, anchor = "start", attributes = {}) =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, fill: INK, ...attributes }, text);

const pathThrough = (points) => `M${points.map((p) => p.map((n) => +n.toFixed(1))).join(" ")}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const grouped = (number) => number.toLocaleString("en", { maximumSignificantDigits: 10 });

const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text, size = FONT_SIZE) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function shortened(text, width) {
  if (textWidth(text) <= width) return text;
  const letters = [...text].slice(0, width / 3);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** Entries of a key, each a `name` and a `mark` about the origin, in as many rows as they need. */
function legend(entries, left, top, right) {
  let [x, y] = [left, top];
  const parts = entries.map(({ name, mark }) => {
    const text = shortened(name, right - left - 24);
    const width = textWidth(text) + 22;
    if (x > left && x + width > right) [x, y] = [left, y + ROW];
    const place = `translate(${x + 8} ${y + ROW / 2})`;
    x += width + 14;
    return svg("g", { transform: place }, mark, textAt(14, 0, text));
  });
  return { element: svg("g", { class: "legend" }, parts), bottom: entries.length ? y + ROW : top };
}

function saveFile(name, content, type) {
  const link = html("a", { download: name });
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function saveDrawing(picture) {
  const name = picture.getAttribute("aria-label").toLowerCase().replace(/\W+/g, "-");
  saveFile(`${name}.svg`, new XMLSerializer().serializeToString(picture), "image/svg+xml");
}

/** Call `draw` when the element's width changes. Drawing may change its height, hence the wait. */
function onWidth(element, draw) {
  let width = null;
  new ResizeObserver(() => {
    if (element.clientWidth !== width) requestAnimationFrame(draw);
    width = element.clientWidth;
  }).observe(element);
}
