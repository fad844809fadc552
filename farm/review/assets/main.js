// Putting the page together, and keeping its address in step with the selected job.

function showTop() {
  const made =
    batch.createdAt &&
    new Date(batch.createdAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const jobs = entries.filter((entry) => entry.id);
  const about = [counted(jobs.length, "job"), batch.baseline && `baseline ${batch.baseline}`, made];
  const waiting = entries.some(
    (entry) => approvable(entry) || (entry.status === "missing" && !entry.approved),
  );
  const shares = Object.entries(batch.counts).map(([status, count]) =>
    el("span", { "data-status": status, title: `${count} ${status}`, style: { "flex-grow": count } }),
  );
  fill(
    byId("top"),
    batch.homeUrl ? el("a.logo", { href: batch.homeUrl, "aria-label": "All batches" }) : el("span.logo"),
    el("h1", null, batch.suite ?? "Recordings"),
    el(
      "p.about",
      null,
      about.filter(Boolean).map((text, index) => el("span", null, index > 0 && " · ", text)),
    ),
    el(".shares", null, shares),
    waiting && approveControl("batch", jobs),
    iconButton("theme", "Light or dark", switchTheme),
    iconButton("keys", "Keyboard", () => byId("help").showModal()),
  );
}

/** On a phone, the list and the job take turns. */
function showPane(name) {
  document.body.dataset.pane = name;
}

function followAddress() {
  const linked = entries.find((entry) => `#${entry.anchor}` === location.hash);
  if (linked) list.reveal(linked);
  else if (location.hash) say("The linked job is not in this report.", "changed");
  return linked;
}

const pane = new JobPane(() => {
  showPane("list");
  pane.viewer?.stepFrame(0);
  history.replaceState(null, "", "#");
  list.scrollToSelected();
});
let opening = true;
const list = new JobList((entry, picked) => {
  pane.show(entry);
  if (picked) showPane("job");
  if (!opening) history.replaceState(null, "", `#${entry.anchor}`);
});

const [worst] = Object.entries(batch.counts);
document.title = [batch.suite, worst && `${worst[1]} ${worst[0]}`, "Review"].filter(Boolean).join(" · ");
byId("no-script").remove();
showPane("list");
showTop();
fill(
  byId("notices"),
  batch.problem && notice("failed", "Batch", batch.problem),
  batch.warnings.map((warning) => notice("changed", "Warning", warning)),
);
listenToKeys(list, pane);
if (!followAddress()) list.move(1);
opening = false;
list.box.focus();

addEventListener("hashchange", followAddress);
document.addEventListener("approved", () => {
  showTop();
  list.build();
  pane.showHeading();
});
