// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starts the page, and keeps its parts and its address on the same function, kernel and filter. The
// scripts of this folder are joined into one, so none may use another's names before the page has loaded.

addEventListener("DOMContentLoaded", () => {
  const data = JSON.parse(byId("data").textContent);
  const {functions} = data.report;
  const address = new Address(functions, show);
  const ranking = new Ranking(select);
  const roofline = new Roofline(data.chip, select);
  const timeline = new Timeline(data);
  // The slowest entry point comes first, since that is usually the model.
  const ordered = [...functions].sort((a, b) => !b.internal - !a.internal || b.pipeline_us - a.pipeline_us);
  let shown = {}, groups = [];

  const isListed = kernel => groups.some(group => group.kernels.includes(kernel));

  // Draws the parts that differ from what is shown.
  function show({func = ordered[0], kernel, filter = ""}) {
    hideTooltip();
    if (!func || func !== shown.func) showSummary(data, func, select);
    const empty = byId("kernels").hidden = byId("selection").hidden = !func?.kernels.length;
    if (!empty) {
      if (func !== shown.func || filter !== shown.filter) {
        groups = findGroups(func, filter);
        ranking.show(func, groups);
        roofline.show(groups);
      }
      if (!isListed(kernel)) kernel = groups[0]?.kernels[0] ?? kernel ?? findGroups(func, "")[0].kernels[0];
      ranking.mark(kernel);
      roofline.mark(kernel);
      if (kernel !== shown.kernel) {
        showKernel(data.chip, kernel);
        timeline.show(func, kernel);
      }
    }
    byId("function").value = functions.indexOf(func);
    if (byId("filter").value !== filter) byId("filter").value = filter;
    shown = {func, kernel, filter};
  }

  function go(state, gesture) {
    show(state);
    address.write(shown, gesture);
  }

  // The streams also offer kernels that the filter hides.
  function select(kernel, gesture) {
    go({func: shown.func, kernel, filter: isListed(kernel) ? shown.filter : ""}, gesture);
  }

  const options = internal => ordered.filter(func => Boolean(func.internal) === internal).map(func =>
    html("option", {value: functions.indexOf(func)}, `@${func.name} (${formatTime(func.pipeline_us)})`));
  const callees = options(true);
  fill(byId("function"), options(false), callees.length > 0 && html("optgroup", {label: "Called by others"}, callees));
  byId("function").onchange = () => go({func: functions[byId("function").value]});
  byId("filter").oninput = () => go({...shown, filter: byId("filter").value}, "typing");
  byId("picker").hidden = functions.length < 2;
  addEventListener("scroll", hideTooltip);
  document.querySelector("main").hidden = false;
  show(address.read());
});
