// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The timeline's rows, and its window of time. timeline_input.js moves it, and timeline_painter.js draws it.

const NAMES_WIDTH = 96, AXIS_HEIGHT = 22, ROW_HEIGHT = 20;
// The axis and the critical path's row stay in view while the lanes scroll.
const PINNED_HEIGHT = AXIS_HEIGHT + ROW_HEIGHT + 2;

class Timeline {
  constructor(data) {
    this.data = data;
    this.canvas = byId("canvas");
    this.scroller = byId("lanes");
    this.cursor = new TimelineCursor(this);
    for (const listen of [listenToButtons, listenToWheel, listenToPointer, listenToKeys]) listen(this);
    this.scroller.onscroll = matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
  }

  // Of kernels that run alike, as in the layers of a model, only one has a timeline.
  find(func, kernel) {
    const owner = timeline => this.data.report.functions[timeline.function].kernels[timeline.kernel];
    const signature = k => JSON.stringify([k.ops, k.pipeline_us, k.instructions, k.pipes_us, k.bytes, k.tiling]);
    const index = func.kernels.indexOf(kernel), {timelines} = this.data;
    const equals = func.groups.find(group => group.kernels.includes(index)).kernels.map(at => func.kernels[at]);
    const timeline = timelines.find(one => owner(one) === kernel) ??
                     timelines.find(one => signature(owner(one)) === signature(kernel)) ??
                     timelines.find(one => equals.includes(owner(one)));
    return timeline ? [timeline, owner(timeline)] : [];
  }

  show(func, kernel) {
    const [timeline, owner] = this.find(func, kernel);
    const empty = !timeline?.events.length;
    const notes = !timeline ? ["Only the slowest kernels have a timeline in this file."] : [
      owner !== kernel && `This is the timeline of ${owner.name}, an equal kernel that takes ` +
                          `${formatTime(owner.pipeline_us)}. Its locations may differ.`,
      empty && "This kernel has no events to show.", ...timeline.notes];
    fill(byId("timeline-notes"), notes.map(text => text && html("p", {}, text)));
    byId("chart").hidden = byId("controls").hidden = empty;
    this.rows = this.hovered = null;
    this.cursor.clear();
    if (empty) return;

    this.layOut(timeline);
    this.gaps = timeline.gaps;
    this.launch = 1000 * owner.launch_us;
    this.length = Math.max(1, 1000 * owner.pipeline_us, largest(this.events.map(event => event.end)));
    this.critical = traceCriticalPath(this.events, this.launch, this.gaps);
    const handovers = describeHandovers(this.critical);
    byId("handover-key").hidden = !handovers;
    byId("handovers").textContent = handovers || "";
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
    for (const event of this.events) {
      event.set = this.events[event.set];
      event.lane.events.push(event);
    }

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

  showAll() {
    this.view(0, this.length);
  }

  // Where the cursor's event is, as a share of the width, or else the middle.
  get focus() {
    const {event} = this.cursor, share = event ? ((event.start + event.end) / 2 - this.start) / this.span : -1;
    return share >= 0 && share <= 1 ? share : 0.5;
  }

  // The moment at the share `anchor` of the width stays in place.
  zoom(factor, anchor = this.focus) {
    const span = Math.min(this.length, Math.max(5, this.span / factor));
    this.view(this.start + anchor * (this.span - span), span);
  }

  pan(pixels) {
    this.view(this.start + pixels * this.span / this.plotWidth, this.span);
  }

  // Brings an event's lane and its time into view.
  reveal({lane, start, end}) {
    const {scroller, span} = this, top = lane.row * ROW_HEIGHT;
    scroller.scrollTop = clamp(scroller.scrollTop, top + ROW_HEIGHT + PINNED_HEIGHT - scroller.clientHeight, top);
    const isInView = start >= this.start && end <= this.start + span;
    this.view(isInView ? this.start : start - Math.max(0, span - (end - start)) / 2, span);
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
    if (event) showTooltip(pointer, describeEvent(event));
    else hideTooltip();
  }
}
