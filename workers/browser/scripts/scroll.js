// Scrolls the element or, with none, whatever scrolls: the window, or the largest panel on screen.
// `pages` counts in that thing's heights. Returns whether it moved or, when `dry` or in a glide, can move.
(element, { dx = 0, dy = 0, pages = 0, ms = 0, dry = false }) => {
  const [axis, side] = dx ? ["X", "Width"] : ["Y", "Height"];
  const range = (node) => node[`scroll${side}`] - node[`client${side}`];
  const overflow = (node) => (node ? getComputedStyle(node)[`overflow${axis}`] : "visible");
  const find = (page) => {
    const root = page.scrollingElement ?? page.documentElement;
    const { innerWidth: width, innerHeight: height } = page.defaultView;
    const locked = /hidden|clip/.test(overflow(page.documentElement) + overflow(page.body));
    const panels = new Set();
    for (const x of [0.5, 0.25, 0.75]) {
      for (const y of [0.5, 0.25, 0.75]) {
        let node = page.elementFromPoint(x * width, y * height);
        for (let inner; (inner = node?.shadowRoot?.elementFromPoint(x * width, y * height)) && inner !== node; ) node = inner;
        for (; node && node !== root && node !== page.documentElement; node = node.assignedSlot ?? node.parentElement ?? node.parentNode?.host) {
          const panel = node.contentDocument?.documentElement ? find(node.contentDocument) : /auto|scroll/.test(overflow(node)) && node;
          if (panel && range(panel) > 1) panels.add(panel);
        }
      }
    }
    const area = (node) => node.clientWidth * node.clientHeight;
    const [panel] = [...panels].sort((a, b) => area(b) - area(a));
    // A window that scrolls by a stray margin is not where an app's content is.
    return panel && (locked || range(root) < Math.min(range(panel), 0.25 * root[`client${side}`])) ? panel : root;
  };
  const target = element ?? find(document);
  const { scrollLeft: left, scrollTop: top } = target;
  dy += Math.round(pages * target.clientHeight);
  const go = (part) =>
    void target.scrollTo({ left: left + Math.round(dx * part), top: top + Math.round(dy * part), behavior: "instant" });
  if (!ms) {
    go(1);
    const moved = target.scrollLeft !== left || target.scrollTop !== top;
    if (dry) go(0);
    return moved;
  }
  const start = performance.now();
  const glide = (now) => {
    go(Math.min(1, Math.max(0, now - start) / ms));
    if (now - start < ms) requestAnimationFrame(glide);
  };
  requestAnimationFrame(glide);
  return range(target) > 0;
}
