// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lowers integer arithmetic to the registers of a program.

#include "ValueLowering.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using sim::Opcode;
using sim::Reg;

Attribute foldScalarOp(Operation *op, ArrayRef<Attribute> operands) {
  // Folding may edit the op or look at what defines its operands, so it gets a
  // copy that is cut off from both.
  Block scratch;
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (!mapping.contains(operand))
      mapping.map(operand,
                  scratch.addArgument(operand.getType(), operand.getLoc()));
  Operation *copy = op->clone(mapping);
  scratch.push_back(copy);
  SmallVector<OpFoldResult> folded;
  if (failed(copy->fold(operands, folded)) || folded.size() != 1)
    return nullptr;
  for (auto [operand, constant] : llvm::zip_equal(op->getOperands(), operands))
    if (dyn_cast<Value>(folded[0]) == mapping.lookup(operand))
      return constant;
  return dyn_cast<Attribute>(folded[0]);
}

std::optional<Reg> ValueLowering::getInteger(Value value) {
  if (auto found = integers.find(value); found != integers.end())
    return found->second;
  if (host)
    if (auto found = host->integers.find(value); found != host->integers.end())
      return builder.getConstant(host->program.registers[found->second]);
  return std::nullopt;
}

std::optional<int64_t> ValueLowering::getConstant(Value value) {
  std::optional<Reg> reg = getInteger(value);
  return reg ? builder.getValue(*reg) : std::nullopt;
}

FloatAttr ValueLowering::getFloat(Value value) const {
  FloatAttr own = floats.lookup(value);
  return own || !host ? own : host->getFloat(value);
}

void ValueLowering::bind(Value value, TypedAttr constant) {
  if (auto real = dyn_cast<FloatAttr>(constant))
    floats[value] = real;
  else if (auto integer = dyn_cast<IntegerAttr>(constant);
           integer && integer.getValue().getBitWidth() <= 64)
    bind(value, builder.getConstant(constant.getType().isInteger(1)
                                        ? integer.getValue().getBoolValue()
                                        : integer.getValue().getSExtValue()));
}

void ValueLowering::forget(Value value) {
  integers.erase(value);
  floats.erase(value);
  views.erase(value);
}

void ValueLowering::forward(ValueRange targets, ValueRange sources) {
  auto known = llvm::map_to_vector(sources, [&](Value source) {
    return std::tuple(getInteger(source), getFloat(source), getView(source));
  });
  for (auto [target, facts] : llvm::zip_equal(targets, known)) {
    auto &[integer, real, view] = facts;
    forget(target);
    if (integer)
      bind(target, *integer);
    if (real)
      bind(target, real);
    if (view)
      bind(target, *view);
  }
}

Reg ValueLowering::divideUp(Reg value, Reg divisor, sim::Origin origin) {
  Reg slack = builder.compute(Opcode::Sub, divisor, builder.getConstant(1));
  return builder.compute(Opcode::DivFloor,
                         builder.compute(Opcode::Add, value, slack), divisor,
                         origin);
}

Reg ValueLowering::lowerAffine(AffineExpr expr, ArrayRef<Reg> operands,
                               unsigned numDims, sim::Origin origin) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return builder.getConstant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Reg lhs = lowerAffine(binary.getLHS(), operands, numDims, origin);
  Reg rhs = lowerAffine(binary.getRHS(), operands, numDims, origin);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return builder.compute(Opcode::Add, lhs, rhs);
  case AffineExprKind::Mul:
    return builder.compute(Opcode::Mul, lhs, rhs);
  case AffineExprKind::CeilDiv:
    return divideUp(lhs, rhs, origin);
  default:
    return builder.compute(
        expr.getKind() == AffineExprKind::Mod ? Opcode::Mod : Opcode::DivFloor,
        lhs, rhs, origin);
  }
}

