// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The critical path as one row of events without holes: its work, and what passes between.

// A wait is on the path only from where the step before it ends. If its flag is another core's, that
// part is a handover. `gaps` are the stretches whose events are left out.
function traceCriticalPath(events, launch, gaps) {
  const path = [];
  let reached = launch;
  const marked = events.filter(event => event.critical && event.instruction.kind !== "set");
  const joins = event => event.instruction.kind === "work" ? event.start : (event.set ?? event).end;
  for (const event of marked.sort((a, b) => joins(a) - joins(b) || a.end - b.end)) {
    for (const [start, end] of gaps)
      if (start < event.end) reached = Math.max(reached, end);
    const {instruction, set} = event;
    const start = instruction.kind === "work" ? event.start : Math.max(reached, set?.end ?? event.start);
    // The file lacks some cores, and the events that reach out of a gap. Times are rounded to 1 ns.
    if (start > reached + 1)
      path.push({instruction: {kind: "elsewhere", name: "events that are not shown"},
                 lane: event.lane, start: reached, end: start, critical: true});
    if (instruction.kind === "work") path.push(event);
    else if (start < event.end && instruction.name.includes("cross-core"))
      path.push({...event, start,
                 instruction: {...instruction, kind: "handover", name: `handover to ${event.lane.core}`}});
    else if (start < event.end) path.push({...event, start});
    reached = Math.max(reached, event.end);
  }
  return path;
}

// Most handovers are too narrow for their label until the view is zoomed.
function describeHandovers(path) {
  const handovers = path.filter(event => event.instruction.kind === "handover");
  return handovers.length > 0 && `${formatCount(handovers.length, "handover")} between cores, ` +
    formatNanoseconds(sum(handovers.map(({start, end}) => end - start)));
}
