const film = document.currentScript.parentElement;
const { nodes, scale, groupNames, stages, frames, events } = JSON.parse(
  film.querySelector("script").text,
);
const [slider, player] = ["input", "button"].map((tag) => film.querySelector(tag));
const network = networkView(film.querySelector(".network"));
const heaviest = Math.max(...stages.flatMap(({ links }) => Math.max(...(links.weights ?? [1]))));
let timer = null;

function show() {
  const { generation, summary, rates, stage } = frames[slider.valueAsNumber];
  network.show({ nodes, scale, groupNames, heaviest, values: rates, ...stages[stage] });
  film.querySelector("output").value = `Generation ${grouped(generation)} · ${summary}`;
  slider.setAttribute("aria-valuetext", grouped(generation));
  film.querySelectorAll(".events li").forEach((item, number) => {
    item.classList.toggle("past", events[number].first <= generation);
  });
}

function pause() {
  clearInterval(timer);
  timer = null;
  player.textContent = "Play";
}

function goTo(frame) {
  pause();
  slider.value = frame;
  show();
}

function play() {
  if (slider.value === slider.max) goTo(0);
  player.textContent = "Pause";
  const next = () => {
    slider.stepUp();
    show();
    if (slider.value === slider.max) pause();
  };
  timer = setInterval(next, Math.min(500, 6000 / frames.length));
}

events.forEach(({ number, first, last, text }, position) => {
  const [from, to] = [first, last].map((time) => frames.findIndex((f) => f.generation >= time));
  const share = (count) => `${(100 * count) / Math.max(frames.length - 1, 1)}%`;
  const mark = button(`${number}`, () => goTo(from), { title: text, "aria-label": text });
  const span = html("span", { style: `left: ${share(from)}; width: ${share(to - from)}` }, mark);
  // Events of one generation stand below each other.
  const row = events.slice(0, position).filter((other) => other.first === first).length;
  film.querySelector(".marks").append(Object.assign(span, { className: row ? "below" : "" }));
});
player.onclick = () => (timer === null ? play() : pause());
slider.oninput = () => goTo(slider.value);
show();