/// Unsigned comparisons are taken as signed: indices are not negative.
Reg ValueLowering::lowerComparison(Operation *op, Reg lhs, Reg rhs) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  if (llvm::is_contained({sgt, ugt, sle, ule}, predicate))
    std::swap(lhs, rhs);
  Reg result = builder.compute(
      predicate == eq || predicate == ne ? Opcode::Equal : Opcode::Less, lhs,
      rhs);
  if (llvm::is_contained({ne, sge, uge, sle, ule}, predicate))
    return builder.compute(Opcode::Equal, result, sim::Program::kZero);
  return result;
}

static std::optional<Opcode> getOpcode(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Opcode>>(op)
      .Case<arith::AddIOp>([](auto) { return Opcode::Add; })
      .Case<arith::SubIOp>([](auto) { return Opcode::Sub; })
      .Case<arith::MulIOp>([](auto) { return Opcode::Mul; })
      .Case<arith::MinSIOp, arith::MinUIOp>([](auto) { return Opcode::Min; })
      .Case<arith::MaxSIOp, arith::MaxUIOp>([](auto) { return Opcode::Max; })
      .Case<arith::AndIOp>([](auto) { return Opcode::And; })
      .Case<arith::OrIOp>([](auto) { return Opcode::Or; })
      .Case<arith::XOrIOp>([](auto) { return Opcode::Xor; })
      .Case<arith::FloorDivSIOp, arith::DivUIOp>(
          [](auto) { return Opcode::DivFloor; })
      .Case<arith::DivSIOp>([](auto) { return Opcode::DivTrunc; })
      .Case<arith::RemUIOp>([](auto) { return Opcode::Mod; })
      .Case<arith::RemSIOp>([](auto) { return Opcode::RemTrunc; })
      .Default(std::nullopt);
}

std::optional<Reg> ValueLowering::lowerInteger(Operation *op,
                                               ArrayRef<Reg> operands,
                                               sim::Origin origin) {
  std::optional<int64_t> last =
      operands.empty() ? std::nullopt : builder.getValue(operands.back());
  // Masks and shifts become divisions, through which loops can be folded.
  if (isa<arith::AndIOp>(op) && last > 0 && last < INT64_MAX &&
      llvm::isMask_64(last.value_or(0)))
    return builder.compute(Opcode::Mod, operands[0],
                           builder.getConstant(last.value_or(0) + 1));
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) && last &&
      *last >= 0 && *last < 63)
    return builder.compute(
        isa<arith::ShLIOp>(op) ? Opcode::Mul : Opcode::DivFloor, operands[0],
        builder.getConstant(int64_t{1} << *last));
  if (std::optional<Opcode> opcode = getOpcode(op))
    return builder.compute(*opcode, operands[0], operands[1], origin);
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return divideUp(operands[0], operands[1], origin);
  if (isa<arith::CmpIOp>(op))
    return lowerComparison(op, operands[0], operands[1]);
  if (isa<arith::SelectOp>(op))
    return builder.select(operands[0], operands[1], operands[2]);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op)) {
    if (op->getResult(0).getType().isInteger(1))
      return builder.compute(Opcode::Mod, operands[0], builder.getConstant(2));
    if (op->getOperand(0).getType().isInteger(1) &&
        isa<arith::ExtSIOp, arith::IndexCastOp>(op))
      return builder.compute(Opcode::Sub, sim::Program::kZero, operands[0]);
    return operands[0];
  }
  if (!isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return std::nullopt;
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  std::optional<Reg> result;
  for (AffineExpr expr : map.getResults()) {
    Reg next = lowerAffine(expr, operands, map.getNumDims(), origin);
    result = result
                 ? builder.compute(isa<affine::AffineMinOp>(op) ? Opcode::Min
                                                                : Opcode::Max,
                                   *result, next)
                 : next;
  }
  return result;
}

/// Upstream folds most of `math` only in f32 and f64.
static Attribute foldInF64(Operation *op, ArrayRef<Attribute> operands) {
  auto type = dyn_cast<FloatType>(op->getResult(0).getType());
  if (!type || !llvm::all_of(operands, llvm::IsaPred<FloatAttr>))
    return nullptr;
  Builder builder(op);
  OwningOpRef<Operation *> wide = op->clone();
  wide->getResult(0).setType(builder.getF64Type());
  auto folded = dyn_cast_or_null<FloatAttr>(foldScalarOp(
      *wide, llvm::map_to_vector(operands, [&](Attribute operand) -> Attribute {
        return builder.getF64FloatAttr(
            cast<FloatAttr>(operand).getValueAsDouble());
      })));
  return folded ? builder.getFloatAttr(type, folded.getValueAsDouble())
                : nullptr;
}

