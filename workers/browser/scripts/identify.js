// A short CSS selector for the smallest element that holds a region, given as fractions of the viewport.
({ x, y, width, height }) => {
  const [left, top, w, h] = [x * innerWidth, y * innerHeight, width * innerWidth, height * innerHeight];
  const holds = (node) => {
    const box = node.getBoundingClientRect();
    const across = Math.min(box.right, left + w) - Math.max(box.left, left);
    const down = Math.min(box.bottom, top + h) - Math.max(box.top, top);
    // Regions are rounded outwards to whole blocks.
    return across >= w - 32 && down >= h - 32;
  };
  let node = document.elementFromPoint(left + w / 2, top + h / 2);
  while (node && !holds(node)) node = node.parentElement;
  const parts = [];
  for (; node && node !== document.body && node !== document.documentElement; node = node.parentElement) {
    const testId = node.getAttribute("data-testid");
    const own = node.id
      ? `#${CSS.escape(node.id)}`
      : testId
        ? `[data-testid=${JSON.stringify(testId)}]`
        : node.localName + [...node.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`).join("");
    const siblings = [...node.parentElement.children];
    const shared = siblings.filter((other) => other.matches(own)).length > 1;
    parts.unshift(shared ? `${own}:nth-child(${siblings.indexOf(node) + 1})` : own);
    if (document.querySelectorAll(parts.join(" > ")).length === 1) break;
  }
  return parts.join(" > ") || null;
}
