// The pictures of one view: side by side, under a swipe, or as their difference. The modes are styles of the
// same elements, so changing between them keeps the moment.

// Pages move, so a region of a clip is only outlined for a short while after its moment.
const OUTLINE_SECONDS = 0.5;
const MAX_ZOOM = 4;

class Stage {
  /** `paired`: the job has a baseline, so a side that lacks this view says so. */
  constructor(view, paired) {
    this.view = view;
    this.sides = (paired ? ["before", "after"] : ["after"]).map((side) => this.side(side, paired));
    this.pictures = this.sides.map((side) => side.picture).filter(Boolean);
    this.comparable = this.pictures.length === 2;
    this.canvas = el("canvas", { role: "img", "aria-label": "Where the two differ" });
    this.sides.at(-1).regions.before(this.canvas);
    const ratio = (view.width ?? 16) / (view.height ?? 9);
    const attributes = { "data-wide": ratio > 1 ? "" : null, style: { "--ratio": ratio } };
    this.node = el(
      ".stage",
      attributes,
      this.sides.map((side) => side.node),
      this.swipe(),
    );
  }

  side(side, paired) {
    const media = this.view[side];
    const label = side === "before" ? "Baseline" : paired ? "New" : "Recording";
    const absent = side === "before" ? "Not in the baseline." : "Not in this recording.";
    const note = el("p.absent", null, media ? !media.src && "This file was not fetched." : absent);
    const picture = media?.src && this.picture(media.src, label, note);
    const regions = el(".regions");
    const layers = el(".layers", null, picture, regions);
    const file = picture && el("a", { href: media.src, target: "_blank", rel: "noreferrer" }, "Open file");
    const caption = el("figcaption", null, el("b", null, label), file);
    const node = el(`figure.${side}`, null, caption, el(".screen", null, layers, note));
    return { node, picture, regions, layers };
  }

  picture(src, label, note) {
    const onerror = () => {
      if (!picture.hasAttribute("src")) return;
      picture.hidden = true;
      note.textContent =
        "This file could not be shown. It may have been moved, or its link may have expired.";
    };
    const paint = () => this.paint();
    const picture = this.view.clip
      ? el("video", {
          src,
          preload: "auto",
          playsinline: "",
          "aria-label": label,
          onerror,
          onloadeddata: paint,
          onseeked: paint,
        })
      : el("img", { src, alt: label, draggable: false, onerror, onload: paint });
    if (this.view.clip) picture.muted = true;
    return picture;
  }

  swipe() {
    const oninput = () => this.node.style.setProperty("--swipe", `${input.value}%`);
    const input = el("input", { type: "range", min: 0, max: 100, value: 50, "aria-label": "Swipe", oninput });
    return el(".swipe", null, input, el(".divider", null, el("span", null, icon("swipe"))));
  }

  /** A still has no player, and all its regions show. */
  show({ mode, outlines, zoom }, player) {
    this.mode = this.node.dataset.mode = this.comparable ? mode : "side";
    const current = (difference) => {
      const since = player ? player.frame - player.frameAt(difference.atSeconds) : 0;
      return difference.region && since >= 0 && since <= OUTLINE_SECONDS * (player?.fps ?? 0);
    };
    const changes = this.view.differences.filter(current).map(({ region }) => region);
    const noise = this.view.noise.filter(current).map(({ region }) => region);
    // The zoom stays where it was while the clip moves on, so that a change can be followed.
    this.focus = changes.at(-1) ?? noise.at(-1) ?? this.focus;
    for (const { regions, layers } of this.sides) {
      fill(regions, outlines && [noise.map(outline(".region.noise")), changes.map(outline(".region"))]);
      Object.assign(
        layers.style,
        zoomedBox(zoom && (this.focus ?? { x: 0.3, y: 0.3, width: 0.4, height: 0.4 })),
      );
    }
    this.paint();
  }

  paint() {
    const ready = (picture) =>
      this.view.clip ? picture.readyState >= 2 && !picture.seeking : picture.naturalWidth;
    if (this.mode !== "difference" || !this.pictures.every(ready)) return;
    paintDifference(this.canvas, ...this.pictures, this.view.clip ? CLIP_NOISE : 0);
  }
}

const outline =
  (selector) =>
  ({ x, y, width, height }) =>
    el(selector, {
      style: {
        "--left": percent(x),
        "--top": percent(y),
        "--right": percent(1 - x - width),
        "--bottom": percent(1 - y - height),
      },
    });

/** Where the picture lies in its frame so that the region is large and as central as the edges allow. */
function zoomedBox(region) {
  if (!region) return { left: "", top: "", width: "", height: "" };
  const scale = clamp(0.7 / Math.max(region.width, region.height), 1, MAX_ZOOM);
  const offset = (start, size) => percent(clamp(0.5 - (start + size / 2) * scale, 1 - scale, 0));
  const size = percent(scale);
  return {
    left: offset(region.x, region.width),
    top: offset(region.y, region.height),
    width: size,
    height: size,
  };
}
