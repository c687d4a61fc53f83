// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the chip that options and attributes name.

#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend {

static constexpr StringLiteral kTarget = AscendDialect::kTargetAttr,
                               kFigures = AscendDialect::kFiguresAttr;

static StringAttr findTarget(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto target = op->getAttrOfType<StringAttr>(kTarget))
      return target;
  return nullptr;
}

/// Those of all scopes around `op`; the innermost wins.
static DictionaryAttr findParameters(Operation *op) {
  NamedAttrList all;
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto parameters = scope->getAttrOfType<DictionaryAttr>(kFigures))
      for (NamedAttribute parameter : parameters)
        if (!all.get(parameter.getName()))
          all.push_back(parameter);
  return all.getDictionary(op->getContext());
}

/// The ops that may each ask for a chip: those that do, and the functions that
/// are run from outside.
static SmallVector<Operation *> findScopes(Operation *root) {
  SmallVector<Operation *> scopes;
  auto names = [](Operation *op) {
    return op->hasAttr(kTarget) || op->hasAttr(kFigures);
  };
  bool isNested = false;
  root->walk([&](Operation *op) { isNested |= op != root && names(op); });
  if (isNested)
    root->walk([&](Operation *op) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (function
              ? !function.isExternal() && (names(op) || !isCalled(function))
              : names(op) && op->getParentOfType<func::FuncOp>())
        scopes.push_back(op);
    });
  if (scopes.empty())
    scopes.push_back(root);
  return scopes;
}

/// The chip of `scope` where no option names one.
static StringRef getChipName(Operation *scope) {
  if (StringAttr target = findTarget(scope))
    return target;
  // An estimate keeps the chip that it was given, for the passes after it.
  StringRef name = Chip::kDefaultName;
  scope->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (auto latency = function->getAttrOfType<DictionaryAttr>(
            AscendDialect::kLatencyAttr))
      if (auto soc = latency.getAs<StringAttr>("soc"))
        name = soc;
    return WalkResult::skip();
  });
  return name;
}

static bool isSameChip(StringRef a, StringRef b) {
  if (a == b)
    return true;
  std::optional<Chip> first = llvm::expectedToStdOptional(Chip::load(a)),
                      second = llvm::expectedToStdOptional(Chip::load(b));
  return first && second && first->name == second->name;
}

static LogicalResult applyParameters(Chip &chip, Operation *scope) {
  for (NamedAttribute parameter : findParameters(scope)) {
    auto real = dyn_cast<FloatAttr>(parameter.getValue());
    double value = real ? real.getValueAsDouble()
                        : cast<IntegerAttr>(parameter.getValue())
                              .getValue()
                              .signedRoundToDouble();
    if (llvm::Error error =
            chip.setParameter(parameter.getName(), value, kFigures))
      return emitError(scope->getLoc(), llvm::toString(std::move(error)));
  }
  return success();
}

FailureOr<Chip> resolveChip(Operation *op, StringRef soc) {
  SmallVector<Operation *> scopes = findScopes(op);
  Operation *first = scopes.front();
  StringRef name = soc.empty() ? getChipName(first) : soc;
  llvm::Expected<Chip> chip = Chip::load(name);
  if (!chip)
    return emitError(first->getLoc(), llvm::toString(chip.takeError()));
  for (Operation *scope : scopes) {
    bool isOther = soc.empty() && !isSameChip(getChipName(scope), name);
    if (!isOther && findParameters(scope) == findParameters(first))
      continue;
    InFlightDiagnostic error = emitError(scope->getLoc());
    error << "one run is for one chip, but this has another "
          << (isOther ? kTarget : kFigures)
          << " than the rest; put it in a file of its own";
    error.attachNote(first->getLoc()) << "it differs from this";
    return error;
  }
  for (Operation *scope : scopes) {
    if (StringAttr target = findTarget(scope);
        target && !isSameChip(target, name)) {
      emitWarning(scope->getLoc())
          << "this IR is for " << target.getValue() << ", but soc is " << soc
          << "; to have it made for that chip, give soc to the first pass";
      break;
    }
  }
  if (failed(applyParameters(*chip, first)))
    return failure();
  return std::move(*chip);
}

void recordChip(ModuleOp module, StringRef soc) {
  Operation *scope = findScopes(module).front();
  auto name = StringAttr::get(module.getContext(),
                              soc.empty() ? getChipName(scope) : soc);
  DictionaryAttr parameters = findParameters(scope);
  module.walk([](Operation *op) {
    op->removeAttr(kTarget);
    op->removeAttr(kFigures);
  });
  module->setAttr(kTarget, name);
  if (!parameters.empty())
    module->setAttr(kFigures, parameters);
}

} // namespace mlir::ascend