Attribute evaluateScalarOp(Operation *op, ArrayRef<Attribute> operands) {
  if (Attribute folded = foldScalarOp(op, operands))
    return folded;
  if (isa<arith::TruncFOp, arith::ExtFOp>(op))
    return FloatAttr::get(op->getResult(0).getType(),
                          cast<FloatAttr>(operands[0]).getValueAsDouble());
  return isa<math::MathDialect>(op->getDialect()) ? foldInF64(op, operands)
                                                  : nullptr;
}

/// Registers are signed and have 64 bits. Folding is exact, but slow.
static bool dependsOnWidthOrSign(Operation *op, ArrayRef<Attribute> constants) {
  auto isNarrow = [](Type type) {
    return type.isInteger() && !type.isInteger(1) && !type.isInteger(64);
  };
  return llvm::any_of(op->getOperandTypes(), isNarrow) ||
         llvm::any_of(op->getResultTypes(), isNarrow) ||
         llvm::any_of(constants, [](Attribute constant) {
           auto integer = dyn_cast<IntegerAttr>(constant);
           return integer && integer.getValue().isNegative();
         });
}

bool ValueLowering::lowerScalarOp(Operation *op, sim::Origin origin) {
  if (TypedAttr constant; matchPattern(op, m_Constant(&constant))) {
    bind(op->getResult(0), constant);
    return true;
  }
  if (auto dim = dyn_cast<memref::DimOp>(op)) {
    std::optional<View> view = getView(dim.getSource());
    std::optional<int64_t> index = getConstant(dim.getIndex());
    if (view && index && *index >= 0 && *index < std::ssize(view->window.sizes))
      bind(dim, view->window.sizes[*index]);
    return true;
  }
  auto isShaped = llvm::IsaPred<ShapedType>;
  if (op->getNumRegions() || !isMemoryEffectFree(op) ||
      llvm::any_of(op->getOperandTypes(), isShaped) ||
      llvm::any_of(op->getResultTypes(), isShaped))
    return false;
  if (op->getNumResults() != 1)
    return true;

  SmallVector<Reg> operands;
  SmallVector<Attribute> constants;
  for (Value operand : op->getOperands()) {
    if (std::optional<Reg> reg = getInteger(operand))
      operands.push_back(*reg);
    if (std::optional<int64_t> value = getConstant(operand))
      constants.push_back(IntegerAttr::get(operand.getType(), *value));
    else if (FloatAttr real = getFloat(operand))
      constants.push_back(real);
  }
  auto fold = [&] {
    if (constants.size() != op->getNumOperands())
      return false;
    auto folded = dyn_cast_or_null<TypedAttr>(evaluateScalarOp(op, constants));
    if (folded)
      bind(op->getResult(0), folded);
    return folded != nullptr;
  };
  if (dependsOnWidthOrSign(op, constants) && fold())
    return true;
  if (std::optional<Reg> result = operands.size() == op->getNumOperands()
                                      ? lowerInteger(op, operands, origin)
                                      : std::nullopt)
    bind(op->getResult(0), *result);
  else
    fold();
  return true;
}

bool ValueLowering::lower(Operation *op, sim::Origin origin) {
  for (Value result : op->getResults())
    forget(result);
  if (op->getNumResults() != 1 ||
      !isa<BaseMemRefType>(op->getResult(0).getType()))
    return lowerScalarOp(op, origin);
  if (!isa<ViewLikeOpInterface, memref::TransposeOp, arith::SelectOp>(op))
    return false;
  if (std::optional<View> view = lowerView(op, origin))
    bind(op->getResult(0), *view);
  return true;
}

} // namespace mlir::ascend
