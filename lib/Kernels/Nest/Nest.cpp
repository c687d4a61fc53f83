// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queries on a nest, and the simplification of its loops.

#include "Nest.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include <numeric>

namespace mlir::ascend {

Operation *OpGroup::findLeadOp() const {
  const auto *found = llvm::find_if(ops, isLeadOp);
  return found == ops.end() ? nullptr : *found;
}

SetVector<Value> OpGroup::getInputs() const {
  SetVector<Value> inputs;
  for (Operation *op : ops) {
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands()) {
        bool isInner = op->isAncestor(operand.getParentRegion()->getParentOp());
        if (!isInner && !contains(operand) &&
            (isa<ShapedType>(operand.getType()) ||
             !matchPattern(operand, m_Constant())))
          inputs.insert(operand);
      }
    });
  }
  return inputs;
}

LinearIndex &LinearIndex::add(const LinearIndex &other, int64_t factor) {
  offset += other.offset * factor;
  for (auto [mine, theirs] : llvm::zip_equal(coefficients, other.coefficients))
    mine += theirs * factor;
  for (auto [value, coefficient] : other.symbols)
    symbols.emplace_back(value, coefficient * factor);
  return *this;
}

uint32_t LinearIndex::getMask() const {
  uint32_t mask = 0;
  for (auto [loop, coefficient] : llvm::enumerate(coefficients))
    mask |= static_cast<uint32_t>(coefficient != 0) << loop;
  return mask;
}

std::optional<double> Node::getNumber() const {
  if (kind != NodeKind::Constant)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return real.getValueAsDouble();
  APInt integer = cast<IntegerAttr>(attribute).getValue();
  return type.isInteger(1) ? integer.getBoolValue()
                           : static_cast<double>(integer.getSExtValue());
}

uint32_t Nest::getReductionMask() const {
  uint32_t mask = 0;
  for (auto [index, loop] : llvm::enumerate(loops))
    mask |= static_cast<uint32_t>(loop.isReduction) << index;
  return mask;
}

LinearIndex Nest::getCounter(size_t loop, int64_t step) const {
  LinearIndex counter = LinearIndex::getConstant(loops.size(), 0);
  counter.coefficients[loop] = step;
  return counter;
}

std::pair<int64_t, int64_t> Nest::getRange(const LinearIndex &linear) const {
  int64_t least = linear.offset, greatest = linear.offset;
  for (auto [coefficient, loop] : llvm::zip_equal(linear.coefficients, loops))
    (coefficient < 0 ? least : greatest) += coefficient * (loop.size - 1);
  return {least, greatest};
}

SmallVector<LinearIndex *> Nest::getLinearIndices() {
  SmallVector<LinearIndex *> linears;
  for (Store &store : stores)
    linears.push_back(&store.linear);
  for (Node &node : nodes) {
    if (!node.linear.coefficients.empty())
      linears.push_back(&node.linear);
    for (Axis &axis : node.axes)
      linears.push_back(&axis.index);
  }
  return linears;
}

void Nest::permuteLoops(ArrayRef<size_t> order) {
  for (LinearIndex *linear : getLinearIndices())
    linear->coefficients = llvm::map_to_vector<6>(
        order, [&](size_t loop) { return linear->coefficients[loop]; });
  loops = llvm::map_to_vector(order, [&](size_t loop) { return loops[loop]; });
}

std::vector<uint32_t> Nest::getMasks() const {
  std::vector<uint32_t> masks;
  uint32_t reduction = getReductionMask(),
           all = llvm::maskTrailingOnes<uint32_t>(loops.size());
  for (const Node &node : nodes) {
    uint32_t mask = node.linear.getMask();
    for (const Axis &axis : node.axes)
      mask |= axis.index.getMask();
    for (NodeId operand : node.operands)
      mask |= masks[operand];
    if (node.kind == NodeKind::Carry)
      mask = all;
    if (node.kind == NodeKind::Scan)
      mask |= reduction;
    masks.push_back(node.kind == NodeKind::Reduce || node.kind == NodeKind::Fold
                        ? mask & ~reduction
                        : mask);
  }
  return masks;
}

NodeId Nest::skipFloatCasts(NodeId id) const {
  while (nodes[id].kind == NodeKind::Cast && !nodes[id].attribute &&
         isa<FloatType>(nodes[id].type) &&
         isa<FloatType>(nodes[nodes[id].operands[0]].type))
    id = nodes[id].operands[0];
  return id;
}

bool Nest::has(NodeKind kind) const {
  return llvm::any_of(nodes,
                      [&](const Node &node) { return node.kind == kind; });
}

bool Nest::hasHalfBytes() const {
  return llvm::any_of(nodes, [](const Node &node) {
    return node.type.getIntOrFloatBitWidth() == CHAR_BIT / 2;
  });
}

int64_t Nest::countElements(uint32_t mask) const {
  uint64_t elements = 1;
  for (auto [index, loop] : llvm::enumerate(loops))
    elements = llvm::SaturatingMultiply<uint64_t>(
        elements, (mask >> index) & 1 ? loop.size : 1);
  return std::min<uint64_t>(elements, INT64_MAX);
}

