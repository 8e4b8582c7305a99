// Where to write each speaker's name, so that it covers no node, arrowhead or other name.
const LABEL_SIZE = 11;
const LINE_HEIGHT = 13;
const LONGEST_LABEL = 200;
const REACHES = [0, 12, 26, 44, 66, 92, 124];
const BEARINGS = [12, 4, 0, 8, 14, 10, 2, 6, 13, 11, 3, 5, 15, 9, 1, 7].map(
  (n) => (n * Math.PI) / 8,
);

const distanceToBox = (box, x, y) =>
  Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
const boxesOverlap = (a, b) =>
  a.left < b.right + 4 && b.left < a.right + 4 && a.top < b.bottom + 4 && b.top < a.bottom + 4;

/** The name on one line, and on two if it has a space near its middle. */
function waysToWrite(name) {
  const words = shortened(name, LONGEST_LABEL).split(" ");
  const ways = words.map((_, cut) => {
    const lines = [words.slice(0, cut), words.slice(cut)]
      .map((part) => part.join(" "))
      .filter(Boolean);
    return { lines, textLength: Math.max(...lines.map((line) => textWidth(line, LABEL_SIZE))) };
  });
  const narrowest = ways.reduce((a, b) => (b.textLength < a.textLength ? b : a));
  return [...new Set([ways[0].textLength > 70 ? narrowest : ways[0], ways[0]])];
}

/**
 * A label for each node that there is room for. One that cannot stand next to its own node, and
 * clearly further from all others, gets a `leader` line to it. Crowded nodes choose first.
 */
function placeLabels(nodes, radius, arrowheads, width, height) {
  const labels = [];
  const leaderPoints = [];
  const crowding = (node) =>
    nodes.filter((o) => Math.hypot(o.x - node.x, o.y - node.y) < 70).length;
  const order = nodes.map((node) => [node.chosen ? Infinity : crowding(node), node]);

  function candidate(node, { lines, textLength }, reach, bearing) {
    const textHeight = lines.length * LINE_HEIGHT;
    const [dx, dy] = [Math.cos(bearing), Math.sin(bearing)];
    const along = (distance) => [node.x + dx * distance, node.y + dy * distance];
    const [x, y] = along(radius + 3 + reach);
    const left = x + ((clamp(3 * dx, -1, 1) - 1) * textLength) / 2;
    const top = y + ((clamp(1.5 * dy, -1, 1) - 1) * textHeight) / 2;
    const box = { left, top, right: left + textLength, bottom: top + textHeight };
    if (left < 0 || top < 0 || box.right > width || box.bottom > height) return null;
    const others = nodes.filter((other) => other !== node);
    const clearance = radius + (reach ? 5 : 9);
    if (
      labels.some((label) => boxesOverlap(label.box, box)) ||
      others.some((other) => distanceToBox(box, other.x, other.y) < clearance) ||
      arrowheads.some((head) => distanceToBox(box, ...head) < 6) ||
      leaderPoints.some((point) => distanceToBox(box, ...point) < 2)
    ) {
      return null;
    }
    const points = Array.from({ length: reach / 4 }, (_, step) => along(radius + 4 * step + 3));
    const blocked = ([px, py]) =>
      labels.some((label) => distanceToBox(label.box, px, py) < 2) ||
      others.some((other) => Math.hypot(other.x - px, other.y - py) < radius + 2);
    if (points.some(blocked)) return null;
    leaderPoints.push(...points);
    return { node, lines, box, leader: reach ? [along(radius), [x, y]] : null };
  }

  for (const [, node] of order.sort((a, b) => b[0] - a[0])) {
    const ways = waysToWrite(node.name);
    // Best of all is a side on which the node has no link.
    const apart = (bearing) =>
      Math.max(0.5, ...node.bearings.map((link) => Math.cos(link - bearing)));
    const bearings = BEARINGS.toSorted((a, b) => apart(a) - apart(b));
    const place = (way, reach, bearing) => {
      const found = candidate(node, way, reach, bearing);
      return found && labels.push(found);
    };
    REACHES.some((reach) =>
      ways.some((way) => bearings.some((bearing) => place(way, reach, bearing))),
    );
  }
  return labels;
}
