// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The timeline's rows, its window of time, and the input that moves it. timeline_painter.js draws it.

const NAMES_WIDTH = 96, AXIS_HEIGHT = 22, ROW_HEIGHT = 20;
// The axis and the critical path's row stay in view while the lanes scroll.
const PINNED_HEIGHT = AXIS_HEIGHT + ROW_HEIGHT + 2;

class Timeline {
  constructor(data) {
    this.data = data;
    this.canvas = byId("canvas");
    this.scroller = byId("lanes");
    this.listen();
  }

  // Of kernels that run alike, as in the layers of a model, only one has a timeline.
  find(kernel) {
    const owner = timeline => this.data.report.functions[timeline.function].kernels[timeline.kernel];
    const signature = k => JSON.stringify([k.ops, k.pipeline_us, k.instructions, k.pipes_us, k.bytes, k.tiling]);
    const {timelines} = this.data;
    const timeline = timelines.find(one => owner(one) === kernel) ??
                     timelines.find(one => signature(owner(one)) === signature(kernel));
    return timeline ? [timeline, owner(timeline)] : [];
  }

  show(kernel) {
    const [timeline, owner] = this.find(kernel);
    const empty = !timeline?.events.length;
    const notes = !timeline ? ["Only the slowest kernels have a timeline in this file."] : [
      owner !== kernel && `This is the timeline of ${owner.name}, which has the same figures. Its locations may differ.`,
      empty && "This kernel has no events to show.", ...timeline.notes];
    fill(byId("timeline-notes"), notes.map(text => text && html("p", {}, text)));
    byId("chart").hidden = byId("controls").hidden = empty;
    this.rows = this.hovered = null;
    if (empty) return;

    this.layOut(timeline);
    this.gaps = timeline.gaps;
    this.launch = 1000 * kernel.launch_us;
    this.length = Math.max(1, 1000 * kernel.pipeline_us, largest(this.events.map(event => event.end)));
    byId("gap-key").hidden = !this.gaps.length;
    // It opens at the group of cores that ends the kernel, whose Cube core comes first.
    const group = lane => lane?.core.split(".")[0], last = group(this.critical.at(-1)?.lane);
    this.scroller.scrollTop = ROW_HEIGHT * this.rows.findIndex(row => group(row) === last);
    // If most of the kernel is left out, its events would be a sliver of the whole.
    const sparse = sum(this.gaps.map(([start, end]) => end - start)) > this.length / 2;
    this.view(0, sparse ? clamp(1.1 * this.gaps[0][0], 1, this.length) : this.length);
  }

  // Each core gets a row for its name, then one for each of its pipes.
  layOut(timeline) {
    const lanes = timeline.lanes.map(([core, pipe]) => ({core, pipe, events: []}));
    this.events = timeline.events.map(([lane, instruction, start, end, bytes, set, critical]) =>
      ({lane: lanes[lane], instruction: timeline.instructions[instruction], start, end, bytes, set, critical}));
    for (const event of this.events) event.lane.events.push(event);
    this.critical = this.events.filter(event => event.critical && event.instruction.kind === "work");

    const flow = ["SCALAR", "MTE2", "MTE1", "CUBE", "VEC", "FIXPIPE", "MTE3"];
    const {compare} = new Intl.Collator("en", {numeric: true});
    lanes.sort((a, b) => compare(a.core, b.core) || flow.indexOf(a.pipe) - flow.indexOf(b.pipe));
    this.rows = [];
    for (const lane of lanes) {
      if (lane.core !== this.rows.at(-1)?.core) this.rows.push({core: lane.core});
      lane.row = this.rows.push(lane) - 1;
    }
    byId("extent").style.height = `${PINNED_HEIGHT + this.rows.length * ROW_HEIGHT + 4}px`;
  }

  get plotWidth() { return Math.max(1, this.scroller.clientWidth - NAMES_WIDTH - 8); }

  view(start, span) {
    this.span = span;
    this.start = clamp(start, 0, this.length - span);
    const moment = ns => formatMoment(ns, span / 100);
    byId("range").textContent = `${moment(this.start)} to ${moment(this.start + span)}`;
    this.hover(null);
  }

