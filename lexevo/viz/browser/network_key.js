// How values, groups and weights look, and the key that says so. Groups differ in shape as well as
// in tint, so that they stay apart in grey print.
const LINK_COLOR = "#8b95a1";
const GROUP_LOOKS = [
  { corners: 0, tint: "#a6dba0" },
  { corners: 4, turn: 0.5, tint: "#e7b6e0" },
  { corners: 4, turn: 0, tint: "#f3e07a" },
  { corners: 6, turn: 0.5, tint: "#9fdde0" },
  { corners: 3, turn: 0, tint: "#f5b9b0" },
  { corners: 3, turn: 0.5, tint: "#c5bff0" },
  { corners: 5, turn: 0, tint: "#d5d8dc" },
];
const groupLook = (group) => GROUP_LOOKS[Math.min(group, GROUP_LOOKS.length - 1)];

/** The outline of a node about the origin. Every shape has about the area of the circle. */
function nodeOutline({ corners, turn }, radius) {
  const r = +radius.toFixed(1);
  if (!corners) return `M${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;
  const reach = radius * (1 + 2.6 / corners ** 2);
  const angles = Array.from({ length: corners }, (_, n) => ((n + turn) * 2 * Math.PI) / corners);
  return `${pathThrough(angles.map((a) => [reach * Math.sin(a), -reach * Math.cos(a)]))}Z`;
}

const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
const isDark = (color) =>
  channels(color).reduce((s, c, i) => s + c * [0.3, 0.59, 0.11][i], 0) < 135;

function colorOf({ values, colors }, value) {
  const upper = clamp(values.findLastIndex((step) => step < value) + 1, 1, values.length - 1);
  const share = clamp((value - values[upper - 1]) / (values[upper] - values[upper - 1]), 0, 1);
  const [from, to] = [channels(colors[upper - 1]), channels(colors[upper])];
  const mixed = from.map((low, i) => Math.round(low + share * (to[i] - low)));
  return `#${mixed.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
}

/** Widths come in half pixels, so that thousands of links make only a few paths. */
const linkWidth = (weight, heaviest) => Math.max(0.5, Math.round((9 * weight) / heaviest) / 2);

function colorBar(scale, left, top, width) {
  const steps = 48;
  const cells = Array.from({ length: steps }, (_, step) => {
    const evenly = { ...scale, values: scale.colors.map((_, n) => n / (scale.colors.length - 1)) };
    const fill = colorOf(evenly, step / (steps - 1));
    const x = left + (step * width) / steps;
    return svg("rect", { x, y: top + ROW, width: width / steps + 0.6, height: 9, fill });
  });
  const last = scale.ticks.length - 1;
  const ticks = scale.ticks.map((tick, n) => {
    const anchor = n === 0 ? "start" : n === last ? "end" : "middle";
    return textAt(left + (n * width) / last, top + 2 * ROW + 1, tick, anchor, { fill: MUTED });
  });
  return svg("g", { class: "color-bar" }, textAt(left, top + 8, scale.title), cells, ticks);
}

function networkKey({ scale, swatches = [], groupNames = [], links }, heaviest, top, width) {
  const entries = swatches.map(({ name, color }) => ({
    name,
    mark: svg("circle", { r: 6, fill: color }),
  }));
  const named = groupNames.length > 1 ? groupNames.slice(0, GROUP_LOOKS.length) : [];
  named.forEach((name, group) => {
    const rest = group === GROUP_LOOKS.length - 1 && groupNames.length > named.length;
    const look = groupLook(group);
    entries.push({
      name: rest ? `${groupNames.length - group} more groups` : name,
      mark: svg("path", { d: nodeOutline(look, 6), fill: look.tint, stroke: INK }),
    });
  });
  for (const weight of new Set(
    links.weights?.length ? [Math.min(...links.weights), heaviest] : [],
  )) {
    const style = { stroke: LINK_COLOR, "stroke-width": linkWidth(weight, heaviest) };
    entries.push({ name: `weight ${weight}`, mark: svg("path", { d: "M-8,0H8", ...style }) });
  }
  const bar = scale && colorBar(scale, 2, top, Math.min(300, width - 4));
  const { element, bottom } = legend(entries, 2, top + (bar ? 3 * ROW - 4 : 0), width);
  return { element: svg("g", { class: "key" }, bar, element), bottom };
}
