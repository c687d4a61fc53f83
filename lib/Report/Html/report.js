// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starts the page, and keeps its parts on the same function and kernel. The scripts of this folder
// are joined into one, so none may use another's names before the page has loaded.

addEventListener("DOMContentLoaded", () => {
  const data = JSON.parse(byId("data").textContent);
  const {functions} = data.report;
  const ranking = new Ranking(select);
  const roofline = new Roofline(data.chip, select);
  const timeline = new Timeline(data);

  function select(kernel) {
    ranking.mark(kernel);
    roofline.mark(kernel);
    showKernel(data.chip, kernel);
    timeline.show(kernel);
  }

  function showFunction() {
    const func = functions[byId("function").value];
    showSummary(data, func, select);
    const empty = byId("overview").hidden = byId("selection").hidden = !func?.kernels.length;
    if (empty) return;
    ranking.show(func);
    roofline.show(func);
    select(ranking.ranked[0].kernel);
  }

  // The slowest entry point comes first, since that is usually the model.
  const options = internal => functions.map((func, index) => ({func, index}))
    .filter(({func}) => Boolean(func.internal) === internal)
    .sort((a, b) => b.func.pipeline_us - a.func.pipeline_us)
    .map(({func, index}) => html("option", {value: index}, `@${func.name} (${formatTime(func.pipeline_us)})`));
  const callees = options(true);
  fill(byId("function"), options(false), callees.length > 0 && html("optgroup", {label: "Called by others"}, callees));
  byId("function").onchange = showFunction;
  byId("picker").hidden = functions.length < 2;
  addEventListener("scroll", hideTooltip);
  document.querySelector("main").hidden = false;
  showFunction();
});
