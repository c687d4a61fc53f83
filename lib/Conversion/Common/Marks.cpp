// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The attributes with which the lowering keeps track of its work.

#include "Marks.h"
#include "Analysis/TensorOps.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"

namespace mlir::ascend {

void markUnmodelled(Operation *op, const Twine &reason) {
  op->setAttr(AscendDialect::kUnmodelledAttr,
              StringAttr::get(op->getContext(), reason));
}

Value markStaging(Value copy, Value source) {
  if (Operation *op = copy.getDefiningOp();
      skipViews(copy) != skipViews(source))
    op->setAttr(AscendDialect::kStagingAttr, UnitAttr::get(op->getContext()));
  return copy;
}

bool takesBuffers(func::FuncOp function) {
  return function.getBody().hasOneBlock() &&
         function.symbolKnownUseEmpty(function->getParentOp());
}

bool isEntryPoint(func::FuncOp function) {
  return !function.isExternal() && (function.isPublic() || !isCalled(function));
}

static bool hasStaticShapes(Operation *reshape) {
  return cast<ShapedType>(reshape->getOperand(0).getType()).hasStaticShape() &&
         cast<ShapedType>(reshape->getResult(0).getType()).hasStaticShape();
}

void forEachTensorOp(func::FuncOp function,
                     function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<LaunchOp>(op) || op->hasAttr(AscendDialect::kUnmodelledAttr) ||
        (op->hasAttr(AscendDialect::kSetupAttr) && !isa<KernelOp>(op)))
      return WalkResult::skip();
    bool isFree =
        op->hasTrait<OpTrait::ConstantLike>() ||
        (isReshape(op) && !isa<linalg::LinalgOp>(op) && !hasStaticShapes(op)) ||
        isa<bufferization::ToTensorOp, bufferization::ToBufferOp,
            tensor::CastOp, tensor::EmptyOp, scf::ForOp, scf::IfOp,
            ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(op);
    if (isFree ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return WalkResult::advance();
    visit(op);
    return WalkResult::skip();
  });
}

bool isWorkOnBuffers(Operation *op) {
  return isa<linalg::LinalgOp, memref::CopyOp>(op) &&
         isa<MemRefType>(op->getOperands().back().getType()) &&
         !op->getParentOfType<LaunchOp>();
}

static bool hasWorkOnTensors(func::FuncOp function) {
  bool hasWork = false;
  walkWithCallees(function,
                  [&](Operation *op) { hasWork |= isWorkOnBuffers(op); });
  function.walk([&](Operation *op) {
    hasWork |= isa_and_nonnull<shard::ShardDialect>(op->getDialect()) ||
               isa<tensor::ExtractOp>(op);
  });
  forEachTensorOp(function, [&](Operation *) { hasWork = true; });
  return hasWork;
}

SmallVector<func::FuncOp> markFunctionsToLower(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (!function->hasAttr(AscendDialect::kLoweringAttr) &&
        !hasWorkOnTensors(function))
      continue;
    function->setAttr(AscendDialect::kLoweringAttr,
                      UnitAttr::get(module.getContext()));
    functions.push_back(function);
  }
  return functions;
}

void unmarkFunctions(ModuleOp root) {
  root.walk([](func::FuncOp function) {
    function->removeAttr(AscendDialect::kLoweringAttr);
  });
}

} // namespace mlir::ascend
