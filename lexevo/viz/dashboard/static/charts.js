// Lines, dots and areas against two axes, and bars with a name each.
const PLOT_HEIGHT = 150;

/** About `count` round numbers from `low` to `high`. */
function roundNumbers(low, high, count, least = 0) {
  const rough = (high - low || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(
    least,
    [1, 2, 5, 10].map((m) => m * power).find((s) => s >= rough),
  );
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, n) => +((first + n) * step).toPrecision(12) + 0);
}

const linear = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low || 1)) * (to - from);
const stroke = (points, color, attributes = {}) =>
  svg("path", { d: pathThrough(points), fill: "none", stroke: color, ...attributes });
const signed = (text) => text.replace("-", "−");

function seriesMark({ style, color }, points, floor) {
  if (style === "area") {
    const steps = points.flatMap(([x, y], n) =>
      n
        ? [
            [x, points[n - 1][1]],
            [x, y],
          ]
        : [[x, y]],
    );
    const outline = [[points[0][0], floor], ...steps, [points.at(-1)[0], floor]];
    return svg("path", { d: pathThrough(outline), fill: color });
  }
  if (style === "line" && points.length > 1) {
    return stroke(points, color, { "stroke-width": 2, "stroke-linejoin": "round" });
  }
  const dots = points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5 }));
  return svg("g", { fill: color, "fill-opacity": points.length > 12 ? 0.5 : 1 }, dots);
}

function drawChart(picture, { x, y, series, rules, events }, width) {
  const sample = {
    line: [
      [-8, 0],
      [8, 0],
    ],
    dots: [[0, 0]],
    area: [
      [-6, -6],
      [6, -6],
    ],
  };
  const dashed = (rule, points) =>
    stroke(points, MUTED, { "stroke-dasharray": rule.dashes, "stroke-width": 1.3 });
  const entries = [
    ...series.map((one) => ({ name: one.name, mark: seriesMark(one, sample[one.style], 6) })),
    ...rules.map((rule) => ({ name: rule.name, mark: dashed(rule, sample.line) })),
  ];
  const key = legend(
    entries.filter((entry) => entry.name),
    2,
    0,
    width,
  );
  const values = [0, ...series.flatMap((one) => one.y), ...rules.map((rule) => rule.y)];
  const highest = Math.max(...values) * 1.08 || 1;
  const [low, high] = [1.08 * Math.min(...values), y.percent ? Math.min(1, highest) : highest];
  const yTicks = roundNumbers(low, high, 6, y.whole ? 1 : 0);
  const yText = (value) => signed(y.percent ? `${grouped(100 * value)}%` : grouped(value));
  const left = 28 + Math.max(...yTicks.map((tick) => textWidth(yText(tick))));
  const top = key.bottom + (events.some(Boolean) ? 22 : 10);
  const [right, bottom] = [width - 18, top + PLOT_HEIGHT];
  const [px, py] = [linear(...x.range, left, right), linear(low, high, bottom, top)];
  const pointsOf = (one) =>
    one.x.flatMap((at, n) => (one.y[n] === null ? [] : [[px(at), py(one.y[n])]]));

  // Events of one generation share a label.
  const numbered = new Map();
  const marks = events.flatMap((span, number) => {
    if (!span || span[1] < x.range[0]) return [];
    const [from, to] = span.map((time) => Math.max(left, px(time)));
    numbered.set(from, [...(numbered.get(from) ?? []), number + 1]);
    const box = { x: from, y: top, width: to - from, height: PLOT_HEIGHT };
    const band = svg("rect", { ...box, fill: INK, opacity: 0.05 });
    return [
      band,
      stroke(
        [
          [from, top - 4],
          [from, bottom],
        ],
        INK,
        { class: "event", opacity: 0.5 },
      ),
    ];
  });
  const turned = { transform: `rotate(-90 8 ${top + PLOT_HEIGHT / 2})` };
  picture.replaceChildren(
    key.element,
    ...yTicks.flatMap((tick) => [
      stroke(
        [
          [left, py(tick)],
          [right, py(tick)],
        ],
        FAINT,
      ),
      textAt(left - 6, py(tick), yText(tick), "end"),
    ]),
    ...roundNumbers(...x.range, width / 80, 1).flatMap((tick) => [
      stroke(
        [
          [px(tick), bottom],
          [px(tick), bottom + 4],
        ],
        MUTED,
      ),
      textAt(px(tick), bottom + 13, grouped(tick), "middle"),
    ]),
    stroke(
      [
        [left, top],
        [left, bottom],
        [right, bottom],
      ],
      MUTED,
    ),
    svg(
      "g",
      { class: "series" },
      series.map((one) => seriesMark(one, pointsOf(one), bottom)),
    ),
    ...rules
      .filter((rule) => rule.y !== null)
      .map((rule) =>
        dashed(rule, [
          [left, py(rule.y)],
          [right, py(rule.y)],
        ]),
      ),
    ...marks,
    ...[...numbered].map(([at, numbers]) =>
      textAt(at, top - 12, numbers.join(), "middle", { "font-weight": 600 }),
    ),
    textAt((left + right) / 2, bottom + 30, x.label, "middle"),
    textAt(8, top + PLOT_HEIGHT / 2, y.label, "middle", turned),
  );
  resize(picture, width, bottom + 40);
}

