// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Arithmetic that is safe on empty kernels, and numbers with their units.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const ratio = (part, whole) => whole > 0 ? part / whole : 0;
const sum = values => values.reduce((total, value) => total + value, 0);
// Math.max(...values) overflows the stack on a long array.
const largest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = values => values.reduce((a, b) => Math.min(a, b), Infinity);

const countLaunches = kernel => kernel.count ?? 1;
const totalTime = kernel => kernel.pipeline_us * countLaunches(kernel);

const formatCount = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
const formatShare = share =>
  share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
const formatNumber = value => String(Number(value.toPrecision(value < 1000 ? 3 : 4)));

function withUnit(value, step, units, format = formatNumber) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${format(value)} ${units[unit]}`;
}

const formatTime = us => withUnit(us, 1000, ["µs", "ms", "s"], value => value.toFixed(2));
const formatNanoseconds = ns => withUnit(ns, 1000, ["ns", "µs", "ms", "s"]);
const formatBytes = bytes => withUnit(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const formatBandwidth = gbPerSecond => withUnit(gbPerSecond, 1000, ["GB/s", "TB/s"]);
const formatRate = perSecond => withUnit(perSecond / 1e6, 1000, ["Mop/s", "Gop/s", "Top/s", "Pop/s"]);
const formatLaunches = kernel =>
  formatTime(kernel.pipeline_us) + (kernel.count > 1 ? ` × ${kernel.count.toLocaleString("en")}` : "");

// A source line without its folders. A module's name stays whole.
const formatLocation = location => /:\d+:\d+$/.test(location) ? location.split("/").at(-1) : location;

// A moment in µs, with the decimals that tell it from one `stepNs` later.
const formatMoment = (ns, stepNs) =>
  `${(ns / 1000).toFixed(clamp(Math.ceil(3 - Math.log10(stepNs) - 1e-9), 0, 4))} µs`;
