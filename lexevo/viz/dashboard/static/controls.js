// The sidebar's settings. Elements stay in place from frame to frame, so that no click or typed
// text is lost during play.

/** Keep a child of `parent` for each item. `make(item)` gives its `element` and its `update`. */
function keyedList(parent, keyOf, make) {
  let parts = new Map();
  return (items) => {
    const before = parts;
    parts = new Map(
      items.map((item, n) => [keyOf(item, n), before.get(keyOf(item, n)) ?? make(item)]),
    );
    for (const [key, { element }] of before) if (!parts.has(key)) element.remove();
    [...parts.values()].forEach(({ element, update }, n) => {
      if (parent.children[n] !== element) parent.insertBefore(element, parent.children[n] ?? null);
      update(items[n]);
    });
  };
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/**
 * A text field that reports on Enter, or when it is left, and only if its text was changed. It
 * keeps that text until `onText` has been dealt with, and then shows the value that came of it.
 */
function entry(label, onText, onShow = null) {
  const input = html("input", {
    type: "text",
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
  });
  let [known, typing, pending] = ["", false, 0];
  const show = (text = known) => {
    known = text;
    if (typing || pending) return;
    if (input.value !== text) input.value = text;
    onShow?.();
  };
  const commit = async (text) => {
    typing = false;
    if (text !== known || pending) {
      input.value = text;
      pending++;
      await onText(text);
      pending--;
    }
    show();
  };
  input.oninput = () => (typing = true);
  input.onblur = () => typing && commit(input.value.trim());
  input.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && typing && !isComposing) commit(input.value.trim());
    if (key === "Escape") commit(known);
  };
  const preview = (text) => ([typing, input.value] = [true, text]);
  return { input, show, commit, preview, revert: () => commit(known) };
}

function choice(label, onChoice) {
  const input = html("select", { "aria-label": label });
  let [known, pending] = ["", 0];
  const show = (value, options) => {
    known = value;
    if (`${options}` !== `${[...input.options].map((option) => option.value)}`) {
      input.replaceChildren(...options.map((name) => new Option(name, name)));
    }
    if (!pending && input.value !== value) input.value = value;
  };
  input.onchange = async () => {
    pending++;
    await onChoice(input.value);
    if (!--pending) input.value = known;
  };
  return { input, show };
}

/** It reports when let go. To press its thumb, even with an unsteady hand, changes nothing. */
function slider(label, field) {
  const input = html("input", { type: "range", step: 0.01, "aria-label": `${label} slider` });
  let press = null;
  input.onpointerdown = ({ clientX }) => {
    const { left, width } = input.getBoundingClientRect();
    const thumb = left + 8 + ((width - 16) * (input.value - input.min)) / (input.max - input.min);
    press = { clientX, value: input.value, resting: Math.abs(clientX - thumb) <= 9 };
  };
  input.onpointermove = ({ clientX }) => {
    if (press && Math.abs(clientX - press.clientX) > CLICK_SLACK) press.resting = false;
  };
  input.onkeydown = () => (press = null);
  input.oninput = () => (press?.resting ? (input.value = press.value) : field.preview(input.value));
  input.onchange = () => press?.resting || field.commit(input.value);
  // A thumb that is dragged back to its place sends no change.
  input.onpointerup = () => press?.value === input.value && field.revert();
  return input;
}

function control({ key, options, range }, act) {
  let place; // The slider's ends and value.
  const moveSlider = () => range && Object.assign(track, place);
  const field = (options ? choice : entry)(key, (text) => act("set", key, text), moveSlider);
  const track = range && slider(key, field);
  const note = html("p", { class: "changed" });
  const wide = range || ["network", "language", "seed"].includes(key);
  const element = html(
    "div",
    { class: `control ${range ? "slider" : ""} ${wide ? "wide" : ""}` },
    html("label", {}, html("span", {}, key), field.input),
    track,
    note,
  );
  const update = (now) => {
    place = range && { min: now.range[0], max: now.range[1], value: now.value };
    field.show(now.value, now.options);
    Object.assign(field.input, { disabled: Boolean(now.fixed), placeholder: now.hint ?? "" });
    field.input.setAttribute("aria-invalid", Boolean(now.refused));
    element.title = now.help;
    setText(note, now.note ?? "");
  };
  return { element, update };
}

function settingsPanel(act) {
  const element = html("div", { class: "settings" });
  const sections = keyedList(
    element,
    ([first]) => first.section,
    ([first]) => {
      const fields = html("div", { class: "fields" });
      const update = keyedList(
        fields,
        (item) => item.key,
        (item) => control(item, act),
      );
      return { element: html("div", {}, html("h3", {}, first.section), fields), update };
    },
  );
  const update = (controls) => {
    const names = [...new Set(controls.map((item) => item.section))];
    sections(names.map((name) => controls.filter((item) => item.section === name)));
  };
  return { element, update };
}
