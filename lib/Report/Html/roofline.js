// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The log-log Roofline plot: operations per second against operations per distinct byte of GM.

class Roofline {
  points = [];

  constructor(chip, select) {
    this.chip = chip;
    this.select = select;
    new ResizeObserver(() => this.draw()).observe(byId("roofline"));
  }

  // The groups are those of findGroups. Small points, and each group's slowest kernel, are drawn
  // last, so that they can be clicked.
  show(groups) {
    const kernels = groups.flatMap(group => group.kernels.toReversed().map(kernel => ({kernel, group})));
    this.points = kernels
      .filter(({kernel}) => kernel.operations > 0 && kernel.distinct_bytes > 0 && kernel.pipeline_us > 0)
      .map(({kernel, group}) => {
        const unit = kernel.cores.CUBE > 0 ? "Cube" : "Vector";
        return {
          kernel, unit, radius: 3 + 5 * Math.sqrt(group.pipeline_us / groups[0].pipeline_us),
          intensity: kernel.operations / kernel.distinct_bytes,
          rate: 1e6 * kernel.operations / kernel.pipeline_us,
          peak: 1e6 * ratio(kernel.operations, kernel.rooflines_us[unit.toLowerCase()]),
        };
      });
    const kinds = new Set(this.points.map(({kernel}) => kernel.kind));
    fill(byId("roofline-legend"), [...kinds].map(kind => html("span", {}, dot(kind), kind)));
    const absent = kernels.length - this.points.length;
    byId("roofline-note").textContent = "A larger point's group takes more time. A roof depends on types and ops." +
      (absent ? ` Not plotted: ${formatCount(absent, "kernel")} with no arithmetic or no traffic.` : "");
    this.draw();
  }

  draw() {
    const {points, chip} = this, plot = byId("plot");
    this.overlay = null;
    if (!points.length)
      return fill(plot, svg("text", {x: "50%", y: "50%", "text-anchor": "middle"}, "Nothing to plot"));
    const {width, height} = plot.getBoundingClientRect();
    const box = this.box = {left: 68, right: width - 14, top: 8, bottom: height - 36};
    if (box.right <= box.left) return;

    // The ranges hold every point, and the corner of every roof.
    const memory = chip.memory_gb_per_s * 1e9, l2 = this.l2 = chip.l2_gb_per_s * 1e9;
    const rates = points.flatMap(({rate, peak}) => [rate, peak || rate]);
    const intensities = points.flatMap(({intensity, peak}) => peak ? [intensity, peak / l2, peak / memory] : intensity);
    const x = this.x = logScale(smallest(intensities) / 4, largest(intensities) * 6, box.left, box.right);
    const y = this.y = logScale(smallest(rates) / 4, largest(rates) * 2.5, box.bottom, box.top);

    const slope = (name, bandwidth, dashes) => {
      const from = Math.max(x.low, y.low / bandwidth);
      const to = Math.min(x.high, largest(rates) / bandwidth);
      if (from >= to) return null;
      const [x1, y1, x2, y2] = [x(from), y(from * bandwidth), x(to), y(to * bandwidth)];
      const turn = `translate(${x1} ${y1}) rotate(${Math.atan2(y2 - y1, x2 - x1) * 180 / Math.PI})`;
      return [svg("line", {class: "roof", x1, y1, x2, y2, "stroke-dasharray": dashes ? "5 4" : "none"}),
              svg("text", {class: "label", transform: turn, x: 12, y: -4}, `${name} ${formatBandwidth(bandwidth / 1e9)}`)];
    };
    for (const point of points) [point.x, point.y] = [x(point.intensity), y(point.rate)];
    fill(plot,
      x.ticks(50).map(tick => [
        svg("line", {class: "grid", x1: x(tick), x2: x(tick), y1: box.top, y2: box.bottom}),
        svg("text", {x: x(tick), y: box.bottom + 14, "text-anchor": "middle"}, formatNumber(tick))]),
      y.ticks(24).map(tick => [
        svg("line", {class: "grid", x1: box.left, x2: box.right, y1: y(tick), y2: y(tick)}),
        svg("text", {x: box.left - 6, y: y(tick) + 4, "text-anchor": "end"}, formatRate(tick))]),
      svg("text", {x: (box.left + box.right) / 2, y: height - 4, "text-anchor": "middle"},
          "Operations per distinct byte of GM"),
      slope("L2", l2, true), slope("Memory", memory, false),
      points.map(point => this.drawPoint(point, "point", point.radius)),
      this.overlay = svg("g", {}));
    this.mark(this.selected);
  }

  drawPoint(point, look, radius) {
    const {kernel, x, y, rate, intensity} = point;
    return svg("circle", {
      class: look, cx: x, cy: y, r: radius, fill: colour(kernel.kind),
      ...kernelMark(kernel, this.select, () => {
        const under = this.points.filter(other => Math.hypot(other.x - x, other.y - y) <= radius).length - 1;
        return [`${formatRate(rate)} at ${formatNumber(intensity)} operations per byte`,
                under > 0 && muted(`${formatCount(under, "more kernel")} under this point`)];
      }),
    });
  }

  // The selected kernel's point is ringed, and lies on top. Each unit gets one roof: that of the
  // selected kernel, else that of its largest group.
  mark(kernel) {
    this.selected = kernel;
    if (!this.overlay) return;
    const {x, y, box} = this, chosen = this.points.find(point => point.kernel === kernel);
    const roofs = ["Cube", "Vector"]
      .map(unit => [chosen, ...this.points].find(point => point?.unit === unit && point.peak)).filter(Boolean)
      .sort((a, b) => b.peak - a.peak);
    fill(this.overlay,
      roofs.map(({unit, peak}, index) => [
        svg("line", {class: "roof", x1: x(peak / this.l2), x2: box.right, y1: y(peak), y2: y(peak),
                     style: `stroke: ${colour(unit.toLowerCase())}`}),
        svg("text", {class: "label", x: box.right, y: y(peak) + (index ? 13 : -5), "text-anchor": "end"},
            `${unit} ${formatRate(peak)}`)]),
      chosen && this.drawPoint(chosen, "ring", chosen.radius + 1.5));
  }
}

// Maps [low, high] to the pixels [from, to]. Its ticks are round, and at least `spacing` pixels apart.
function logScale(low, high, from, to) {
  const decade = (to - from) / Math.log10(high / low);
  const ticks = spacing => {
    const decades = spacing / Math.abs(decade), factors = decades < 0.3 ? [1, 2, 5] : [1], values = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades))
      values.push(...factors.map(factor => factor * 10 ** power));
    return values.filter(value => value >= low && value <= high);
  };
  return Object.assign(value => from + decade * Math.log10(value / low), {low, high, ticks});
}
