// The list of jobs, with its search and filters. Only the rows in view exist, so any length is quick.

const ROW_HEIGHT = 56;
const SPARE_ROWS = 8;

class JobList {
  /** A row is {entry, heads, nested}. One that `heads` a group's matching members stands for the first. */
  rows = [];
  statuses = new Set();
  opened = new Set();
  selected = null;

  constructor(onSelect) {
    this.onSelect = onSelect;
    this.box = byId("list");
    this.box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.box);
    byId("search").addEventListener("input", () => this.refilter());
    fill(
      byId("filters"),
      Object.entries(batch.counts).map(([status, count]) => this.chip(status, count)),
    );
    this.build();
  }

  chip(status, count) {
    const onclick = () => {
      if (!this.statuses.delete(status)) this.statuses.add(status);
      chip.setAttribute("aria-pressed", this.statuses.has(status));
      this.refilter();
    };
    const attributes = { "data-status": status, "aria-pressed": false, onclick };
    const number = el("span.count", null, count.toLocaleString("en"));
    const chip = el("button.chip", attributes, el("span.dot"), capitalized(status), " ", number);
    return chip;
  }

  build() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = (entry) =>
      (!this.statuses.size || this.statuses.has(entry.status)) && (!words.length || matches(entry, words));
    this.rows = [];
    for (const group of batch.groups) {
      const members = group.filter(wanted);
      const nested = members.length > 1;
      if (nested) this.rows.push({ entry: members[0], heads: members });
      if (!nested || this.opened.has(group)) for (const entry of members) this.rows.push({ entry, nested });
    }
    byId("rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    byId("no-rows").hidden = this.rows.length > 0;
    byId("no-rows").textContent = entries.length ? "No job matches." : "This batch has no jobs.";
    this.drawn = new Map();
    fill(byId("rows"));
    this.draw();
  }

  refilter() {
    this.box.scrollTop = 0;
    this.build();
    if (this.rows.length) this.select(this.rows[this.position()] ?? this.rows[0]);
  }

  /** The selected row's index, or -1 when it is filtered out. */
  position() {
    return this.rows.findIndex((row) => this.isSelected(row));
  }

  isSelected(row) {
    return row.entry === this.selected?.entry && !row.heads === !this.selected.heads;
  }

  select(row, { picked = false } = {}) {
    this.selected = row;
    this.scrollToSelected();
    this.onSelect(row.entry, picked);
  }

  scrollToSelected() {
    const top = this.position() * ROW_HEIGHT;
    this.box.scrollTop = clamp(this.box.scrollTop, top + ROW_HEIGHT - this.box.clientHeight, top);
    this.draw();
  }

  move(by) {
    if (this.rows.length) this.select(this.rows[clamp(this.position() + by, 0, this.rows.length - 1)]);
  }

  /** Select an entry, whatever hides it. */
  reveal(entry) {
    this.statuses.clear();
    for (const chip of byId("filters").children) chip.setAttribute("aria-pressed", false);
    byId("search").value = "";
    this.opened.add(entry.group);
    this.build();
    this.select({ entry }, { picked: true });
  }

  toggleGroup() {
    const group = this.selected?.entry.group;
    if (!this.opened.delete(group)) this.opened.add(group);
    this.build();
    const head = this.rows.find((row) => row.entry.group === group);
    if (head) this.select(head);
  }

  /** Rows that stay in view keep their elements, or a touch that is scrolling would lose its target. */
  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(
      this.rows.length,
      first + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS,
    );
    for (const [index, node] of this.drawn) {
      if (index >= first && index < end) continue;
      node.remove();
      this.drawn.delete(index);
    }
    this.box.removeAttribute("aria-activedescendant");
    for (let index = end - 1; index >= first; index--) {
      if (!this.drawn.has(index)) {
        this.drawn.set(index, byId("rows").insertBefore(this.row(index), this.drawn.get(index + 1) ?? null));
      }
      const selected = this.isSelected(this.rows[index]);
      this.drawn.get(index).setAttribute("aria-selected", selected);
      if (selected) this.box.setAttribute("aria-activedescendant", `row-${index}`);
    }
  }

  row(index) {
    const row = this.rows[index];
    const { entry, heads, nested } = row;
    const approved = (heads ?? [entry]).every((member) => member.approved);
    const attributes = {
      id: `row-${index}`,
      role: "treeitem",
      "aria-level": nested ? 2 : 1,
      "aria-expanded": heads && this.opened.has(entry.group),
      "data-status": approved ? "same" : entry.status,
      style: { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` },
      onclick: () => {
        this.select(row, { picked: !heads });
        if (heads) this.toggleGroup();
      },
    };
    const name = heads ? `One change in ${counted(heads.length, "job")}` : entry.name;
    const device = !heads && entry.device && el("span.device", null, entry.device);
    const word = el("span.word", null, approved ? "Approved" : capitalized(entry.status));
    const about = nested || ["same", "new", "recorded"].includes(entry.status) ? entry.url : entry.reason;
    return el(
      ".row",
      attributes,
      heads ? icon("right") : el("span.dot"),
      el(".line", null, el("span.name", null, name), device, word),
      el(".about", null, about),
    );
  }
}
