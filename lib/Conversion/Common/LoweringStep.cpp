// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes a step of the lowering through the functions of a module.

#include "LoweringStep.h"
#include "Marks.h"
#include "Support/Progress.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

LogicalResult LoweringStep::runOnModule(ModuleOp,
                                        ArrayRef<func::FuncOp> functions) {
  return success(llvm::all_of(functions, [&](func::FuncOp function) {
    return succeeded(runOnFunction(function));
  }));
}

LogicalResult LoweringStep::runInnermostFirst(ModuleOp module) {
  for (ModuleOp nested : module.getOps<ModuleOp>())
    if (failed(runInnermostFirst(nested)))
      return failure();
  if (module.getOps<func::FuncOp>().empty())
    return success();
  noted.clear();
  return runOnModule(module, markFunctionsToLower(module));
}

LogicalResult LoweringStep::runConfigured() {
  if (std::optional<StringRef> soc = getDeclared().soc; soc && !isPreset)
    recordChip(getOperation(), *soc);
  using enum MemorySpace;
  if (!options.direct)
    for (auto [from, to] : {std::pair(L0C, UB), {UB, L1}})
      chip.paths[static_cast<unsigned>(from)][static_cast<unsigned>(to)] = {};
  Progress progress("lowering");
  return runInnermostFirst(getOperation());
}

void LoweringStep::noteLackingType(Location loc, StringRef replacement) {
  if (!noted.insert(replacement))
    return;
  std::string text =
      llvm::formatv("{0} lacks a type: {1}", chip.name, replacement);
  remark::analysis(loc,
                   remark::RemarkOpts::name("Types").category("ascend-types"))
      << remark::reason("{0}", text);
  if (options.onNote)
    options.onNote(loc, text);
}

} // namespace mlir::ascend
