// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes each result with a destination fit to be written there.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Fusion/InPlace.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// The earliest tensor that has the buffer of `tensor`.
static Value findOwner(Value tensor) {
  tensor = skipViews(tensor);
  Operation *op = tensor.getDefiningOp();
  if (OpOperand *overwritten = op ? findOverwrittenOperand(op) : nullptr)
    return findOwner(overwritten->get());
  if (isa_and_nonnull<bufferization::ToTensorOp, bufferization::ToBufferOp>(op))
    return findOwner(op->getOperand(0));
  if (auto loop = dyn_cast_or_null<scf::ForOp>(op)) {
    BlockArgument carried = loop.getTiedLoopRegionIterArg(
        loop.getTiedLoopInit(cast<OpResult>(tensor)));
    if (findOwner(loop.getTiedLoopYieldedValue(carried)->get()) == carried)
      return findOwner(loop.getTiedLoopInit(carried)->get());
  }
  return tensor;
}

/// Whether each element of `tensor` goes only into the elements at its own
/// place.
static bool staysInPlace(Value tensor) {
  return llvm::all_of(tensor.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    auto structured = dyn_cast<linalg::LinalgOp>(user);
    bool keepsPlace =
        structured
            ? llvm::all_of(structured.getDpsInitsMutable(),
                           [&](OpOperand &init) {
                             return structured.getMatchingIndexingMap(&init) ==
                                    structured.getMatchingIndexingMap(&use);
                           })
            : isa<YieldOp>(user) || isView(user);
    return keepsPlace && llvm::all_of(user->getResults(), staysInPlace);
  });
}

/// Whether `writer` may overwrite what `tensor` and the tensors that share its
/// buffer hold.
static bool isDeadAt(Value tensor, Operation *writer) {
  return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (user == writer)
      return staysInPlace(cast<KernelOp>(writer).getBody()->getArgument(
          use.getOperandNumber()));
    bool mayShare = !isa<KernelOp, tensor::ExtractOp>(user) ||
                    findOverwrittenOperand(user) == &use;
    return writer->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(
               writer) &&
           (!mayShare ||
            llvm::all_of(isa<scf::YieldOp>(user)
                             ? user->getParentOp()->getResults()
                             : user->getResults(),
                         [&](Value shared) {
                           return !isa<ShapedType>(shared.getType()) ||
                                  isDeadAt(shared, writer);
                         }));
  });
}

static Value createCopyKernel(Operation *exit, Value tensor,
                              const Twine &name) {
  TensorBuilder builder(exit);
  auto kernel = KernelOp::create(builder, tensor.getType(), name.str(), tensor,
                                 nullptr, false, nullptr);
  Value source = builder
                     .createBlock(&kernel.getBodyRegion(), {}, tensor.getType(),
                                  exit->getLoc())
                     ->getArgument(0);
  YieldOp::create(builder, linalg::CopyOp::create(
                               builder, source,
                               builder.empty(getShape(source),
                                             getElementTypeOrSelf(source)))
                               .getResults());
  return kernel.getResult(0);
}

static void placeOutputs(func::FuncOp function) {
  Operation *exit = function.front().getTerminator();
  int64_t copies = 0;
  // A copy reads the old contents of another argument, so two arguments that
  // swap take a second round.
  for (bool changed = true; std::exchange(changed, false);) {
    DenseSet<Value> taken;
    for (OpOperand &result : exit->getOpOperands()) {
      auto number = function.getResultAttrOfType<IntegerAttr>(
          result.getOperandNumber(), AscendDialect::kDestinationAttr);
      if (!number)
        continue;
      Value argument = function.getArgument(number.getInt()),
            owner = findOwner(result.get());
      auto writer = owner.getDefiningOp<KernelOp>();
      if (owner == argument ||
          (writer && !writer->hasAttr(AscendDialect::kSetupAttr) &&
           taken.insert(owner).second && isDeadAt(argument, writer)))
        continue;
      Value copy =
          createCopyKernel(exit, result.get(), "copy_" + Twine(copies++));
      // If the function returns the argument too, that is no further reader of
      // what it was copied from.
      for (OpOperand &same :
           exit->getOpOperands().take_front(result.getOperandNumber()))
        if (same.get() == result.get() &&
            !function.getResultAttr(same.getOperandNumber(),
                                    AscendDialect::kDestinationAttr))
          same.set(copy);
      result.set(copy);
      changed = copies <= 3 * function.getNumResults();
    }
  }
}

#define GEN_PASS_DEF_ASCENDPLACEOUTPUTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendPlaceOutputsPass
    : WithOptions<impl::AscendPlaceOutputsPassBase<AscendPlaceOutputsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    if (function.getBody().hasOneBlock())
      placeOutputs(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
