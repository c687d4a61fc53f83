// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The buttons, the wheel, the pointer and the keys that steer a Timeline.

function listenToButtons(timeline) {
  byId("zoom-in").onclick = () => timeline.zoom(2);
  byId("zoom-out").onclick = () => timeline.zoom(0.5);
  byId("zoom-all").onclick = () => timeline.showAll();
  byId("dim").onchange = () => timeline.redraw();
}

function listenToWheel(timeline) {
  timeline.canvas.addEventListener("wheel", wheel => {
    const unit = wheel.deltaMode ? 30 : 1, dx = wheel.deltaX * unit, dy = wheel.deltaY * unit;
    if (wheel.ctrlKey || wheel.metaKey) { // A pinch on a touchpad comes with Ctrl too.
      timeline.zoom(2 ** (-dy / 200), clamp((wheel.offsetX - NAMES_WIDTH) / timeline.plotWidth, 0, 1));
    } else if (wheel.shiftKey || Math.abs(dx) > Math.abs(dy)) {
      timeline.pan(dx || dy);
    } else {
      // The browser would scroll through all the lanes first. It may over their names, and at the page's end.
      const before = scrollY;
      if (wheel.offsetX >= NAMES_WIDTH) scrollBy(0, dy);
      if (scrollY === before) return;
    }
    wheel.preventDefault();
  }, {passive: false});
}

function listenToPointer(timeline) {
  const {canvas, scroller} = timeline;
  const hover = pointer => timeline.hover(timeline.eventAt(pointer.offsetX, pointer.offsetY), pointer);
  let last;
  canvas.onpointerdown = pointer => {
    canvas.setPointerCapture(pointer.pointerId);
    last = pointer;
    hover(pointer); // A finger cannot hover.
  };
  canvas.onpointermove = pointer => {
    if (!canvas.hasPointerCapture(pointer.pointerId)) return hover(pointer);
    timeline.pan(last.clientX - pointer.clientX);
    scroller.scrollTop += last.clientY - pointer.clientY;
    last = pointer;
  };
  canvas.onpointerleave = pointer => { if (pointer.pointerType !== "touch") timeline.hover(null); };
}

// The keys work whenever the timeline is in sight, unless a control has a use for them.
function listenToKeys(timeline) {
  const {cursor, scroller} = timeline;
  addEventListener("keydown", key => {
    if (key.defaultPrevented || hasModifier(key) || key.target.matches("select, input[type=search]")) return;
    if (!isOnScreen(byId("chart"))) return;
    const action = {
      "+": () => timeline.zoom(2), "=": () => timeline.zoom(2), "-": () => timeline.zoom(0.5),
      "0": () => timeline.showAll(),
      arrowleft: () => timeline.pan(-timeline.plotWidth / 5), arrowright: () => timeline.pan(timeline.plotWidth / 5),
      n: () => cursor.step(1), p: () => cursor.step(-1), escape: () => cursor.clear(),
      // Otherwise these scroll.
      ...cursor.event && key.target === scroller && {arrowdown: () => cursor.climb(1), arrowup: () => cursor.climb(-1)},
    }[key.key.toLowerCase()];
    if (!action) return;
    key.preventDefault();
    action();
  });
}
