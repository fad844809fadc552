// The keyboard, and the dialog that lists it.

function listenToKeys(list, pane) {
  const viewer = (act) => (event) => pane.viewer && act(pane.viewer, event);
  const click = (scope) => () => document.querySelector(`[data-approve=${scope}]`)?.click();
  const frames = (by) => viewer((it, event) => it.stepFrame(event.shiftKey ? by * 10 : by));
  const mode = (name) => viewer((it) => it.setLook({ mode: name }));
  const help = byId("help");
  const bindings = [
    ["Next or previous job", { j: () => list.move(1), k: () => list.move(-1) }],
    ["Open or close a group", { g: () => list.toggleGroup() }],
    ["Search", { "/": () => byId("search").select() }],
    ["Play or pause", { " ": viewer((it) => it.player?.toggle()) }],
    ["One frame, or ten with Shift", { ArrowLeft: frames(-1), ArrowRight: frames(1) }],
    [
      "Next or previous difference",
      { n: viewer((it) => it.stepDifference(1)), p: viewer((it) => it.stepDifference(-1)) },
    ],
    [
      "Previous or next clip or still",
      { "[": viewer((it) => it.stepView(-1)), "]": viewer((it) => it.stepView(1)) },
    ],
    ["Side by side, swipe, difference", { 1: mode("side"), 2: mode("swipe"), 3: mode("difference") }],
    ["Outlines", { o: viewer((it) => it.setLook({ outlines: !look.outlines })) }],
    ["Zoom to the change", { z: viewer((it) => it.setLook({ zoom: !look.zoom })) }],
    [batch.approveUrl ? "Approve the job" : "Copy the job's approve command", { a: click("job") }],
    ["The same for its group", { A: click("group") }],
    ["Light or dark", { t: switchTheme }],
    ["These keys", { "?": () => help.showModal() }],
  ];
  const actions = Object.assign({}, ...bindings.map(([, keys]) => keys));
  const inList = {
    ArrowDown: actions.j,
    ArrowUp: actions.k,
    Home: () => list.move(-Infinity),
    End: () => list.move(Infinity),
    Enter: () =>
      list.selected?.heads
        ? list.toggleGroup()
        : list.selected && list.select(list.selected, { picked: true }),
  };
  const leaveSearch = () => list.box.focus();
  const inSearch = { Enter: leaveSearch, ArrowDown: leaveSearch };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    // AltGr, which some layouts need for brackets, arrives as Ctrl and Alt.
    const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (chord || event.isComposing || help.open || keptBy(target, key)) return;
    const action =
      target.id === "search" ? inSearch[key] : (target === list.box && inList[key]) || actions[key];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
  // After a click by pointer, Space should play, not press that button again.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

  const names = { " ": "Space", ArrowLeft: "←", ArrowRight: "→" };
  const line = ([label, keys]) => [
    el(
      "dt",
      null,
      Object.keys(keys).map((key) => el("kbd", null, names[key] ?? key)),
    ),
    el("dd", null, label),
  ];
  const heading = el(
    "header",
    null,
    el("h2", null, "Keyboard"),
    iconButton("close", "Close", () => help.close()),
  );
  fill(help, heading, el("dl", null, bindings.map(line)));
}

/** Keys that the focused control has its own use for. */
function keptBy(target, key) {
  return key === " " ? target.matches("button") : key.startsWith("Arrow") && target.matches(".swipe input");
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}
