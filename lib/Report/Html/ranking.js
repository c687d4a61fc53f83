// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kernels, slowest first. Only the rows in view exist, since a model can have thousands.

class Ranking {
  static ROW_HEIGHT = 28; // As .row in the style sheet.
  ranked = [];
  listed = [];

  constructor(select) {
    this.select = select;
    this.list = byId("ranking");
    this.list.onscroll = () => this.draw();
    this.list.onkeydown = key => this.step(key);
    byId("filter").oninput = () => this.filter();
    new ResizeObserver(() => this.draw()).observe(this.list);
  }

  show(func) {
    this.func = func;
    this.ranked = [...func.kernels].sort((a, b) => totalTime(b) - totalTime(a))
      .map((kernel, index) => ({kernel, rank: index + 1}));
    this.list.style.flexBasis = `${Math.min(10, this.ranked.length) * Ranking.ROW_HEIGHT}px`;
    byId("filter").value = "";
    this.filter();
  }

  filter() {
    const wanted = byId("filter").value.trim().toLowerCase();
    this.listed = this.ranked.filter(({kernel}) =>
      [kernel.name, kernel.kind, kernel.bound, kernel.location, ...kernel.ops].join(" ").toLowerCase().includes(wanted));
    const all = formatCount(this.ranked.length, "kernel");
    const time = formatTime(sum(this.listed.map(({kernel}) => totalTime(kernel))));
    byId("ranking-note").textContent = (wanted ? `${this.listed.length} of ${all}` : all) +
      (this.ranked.length > 1 ? `, ${time} together. Select one to see its details below.` : "");
    byId("rows").style.height = `${this.listed.length * Ranking.ROW_HEIGHT}px`;
    this.list.scrollTop = 0;
    this.draw();
  }

  position() {
    return this.listed.findIndex(({kernel}) => kernel === this.selected);
  }

  mark(kernel) {
    this.selected = kernel;
    const {list} = this, top = this.position() * Ranking.ROW_HEIGHT;
    if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + Ranking.ROW_HEIGHT - list.clientHeight, top);
    this.draw();
  }

  step(key) {
    const by = {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity}[key.key];
    if (!by || !this.listed.length) return;
    key.preventDefault();
    this.select(this.listed[clamp(this.position() + by, 0, this.listed.length - 1)].kernel);
  }

  draw() {
    const {list} = this, height = Ranking.ROW_HEIGHT;
    const first = Math.max(0, Math.floor(list.scrollTop / height) - 10);
    const rows = this.listed.slice(first, first + Math.ceil(list.clientHeight / height) + 20);
    fill(byId("rows"), rows.map(({kernel, rank}, index) => {
      const time = totalTime(kernel);
      if (kernel === this.selected) list.setAttribute("aria-activedescendant", `rank-${rank}`);
      return html("div", {
        id: `rank-${rank}`, class: "row", role: "option", "aria-selected": kernel === this.selected,
        style: `top: ${(first + index) * height}px`, onclick: () => this.select(kernel),
      },
        html("span", {class: "number muted"}, String(rank)),
        html("span", {title: kernel.name}, dot(kernel.kind), kernel.name, kernel.count > 1 && muted(` × ${kernel.count}`)),
        html("span", {class: "number"}, formatTime(time)),
        html("span", {class: "share wide"}, bar(ratio(time, totalTime(this.ranked[0].kernel)), kernel.kind),
             html("span", {class: "number"}, formatShare(ratio(time, this.func.pipeline_us)))),
        kernel.slow ? html("span", {title: kernel.slow}, `${kernel.bound}, slow`) : muted(kernel.bound));
    }));
  }
}