function drawBars(
  picture,
  { label, base, highest = Infinity, names, meanings, values, marks },
  width,
) {
  const dot = (cx, cy, fill) => svg("circle", { cx, cy, r: 4, fill, stroke: "white" });
  const key = legend(
    marks.map(({ name, color }) => ({ name, mark: dot(0, 0, color) })),
    2,
    0,
    width,
  );
  const shown = names.map((name) => {
    // Constraints may differ only in the mark at their end.
    const mark = name.match(/(\(\+\)|\+)?$/)[0];
    return shortened(name.slice(0, name.length - mark.length), 0.42 * width) + mark;
  });
  const all = [base, ...values, ...marks.flatMap((mark) => mark.values)].filter((v) => v !== null);
  const [low, high] = [Math.min(...all), Math.max(...all.filter((value) => value <= highest))];
  const [left, right] = [Math.max(...shown.map((name) => textWidth(name))) + 16, width - 56];
  const px = linear(low, high, left, right);
  const pitch = names.length > 8 ? 17 : 21;
  const [top, bottom] = [key.bottom + 4, key.bottom + 4 + pitch * names.length];
  // A value beyond the axis is an arrow at its end.
  const markAt = (value, y, fill) =>
    value > high
      ? svg("path", { d: `M${right + 3},${y - 4}l8,4l-8,4Z`, fill })
      : dot(px(value), y, fill);
  const rows = names.map((name, row) => {
    const [y, value] = [top + pitch * (row + 0.5), values[row] ?? base];
    const [from, to] = [px(Math.min(base, value)), px(Math.max(base, value))];
    const fill = marks.length ? "#b9d3e6" : value < base ? "#e69f00" : "#0072b2";
    return svg(
      "g",
      { class: "bar", "data-name": name },
      svg("title", {}, `${name}: ${meanings[row]}`),
      svg("rect", {
        y: y - pitch / 2,
        width,
        height: pitch,
        fill: "none",
        "pointer-events": "all",
      }),
      textAt(left - 12, y, shown[row], "end"),
      svg("rect", { x: from, y: y - 0.33 * pitch, width: to - from, height: 0.66 * pitch, fill }),
      marks.map((mark) => mark.values[row] !== null && markAt(mark.values[row], y, mark.color)),
      textAt(width - 2, y, values[row] === null ? "–" : signed(value.toFixed(2)), "end"),
    );
  });
  picture.replaceChildren(
    key.element,
    ...roundNumbers(low, high, (right - left) / 50).flatMap((tick) => [
      stroke(
        [
          [px(tick), top],
          [px(tick), bottom + 3],
        ],
        FAINT,
      ),
      textAt(px(tick), bottom + 12, signed(grouped(tick)), "middle"),
    ]),
    stroke(
      [
        [px(base), top],
        [px(base), bottom + 3],
      ],
      MUTED,
    ),
    ...rows,
    textAt(
      Math.min((left + right) / 2, width - textWidth(label) / 2),
      bottom + 29,
      label,
      "middle",
    ),
  );
  resize(picture, width, bottom + 39);
}