void Nest::removeDeadNodes() {
  std::vector<bool> isLive(nodes.size());
  for (const Store &store : stores)
    isLive[store.node] = isLive[store.offsets.value_or(store.node)] = true;
  // A Fold keeps those alive whose Carry it reads, wherever they stand.
  for (bool grew = true; std::exchange(grew, false);) {
    for (NodeId id = nodes.size(); id-- > 0;) {
      if (!isLive[id] && nodes[id].kind == NodeKind::Fold &&
          isLive[nodes[id].operands[0]])
        isLive[id] = true;
      if (!isLive[id])
        continue;
      for (NodeId operand : nodes[id].operands) {
        grew |= !isLive[operand] && nodes[operand].kind == NodeKind::Carry;
        isLive[operand] = true;
      }
    }
  }
  std::vector<NodeId> renamed(nodes.size());
  std::vector<Node> kept;
  for (auto [id, node] : llvm::enumerate(nodes)) {
    if (!isLive[id])
      continue;
    for (NodeId &operand : node.operands)
      operand = renamed[operand];
    renamed[id] = kept.size();
    kept.push_back(std::move(node));
  }
  nodes = std::move(kept);
  for (Store &store : stores) {
    store.node = renamed[store.node];
    if (store.offsets)
      store.offsets = renamed[*store.offsets];
  }
}

/// The strides of the access that should decide the order of the loops.
static SmallVector<int64_t, 6> getLeadingStrides(const Nest &nest) {
  SmallVector<int64_t, 6> best = nest.stores.front().linear.coefficients;
  auto count = [](ArrayRef<int64_t> strides) {
    return strides.size() - llvm::count(strides, 0);
  };
  for (const Node &node : nest.nodes) {
    if (node.kind != NodeKind::Load)
      continue;
    LinearIndex linear = node.linear;
    for (const Axis &axis : node.axes)
      linear.add(axis.index, axis.stride);
    if (count(linear.coefficients) > count(best))
      best = linear.coefficients;
  }
  return best;
}

void Nest::simplifyLoops(bool reorder) {
  SmallVector<LinearIndex *> linears = getLinearIndices();
  auto order =
      llvm::filter_to_vector(llvm::seq(loops.size()), [&](size_t loop) {
        return loops[loop].size != 1;
      });
  if (reorder) {
    // Of two loops along one axis, the window goes outside.
    SmallVector<int64_t, 6> strides = getLeadingStrides(*this);
    auto getKey = [&](size_t loop) {
      return std::pair(strides[loop] ? strides[loop] : INT64_MAX,
                       loops[loop].isReduction);
    };
    llvm::stable_sort(
        order, [&](size_t a, size_t b) { return getKey(a) > getKey(b); });
  }
  SmallVector<Loop> joined;
  SmallVector<size_t> innermost;
  for (size_t index : order) {
    const Loop &loop = loops[index];
    bool joins = !joined.empty() &&
                 joined.back().isReduction == loop.isReduction &&
                 (reorder || joined.back().origin == loop.origin) &&
                 llvm::all_of(linears, [&](LinearIndex *linear) {
                   return linear->coefficients[innermost.back()] ==
                          linear->coefficients[index] * loop.size;
                 });
    if (joins) {
      joined.back().size *= loop.size;
      joined.back().isWhole &= loop.isWhole;
      innermost.back() = index;
    } else {
      joined.push_back(loop);
      innermost.push_back(index);
    }
  }
  for (LinearIndex *linear : linears) {
    linear->coefficients = llvm::map_to_vector<6>(
        innermost, [&](size_t loop) { return linear->coefficients[loop]; });
    linear->coefficients.resize(std::max<size_t>(joined.size(), 1));
  }
  joined.resize(std::max<size_t>(joined.size(), 1));
  loops = std::move(joined);
}

void Nest::printSignature(raw_ostream &os,
                          const SetVector<Value> &inputs) const {
  auto print = [&](const LinearIndex &linear) {
    // An offset matters as far as it misaligns transfers.
    os << linear.offset % 512 << '+' << linear.symbols.size() << '[';
    llvm::interleaveComma(linear.coefficients, os);
    os << ']';
  };
  for (const Loop &loop : loops)
    os << loop.size << (loop.isReduction ? 'r' : 'p') << loop.origin;
  for (const Node &node : nodes) {
    os << ';' << static_cast<int>(node.kind) << ' '
       << node.type.getAsOpaquePointer() << ' ';
    llvm::interleaveComma(node.operands, os);
    os << ' ' << llvm::find(inputs, node.source) - inputs.begin() << ' ';
    print(node.linear);
    for (const Axis &axis : node.axes) {
      print(axis.index);
      os << axis.stride << ' ' << axis.size << axis.isPadded << axis.isWhole;
    }
  }
  for (const Store &store : stores) {
    os << '>' << store.node << ' ' << followsBarrier
       << store.offsets.has_value() << store.adds;
    print(store.linear);
  }
}

} // namespace mlir::ascend
