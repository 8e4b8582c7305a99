// The network, with hover and zoom. `show` takes a scene:
//   nodes       names, and places between -1 and 1
//   links       ends, weights and whether they are directed
//   values      a number for each node, on the `scale`, or null for a speaker who is absent
//   swatches    in place of a scale: names and colours, among which `values` are positions
//   groups      a position in `groupNames` for each node
//   chosen      a node to ring
// Nodes and links are laid out again only when they are other objects than before.
const MOST_LABELLED = 150;
const MOST_STRETCH = 2;
const AREA_A_NAME = 10_000; // Square pixels.
const ARROW = 8;

function networkView(container, onPick = null) {
  const picture = drawing("Network");
  const stage = svg("svg", { class: "stage" });
  const [linkLayer, nodeLayer, labelLayer, overlay, keyLayer] = [1, 2, 3, 4, 5].map(() => svg("g"));
  stage.append(linkLayer, overlay, nodeLayer, labelLayer);
  picture.append(stage, keyLayer);
  const tip = html("div", { class: "tip", role: "tooltip", hidden: "" });
  const remark = html("span", { class: "remark" });
  let scene, fitted, radius, heaviest, laidOut;
  let [width, height, shown, pointed] = [0, 0, new Map(), null];

  const pick = (point) => {
    pointAt(point);
    if (pointed !== null) onPick?.(scene.nodes.names[pointed]);
  };
  const { view, buttons, pointOf } = zoomable(picture, () => [width, height], draw, pick);
  const save = button("Save SVG", () => saveDrawing(picture));
  container.classList.add("lexevo-network");
  container.append(html("div", { class: "tools" }, remark, buttons, save), picture, tip);
  picture.addEventListener("pointermove", (event) => pointAt(pointOf(event)));
  picture.addEventListener(
    "pointerleave",
    (event) => event.pointerType === "touch" || pointAt(null),
  );
  onWidth(container, () => scene && show(scene));

  /** Places in pixels before any zoom, and the least distance between two of them. */
  function fit({ names, places }) {
    const short = names.every((name) => name.length <= 4 && textWidth(name) < 32);
    const named = !short && names.length <= MOST_LABELLED;
    const spans = [0, 1].map((axis) => 2 * Math.max(0.3, ...places.map((p) => Math.abs(p[axis]))));
    const margins = named ? [Math.min(50, width / 10), 40] : [22, 22];
    const natural = clamp((1.25 * width * spans[1]) / spans[0], 240, Math.min(520, width + 40));
    const forNames = named ? Math.min((names.length * AREA_A_NAME) / width, 900) : 0;
    height = Math.round(Math.max(names.length < 8 ? 240 : natural, forNames));
    // A layout's long side is its width, so it is turned to fill a tall drawing.
    const turned = height > 1.2 * width && spans[0] > spans[1];
    if (turned) spans.reverse();
    const room = [width, height].map((length, axis) => (length - 2 * margins[axis]) / spans[axis]);
    const round = Math.abs(spans[1] / spans[0] - 1) < 0.05 && !named;
    const [sx, sy] = room.map((own) =>
      Math.min(own, (round ? 1 : MOST_STRETCH) * Math.min(...room)),
    );
    const points = places
      .map(([x, y]) => (turned ? [y, x] : [x, y]))
      .map(([x, y]) => [width / 2 + sx * x, height / 2 - sy * y]);
    let least = Infinity;
    points.forEach(([x, y], a) => {
      for (let b = 0; b < a; b++)
        least = Math.min(least, (x - points[b][0]) ** 2 + (y - points[b][1]) ** 2);
    });
    const longest = short ? Math.max(...names.map((name) => textWidth(name, 10))) : Infinity;
    return { points, gap: Math.sqrt(least), longest, nodes: scene.nodes, width };
  }

  const isPresent = (node) => scene.values[node] !== null;
  const inView = ({ x, y }) => x >= 0 && y >= 0 && x <= width && y <= height;

  function draw() {
    const { names } = scene.nodes;
    const hasGroups = scene.groupNames?.length > 1;
    radius = clamp((hasGroups ? 0.42 : 0.46) * fitted.gap * view.scale, 2.5, 14);
    // A short name is written on its node, where it can be taken for no other's.
    const fontSize = Math.min(FONT_SIZE, 1.2 * radius, (17 * radius) / fitted.longest);
    const inside = fontSize >= 8.5;
    radius = inside ? radius : Math.min(radius, 8);
    shown = new Map();
    fitted.points.forEach(([x, y], index) => {
      const place = { x: view.x + view.scale * x, y: view.y + view.scale * y };
      const facts = { index, name: names[index], chosen: index === scene.chosen, bearings: [] };
      if (isPresent(index)) shown.set(index, { ...place, ...facts });
    });
    const visible = [...shown.values()].filter(inView);
    const { paths, heads } = linkPaths(scene.links.ends.keys(), LINK_COLOR);
    const halos = visible
      .filter(() => hasGroups)
      .map(({ x, y, index }) => {
        const fill = groupLook(scene.groups[index]).tint;
        return svg("circle", { cx: x, cy: y, r: 1.3 * radius + 3, fill });
      });
    const opacity = clamp((10 * view.scale) / Math.sqrt(scene.links.ends.length), 0.1, 0.9);
    linkLayer.replaceChildren(svg("g", {}, halos), svg("g", { class: "links", opacity }, paths));
    for (const node of visible) {
      const d = nodeOutline(groupLook(hasGroups ? scene.groups[node.index] : 0), radius);
      node.mark = svg("path", { d, stroke: INK, "stroke-width": Math.min(1, radius / 8) });
      node.text = inside ? textAt(0, 0, node.name, "middle", { "font-size": fontSize }) : null;
      const ring = { r: 1.3 * radius + 4, fill: "none", stroke: INK, "stroke-width": 2 };
      const place = `translate(${node.x.toFixed(1)} ${node.y.toFixed(1)})`;
      const attributes = { class: "node", transform: place, "data-name": node.name };
      node.element = svg("g", attributes, node.mark, node.text, node.chosen && svg("circle", ring));
    }
    nodeLayer.replaceChildren(...visible.map((node) => node.element));
    const written = inside ? visible.length : writeNames(visible, heads);
    if (inside) labelLayer.replaceChildren();
    const hidden = grouped(visible.length - written);
    remark.textContent = written < visible.length ? `Zoom in for ${hidden} more names.` : "";
    paint();
  }

  function linkPaths(numbers, color) {
    const { ends, weights, directed } = scene.links;
    const [byWidth, heads, triangles] = [new Map(), [], []];
    const arcs = new Set(directed && weights ? ends.map(String) : []);
    for (const number of numbers) {
      const [from, to] = ends[number].map((end) => shown.get(end));
      if (!from || !to) continue;
      const thickness = weights ? linkWidth(weights[number], heaviest) : 1;
      const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
      const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
      // Links both ways lie side by side, since their weights may differ.
      const aside = arcs.has(`${to.index},${from.index}`) ? 3 : 0;
      const at = (back, across = 0) => [
        to.x - dx * back + dy * (across + aside),
        to.y - dy * back - dx * (across + aside),
      ];
      const head = directed ? Math.min(ARROW, 1.5 * radius) + thickness - 1 : 0;
      const base = radius + 1 + head;
      const line = pathThrough([at(length), at(directed ? base : 0)]);
      byWidth.set(thickness, (byWidth.get(thickness) ?? "") + line);
      if (!directed) continue;
      triangles.push(
        `${pathThrough([at(radius + 1), at(base, 0.4 * head), at(base, -0.4 * head)])}Z`,
      );
      if (inView(to)) heads.push(at(base - head / 2));
    }
    const paths = [...byWidth].map(([thickness, d]) =>
      svg("path", { class: "lines", d, fill: "none", stroke: color, "stroke-width": thickness }),
    );
    const fill = color === INK ? INK : "#4d5763";
    return {
      paths: [...paths, svg("path", { class: "arrows", d: triangles.join(""), fill })],
      heads,
    };
  }

  function writeNames(visible, heads) {
    const few = visible.length <= MOST_LABELLED;
    for (const ends of few ? scene.links.ends : []) {
      const [from, to] = ends.map((end) => shown.get(end));
      if (!from || !to) continue;
      from.bearings.push(Math.atan2(to.y - from.y, to.x - from.x));
      to.bearings.push(Math.atan2(from.y - to.y, from.x - to.x));
    }
    const labels = few ? placeLabels(visible, radius, heads, width, height) : [];
    const halo = {
      stroke: "white",
      "stroke-width": 3,
      "stroke-linejoin": "round",
      "paint-order": "stroke",
    };
    const leaders = labels
      .filter((label) => label.leader)
      .map((label) => pathThrough(label.leader));
    labelLayer.replaceChildren(
      svg("path", { d: leaders.join(""), stroke: INK, "stroke-dasharray": "1.5 2", fill: "none" }),
      ...labels.map(({ box, lines, node }) => {
        const middle = (box.left + box.right) / 2;
        const texts = lines.map((line, n) =>
          textAt(middle, box.top + (n + 0.5) * LINE_HEIGHT, line, "middle"),
        );
        return svg(
          "g",
          { class: "name", "data-name": node.name, "font-size": LABEL_SIZE, ...halo },
          texts,
        );
      }),
    );
    return labels.length;
  }

  function paint() {
    for (const { index, mark, text } of shown.values()) {
      if (!mark) continue;
      const value = scene.values[index];
      const color = scene.scale ? colorOf(scene.scale, value) : scene.swatches[value].color;
      mark.setAttribute("fill", color);
      text?.setAttribute("fill", isDark(color) ? "white" : INK);
    }
    describe();
  }

  function pointAt(point) {
    const before = pointed;
    let nearest = point && point[1] <= height ? radius + 8 : 0;
    pointed = null;
    for (const { x, y, index, mark } of point ? shown.values() : []) {
      const distance = Math.hypot(x - point[0], y - point[1]);
      if (mark && distance < nearest) [nearest, pointed] = [distance, index];
    }
    picture.classList.toggle("pickable", pointed !== null && onPick !== null);
    if (pointed !== before) describe();
  }

  /** Bring out the links of the speaker under the pointer, and say who it is. */
  function describe() {
    const node = shown.get(pointed);
    tip.hidden = !node?.mark;
    if (tip.hidden) return overlay.replaceChildren();
    const { scale, links, nodes } = scene;
    const own = [...links.ends.keys()].filter((number) => links.ends[number].includes(pointed));
    overlay.replaceChildren(...linkPaths(own, INK).paths);
    const value = scene.values[pointed];
    const facts = [
      scale
        ? `${scale.title}: ${(scale.percent ? percent : grouped)(value)}`
        : scene.swatches[value].name,
      scene.groupNames?.length > 1 && `Group: ${scene.groupNames[scene.groups[pointed]]}`,
    ];
    const strongest = links.weights ? own.sort((a, b) => links.weights[b] - links.weights[a]) : [];
    for (const number of strongest.slice(0, 5)) {
      const [from, to] = links.ends[number];
      const way = !links.directed ? "With" : from === pointed ? "To" : "From";
      facts.push(
        `${way} ${nodes.names[from === pointed ? to : from]}: weight ${links.weights[number]}`,
      );
    }
    if (strongest.length > 5) facts.push(`and ${strongest.length - 5} weaker links`);
    tip.replaceChildren(
      html("b", {}, node.name),
      ...facts.filter(Boolean).map((fact) => html("div", {}, fact)),
    );
    const top = picture.getBoundingClientRect().top - container.getBoundingClientRect().top;
    tip.style.left = `${clamp(node.x - tip.offsetWidth / 2, 0, width - tip.offsetWidth)}px`;
    tip.style.top = `${top + node.y + radius + 12}px`;
  }

  function show(next) {
    scene = next;
    width = container.clientWidth || 600;
    if (fitted?.nodes !== scene.nodes || fitted.width !== width) {
      if (fitted?.nodes.names.length !== scene.nodes.names.length || fitted.width !== width) {
        Object.assign(view, { scale: 1, x: 0, y: 0 });
      }
      [fitted, pointed] = [fit(scene.nodes), null];
    }
    heaviest = scene.heaviest ?? Math.max(...(scene.links.weights ?? []));
    const key = networkKey(scene, heaviest, height + 4, width);
    keyLayer.replaceChildren(key.element);
    resize(stage, width, height);
    resize(picture, width, key.bottom + 2);
    const members = `${scene.values.map((value) => value === null)} ${scene.groups}`;
    const now = [fitted, scene.links, scene.chosen, members];
    const same = laidOut?.every((part, i) => part === now[i]);
    laidOut = now;
    same ? paint() : draw();
  }
  return { show };
}
