// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the kernels that the words of a filter mean.

// The function's groups that have a match, largest first. Each has its matching `kernels`, slowest
// first, their launches and time, and its `rank` among all groups.
function findGroups(func, filter) {
  const tests = filter.split(/[\s,]+/).filter(Boolean).map(word => makeTest(word, func.kernels));
  return func.groups.map((group, index) => {
    const kernels = group.kernels.map(at => func.kernels[at]).filter(kernel => tests.every(test => test(kernel)));
    const whole = kernels.length === group.kernels.length;
    return {
      ...group, rank: index + 1, location: whole ? group.location : kernels[0]?.location,
      count: sum(kernels.map(countLaunches)), pipeline_us: sum(kernels.map(totalTime)),
      kernels: kernels.sort((a, b) => b.pipeline_us - a.pipeline_us),
    };
  }).filter(group => group.kernels.length > 0).sort((a, b) => b.pipeline_us - a.pipeline_us);
}

// A word is sought in locations only if it describes no kernel, since the name of a file such as
// llama_bf16.mlir would match them all.
function makeTest(word, kernels) {
  // A number matches whole, so that layers.3 is not layers.30. A conversion is no convolution.
  const pattern = /^conv(olution)?s?$/i.test(word) ? "conv(?!er)" :
    word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)");
  const anywhere = new RegExp(pattern, "i");
  // From the start of a word, so that f16 is not bf16.
  const fromStart = /^[a-z]/i.test(word) ? new RegExp(`(?<![a-z])${pattern}`, "i") : anywhere;
  const describes = kernel => fromStart.test(describeKernel(kernel));
  return kernels.some(describes) ? describes : kernel => anywhere.test(kernel.location);
}

// The ops of a layout kernel are those that it prepares data for, not work that it does.
const describeKernel = ({name, kind, bound, slow, shapes, types, ops}) =>
  [name, kind, bound, slow ? "slow" : "", shapes, types, ...kind === "layout" ? [] : ops].join(" ");
