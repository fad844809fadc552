// One clock for a baseline's clip and a new one. Positions are frame numbers, counted from the clips' starts.

const DEFAULT_FPS = 30;
// Further apart than this, a playing clip is put back in step by a seek; nearer, by running faster or slower.
const MAX_DRIFT = 0.3;

const seekable = (video) => video.seekable.length > 0 && video.seekable.end(0) > 0;

/** A server that ignores Range, as some that host CI artifacts do, leaves a clip stuck at its start. */
async function makeSeekable(video) {
  if (seekable(video)) return;
  const copy = await (await fetch(video.src)).blob();
  if (video.hasAttribute("src")) video.src = URL.createObjectURL(copy);
}

class Player {
  frame = 0;
  playing = false;
  speed = 1;

  constructor(view, videos, onChange) {
    Object.assign(this, { view, videos, onChange });
    this.fps = view.fps ?? DEFAULT_FPS;
    this.last = Math.max(0, Math.round(view.length * this.fps) - 1);
    for (const video of videos) {
      for (const event of ["loadedmetadata", "seeked"])
        video.addEventListener(event, () => this.settle(video));
      video.addEventListener("loadeddata", () => makeSeekable(video), { once: true });
    }
  }

  /** On the recording's timeline. */
  get time() {
    return this.view.start + this.frame / this.fps;
  }

  /** The slack covers times that were rounded to milliseconds. */
  frameAt(time) {
    return clamp(Math.floor((time - this.view.start + 0.001) * this.fps), 0, this.last);
  }

  seek(frame) {
    this.playing = false;
    cancelAnimationFrame(this.request);
    this.frame = clamp(frame, 0, this.last);
    for (const video of this.videos) {
      video.pause();
      this.settle(video);
    }
    this.onChange();
  }

  /** The middle of the frame, since at its edge rounding may show a neighbour. A shorter clip holds its end. */
  target(video) {
    return Math.max(0, Math.min(this.frame + 0.5, video.duration * this.fps - 0.5) / this.fps);
  }

  /** One seek at a time, so that dragging the scrubber shows frames on the way. */
  settle(video) {
    if (this.playing || video.seeking || !seekable(video)) return;
    if (Math.abs(video.currentTime - this.target(video)) > 0.001) video.currentTime = this.target(video);
  }

  toggle() {
    if (this.playing) return this.seek(this.frame);
    if (this.frame === this.last) this.seek(0);
    this.playing = true;
    this.follow();
  }

  /** The longest clip sets the time, so the scrubber waits when it buffers. */
  follow() {
    const videos = this.videos.filter((video) => video.readyState && !video.error);
    const [leader] = videos.sort((one, other) => other.duration - one.duration);
    if (leader?.ended && !leader.seeking) return this.seek(this.last);
    if (leader) this.frame = Math.min(this.last, Math.floor(leader.currentTime * this.fps));
    for (const video of videos) {
      const behind = Math.min(leader.currentTime, video.duration) - video.currentTime;
      if (video.ended || video.seeking) continue;
      if (Math.abs(behind) > MAX_DRIFT) video.currentTime = leader.currentTime;
      video.playbackRate = this.speed * (Math.abs(behind) * this.fps < 0.5 ? 1 : 1 + Math.sign(behind) / 5);
      // A pause that comes before playback has begun rejects the promise, and is no fault.
      if (video.paused) video.play().catch(() => {});
    }
    this.onChange();
    this.request = requestAnimationFrame(() => this.follow());
  }

  /** Browsers allow a page only so many decoders, and do not free one just because it left the page. */
  close() {
    cancelAnimationFrame(this.request);
    for (const video of this.videos) {
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
    }
  }
}
