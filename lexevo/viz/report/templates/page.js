document.querySelectorAll('.picture img[src^="data:image/svg"]').forEach((image, number) => {
  const link = document.createElement("a");
  Object.assign(link, { href: image.src, download: `figure-${number + 1}.svg`, text: "Save SVG" });
  image.nextElementSibling.append(" ", link);
});

for (const film of document.querySelectorAll(".film")) {
  const { generations, means, rates, colors } = JSON.parse(film.querySelector("script").text);
  const slider = film.querySelector("input");
  const button = film.querySelector("button");
  const nodes = [...film.querySelectorAll("circle")];
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  let timer = null;
  let pointed = null;

  const show = () => {
    const frame = slider.valueAsNumber;
    nodes.forEach((node, i) => node.setAttribute("fill", colors[rates[frame][i]]));
    const generation = generations[frame].toLocaleString("en");
    film.querySelector("output").value = `Generation ${generation} · mean ${percent(means[frame])}`;
    slider.setAttribute("aria-valuetext", generation);
    if (pointed !== null) {
      const rate = percent(rates[frame][pointed] / (colors.length - 1));
      film.querySelector(".pointed").textContent = `${nodes[pointed].textContent}: ${rate}`;
    }
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    if (slider.value === slider.max) slider.value = 0;
    button.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      show();
      if (slider.value === slider.max) pause();
    }, Math.min(500, 6000 / generations.length));
    show();
  };

  button.onclick = () => (timer === null ? play() : pause());
  slider.oninput = () => {
    pause();
    show();
  };
  nodes.forEach((node, i) => {
    node.onpointerenter = () => {
      pointed = i;
      show();
    };
  });
  show();
}
