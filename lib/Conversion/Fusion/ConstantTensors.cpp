// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Works out the small tensors that follow from constants alone, such as
// positions.

#include "ConstantTensors.h"
#include "Analysis/TensorOps.h"
#include "Softmax.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend {
using enum NodeKind;

bool compare(Comparison predicate, int64_t a, int64_t b) {
  return std::array{a == b, a != b, a<b, a <= b, a> b,
                    a >= b}[static_cast<unsigned>(predicate)];
}

static int64_t getValue(const LinearIndex &linear, ArrayRef<int64_t> point) {
  return std::inner_product(point.begin(), point.end(),
                            linear.coefficients.begin(), linear.offset);
}

/// Calls `visit` with each value of the loops in `mask`, for as long as that
/// holds.
static bool forEachPoint(const Nest &nest, uint32_t mask,
                         SmallVectorImpl<int64_t> &point,
                         function_ref<bool()> visit) {
  if (!mask)
    return visit();
  unsigned loop = llvm::countr_zero(mask);
  llvm::SaveAndRestore<int64_t> index(point[loop], 0);
  for (; point[loop] < nest.loops[loop].size; ++point[loop])
    if (!forEachPoint(nest, mask & (mask - 1), point, visit))
      return false;
  return true;
}

std::optional<int64_t>
ConstantTensors::evaluate(const Nest &nest, NodeId id,
                          SmallVectorImpl<int64_t> &point) {
  const Node &node = nest[id];
  if (--budget < 0 || !node.type.isInteger() || !node.linear.symbols.empty())
    return std::nullopt;
  // A truth is 0 or 1, and other integers wrap.
  auto wrap = [&](uint64_t value) -> int64_t {
    return node.type.isInteger(1)
               ? value & 1
               : llvm::SignExtend64(value, node.type.getIntOrFloatBitWidth());
  };
  if (node.kind == Constant)
    return wrap(cast<IntegerAttr>(node.attribute).getValue().getSExtValue());
  if (node.kind == Index)
    return getValue(node.linear, point);
  if (node.kind == Load) {
    int64_t element = getValue(node.linear, point);
    for (const Axis &axis : node.axes) {
      int64_t index = getValue(axis.index, point);
      if (!axis.index.symbols.empty())
        return std::nullopt;
      if (axis.isPadded && (index < 0 || index >= axis.size))
        return wrap(
            cast<IntegerAttr>(node.attribute).getValue().getSExtValue());
      element += index * axis.stride;
    }
    ArrayRef<int64_t> source = find(node.source);
    return element >= 0 && element < std::ssize(source)
               ? std::optional(source[element])
               : std::nullopt;
  }
  if (node.kind == Scan ||
      (node.kind == Reduce &&
       cast<ReductionAttr>(node.attribute).getValue() == Reduction::Add)) {
    uint32_t mask = nest.getReductionMask();
    int64_t end = node.kind == Scan ? point[llvm::countr_zero(mask)] + 1
                                    : nest.countElements(mask),
            count = 0;
    uint64_t sum = 0;
    forEachPoint(nest, mask, point, [&] {
      std::optional<int64_t> term = evaluate(nest, node.operands[0], point);
      sum += term.value_or(0);
      return term && ++count < end;
    });
    return count == end ? std::optional(wrap(sum)) : std::nullopt;
  }
  SmallVector<int64_t, 3> values;
  for (NodeId operand : node.operands) {
    std::optional<int64_t> value = evaluate(nest, operand, point);
    if (!value)
      return value;
    values.push_back(*value);
  }
  auto bits = [&](size_t operand) {
    return static_cast<uint64_t>(values[operand]);
  };
  switch (node.kind) {
  case Cast:
  case Copy:
    return wrap(bits(0));
  case Compare:
    return compare(cast<ComparisonAttr>(node.attribute).getValue(), values[0],
                   values[1]);
  case Select:
    return values[values[0] ? 1 : 2];
  case Add:
    return wrap(bits(0) + bits(1));
  case Sub:
    return wrap(bits(0) - bits(1));
  case Mul:
    return wrap(bits(0) * bits(1));
  case Max:
    return std::max(values[0], values[1]);
  case Min:
    return std::min(values[0], values[1]);
  case And:
    return values[0] & values[1];
  case Or:
    return values[0] | values[1];
  case Xor:
    return values[0] ^ values[1];
  default:
    return std::nullopt;
  }
}

std::vector<int64_t> ConstantTensors::compute(Value tensor) {
  constexpr int64_t mostElements = 1 << 21, mostDepth = 200;
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  Operation *op = tensor.getDefiningOp();
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (!op || !type || !type.hasStaticShape() ||
      type.getNumElements() > mostElements ||
      !type.getElementType().isSignlessInteger() || depth > mostDepth)
    return {};
  std::vector<int64_t> values;
  if (DenseIntElementsAttr data; matchPattern(tensor, m_Constant(&data))) {
    for (const APInt &value : data)
      values.push_back(value.getBitWidth() == 1 ? value.getBoolValue()
                                                : value.getSExtValue());
    return values;
  }
  if (isReshape(op))
    return find(op->getOperand(0));
  if (!isa<linalg::LinalgOp, CumsumOp, tensor::ConcatOp, tensor::ExtractSliceOp,
           tensor::PadOp>(op))
    return {};
  auto nests =
      llvm::expectedToStdOptional(buildVectorNests(makeGroup(op, tensor)));
  if (!nests)
    return {};
  values.resize(type.getNumElements());
  for (const Nest &nest : *nests) {
    const Nest::Store &store = nest.stores.front();
    SmallVector<int64_t> point(nest.loops.size());
    if (!forEachPoint(nest, store.linear.getMask(), point, [&] {
          std::optional<int64_t> value = evaluate(nest, store.node, point);
          values[getValue(store.linear, point)] = value.value_or(0);
          return value.has_value();
        }))
      return {};
  }
  return values;
}

ArrayRef<int64_t> ConstantTensors::find(Value tensor) {
  if (auto found = known.find(tensor); found != known.end())
    return found->second;
  std::vector<int64_t> values = compute(tensor);
  return known[tensor] = std::move(values);
}

} // namespace mlir::ascend
