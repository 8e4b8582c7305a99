// The whole page. `ask` sends a message to the page's session, and gives a promise of the reply.
const TABS = ["Community", "Patterns", "Speaker", "Concept"];
const MILLISECONDS_WHILE_BUSY = 40;
const MILLISECONDS_WHILE_WAITING = 600;

function playerPanel(act) {
  let playing = false;
  const name = html("p");
  const play = button("▶", () => act(playing ? "stop" : "play"), { title: "Play or pause" });
  const [reset, step] = [button("Reset", () => act("reset")), button("Step", () => act("step"))];
  const stride = choice("generations a step", (text) => act("stride", text));
  const [bar, doing] = [
    html("progress", { "aria-label": "Progress" }),
    html("span", { role: "status" }),
  ];
  const stop = button("Stop", () => act("stop"), { class: "plain" });
  const extend = button("", () => act("extend"));
  const back = button("", () => act("back"), { class: "plain" });
  const element = html(
    "div",
    { class: "player" },
    html("header", {}, html("h1", {}, "lexevo"), name),
    html("div", { class: "buttons" }, reset, play, step),
    html("label", {}, html("span", {}, "generations a step"), stride.input),
    // Its height is fixed, so that nothing moves under the pointer.
    html("div", { class: "activity" }, html("div", {}, doing, bar), stop, extend),
  );

  function update(player, status) {
    const { progress, task } = status;
    playing = status.playing;
    setText(play, playing ? "❚❚" : "▶");
    const stepping = progress && progress[2] - progress[0] > 1;
    setText(doing, task || (progress ? `Generation ${grouped(progress[1])}` : ""));
    [bar.hidden, stop.hidden] = [!(task || progress), !progress];
    if (stepping && !task)
      [bar.max, bar.value] = [progress[2] - progress[0], progress[1] - progress[0]];
    else bar.removeAttribute("value");
    setText(
      extend,
      player?.extension && !task ? `Run ${grouped(player.extension)} more generations` : "",
    );
    setText(
      back,
      player?.earlier ? `Back to the last run, at generation ${grouped(player.earlier)}` : "",
    );
    if (!player) return;
    setText(name, player.name);
    [play.disabled, step.disabled] = [!player.running, !player.running || playing];
    stride.show(`${player.stride}`, player.strides.map(String));
  }
  return { element, back, update };
}

function keepingPanel(act) {
  const [code, note] = [html("code"), html("p")];
  const saver = (text, kind) => button(text, () => act("export", kind));
  const scenario = saver("Save scenario file", "scenario");
  const savers = [scenario, saver("Save results", "results"), saver("Save report", "report")];
  const element = html(
    "section",
    { class: "keeping" },
    html("h2", {}, "Repeat this run"),
    html("pre", {}, code),
    html("div", { class: "pickers" }, savers),
    note,
  );
  const update = ({ text, python }) => {
    setText(code, text);
    scenario.hidden = python;
    const objects = python
      ? "The call names your own Python objects, so run it where they are defined. "
      : "";
    setText(note, `${objects}The results and the report cover the generations so far.`);
  };
  return { element, update };
}

function dashboard(root, ask) {
  const [parts, seen] = [{}, {}];
  let [conversation, timer, waiting] = [Promise.resolve(), null, []];

  /** Messages go one at a time, in order. The promise is kept once the action has been dealt with. */
  function act(action, ...values) {
    return new Promise((resolve) => {
      conversation = conversation.then(async () => {
        clearTimeout(timer);
        waiting.push(resolve);
        try {
          hear(await ask({ action, arguments: values, seen }));
        } catch (error) {
          showProblems([
            `The dashboard does not answer. Is lexevo still running? (${error.message})`,
          ]);
          waiting.splice(0).forEach((settle) => settle());
        }
      });
    });
  }

  const [player, settings, keeping] = [playerPanel(act), settingsPanel(act), keepingPanel(act)];
  const [network, stack] = [networkCard(act), html("div", { class: "stack" })];
  const [lead, more, notices, problems] = [
    html("p", { class: "lead" }),
    html("div"),
    html("div"),
    html("div"),
  ];
  const figures = html("div", { class: "figures" });
  const tabs = TABS.map((name) => button(name, () => act("look", "tab", name), { role: "tab" }));
  const main = html(
    "main",
    { hidden: "" },
    lead,
    html("details", {}, html("summary", {}, "About this model"), more),
    notices,
    figures,
    html("nav", {}, html("div", { role: "tablist" }, tabs), player.back),
    html("div", { class: "panels" }, network.element, stack),
    keeping.element,
  );
  root.classList.add("lexevo");
  root.append(
    html(
      "div",
      { class: "frame" },
      player.element,
      html("div", { class: "page" }, problems, main),
      settings.element,
    ),
  );

  const showProblems = textList(problems, "p", { role: "alert" });
  const [showMore, showNotices] = [
    textList(more, "p"),
    textList(notices, "p", { class: "notice" }),
  ];
  const showCards = keyedList(
    stack,
    (item) => item.name,
    (item) => card(item, act),
  );
  const showFigures = keyedList(
    figures,
    (_, n) => n,
    () => {
      const [name, text] = [html("p"), html("b")];
      const element = html("div", {}, name, text);
      const update = (figure) => {
        setText(name, figure.name);
        setText(text, figure.text);
        element.title = figure.help;
      };
      return { element, update };
    },
  );

  function hear(reply) {
    for (const [name, [number, part]] of Object.entries(reply.parts))
      [seen[name], parts[name]] = [number, part];
    const fresh = (name) => name in reply.parts;
    main.hidden = !parts.view;
    player.update(parts.player, reply);
    showProblems([reply.problem, ...(parts.player?.problems ?? [])].filter(Boolean));
    if (fresh("introduction")) {
      setText(lead, parts.introduction.lead);
      showMore(parts.introduction.more);
      showNotices(parts.introduction.notices);
    }
    if (fresh("controls")) settings.update(parts.controls);
    if (fresh("figures")) showFigures(parts.figures);
    if (fresh("repetition")) keeping.update(parts.repetition);
    if (["view", "nodes", "links"].some(fresh)) {
      tabs.forEach((tab, n) => {
        tab.hidden = !parts.view.tabs.includes(TABS[n]);
        tab.setAttribute("aria-selected", TABS[n] === parts.view.tab);
      });
      network.update(parts.view.network, parts.nodes, parts.links);
      showCards(parts.view.cards);
    }
    if (reply.file) {
      const bytes = Uint8Array.from(atob(reply.file.content), (letter) => letter.charCodeAt(0));
      saveFile(reply.file.name, bytes, "application/octet-stream");
    }
    if (!reply.waiting) waiting.splice(0).forEach((settle) => settle());
    const busy = reply.waiting || Boolean(reply.progress);
    root.setAttribute("aria-busy", busy);
    if (busy || reply.awaited)
      timer = setTimeout(act, busy ? MILLISECONDS_WHILE_BUSY : MILLISECONDS_WHILE_WAITING);
  }
  act();
}