  // The moment at the share `anchor` of the width stays in place.
  zoom(factor, anchor = 0.5) {
    const span = Math.min(this.length, Math.max(5, this.span / factor));
    this.view(this.start + anchor * (this.span - span), span);
  }

  pan(pixels) {
    this.view(this.start + pixels * this.span / this.plotWidth, this.span);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.rows && this.scroller.clientWidth) new TimelinePainter(this).paint();
    });
  }

  // The nearest event within three pixels, so that a short one can be pointed at.
  eventAt(x, y) {
    if (x < NAMES_WIDTH || y < AXIS_HEIGHT) return null;
    const events = y < PINNED_HEIGHT ? this.critical :
      this.rows[Math.floor((y - PINNED_HEIGHT + this.scroller.scrollTop) / ROW_HEIGHT)]?.events;
    const pixel = this.span / this.plotWidth, at = this.start + (x - NAMES_WIDTH) * pixel;
    let nearest = null, least = 3 * pixel;
    for (const event of events ?? []) {
      const distance = Math.max(event.start - at, at - event.end);
      if (distance < least) [nearest, least] = [event, distance];
    }
    return nearest;
  }

  hover(event, pointer) {
    this.hovered = event;
    this.redraw();
    if (!event) return hideTooltip();
    const {instruction, lane, start, end, bytes} = event, set = this.events[event.set];
    showTooltip(pointer, [
      instruction.name,
      `${lane.core} ${lane.pipe}${event.critical ? ", on the critical path" : ""}`,
      end > start ? `${formatNanoseconds(end - start)}, from ${formatMoment(start, 1)} to ${formatMoment(end, 1)}`
                  : `At ${formatMoment(start, 1)}`,
      bytes > 0 && formatBytes(bytes) + (end > start ? ` at ${formatBandwidth(bytes / (end - start))}` : ""),
      set && `Released by ${set.lane.core} ${set.lane.pipe}`,
      muted(instruction.location)]);
  }

  listen() {
    const {canvas, scroller} = this;
    const showAll = () => this.view(0, this.length);
    byId("zoom-in").onclick = () => this.zoom(2);
    byId("zoom-out").onclick = () => this.zoom(0.5);
    byId("zoom-all").onclick = showAll;
    byId("dim").onchange = scroller.onscroll = matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(scroller);

    canvas.addEventListener("wheel", wheel => {
      const unit = wheel.deltaMode ? 30 : 1, dx = wheel.deltaX * unit, dy = wheel.deltaY * unit;
      const sideways = wheel.shiftKey || Math.abs(dx) > Math.abs(dy);
      // Over the names, and with nothing left to zoom out of, the wheel scrolls as usual.
      if (wheel.offsetX < NAMES_WIDTH || (!sideways && !wheel.ctrlKey && dy > 0 && this.span >= this.length)) return;
      wheel.preventDefault();
      if (sideways) this.pan(dx || dy);
      else this.zoom(2 ** (-dy / 200), (wheel.offsetX - NAMES_WIDTH) / this.plotWidth);
    }, {passive: false});

    let last;
    canvas.onpointerdown = pointer => {
      canvas.setPointerCapture(pointer.pointerId);
      last = pointer;
      this.hover(this.eventAt(pointer.offsetX, pointer.offsetY), pointer); // A finger cannot hover.
    };
    canvas.onpointermove = pointer => {
      if (!canvas.hasPointerCapture(pointer.pointerId))
        return this.hover(this.eventAt(pointer.offsetX, pointer.offsetY), pointer);
      this.pan(last.clientX - pointer.clientX);
      scroller.scrollTop += last.clientY - pointer.clientY;
      last = pointer;
    };
    canvas.onpointerleave = pointer => { if (pointer.pointerType !== "touch") this.hover(null); };

    // The up and down keys scroll the lanes by themselves.
    scroller.onkeydown = key => {
      const action = {
        "+": () => this.zoom(2), "=": () => this.zoom(2), "-": () => this.zoom(0.5), "0": showAll,
        ArrowLeft: () => this.pan(-this.plotWidth / 5), ArrowRight: () => this.pan(this.plotWidth / 5),
      }[key.key];
      if (!action || key.ctrlKey || key.metaKey || key.altKey) return;
      key.preventDefault();
      action();
    };
  }
}
