// How many of a clip's frames the page had no chance to draw in the next while.
(fps, ms) =>
  new Promise((resolve) => {
    let first, last, missed = 0;
    const beat = (now) => {
      first ??= last = now;
      missed += Math.max(0, Math.floor(((now - last) * fps) / 1000 + 0.25) - 1);
      last = now;
      if (now - first < ms) requestAnimationFrame(beat);
      else resolve(missed);
    };
    requestAnimationFrame(beat);
  })
