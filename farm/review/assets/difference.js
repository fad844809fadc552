// Painting where two pictures differ. A file from disk taints a canvas: it can be drawn to but never read,
// so the arithmetic is done by blend modes.

// Of 255. Two encodings of one picture differ by up to about this much; stills are lossless.
const CLIP_NOISE = 24;
const HIGHLIGHT = "#ff3d8b";

const sizeOf = (picture) => [
  picture.videoWidth ?? picture.naturalWidth,
  picture.videoHeight ?? picture.naturalHeight,
];

function paintDifference(canvas, before, after, noise) {
  const [width, height] = sizeOf(after);
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  const blend = (mode, source) => {
    context.globalCompositeOperation = mode;
    if (typeof source === "string") {
      context.fillStyle = source;
      context.fillRect(0, 0, width, height);
    } else {
      const [ownWidth, ownHeight] = sizeOf(source);
      context.drawImage(source, 0, 0, width, (ownHeight * width) / ownWidth);
    }
  };
  const grey = (level) => `rgb(${level} ${level} ${level})`;

  blend("source-over", "#000");
  blend("source-over", before);
  blend("difference", after);
  // Burning by (255 - n) takes n off each channel. Dodging by white turns whatever is left fully on.
  if (noise) blend("color-burn", grey(255 - noise));
  blend("color-dodge", "#fff");
  // Through grey, so that a change in any one channel lights all three.
  blend("saturation", "#000");
  blend("color-dodge", "#fff");
  blend("multiply", HIGHLIGHT);
  context.globalAlpha = 0.22;
  blend("screen", after);
}
