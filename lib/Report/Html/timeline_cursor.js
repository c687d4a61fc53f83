// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Puts an event of a Timeline into words, and walks the events for the keyboard.

function describeEvent({instruction, lane, start, end, bytes, set, critical}) {
  const place = ({core, pipe}) => `${core} ${pipe}`;
  return [
    instruction.name,
    instruction.kind === "elsewhere" ? "On the critical path" :
      place(lane) + (critical ? ", on the critical path" : ""),
    end > start ? `${formatNanoseconds(end - start)}, from ${formatMoment(start, 1)} to ${formatMoment(end, 1)}`
                : `At ${formatMoment(start, 1)}`,
    bytes > 0 && formatBytes(bytes) + (end > start ? ` at ${formatBandwidth(bytes / (end - start))}` : ""),
    set && `Released by ${place(set.lane)}`,
    instruction.location && muted(instruction.location),
  ].filter(Boolean);
}

class TimelineCursor {
  constructor(timeline) {
    this.timeline = timeline;
  }

  // The critical path and then the lanes, each with the events that are drawn.
  get tracks() {
    const {critical, rows} = this.timeline;
    return [critical, ...rows.map(row => row.events ?? [])]
      .map(events => events.filter(event => event.instruction.kind !== "set")).filter(events => events.length > 0);
  }

  get isOnPath() { return this.track === 0 && this.timeline.critical.length > 0; }

  clear() {
    this.event = null;
    this.track = 0;
    fill(byId("event"));
    this.timeline.redraw();
  }

  // To the next or the previous event. The first step goes to the first one in view.
  step(by) {
    const events = this.tracks[this.track];
    if (!events) return;
    this.moveTo(this.event ? events[clamp(events.indexOf(this.event) + by, 0, events.length - 1)]
                           : events.find(event => event.end > this.timeline.start) ?? events.at(-1));
  }

  // To the nearest event of the row below or above.
  climb(by) {
    const {tracks} = this, at = (this.event.start + this.event.end) / 2;
    const distance = event => Math.max(event.start - at, at - event.end);
    this.track = clamp(this.track + by, 0, tracks.length - 1);
    this.moveTo(tracks[this.track].reduce((best, event) => distance(event) < distance(best) ? event : best));
  }

  moveTo(event) {
    this.event = event;
    fill(byId("event"), describeEvent(event).map((line, index) => index ? [" · ", line] : html("b", {}, line)));
    this.timeline.reveal(event);
    this.timeline.scroller.focus({preventScroll: true});
    byId("event").scrollIntoView({block: "nearest"});
  }
}
