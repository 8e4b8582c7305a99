// The network's card, and the cards of charts and words beside it.

function textList(parent, tag, attributes = {}) {
  return keyedList(
    parent,
    (_, n) => n,
    () => {
      const element = html(tag, attributes);
      return { element, update: (text) => setText(element, text) };
    },
  );
}

function wordChip(act) {
  const [swatch, text, note] = [html("i"), html("span"), html("small")];
  const element = button([swatch, text, note], null, { class: "word" });
  let concept, pressed;
  // During play, another word may have taken this place by the time that the button is let go.
  element.onpointerdown = () => (pressed = concept);
  element.onclick = ({ detail }) => act("look", "concept", detail ? pressed : concept);
  const update = (word) => {
    [concept, element.title, swatch.hidden] = [word.concept, word.title, !word.color];
    swatch.style.background = word.color ?? "";
    text.classList.toggle("violates", word.violates);
    setText(text, word.text);
    setText(note, word.note ?? "");
  };
  return { element, update };
}

function card(first, act) {
  const [title, note, events] = [html("h2"), html("p"), html("ol")];
  const [holder, words, place] = [
    html("div", { class: "chart" }),
    html("div", { class: "words" }),
    html("span"),
  ];
  const picture = (first.chart || first.bars) && holder.appendChild(drawing(first.name));
  const save = picture && button("Save SVG", () => saveDrawing(picture), { class: "plain" });
  const [back, next] = ["previous", "next"].map((way) =>
    button(way === "next" ? "›" : "‹", () => act("look", "page", way), {
      class: "plain",
      "aria-label": `${way} words`,
    }),
  );
  const pager = html("div", { class: "pager" }, back, place, next);
  const element = html(
    "section",
    { "data-name": first.name },
    html("header", {}, title, save),
    holder,
    words,
    pager,
    events,
    note,
  );
  const [showEvents, showWords] = [
    textList(events, "li"),
    keyedList(
      words,
      (_, n) => n,
      () => wordChip(act),
    ),
  ];
  let [latest, drawn] = [first, null];

  function draw() {
    const [data, width] = [latest.chart ?? latest.bars, holder.clientWidth || 400];
    // An unchanged chart stays, so that its tooltips can open.
    const wanted = JSON.stringify([data, width]);
    if (picture && wanted !== drawn) (latest.chart ? drawChart : drawBars)(picture, data, width);
    drawn = wanted;
  }
  // During play the bars are redrawn, so a press and its release may meet different elements.
  holder.classList.toggle("pickable", Boolean(first.bars?.picks));
  holder.onpointerup = ({ target }) => {
    const name = target.closest(".bar")?.dataset.name;
    if (name && latest.bars.picks) act("look", latest.bars.picks, name);
  };
  onWidth(holder, draw);
  const update = (now) => {
    latest = now;
    setText(title, now.title);
    setText(note, now.note);
    showEvents(
      (now.events ?? []).map(({ text, span }) => (span ? text : `${text} (Still to come.)`)),
    );
    showWords(now.words ?? []);
    pager.hidden = !now.pages;
    if (now.pages) {
      const [from, to, all] = now.pages;
      setText(place, `${grouped(from)} to ${grouped(to)} of ${grouped(all)}`);
      [back.disabled, next.disabled] = [from === 1, to === all];
    }
    draw();
  };
  return { element, update };
}

function networkCard(act) {
  const [title, note, holder] = [html("h2"), html("p"), html("div")];
  const labelled = (name, { input }) => html("label", {}, html("span", {}, name), input);
  const pickers = ["speaker", "wug test", "concept", "pattern", "colour"].map((name) => {
    const field = (["colour", "pattern"].includes(name) ? choice : entry)(name, (text) =>
      act("look", name, text),
    );
    if (name === "wug test") field.input.placeholder = "stem + stem";
    return { name, field, label: labelled(name, field) };
  });
  const finder = button("Find a disputed one", () => act("look", "disputed"));
  const row = html(
    "div",
    { class: "pickers" },
    pickers.map(({ label }) => label),
    finder,
  );
  const network = networkView(holder, (name) => act("look", "speaker", name));
  const update = (now, nodes, links) => {
    setText(title, now.title);
    setText(note, now.note);
    for (const { name, field, label } of pickers) {
      label.hidden = (now[name] ?? null) === null;
      if (!label.hidden)
        field.show(`${now[name]}`, name === "pattern" ? now.patterns : ["violation rate", "age"]);
    }
    [finder.hidden, holder.hidden] = [!("concept" in now), !now.scene];
    if (now.scene) network.show({ ...now.scene, nodes, links });
  };
  return { element: html("section", { class: "network" }, title, note, row, holder), update };
}
