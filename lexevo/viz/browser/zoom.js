// Zooming and panning. A point at x in the whole drawing is shown at view.x + view.scale * x.
const MOST_ZOOM = 40;
const CLICK_SLACK = 4;
let lastScroll = -Infinity;
addEventListener("scroll", (event) => (lastScroll = event.timeStamp), { capture: true });

/** `size` gives the width and height in view. `onClick` hears only of clicks that are not drags. */
function zoomable(surface, size, onChange, onClick) {
  const view = { scale: 1, x: 0, y: 0 };
  let drag = null;

  function moveTo(scale, x, y) {
    const [width, height] = size();
    view.scale = scale;
    view.x = clamp(x, width * (1 - scale), 0);
    view.y = clamp(y, height * (1 - scale), 0);
    // Until it is zoomed, a finger on the drawing scrolls the page.
    surface.classList.toggle("zoomed", scale > 1);
    onChange();
  }
  function zoom(factor, [x, y] = size().map((length) => length / 2)) {
    const scale = clamp(view.scale * factor, 1, MOST_ZOOM);
    const ratio = scale / view.scale;
    moveTo(scale, x - ratio * (x - view.x), y - ratio * (y - view.y));
  }
  function pointOf(event) {
    const box = surface.getBoundingClientRect();
    const ratio = size()[0] / box.width;
    return [(event.clientX - box.left) * ratio, (event.clientY - box.top) * ratio];
  }

  const onWheel = (event) => {
    // The wheel still scrolls a page that is on its way past the drawing.
    const passing = event.timeStamp - lastScroll < 400 || (view.scale === 1 && event.deltaY > 0);
    if (passing && !event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -120, 120) / 300), pointOf(event));
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
  surface.addEventListener("pointerdown", (event) => {
    drag = event.button ? null : { from: pointOf(event), x: view.x, y: view.y, moved: false };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [dx, dy] = pointOf(event).map((at, axis) => at - drag.from[axis]);
    drag.moved ||= Math.hypot(dx, dy) > CLICK_SLACK;
    if (drag.moved && view.scale > 1) moveTo(view.scale, drag.x + dx, drag.y + dy);
  });
  surface.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) onClick(pointOf(event));
    drag = null;
  });
  surface.addEventListener("pointercancel", () => (drag = null));

  const buttons = [
    button("+", () => zoom(1.6), { "aria-label": "Zoom in", title: "Zoom in" }),
    button("−", () => zoom(1 / 1.6), { "aria-label": "Zoom out", title: "Zoom out" }),
    button("Show all", () => zoom(0)),
  ];
  return { view, buttons, pointOf };
}
