// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Widens the operands of products that the chip's Cube unit cannot take as they
// are.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Kernels/Cube/CubeKernel.h"
#include "LayoutConversions.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::ascend {

static bool hasCubeMode(Value operand, const Chip &chip) {
  std::optional<CubeMode> mode =
      getCubeMode(getElementKind(operand.getType()), /*hf32=*/false);
  return mode && chip.getMacsPerCycle(*mode) > 0;
}

/// A narrow float times a power of two is exact in bf16.
static Value applyScales(TensorBuilder &builder, Value matrix, Value scales,
                         bool endsInK) {
  int64_t count = getShape(scales)[0], blocks = getShape(scales)[1],
          length = getShape(matrix)[endsInK] / blocks;
  SmallVector<int64_t> shape = {blocks, length};
  shape.insert(endsInK ? shape.begin() : shape.end(), count);
  AffineMap identity = builder.getMultiDimIdentityMap(3);
  Value scaled = builder.map(
      {builder.reshape(matrix, shape), scales},
      {identity,
       endsInK ? identity.getSubMap({0, 1}) : identity.getSubMap({2, 0})},
      shape, builder.getBF16Type(),
      [](ImplicitLocOpBuilder &inner, ValueRange values) {
        auto convert = [&](Value value, Type type) {
          return convertScalarToDtype(inner, inner.getLoc(), value, type,
                                      /*isUnsignedCast=*/false);
        };
        Value element = convert(values[0], inner.getF32Type());
        return convert(
            arith::MulFOp::create(inner, element,
                                  convert(values[1], inner.getF32Type())),
            inner.getBF16Type());
      });
  return builder.reshape(scaled, getShape(matrix));
}

static void widen(ScaledMatmulOp op, const Chip &chip) {
  bool isSupported = hasCubeMode(op.getLhs(), chip);
  if (isSupported && scalesInMmad(op, chip))
    return;
  TensorBuilder builder(op);
  Type element = getElementTypeOrSelf(op.getLhs());
  if (element.getIntOrFloatBitWidth() <= CHAR_BIT &&
      isa<Float8E8M0FNUType>(getElementTypeOrSelf(op.getLhsScales())) &&
      isa<Float8E8M0FNUType>(getElementTypeOrSelf(op.getRhsScales()))) {
    Value lhs = applyScales(builder, op.getLhs(), op.getLhsScales(), true),
          rhs = applyScales(builder, op.getRhs(), op.getRhsScales(),
                            op.getTransposeB());
    return op.replaceAllUsesWith(
        MatmulOp::create(builder, op.getType(), lhs, rhs, false,
                         op.getTransposeB(), false, false)
            .getResult());
  }
  if (!isSupported || isSubByte(getElementKind(element)))
    for (OpOperand *operand : {&op.getLhsMutable(), &op.getRhsMutable()})
      operand->set(builder.convert(
          operand->get(), element.isInteger() ? Type(builder.getI8Type())
                                              : builder.getF16Type()));
}

void widenNarrowProducts(func::FuncOp function, const Chip &chip) {
  function.walk([&](Operation *op) {
    if (isa_and_nonnull<KernelOp>(op->getParentOp()))
      return;
    if (auto scaled = dyn_cast<ScaledMatmulOp>(op))
      return widen(scaled, chip);
    TypeSwitch<Operation *>(op).Case<MatmulOp, GroupedMatmulOp>(
        [&](auto matmul) {
          Type element = getElementTypeOrSelf(matmul.getLhs());
          // An Mmad takes 4-bit floats only with scales.
          if (!isSubByte(getElementKind(element)) || matmul.getFractalB() ||
              (element.isInteger() && hasCubeMode(matmul.getLhs(), chip)))
            return;
          TensorBuilder builder(op);
          for (OpOperand &operand : op->getOpOperands().take_front(2))
            operand.set(builder.convert(
                operand.get(), element.isInteger() ? Type(builder.getI8Type())
                                                   : builder.getF16Type()));
        });
  });
}

} // namespace mlir::ascend
