// A point at which the mouse would hit the element, or what is in the way.
(element, { enabled }) => {
  if (enabled && (element.matches(":disabled") || element.closest("[aria-disabled=true]"))) {
    return { problem: "is disabled" };
  }
  const within = (node) => node && (node === element || node.control === element || within(node.assignedSlot ?? node.parentNode ?? node.host));
  const { left, top } = element.getBoundingClientRect();
  let cover = null;
  for (const box of element.getClientRects()) {
    const [x0, x1] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [y0, y1] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    // A sliver at the edge could be hit, but the clip would not show what was clicked.
    if (x1 - x0 < Math.min(box.width, innerWidth) / 2 || y1 - y0 < Math.min(box.height, innerHeight) / 2) continue;
    for (const part of [0.5, 0.15, 0.85]) {
      const [x, y] = [x0 + (x1 - x0) * part, y0 + (y1 - y0) * part];
      const hit = element.getRootNode().elementFromPoint(x, y);
      if (within(hit)) return { x, y, left, top };
      cover ??= hit;
    }
  }
  element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  return { problem: cover ? `is covered by <${cover.localName}${cover.id ? ` id="${cover.id}"` : ""}>` : "is off screen" };
}
