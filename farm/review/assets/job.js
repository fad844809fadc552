// The pane that shows the selected job.

const NO_DETAILS = { differences: [], noise: [], suggestedMasks: [] };

class JobPane {
  viewer = null;

  constructor(onBack) {
    this.onBack = onBack;
  }

  show(entry) {
    if (entry === this.entry) return;
    this.entry = entry;
    this.viewer?.close();
    const details = detailsOf(entry);
    const job = details && { ...NO_DETAILS, ...details };
    const events = job ? eventsOf(job) : [];
    const visible = job && [...job.media, ...job.baselineMedia].some((media) => media.kind !== "poster");
    this.viewer = visible ? new Viewer(job, events) : null;
    this.heading = el("header");
    this.showHeading();
    fill(
      byId("job"),
      this.heading,
      job && this.problems(job),
      this.viewer?.node ?? this.nothingToSee(),
      job &&
        el(".columns", null, this.timeline(job, events), el("div", null, this.masks(job), this.facts(job))),
    );
    byId("job").scrollTop = 0;
  }

  showHeading() {
    const { entry } = this;
    const status = entry.approved ? "approved" : entry.status;
    const waiting = entry.group.filter(approvable);
    fill(
      this.heading,
      el("button.quiet.back", { onclick: this.onBack }, icon("left"), "All jobs"),
      el(
        ".title",
        null,
        el("span.badge", { "data-status": entry.approved ? "same" : status }, capitalized(status)),
        el("h2", null, entry.name),
        entry.device && el("span.device", null, entry.device),
      ),
      el("p.reason", null, entry.reason),
      approvable(entry) && approveControl("job", [entry]),
      entry.group.length > 1 &&
        el(
          ".group",
          null,
          el(
            "span",
            null,
            "The same change shows in ",
            el("b", null, counted(entry.group.length, "job")),
            ".",
          ),
          waiting.length > 0 && approveControl("group", waiting),
        ),
    );
  }

  problems({ error, warnings }) {
    const where = error?.step ? `Step ${error.step}` : "Error";
    const repeated = error && this.entry.reason.includes(error.message);
    return [
      error && !repeated && notice("failed", where, error.message),
      warnings.map((warning) => notice("changed", "Warning", warning)),
    ];
  }

  nothingToSee() {
    const text = {
      missing: "If it was removed on purpose, approve the batch to take it out of the baseline.",
      unfinished: "Nothing has been recorded yet.",
    };
    return el("p.nothing", null, text[this.entry.status] ?? "This job left no recording.");
  }

  timeline(job, events) {
    const onPick = (event) => {
      this.viewer?.goToEvent(event);
      this.viewer?.node.scrollIntoView({ block: "nearest" });
    };
    return events.length > 0 && section("Timeline", eventTable(job, events, onPick));
  }

  masks({ suggestedMasks }) {
    return (
      suggestedMasks.length > 0 &&
      section(
        "Suggested mask",
        el(
          "p.hint",
          null,
          "These differed between two takes of the same deploy. Add this to the job to leave them out.",
        ),
        copyButton(`mask: ${JSON.stringify(suggestedMasks)}`, { "data-mask": "" }),
      )
    );
  }

  facts(job) {
    const { entry } = this;
    const facts = {
      URL: webLink(entry.url),
      "Ended at": job.finalUrl && job.finalUrl !== entry.url && webLink(job.finalUrl),
      Title: job.title,
      HTTP: job.httpStatus,
      Clock: job.clock && [job.clock, job.clockReason && ` (${job.clockReason})`],
      "Frames lost": job.framesLost,
      Attempts: job.attempts > 1 && job.attempts,
      Browser: job.environment?.browser,
      Job: el("a", { href: `#${entry.anchor}`, title: "A link to this job" }, entry.id),
    };
    const known = Object.entries(facts).filter(([, value]) => value);
    return section(
      "Details",
      el(
        "dl",
        null,
        known.map(([name, value]) => [el("dt", null, name), el("dd", null, value)]),
      ),
    );
  }
}

const section = (title, ...children) => el("section.part", null, el("h3", null, title), children);

const notice = (tone, label, text) =>
  el("p.notice", { "data-status": tone }, el("b", null, label), " ", el("span", null, text));
