// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Draws one frame of a Timeline on its canvas.

// The top and the height of a mark within its row.
const BANDS = {work: [2, 14], wait: [7, 4], barrier: [7, 4], handover: [2, 14], elsewhere: [2, 14], critical: [16, 3]};

class TimelinePainter {
  constructor(timeline) {
    const {canvas, scroller} = timeline, style = getComputedStyle(canvas), colours = {};
    this.timeline = timeline;
    this.width = scroller.clientWidth;
    this.height = scroller.clientHeight;
    this.scroll = scroller.scrollTop;
    this.left = NAMES_WIDTH;
    this.right = this.left + timeline.plotWidth;
    this.scale = timeline.plotWidth / timeline.span;
    this.dim = byId("dim").checked;
    this.colour = name => colours[name] ??= style.getPropertyValue(`--${name}`);

    canvas.style.height = `${this.height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  x(ns) { return this.left + (ns - this.timeline.start) * this.scale; }
  top(row) { return PINNED_HEIGHT + row * ROW_HEIGHT - this.scroll; }

  // The part of a stretch of time that is in view, in pixels. The width is negative if there is none.
  extent(start, end) {
    const from = Math.max(this.left, this.x(start));
    return [from, Math.min(this.right, this.x(end)) - from];
  }

  box(colour, x, y, width, height, alpha = 1) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.globalAlpha = alpha;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  // Says whether the text had room.
  text(colour, text, x, y, room = Infinity) {
    if (this.pen.measureText(text).width > room) return false;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(text, x, y);
    return true;
  }

  paint() {
    const {rows, critical, launch, gaps} = this.timeline;
    const first = Math.floor(this.scroll / ROW_HEIGHT);
    const visible = rows.slice(first, first + Math.ceil(this.height / ROW_HEIGHT));
    const ticks = this.ticks();
    for (const [x] of ticks) this.box("track", x, 0, 1, this.height);
    for (const gap of gaps) this.hatch(...this.extent(...gap));
    visible.forEach((row, index) => {
      const y = this.top(first + index);
      if (!row.pipe) {
        this.box("track", 0, y + 1, this.width, ROW_HEIGHT - 2);
        return this.text("text", row.core, 8, y + ROW_HEIGHT / 2);
      }
      this.text("muted", row.pipe, 18, y + ROW_HEIGHT / 2);
      this.lane(row.events, y);
    });
    this.arrows();
    const {hovered, cursor} = this.timeline;
    for (const event of [hovered, cursor.event])
      if (event && event.instruction.kind !== "elsewhere") this.outline(event, this.top(event.lane.row));

    this.box("card", 0, 0, this.width, PINNED_HEIGHT);
    this.box("line", 0, PINNED_HEIGHT - 1, this.width, 1);
    for (const [x, label] of ticks) {
      this.box("line", x, 4, 1, AXIS_HEIGHT - 6);
      this.text("muted", label, x + 4, AXIS_HEIGHT / 2, this.width - x - 4);
    }
    this.text("critical", "Critical path", 8, AXIS_HEIGHT + 10);
    this.stretch("launch", 0, launch);
    for (const gap of gaps) this.stretch("left out", ...gap);
    this.lane(critical, AXIS_HEIGHT, true);
    if (cursor.event && cursor.isOnPath) this.outline(cursor.event, AXIS_HEIGHT);
  }

  // Round moments about 100 pixels apart, as [x, label].
  ticks() {
    const {start, span} = this.timeline, least = 90 / this.scale, power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => power * factor >= least), ticks = [];
    for (let index = Math.ceil(start / step); index * step <= start + span; index++)
      ticks.push([Math.round(this.x(index * step)), formatMoment(index * step, step)]);
    return ticks;
  }

  stretch(label, start, end) {
    const [x, width] = this.extent(start, end);
    if (width <= 0) return;
    this.box("track", x, AXIS_HEIGHT + BANDS.work[0], width, BANDS.work[1]);
    this.text("muted", label, x + 4, AXIS_HEIGHT + 10, width - 6);
  }

  hatch(x, width) {
    if (width <= 0) return;
    const {pen, height} = this;
    pen.save();
    pen.beginPath();
    pen.rect(x, 0, width, height);
    pen.clip();
    pen.beginPath();
    for (let at = x; at < x + width + height; at += 8) {
      pen.moveTo(at, 0);
      pen.lineTo(at - height, height);
    }
    pen.strokeStyle = this.colour("line");
    pen.stroke();
    pen.restore();
  }

  // Events narrower than two pixels shade their column by the share of it that they fill. That
  // bounds the drawing by the width, and a lane that is half idle does not look full.
  lane(events, y, isPath = false) {
    const shades = new Map();
    const mark = (colour, band, x, width, alpha) => {
      if (width >= 2) {
        const seam = band === "work" && width > 4 ? 0.75 : 0;
        return this.box(colour, x, y + BANDS[band][0], width - seam, BANDS[band][1], alpha);
      }
      const key = `${colour} ${alpha}`;
      if (!shades.has(key)) shades.set(key, {colour, band, alpha, columns: new Float32Array(this.width + 2)});
      const {columns} = shades.get(key);
      for (let column = Math.floor(x); column < x + width; column++)
        columns[column] += Math.min(column + 1, x + width) - Math.max(column, x);
    };
    for (const {instruction: {kind, name}, lane, start, end, critical} of events) {
      const [x, width] = this.extent(start, end);
      if (width < 0 || kind === "set") continue;
      const alpha = this.dim && !critical ? 0.15 : 1;
      mark(kind === "work" ? lane.pipe : kind, kind, x, width, alpha);
      // The path only passes through the end of a wait, so a line under all of it would mislead.
      if (isPath || (critical && kind === "work")) mark("critical", "critical", x, width, 1);
      if (kind === "wait" || kind === "barrier" || width <= 30 || alpha < 1) continue;
      const labels = kind === "handover" ? [name, kind] : [name];
      labels.some(label => this.text(kind === "elsewhere" ? "muted" : "on-work", label, x + 3, y + 10, width - 6));
    }
    for (const {colour, band, alpha, columns} of shades.values())
      columns.forEach((share, x) => {
        if (share) this.box(colour, x, y + BANDS[band][0], 1, BANDS[band][1], alpha * Math.min(1, 0.15 + share));
      });
  }

  // Arrows for every wait would bury the lanes, so only the longest in view get one.
  arrows() {
    const {events, critical, hovered, cursor} = this.timeline;
    const inView = ({lane}) => this.top(lane.row) > PINNED_HEIGHT - ROW_HEIGHT && this.top(lane.row) < this.height;
    const waits = events.filter(wait =>
      wait.set && (wait.end - wait.start) * this.scale >= 10 && this.x(wait.end) >= this.left &&
      this.x(wait.set.end) <= this.right && inView(wait) &&
      (!this.dim || wait.critical || wait.set.critical));
    waits.sort((a, b) => (b.end - b.start) - (a.end - a.start));
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, 0, this.width, this.height);
    this.pen.clip();
    for (const wait of waits.slice(0, 120)) this.arrow(wait, "muted");
    for (const step of critical)
      if (step.instruction.kind === "handover" && step.set && (step.end - step.start) * this.scale >= 2)
        this.arrow(step, "critical");
    for (const event of [hovered, cursor.event])
      if (event?.set) this.arrow(event, "accent");
    this.pen.restore();
  }

  arrow(wait, colour) {
    const {pen} = this;
    const [x1, y1, x2, y2] = [wait.set, wait].flatMap(({end, lane}) => [this.x(end), this.top(lane.row) + 9]);
    const angle = Math.atan2(y2 - y1, x2 - x1);
    pen.strokeStyle = pen.fillStyle = this.colour(colour);
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
    pen.beginPath();
    pen.arc(x1, y1, 1.75, 0, 2 * Math.PI);
    pen.moveTo(x2, y2);
    for (const side of [-0.45, 0.45]) pen.lineTo(x2 - 6 * Math.cos(angle + side), y2 - 6 * Math.sin(angle + side));
    pen.fill();
  }

  outline({start, end}, y) {
    const [x, width] = this.extent(start, end);
    if (width < 0) return;
    this.pen.strokeStyle = this.colour("text");
    this.pen.strokeRect(x, y + 1.5, Math.max(1, width), 15);
  }
}
