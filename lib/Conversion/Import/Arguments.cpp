// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Applies the options that describe a function's arguments.

#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Import.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ascend {

static bool isDynamic(Type type) {
  return isa<TensorType, BaseMemRefType>(type) &&
         !cast<ShapedType>(type).hasStaticShape();
}

static void setShape(func::FuncOp function, BlockArgument argument,
                     ArrayRef<int64_t> shape) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  Type type = argument.getType();
  if (type.isIntOrIndex()) {
    argument.replaceAllUsesWith(arith::ConstantOp::create(
        builder, argument.getLoc(), builder.getIntegerAttr(type, shape[0])));
    return;
  }
  argument.setType(cast<ShapedType>(type).clone(shape));
  Operation *original =
      isa<TensorType>(type)
          ? tensor::CastOp::create(builder, argument.getLoc(), type, argument)
                .getOperation()
          : memref::CastOp::create(builder, argument.getLoc(), type, argument);
  argument.replaceAllUsesExcept(original->getResult(0), original);
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           function.getResultTypes()));
}

static bool accepts(Type type, ArrayRef<int64_t> shape) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return type.isIntOrIndex() && shape.size() == 1;
  return !shaped.hasRank() ||
         succeeded(verifyCompatibleShape(shaped.getShape(), shape));
}

static LogicalResult reportDynamic(func::FuncOp function) {
  SmallVector<std::string> example;
  BlockArgument first;
  for (BlockArgument argument : function.getArguments()) {
    if (!isDynamic(argument.getType()))
      continue;
    first = first ? first : argument;
    auto shaped = cast<ShapedType>(argument.getType());
    auto sizes = llvm::map_to_vector(
        shaped.hasRank() ? shaped.getShape() : ArrayRef(ShapedType::kDynamic),
        [](int64_t size) {
          return std::to_string(ShapedType::isDynamic(size) ? 8 : size);
        });
    example.push_back(llvm::formatv("arg{0}:{1}", argument.getArgNumber(),
                                    llvm::join(sizes, "x")));
  }
  if (!first)
    return success();
  return emitError(function.getLoc())
         << "arg" << first.getArgNumber() << " of @" << function.getName()
         << " is " << first.getType()
         << ", and a latency needs its sizes; give them as in shapes="
         << llvm::join(example, ",");
}

LogicalResult applyArgumentOptions(ModuleOp module,
                                   const LoweringOptions &options) {
  // A function that others call gets its sizes from them.
  SmallVector<func::FuncOp> entries, uncalled;
  module.walk([&](func::FuncOp function) {
    if (isEntryPoint(function))
      entries.push_back(function);
    if (!function.isExternal() && !isCalled(function))
      uncalled.push_back(function);
  });
  for (const auto &[number, shape] : options.shapes) {
    Type mismatch;
    bool isUsed = false;
    for (func::FuncOp function : uncalled) {
      if (number >= function.getNumArguments())
        continue;
      BlockArgument argument = function.getArgument(number);
      if (!accepts(argument.getType(), shape)) {
        mismatch = argument.getType();
        continue;
      }
      isUsed = true;
      if (!isa<ShapedType>(argument.getType()) || isDynamic(argument.getType()))
        setShape(function, argument, shape);
    }
    if (isUsed)
      continue;
    InFlightDiagnostic error = emitError(module.getLoc())
                               << "shapes gives arg" << number << " as ";
    llvm::interleave(shape, error, "x");
    return mismatch ? error << ", which does not fit its type " << mismatch
                    : error << ", but no function has that argument";
  }

  for (auto [first, last] : options.weights) {
    if (llvm::none_of(entries, [&](func::FuncOp function) {
          return last < function.getNumArguments();
        }))
      return emitError(module.getLoc())
             << "weights names arg" << last
             << ", but no function has that argument";
    for (func::FuncOp function : entries)
      for (unsigned number = first;
           number <= last && last < function.getNumArguments(); ++number)
        function.setArgAttr(number, AscendDialect::kWeightAttr,
                            UnitAttr::get(module.getContext()));
  }
  return success(llvm::all_of(uncalled, [](func::FuncOp function) {
    return succeeded(reportDynamic(function));
  }));
}

#define GEN_PASS_DEF_ASCENDAPPLYARGUMENTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendApplyArgumentsPass
    : WithOptions<
          impl::AscendApplyArgumentsPassBase<AscendApplyArgumentsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module, ArrayRef<func::FuncOp>) override {
    return applyArgumentOptions(module, options);
  }
};
} // namespace

} // namespace mlir::ascend
