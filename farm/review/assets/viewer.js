// Looking at one job: which view, in which mode, at which moment.

const MODES = { side: "Side by side", swipe: "Swipe", difference: "Difference" };

/** Kept from job to job. */
const look = { mode: "side", outlines: true, zoom: false };

class Viewer {
  constructor(job, events) {
    this.events = events;
    this.views = viewsOf(job);
    this.differences = job.differences.length ? job.differences : job.noise;
    this.paired = job.baselineMedia.length > 0;
    this.bar = this.toolbar();
    this.body = el(".body");
    this.tabs = this.views.map((view) => this.tab(view, job));
    const strip =
      this.views.length > 1 && el(".strip", { role: "group", "aria-label": "Clips and stills" }, this.tabs);
    this.node = el("section.viewer", null, this.bar, this.body, strip);

    const failure =
      events.find((event) => event.kind === "step" && event.bad) ??
      events.find((event) => event.kind === "exception");
    if (failure && job.error) this.goToTime(failure.time + (failure.length ?? 0));
    else if (this.differences.length) this.goToDifference(this.differences[0]);
    else if (failure) this.goToTime(failure.time);
    else this.open(this.views[0]);
  }

  toolbar() {
    this.modes = Object.entries(MODES).map(([mode, label]) =>
      el("button", { value: mode, onclick: () => this.setLook({ mode }) }, label),
    );
    const toggle = (key, name, label) =>
      el(
        "button.quiet",
        { "aria-label": label, onclick: () => this.setLook({ [key]: !look[key] }) },
        icon(name),
        el("span", null, label),
      );
    this.toggles = {
      outlines: toggle("outlines", "outline", "Outlines"),
      zoom: toggle("zoom", "zoom", "Zoom"),
    };
    this.counter = el("span");
    const stepper = el(
      ".stepper",
      null,
      iconButton("left", "Previous difference", () => this.stepDifference(-1)),
      this.counter,
      iconButton("right", "Next difference", () => this.stepDifference(1)),
    );
    return el(
      ".toolbar",
      null,
      this.paired && el(".segments", { role: "group", "aria-label": "Comparison" }, this.modes),
      this.differences.length > 0 && [this.toggles.outlines, this.toggles.zoom, stepper],
    );
  }

  tab(view, job) {
    const poster = view === this.views[0] && job.media.find((media) => media.kind === "poster");
    const src = view.clip ? poster?.src : view.src;
    const onerror = (event) => event.target.remove();
    const thumbnail = el(
      ".thumbnail",
      null,
      src && el("img", { src, alt: "", loading: "lazy", onerror }),
      view.clip && icon("play"),
    );
    const status = view.differences.length ? null : "flaky";
    const differs =
      view.differences.length + view.noise.length > 0 && el("span.dot", { "data-status": status });
    return el(
      "button.tab",
      { title: view.label, onclick: () => this.open(view) },
      thumbnail,
      el("span.label", null, differs, view.label),
    );
  }

  open(view) {
    if (view === this.view) return;
    this.close();
    this.view = view;
    this.stage = new Stage(view, this.paired);
    this.player = view.clip ? new Player(view, this.stage.pictures, () => this.show()) : null;
    this.scrubber =
      this.player && new Scrubber(this.player, this.events, (event) => this.goToEvent(event, view));
    fill(this.body, this.stage.node, this.scrubber?.node);
    this.views.forEach((other, index) => this.tabs[index].setAttribute("aria-pressed", other === view));
    const tab = this.tabs[this.views.indexOf(view)];
    // After a frame, when a new viewer has been laid out.
    requestAnimationFrame(() =>
      tab.parentNode?.scrollTo({
        left: tab.offsetLeft - tab.parentNode.clientWidth / 2 + tab.offsetWidth / 2,
      }),
    );
    this.player?.seek(this.player.frameAt(view.differences[0]?.atSeconds ?? 0));
    this.show();
  }

  stepView(by) {
    this.open(this.views[clamp(this.views.indexOf(this.view) + by, 0, this.views.length - 1)]);
  }

  stepFrame(by) {
    this.player?.seek(this.player.frame + by);
  }

  stepDifference(by) {
    if (this.differences.length === 0) return;
    const next = (this.differences.indexOf(this.difference) + by) % this.differences.length;
    this.goToDifference(this.differences.at(next));
  }

  goToEvent(event, view) {
    if (event.difference) this.goToDifference(event.difference, view);
    else this.goToTime(event.time, view);
  }

  goToDifference(difference, view = viewFor(difference, this.views)) {
    const index = this.differences.indexOf(difference);
    if (index >= 0) {
      this.difference = difference;
      this.counter.textContent = `Difference ${index + 1} of ${this.differences.length}`;
    }
    this.goToTime(difference.atSeconds, view);
  }

  goToTime(time, view = clipAt(this.views, time)) {
    this.open(view ?? this.view ?? this.views[0]);
    this.player?.seek(this.player.frameAt(time));
  }

  setLook(change) {
    Object.assign(look, change);
    this.show();
  }

  show() {
    this.stage.show({ ...look, zoom: look.zoom && this.differences.length > 0 }, this.player);
    this.scrubber?.show();
    for (const button of this.modes) {
      button.setAttribute("aria-pressed", button.value === this.stage.mode);
      button.disabled = !this.stage.comparable;
    }
    for (const [key, button] of Object.entries(this.toggles)) button.setAttribute("aria-pressed", look[key]);
  }

  close() {
    this.player?.close();
  }
}
