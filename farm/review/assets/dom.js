// Building elements. Strings always become text nodes or attribute values, never markup.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const percent = (fraction) => `${fraction * 100}%`;
const seconds = (value) => `${value.toFixed(2)} s`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capitalized = (word) => word[0].toUpperCase() + word.slice(1);

/** el("button.small", {onclick, title}, ...children). Children that are empty or false are left out. */
function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The policy forbids style attributes, and allows the same through the object model.
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const ICONS = {
  play: "M5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  earlier: "M11.5 4l-4 4 4 4M4.5 4v8",
  later: "M4.5 4l4 4-4 4M11.5 4v8",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  check: "M3 8.5l3.2 3L13 4.5",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  zoom: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3M5.2 7h3.6M7 5.2v3.6",
  outline: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 5l3.7-1.5M8 8.5l5.6-2.3M8 12l5.7-2.4",
  keys: "M1.5 4h13v8.5h-13zM5.5 10h5M4.5 6.8h.01M6.8 6.8h.01M9.2 6.8h.01M11.5 6.8h.01",
  close: "M4 4l8 8M12 4l-8 8",
  swipe: "M6 5L3 8l3 3M10 5l3 3-3 3",
};

function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(space, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  svg.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

function iconButton(name, label, onclick) {
  return el("button.quiet.square", { "aria-label": label, title: label, onclick }, icon(name));
}

/** A link for the web's schemes, and plain text for any other, since a recorded page chooses its URL. */
function webLink(url, text = url) {
  if (!/^https?:\/\//i.test(url)) return el("span", null, text);
  return el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}
