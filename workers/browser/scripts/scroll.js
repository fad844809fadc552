// Scrolls the element or, with none, whatever scrolls: the window, or the largest panel on screen.
// `pages` is a tour's stride, in that thing's heights: a tour goes through each large panel that it meets,
// and the window too. Returns whether it moved or, when `dry` or in a glide, can move.
(element, { dx = 0, dy = 0, pages = 0, ms = 0, dry = false }) => {
  const [axis, side] = dx ? ["X", "Width"] : ["Y", "Height"];
  const range = (node) => node[`scroll${side}`] - node[`client${side}`];
  const overflow = (node) => (node ? getComputedStyle(node)[`overflow${axis}`] : "visible");
  const locked = (page) => /hidden|clip/.test(overflow(page.documentElement) + overflow(page.body));
  const STRAY_PIXELS = 32, LARGE = 1 / 3;
  // The part of each panel that is on screen.
  const shown = new Map();
  const find = (page) => {
    const root = page.scrollingElement ?? page.documentElement;
    const { innerWidth: width, innerHeight: height } = page.defaultView;
    const panels = new Set();
    for (const x of [0.5, 0.25, 0.75]) {
      for (const y of [0.5, 0.25, 0.75]) {
        let node = page.elementFromPoint(x * width, y * height);
        for (let inner; (inner = node?.shadowRoot?.elementFromPoint(x * width, y * height)) && inner !== node; ) node = inner;
        for (; node && node !== root && node !== page.documentElement; node = node.assignedSlot ?? node.parentElement ?? node.parentNode?.host) {
          const panel = node.contentDocument?.documentElement ? find(node.contentDocument) : /auto|scroll/.test(overflow(node)) && node;
          if (!panel || range(panel) <= 1) continue;
          panels.add(panel);
          if (page !== document) continue;
          const box = node.getBoundingClientRect();
          const high = Math.min(box.bottom, height) - Math.max(box.top, 0);
          shown.set(panel, { high, share: (high * Math.min(box.width, width)) / (width * height) });
        }
      }
    }
    const area = (node) => node.clientWidth * node.clientHeight;
    const [panel] = [...panels].sort((a, b) => area(b) - area(a));
    // A window that scrolls by a stray margin is not where an app's content is.
    return panel && (locked(page) || range(root) < Math.min(range(panel), 0.25 * root[`client${side}`])) ? panel : root;
  };
  let target = element ?? find(document);
  if (pages) {
    const large = [...shown.keys()].filter((panel) => shown.get(panel).share >= LARGE);
    const stops = [...large, target, document.scrollingElement ?? document.documentElement];
    const goesOn = (node) => {
      const { scrollTop: top } = node;
      node.scrollTo({ top: top + node.clientHeight, behavior: "instant" });
      const moved = node.scrollTop !== top;
      node.scrollTo({ top, behavior: "instant" });
      return moved;
    };
    const worth = (node) => node === target || (range(node) > STRAY_PIXELS && (shown.has(node) || !locked(document)));
    const worthy = [...new Set(stops)].filter(worth);
    if (worthy.length > 1) target = worthy.find(goesOn) ?? target;
    dy = Math.round(pages * Math.min(target.clientHeight, shown.get(target)?.high ?? Infinity));
  }
  const { scrollLeft: left, scrollTop: top } = target;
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
