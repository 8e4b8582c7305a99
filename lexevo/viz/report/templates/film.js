for (const film of document.querySelectorAll(".film")) {
  const data = JSON.parse(film.querySelector("script").text);
  const { generations, means, sizes, rates, links, linkSets, colors } = data;
  const slider = film.querySelector("input");
  const button = film.querySelector("button");
  const nodes = [...film.querySelectorAll("circle")];
  const labels = [...film.querySelectorAll("text")];
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  let timer = null;
  let pointed = null;

  const show = () => {
    const frame = slider.valueAsNumber;
    rates[frame].forEach((rate, i) => {
      nodes[i].setAttribute("fill", colors[rate] ?? "none");
      for (const part of [nodes[i], labels[i]]) part?.classList.toggle("absent", rate < 0);
    });
    const [edges, arrows] = linkSets[links[frame]];
    film.querySelector(".edges").setAttribute("d", edges);
    film.querySelector(".arrows").setAttribute("d", arrows);
    const generation = generations[frame].toLocaleString("en");
    const size = sizes ? `${sizes[frame].toLocaleString("en")} present · ` : "";
    const state = means[frame] === null ? "died out" : `${size}mean ${percent(means[frame])}`;
    film.querySelector("output").value = `Generation ${generation} · ${state}`;
    slider.setAttribute("aria-valuetext", generation);
    if (pointed !== null) {
      const share = rates[frame][pointed] / (colors.length - 1);
      const rate = share < 0 ? "absent" : percent(share);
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
