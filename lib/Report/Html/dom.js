// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Builds elements. Strings only ever become text nodes, so a name from the input cannot be markup.

const byId = id => document.getElementById(id);

function isOnScreen(node) {
  const {top, bottom, height} = node.getBoundingClientRect();
  return height > 0 && bottom > 0 && top < innerHeight;
}

// Such keys are the browser's.
const hasModifier = key => key.ctrlKey || key.metaKey || key.altKey;

// Children may be nested in arrays, and false ones are dropped, so that `test && child` works.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity))
    if (child) node.append(child);
  return node;
}

function build(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes))
    if (typeof value === "function") node[key] = value;
    else node.setAttribute(key, value);
  return fill(node, children);
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The colour of a pipe or of a kind of kernel.
const colour = name => `var(--${name}, var(--SCALAR))`;
const dot = name => html("i", {class: "dot", style: `background: ${colour(name)}`});
const note = (...text) => html("p", {class: "note"}, text);
const muted = (...text) => html("span", {class: "muted"}, text);
const bar = (share, name) => html("span", {class: "bar"},
  html("i", {style: `width: ${100 * clamp(share, 0, 1)}%; background: ${colour(name)}`}));

const chips = entries => html("div", {class: "chips"}, Object.entries(entries).map(([key, value]) =>
  html("code", {}, muted(`${key}:`), [value].flat().join("×"))));

// Each entry is [label, value, remark].
const figures = entries => html("dl", {class: "figures"}, entries.filter(Boolean).map(([label, value, remark]) =>
  html("div", {}, html("dt", {}, label), html("dd", {}, value), remark && html("dd", {class: "note"}, remark))));

function showTooltip(pointer, lines) {
  const tip = fill(byId("tooltip"), lines.map(line => line && html("div", {}, line)));
  tip.hidden = false;
  const place = (at, size, room) => `${Math.max(0, at + size + 20 < room ? at + 14 : at - size - 14)}px`;
  tip.style.left = place(pointer.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = place(pointer.clientY, tip.offsetHeight, innerHeight);
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

// The handlers of a mark that stands for a kernel. `more` gives further lines for its tooltip.
const kernelMark = (kernel, select, more) => ({
  onclick: () => select(kernel),
  onpointermove: pointer => showTooltip(pointer, [kernel.name, formatLaunches(kernel), ...more()]),
  onpointerleave: hideTooltip,
});
