// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The selected kernel: its figures, advice, pipes, memory paths, buffers and tiling.

const PIPE_WORK = {
  CUBE: "Matrix products", MTE1: "Moves out of L1", MTE2: "Loads on a Cube core", FIXPIPE: "Moves out of L0C",
  VEC: "Vector instructions", MTE2_AIV: "Loads on a Vector core", MTE3: "Stores", SCALAR: "Addresses and issue",
};

function showKernel(chip, kernel) {
  const {collective} = kernel;
  const cores = [[kernel.cores.CUBE, chip.cube_cores, "Cube"], [kernel.cores.VEC, chip.vector_cores, "Vector"]];
  fill(byId("kernel"),
    html("div", {class: "heading"}, html("h2", {}, kernel.name), html("code", {class: "muted"}, kernel.location)),
    html("p", {class: "muted"}, dot(kernel.kind), [`${kernel.kind} kernel`, countNames(kernel.ops)].filter(Boolean).join(": ")),
    kernel.shapes && html("p", {id: "operands"}, [kernel.shapes, kernel.types].filter(Boolean).join(" in ")),
    figures([
      ["Time", formatLaunches(kernel)],
      ["Roofline", formatTime(kernel.roofline_us)],
      ...collective ? [
        ["Exposed", formatTime(kernel.exposed_us)], ["Collective", collective.op], ["Algorithm", collective.algorithm],
        ["Cards", String(collective.ranks)], ["Size", formatBytes(collective.bytes)],
      ] : [
        ["Launch", formatTime(kernel.launch_us)], ["Bound", kernel.bound],
        ...cores.map(([used, all, unit]) => used > 0 && [`${unit} cores`, `${used} of ${all}`]),
        ["L2 hit rate", formatShare(kernel.l2_hit_rate)],
        ["Instructions", kernel.instructions.toLocaleString("en")],
      ]]),
    kernel.slow && html("p", {id: "slow"}, `A slow kernel: ${kernel.slow}.`),
    listAdvice(kernel));

  // A collective runs on the links, not on the cores.
  byId("details").hidden = byId("timeline").hidden = Boolean(collective);
  if (collective) return;
  showPipes(kernel);
  showPaths(chip, kernel);
  showBuffers(chip, kernel);
  showTiling(kernel);
}

function countNames(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => count > 1 ? `${name} × ${count}` : name).join(", ");
}

function listAdvice(kernel) {
  return kernel.advice.length > 0 && [html("h3", {}, "Advice"), html("ul", {id: "advice"}, kernel.advice.map(piece =>
    html("li", {},
      html("div", {}, piece.text, note([piece.op, piece.location].filter(Boolean).join(" at "))),
      piece.gain_us > 0 && html("span", {class: "gain", title: "Found by simulating the change"},
        `Saves ${formatTime(piece.gain_us)} (${formatShare(ratio(piece.gain_us, kernel.pipeline_us))})`))))];
}

// A card with a bar in each row. A row is {name, colour, share, values}.
function showBars(id, title, headings, rows, remark) {
  fill(byId(id), html("h2", {}, title), !rows.length ? note("None are used.") : [
    html("div", {class: "scroll"}, html("table", {},
      html("tr", {}, [headings[0], "", "", ...headings.slice(1)].map(text => html("th", {}, text))),
      rows.map(row => html("tr", {},
        html("td", {}, row.name), html("td", {class: "fill"}, row.share !== null && bar(row.share, row.colour)),
        [row.share !== null && formatShare(row.share), ...row.values].map(text => html("td", {}, text)))))),
    note(remark)]);
}

function showPipes(kernel) {
  const rows = Object.entries(kernel.pipes_us).filter(([, us]) => us > 0).map(([pipe, us]) => ({
    name: [html(pipe === kernel.bound ? "b" : "span", {}, pipe), " ", html("span", {class: "note wide"}, PIPE_WORK[pipe])],
    colour: pipe, share: ratio(us, kernel.pipeline_us), values: [formatTime(us)],
  }));
  showBars("pipes", "Pipes", ["Pipe", "Busy"], rows,
           "Shares of the kernel's time, on the last core to finish. Pipes work side by side.");
}

function showPaths(chip, kernel) {
  const row = (name, colour, bytes, peak) => {
    const achieved = ratio(bytes / 1000, kernel.pipeline_us - kernel.launch_us);
    return {name, colour, share: peak > 0 ? achieved / peak : null,
            values: [formatBytes(bytes), formatBandwidth(achieved), peak > 0 && formatBandwidth(peak)]};
  };
  let read = 0, written = 0;
  const rows = Object.entries(kernel.bytes).map(([path, bytes]) => {
    const [from, to] = path.split("_2_");
    if (from === "GM") read += bytes;
    if (to === "GM") written += bytes;
    const cores = from === "UB" || path === "GM_2_UB" ? kernel.cores.VEC : kernel.cores.CUBE;
    const pipe = {GM: "MTE2", L0C: "FIXPIPE", L1: to === "GM" ? "MTE3" : "MTE1"}[from] ?? "MTE3";
    return row(`${from} → ${to}`, pipe, bytes, chip.path_gb_per_s[path] * cores);
  });
  // The cores share these two, so either can bind while every port has room.
  if (read + written) rows.push(row("Through L2", "SCALAR", read + written, chip.l2_gb_per_s));
  if (read) rows.push(row("L2 read misses", "SCALAR", Math.round(read * (1 - kernel.l2_hit_rate)), chip.memory_gb_per_s));
  showBars("paths", "Memory paths", ["Path", "Traffic", "Achieved", "Peak"], rows,
           "Averages over the time after the launch. A path's peak is that of the cores in use.");
}

function showBuffers(chip, kernel) {
  const rows = Object.entries(kernel.buffer_bytes ?? {}).map(([name, bytes]) => ({
    name, colour: name === "UB" ? "VEC" : "CUBE", share: ratio(bytes, chip.buffer_bytes[name]),
    values: [formatBytes(bytes), formatBytes(chip.buffer_bytes[name] ?? 0)],
  }));
  showBars("buffers", "Buffers", ["Buffer", "In use", "Capacity"], rows, "On one core.");
}

function showTiling(kernel) {
  const group = (title, entries) => Object.keys(entries ?? {}).length > 0 && [title && note(title), chips(entries)];
  const library = (name, key) => {
    if (!kernel[key]) return kernel[`no_${key}`] && note(`No tiling for ${name}: ${kernel[`no_${key}`]}.`);
    const {pipeline_us: us, tiling, ...terms} = kernel[key];
    return group(`For ${name}, which takes ${formatTime(us)}`, terms);
  };
  fill(byId("tiling"), html("h2", {}, "Tiling"),
    group("", kernel.tiling) || html("p", {class: "muted"}, "This kernel has no tiling keys."),
    library("Ascend C", "ascend_c"), library("CATLASS", "catlass"));
}
