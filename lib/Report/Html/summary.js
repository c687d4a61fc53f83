// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The question that the report answers, and the figures of a whole function.

function showSummary(data, func, select) {
  const {chip, report} = data;
  document.title = byId("title").textContent = func ? `@${func.name} on ${report.soc}` : report.soc;
  byId("chip").textContent = [
    `${chip.cube_cores} Cube and ${chip.vector_cores} Vector cores at ${Math.round(chip.clock_mhz)} MHz`,
    `${formatBytes(chip.memory_bytes)} at ${formatBandwidth(chip.memory_gb_per_s)}`,
    func?.ranks && `one of ${formatCount(func.ranks, "card")}, topology ${report.topology}`,
  ].filter(Boolean).join(" · ");
  fill(byId("question"), muted(`ascend-mlir ${report.version}`), chips(report.options));
  if (!func) return fill(byId("summary"), html("p", {class: "card"}, "No function was estimated."));

  const total = func.pipeline_us;
  const communicates = "communication_us" in func;
  const launches = sum(func.kernels.map(countLaunches));
  const launchTime = sum(func.kernels.map(kernel => kernel.launch_us * countLaunches(kernel)));
  const ofTotal = us => `${formatShare(ratio(us, total))} of the total`;
  fill(byId("summary"),
    figures([
      ["Total time", formatTime(total), func.partial ? "Partial: some ops are left out" : "One call, with launches"],
      describeError(func),
      ["Roofline bound", formatTime(func.roofline_us), ofTotal(func.roofline_us)],
      describeMemory(func, chip),
      ["Launches", launches.toLocaleString("en"), `${formatTime(launchTime)} to start the cores`],
      communicates && ["Exposed communication", formatTime(func.exposed_communication_us),
                       ofTotal(func.exposed_communication_us)],
      communicates && ["Hidden communication", formatTime(func.hidden_communication_us), "Overlaps with compute"],
    ]),
    func.peak_memory_bytes > chip.memory_bytes &&
      html("p", {class: "warning"}, html("b", {}, "This function does not fit in the chip's memory."),
           ` It needs ${formatBytes(func.peak_memory_bytes)} of ${formatBytes(chip.memory_bytes)},`,
           " and is timed as if it fitted."),
    func.unmodelled.length > 0 && listUnmodelled(func.unmodelled),
    communicates && drawStreams(func, select),
    !func.kernels.length && html("p", {class: "card"}, "This function launches no kernel that could be timed."));
}

function describeError({typical_error: error, unvalidated_share: unchecked}) {
  return ["Typical error", error === null ? "Unknown" : formatShare(error), [
    error !== null && `Median against boards, for ${unchecked > 0 ? "the checked" : "these"} kinds`,
    // The figure says little when it covers little of the time.
    unchecked > 0 && html("div", unchecked >= 0.5 ? {class: "caution"} : {},
                          `${formatShare(unchecked)} of the time was never checked against a board`)]];
}

function describeMemory({peak_memory_bytes: peak, memory}, chip) {
  return ["Peak memory", formatBytes(peak), [
    `${formatShare(ratio(peak, chip.memory_bytes))} of ${formatBytes(chip.memory_bytes)}`,
    ["weights", "arguments", "workspace"].map(part =>
      html("div", {}, `${formatBytes(memory[`${part}_bytes`])} of ${part}`))]];
}

function listUnmodelled(ops) {
  return html("div", {id: "unmodelled", class: "warning"},
    html("b", {}, `The total is partial: it leaves out ${formatCount(ops.length, "op")} that could not be modelled.`),
    html("ul", {}, ops.map(({op, location, reason}) =>
      html("li", {}, html("code", {}, op), `: ${reason} `, muted(location)))));
}

function drawStreams(func, select) {
  const across = us => `${100 * ratio(us, func.pipeline_us)}%`;
  const stream = (name, collective) => [muted(name), svg("svg", {role: "img", "aria-label": name},
    func.kernels.filter(kernel => (kernel.kind === "collective") === collective).map(kernel => svg("rect", {
      x: across(kernel.start_us), width: across(kernel.pipeline_us), height: "100%", fill: colour(kernel.kind),
      // A border would hide a narrow span.
      stroke: kernel.pipeline_us > func.pipeline_us / 100 ? "var(--card)" : "none",
      ...kernelMark(kernel, select, () =>
        [`Starts at ${formatTime(kernel.start_us)}`, collective && `${formatTime(kernel.exposed_us)} exposed`]),
    })))];
  return html("div", {id: "streams", class: "card"},
    html("div", {class: "heading"}, html("h2", {}, "Streams"), muted(`0 to ${formatTime(func.pipeline_us)}`)),
    html("div", {class: "streams"}, stream("Compute", false), stream("Communication", true)),
    func.kernels.some(kernel => kernel.count > 1) &&
      note("A kernel that a loop repeats is drawn at its first launch only."));
}
