// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The groups of equal kernels, largest first, each of which opens to list its kernels. Only the
// rows in view exist, since a model can have thousands.

class Ranking {
  static ROW_HEIGHT = 28; // As .row in the style sheet.
  static ROWS_IN_VIEW = 14;
  // A row is {group}, or {group, kernel} for a member of an open group.
  rows = [];

  constructor(select) {
    this.select = select;
    this.list = byId("ranking");
    // Half a row shows that there are more.
    this.list.style.maxHeight = `${(Ranking.ROWS_IN_VIEW + 0.5) * Ranking.ROW_HEIGHT}px`;
    this.list.onscroll = () => this.draw();
    this.list.onkeydown = key => this.press(key);
  }

  // The groups are those of findGroups.
  show(func, groups) {
    this.total = sum(func.kernels.map(totalTime)); // With hidden communication, so that shares add up.
    this.groups = groups;
    this.open = new Set();
    this.selected = null;
    const all = sum(func.kernels.map(countLaunches)), found = sum(groups.map(group => group.count));
    const time = formatTime(sum(groups.map(group => group.pipeline_us)));
    byId("ranking-note").textContent = !groups.length ? "No kernel matches every word of the filter." : all === 1 ? "" :
      `${found < all ? `${found.toLocaleString("en")} of ` : ""}${formatCount(all, "launch", "launches")} in ` +
      `${formatCount(groups.length, "group")} of equal kernels, ${time} together. Select a row for its details.`;
    this.list.scrollTop = 0;
    this.layOut();
  }

  layOut() {
    this.rows = this.groups.flatMap(group =>
      [{group}, ...this.open.has(group) ? group.kernels.map(kernel => ({group, kernel})) : []]);
    byId("rows").style.height = `${this.rows.length * Ranking.ROW_HEIGHT}px`;
    this.draw();
  }

  toggle(group) {
    if (!this.open.delete(group)) this.open.add(group);
    this.layOut();
  }

  // The selected kernel's own row, or else that of its closed group.
  current() {
    const group = this.groups.find(({kernels}) => kernels.includes(this.selected));
    return this.rows.find(row => row.group === group && (!this.open.has(group) || row.kernel === this.selected));
  }

  // A group's row stands for its slowest kernel, so the group opens to show any other.
  mark(kernel) {
    this.selected = kernel;
    const row = this.current();
    if (row && !row.kernel && row.group.kernels[0] !== kernel) this.toggle(row.group);
    this.reveal();
  }

  reveal() {
    const {list} = this, top = this.rows.indexOf(this.current()) * Ranking.ROW_HEIGHT;
    if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + Ranking.ROW_HEIGHT - list.clientHeight, top);
    this.draw();
  }

  press(key) {
    const row = this.current();
    if (!row || hasModifier(key)) return;
    const by = {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity}[key.key];
    const toggles = ["Enter", this.open.has(row.group) ? "ArrowLeft" : "ArrowRight"].includes(key.key);
    if (by) {
      const stops = this.rows.filter(({group, kernel}) => kernel || !this.open.has(group));
      const {group, kernel} = stops[clamp(stops.indexOf(row) + by, 0, stops.length - 1)];
      this.select(kernel ?? group.kernels[0], "stepping");
    } else if (toggles && row.group.kernels.length > 1 && isOnScreen(this.list)) {
      this.toggle(row.group);
      this.reveal();
    } else {
      return; // The key may be one of the timeline's.
    }
    key.preventDefault();
  }

  draw() {
    const {list} = this, height = Ranking.ROW_HEIGHT, current = this.current();
    const first = Math.max(0, Math.floor(list.scrollTop / height) - 10);
    list.removeAttribute("aria-activedescendant");
    fill(byId("rows"), this.rows.slice(first, first + Ranking.ROWS_IN_VIEW + 20).map((row, index) => {
      const {group, kernel} = row, id = `row-${first + index + 1}`;
      if (row === current) list.setAttribute("aria-activedescendant", id);
      return html("div", {
        id, class: "row", role: "treeitem", "aria-level": kernel ? 2 : 1, "aria-selected": row === current,
        ...!kernel && group.kernels.length > 1 && {"aria-expanded": this.open.has(group)},
        style: `top: ${(first + index) * height}px`, onclick: () => this.select(kernel ?? group.kernels[0]),
      }, this.drawCells(row));
    }));
  }

  drawCells({group, kernel: member}) {
    const kernel = member ?? (group.kernels.length === 1 ? group.kernels[0] : null);
    const {name, bound, location} = kernel ?? group;
    const time = kernel ? totalTime(kernel) : group.pipeline_us;
    const slow = (kernel ?? group.kernels.find(one => one.slow))?.slow;
    const work = !member && group.kind === "vector" ? summariseOps(group.kernels[0].ops) : "";
    const cell = (classes, text, title = text) => html("span", {class: classes, title}, text);
    const opener = html("span", {class: "opener", title: "List or hide its kernels", onclick: click => {
      click.stopPropagation();
      this.toggle(group);
    }});
    return [
      cell("number muted roomy", member ? "" : String(group.rank), ""),
      kernel ? html("span", {}) : opener,
      cell("kernel", [dot(group.kind), html("span", {class: "name"}, name), " ",
                      html("span", {class: "work muted wide"}, work)], `${name} ${work}`),
      cell("count number", (kernel ? countLaunches(kernel) : group.count).toLocaleString("en"), ""),
      cell("shapes", member ? "" : group.shapes),
      cell("types roomy", member ? "" : group.types),
      cell("location muted roomier", html("bdi", {}, formatLocation(location)), location),
      cell("time number", formatTime(time), ""),
      html("span", {class: "share"}, bar(ratio(time, this.groups[0].pipeline_us), group.kind),
           html("span", {class: "number"}, formatShare(ratio(time, this.total)))),
      slow ? cell("bound roomy", `${bound}, slow`, slow) : cell("bound roomy muted", bound, ""),
    ];
  }
}

// The name "vector" says nothing of a kernel's work, and neither do views or generic ops.
const summariseOps = ops => [...new Set(ops.map(op => op.split(".").at(-1)))]
  .filter(op => !/^(generic|map|extract_slice)$|shape$/.test(op)).join(", ");
