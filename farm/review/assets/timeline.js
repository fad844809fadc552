// A job's events, on the scrubber under a clip and as a table.

const EVENT_LABELS = {
  change: "Change",
  noise: "Noise",
  step: "Step",
  exception: "Exception",
  console: "Console",
  request: "Request",
};
// A page in a loop can log without end.
const MAX_MESSAGES = 200;

/** {kind, time, text, ...}, earliest first. */
function eventsOf(job) {
  const difference = (kind) => (item) => ({
    kind,
    time: item.atSeconds,
    text: item.summary,
    difference: item,
  });
  const messages = (kind, items) =>
    items
      .slice(0, MAX_MESSAGES)
      .map((item) => ({ kind, time: item.atSeconds, text: item.message, note: item.url, bad: true }));
  return [
    ...job.steps.map((step) => ({
      kind: "step",
      number: step.step,
      time: step.atSeconds,
      length: step.durationSeconds,
      text: step.label,
      note: step.step === job.error?.step ? job.error.message : step.output,
      bad: !step.ok,
    })),
    ...job.differences.map(difference("change")),
    ...job.noise.map(difference("noise")),
    ...messages("exception", job.pageErrors),
    ...messages("console", job.consoleErrors),
    ...messages("request", job.failedRequests),
  ].sort((one, other) => one.time - other.time);
}

const eventLabel = (event) => [EVENT_LABELS[event.kind], event.number].filter(Boolean).join(" ");
const eventAttributes = (event, onPick) => ({
  "data-kind": event.kind,
  "data-bad": event.bad ? "" : null,
  onclick: () => onPick(event),
});

function eventTable(job, events, onPick) {
  const rows = events.map((event) =>
    el(
      "button.event",
      eventAttributes(event, onPick),
      el("span.time", null, seconds(event.time)),
      el("span.kind", null, eventLabel(event)),
      el("span.text", null, event.text, event.note && el("small", null, event.note)),
    ),
  );
  const lists = [job.pageErrors, job.consoleErrors, job.failedRequests];
  const left = lists.reduce((sum, items) => sum + Math.max(0, items.length - MAX_MESSAGES), 0);
  return el(
    ".events",
    null,
    rows,
    left > 0 && el("p.more", null, `And ${counted(left, "more message")}, in farm status --json.`),
  );
}

class Scrubber {
  constructor(player, events, onPick) {
    this.player = player;
    const { view } = player;
    const place = (time) => player.frameAt(time) / (player.last || 1);
    const inClip = ({ difference, time, length = 0 }) =>
      difference
        ? view.differences.includes(difference) || view.noise.includes(difference)
        : time + length >= view.start && time <= view.start + view.length;
    const mark = (event) => {
      const style = { left: percent(place(event.time)) };
      if (event.kind === "step") style.width = percent(place(event.time + event.length) - place(event.time));
      const title = `${eventLabel(event)}: ${event.text}`;
      // The table has the same events for the keyboard.
      const attributes = { ...eventAttributes(event, onPick), title, style, tabindex: -1 };
      return el("button.mark", attributes, event.kind === "step" && el("span", null, event.text));
    };
    const lane = (name, wanted) => el(`.lane.${name}`, null, events.filter(inClip).filter(wanted).map(mark));

    const oninput = () => player.seek(this.input.valueAsNumber);
    this.input = el("input", { type: "range", min: 0, max: player.last, "aria-label": "Frame", oninput });
    this.play = iconButton("play", "Play", () => player.toggle());
    this.clock = el("span.clock");
    this.speed = el("button.quiet.speed", { title: "Speed", onclick: () => this.changeSpeed() }, "1×");
    this.node = el(
      ".transport",
      null,
      el(
        ".buttons",
        null,
        iconButton("earlier", "Previous frame", () => player.seek(player.frame - 1)),
        this.play,
        iconButton("later", "Next frame", () => player.seek(player.frame + 1)),
        this.speed,
      ),
      el(
        ".track",
        null,
        lane("pins", (event) => event.kind !== "step"),
        this.input,
        lane("steps", (event) => event.kind === "step"),
      ),
      this.clock,
    );
  }

  changeSpeed() {
    const speeds = [1, 2, 0.25, 0.5];
    this.player.speed = speeds[(speeds.indexOf(this.player.speed) + 1) % speeds.length];
    this.speed.textContent = `${this.player.speed}×`;
  }

  show() {
    const { frame, last, time, playing } = this.player;
    this.input.value = frame;
    this.input.setAttribute("aria-valuetext", seconds(time));
    this.input.style.setProperty("--played", percent(frame / (last || 1)));
    fill(this.clock, el("b", null, seconds(time)), el("small", null, `frame ${frame} / ${last}`));
    const label = playing ? "Pause" : "Play";
    // Replacing the icon on every frame would take it from under a click.
    if (this.play.title === label) return;
    this.play.title = this.play.ariaLabel = label;
    fill(this.play, icon(label.toLowerCase()));
  }
}
