// A view is one thing to look at: a clip or a still, with its counterpart in the baseline.

/** Clips first, then stills. One that only the baseline has is a view too, since its absence is a change. */
function viewsOf(job) {
  const views = new Map();
  for (const [side, items] of [
    ["after", job.media],
    ["before", job.baselineMedia],
  ]) {
    for (const media of items.filter((item) => item.kind !== "poster")) {
      if (!views.has(media.id)) views.set(media.id, { ...media, clip: media.kind === "video" });
      views.get(media.id)[side] = media;
    }
  }
  const all = [...views.values()];
  const clips = all.filter((view) => view.clip);
  for (const view of all) {
    view.start = view.atSeconds ?? 0;
    view.length = Math.max(view.before?.durationSeconds ?? 0, view.after?.durationSeconds ?? 0);
    view.label = view.clip ? clipLabel(view, clips) : (view.name ?? view.id);
  }
  for (const view of all) {
    view.differences = job.differences.filter((difference) => showsIn(difference, view, clips));
    view.noise = job.noise.filter((difference) => showsIn(difference, view, clips));
  }
  return [...clips, ...all.filter((view) => !view.clip)];
}

function clipLabel(clip, clips) {
  const varies = (key) => clips.some((other) => other[key] !== clip[key]);
  return (
    [varies("take") && `Take ${clip.take}`, varies("tab") && `Tab ${clip.tab}`].filter(Boolean).join(" · ") ||
    "Clip"
  );
}

function showsIn(difference, view, clips) {
  if (!view.clip) return view.kind === "checkpoint" && view.name === difference.checkpoint;
  return view === (clips.find((clip) => clip.id === difference.clip) ?? clipAt(clips, difference.atSeconds));
}

/** The clip that was running at that time, else the last to start before it. */
function clipAt(views, time) {
  const clips = views.filter((view) => view.clip);
  const started = clips.filter((clip) => clip.start <= time);
  return started.findLast((clip) => time <= clip.start + clip.length) ?? started.at(-1) ?? clips[0];
}

/** Where a difference is best seen: in the clip that it names, else its checkpoint, else at its time. */
function viewFor(difference, views) {
  const holding = views.filter(
    (view) => view.differences.includes(difference) || view.noise.includes(difference),
  );
  return (
    holding.find((view) => view.id === difference.clip) ?? holding.find((view) => !view.clip) ?? holding[0]
  );
}
