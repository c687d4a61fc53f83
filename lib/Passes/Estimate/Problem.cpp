// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Names the sizes and types that a kernel works on, for reports.

#include "Problem.h"
#include "Conversion/Common/Origins.h"
#include "Passes/Advice/SourceOps.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace mlir::ascend {

/// Attention has the most that matter.
static constexpr size_t kMostOperands = 3;

void describeProblem(report::Kernel &kernel, ArrayRef<Value> operands) {
  SmallVector<std::string> shapes, types;
  for (Value operand : operands.take_front(kMostOperands)) {
    auto type = cast<ShapedType>(operand.getType());
    llvm::raw_string_ostream shape(shapes.emplace_back());
    llvm::interleave(type.getRank() ? type.getShape() : ArrayRef<int64_t>{1},
                     shape, "x");
    std::string element = llvm::formatv("{0}", type.getElementType());
    if (!llvm::is_contained(types, element))
      types.push_back(element);
  }
  kernel.shapes = llvm::join(shapes, ", ");
  kernel.types = llvm::join(types, ", ");
}

SmallVector<Value> findSourceOperands(LaunchOp launch) {
  Operation *main = findMainOp(launch);
  // Reading a paged cache may outweigh the attention that it is for.
  for (auto [loc, share] : getShares(launch.getLoc()))
    if (Operation *origin = findOrigin(loc, /*outermost=*/false);
        isa_and_nonnull<AttentionOp>(origin))
      main = origin;
  auto writer = dyn_cast<DestinationStyleOpInterface>(main);
  SmallVector<Value> operands =
      writer ? writer.getDpsInputs() : SmallVector<Value>(main->getOperands());
  llvm::erase_if(operands,
                 [](Value value) { return !isa<ShapedType>(value.getType()); });
  if (llvm::any_of(operands, [](Value value) {
        return !cast<ShapedType>(value.getType()).hasStaticShape();
      }))
    return {};
  // Such as the shift of a TOSA product.
  llvm::erase_if(operands, [](Value value) {
    return cast<ShapedType>(value.getType()).getNumElements() == 1;
  });
  return operands;
}

} // namespace mlir::ascend
