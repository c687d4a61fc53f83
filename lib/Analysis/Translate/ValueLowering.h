// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns index arithmetic and memref views into the registers of a program.

#ifndef ASCEND_ANALYSIS_TRANSLATE_VALUELOWERING_H
#define ASCEND_ANALYSIS_TRANSLATE_VALUELOWERING_H

#include "Sim/Program/ProgramBuilder.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::ascend {

/// What an op of one result gives for constant operands; null if it does not
/// fold.
Attribute foldScalarOp(Operation *op, ArrayRef<Attribute> operands);

/// The same, also for what upstream declines to fold because it rounds.
Attribute evaluateScalarOp(Operation *op, ArrayRef<Attribute> operands);

/// A memref, as a window of a buffer.
struct View {
  sim::Operand window;
  /// The offset that `memref.reinterpret_cast` counts from.
  sim::Reg base = sim::Program::kZero;
};

/// Outside a kernel everything is constant, so the same class evaluates the
/// host's values; a kernel's lowering then takes those from `host`. A value
/// that cannot be followed is simply unknown.
class ValueLowering {
public:
  explicit ValueLowering(const ValueLowering *host = nullptr)
      : builder(program), host(host) {}
  ValueLowering(const ValueLowering &) = delete;

  /// Lowers `op` if it is arithmetic or a view, and says whether it is.
  bool lower(Operation *op, sim::Origin origin);

  std::optional<sim::Reg> getInteger(Value value);
  std::optional<int64_t> getConstant(Value value);
  FloatAttr getFloat(Value value) const;
  std::optional<View> getView(Value value);

  /// The one element of `view` at `indices`.
  std::optional<View> getElement(const View &view, ValueRange indices,
                                 sim::Origin origin);
  /// The integers that a whole buffer is known or said to hold, repeated as
  /// often as needed; nothing if there are none.
  SmallVector<int64_t> getContents(Value buffer) const;

  void bind(Value value, sim::Reg reg) { integers[value] = reg; }
  void bind(Value value, const View &view) { views[value] = view; }
  void bind(Value value, TypedAttr constant);
  void forget(Value value);
  /// Gives each of `targets` what is known of its source, all at once.
  void forward(ValueRange targets, ValueRange sources);

  /// Adds a buffer to the program, and returns a view of all of it.
  View addBuffer(MemRefType type, sim::Origin origin, int64_t address = 0);

  sim::Program program;
  sim::ProgramBuilder builder;
  /// By buffer: an ElementsAttr or a DenseI64ArrayAttr.
  DenseMap<uint32_t, Attribute> contents;

private:
  std::optional<sim::Reg>
  lowerInteger(Operation *op, ArrayRef<sim::Reg> operands, sim::Origin origin);
  sim::Reg lowerAffine(AffineExpr expr, ArrayRef<sim::Reg> operands,
                       unsigned numDims, sim::Origin origin);
  sim::Reg lowerComparison(Operation *op, sim::Reg lhs, sim::Reg rhs);
  sim::Reg divideUp(sim::Reg value, sim::Reg divisor, sim::Origin origin);
  bool lowerScalarOp(Operation *op, sim::Origin origin);
  std::optional<View> lowerView(Operation *op, sim::Origin origin);
  std::optional<View> lowerSelect(arith::SelectOp select);
  std::optional<View> lowerSubview(Operation *op, const View &source,
                                   sim::Origin origin);
  std::optional<View> lowerReinterpret(Operation *op, const View &source,
                                       sim::Origin origin);
  View lowerRetype(ReinterpretOp op, View view, sim::Origin origin);
  std::optional<View> lowerReshape(Operation *op, const View &source);
  std::optional<SmallVector<sim::Reg, 3>>
  getIntegers(ArrayRef<OpFoldResult> values);

  const ValueLowering *host;
  DenseMap<Value, sim::Reg> integers;
  DenseMap<Value, FloatAttr> floats;
  DenseMap<Value, View> views;
  /// This program's number for each of the host's buffers.
  DenseMap<uint32_t, uint32_t> importedBuffers;
};

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_TRANSLATE_VALUELOWERING_H
