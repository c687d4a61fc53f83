// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the ops that the vendor's library runs as one operator.

#include "VendorOperators.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include <map>

namespace mlir::ascend {

/// No operator is taken apart into more ops than this.
static constexpr size_t kMostOps = 32;

static int64_t countElements(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? tensor.getNumElements() : 1;
}

static bool isVectorWork(const Group &group) {
  return !group.isOnCube() && !group.isSetup() && !group.isLayout;
}

static bool isReduction(const Group *group) {
  auto loops = dyn_cast<linalg::LinalgOp>(group->root);
  return loops && loops.getNumReductionLoops();
}

/// Whether the group does nothing to an element but casts and `Ops`.
template <typename... Ops>
static bool onlyApplies(const Group &group) {
  linalg::LinalgOp map = getElementwise(group.root);
  return map && !isCopy(map) &&
         llvm::all_of(
             map.getBlock()->without_terminator(),
             llvm::IsaPred<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
                           arith::ExtSIOp, arith::ConstantOp, Ops...>);
}

bool VendorOperators::isSideInput(Value input, Value main) const {
  if (countElements(input) < countElements(main))
    return true;
  // A single row is as large as its weights, and some exports slice all weights
  // out of one vector.
  ArrayRef<int64_t> shape = getShape(main);
  return !activations.contains(input) && shape.size() > 1 &&
         (countElements(input) == shape.back() || getShape(input).size() == 1);
}

template <typename... Ops>
bool VendorOperators::computes(Group &group) const {
  return llvm::any_of(operators.members(&group), [](const Group *member) {
    return member->root
        ->walk([](Operation *op) {
          return isa<Ops...>(op) ? WalkResult::interrupt()
                                 : WalkResult::advance();
        })
        .wasInterrupted();
  });
}

bool VendorOperators::reduces(Group &group) const {
  return llvm::any_of(operators.members(&group), isReduction);
}

/// Follows the readers of `source` in program order, and ends a region wherever
/// its branches have met.
void VendorOperators::findRegion(Value source) {
  SmallVector<Group *> region;
  DenseSet<Value> inside = {source};
  std::map<size_t, Group *> pending;
  for (Group *reader : readers.lookup(source))
    pending[positions.lookup(reader)] = reader;
  // The reads of the region's own values that are still to come.
  size_t openReads = 0, sourceReads = pending.size();
  while (!pending.empty() && region.size() < kMostOps) {
    Group *next = pending.extract(pending.begin()).mapped();
    const SetVector<Value> &inputs = next->inputs;
    size_t ownReads = llvm::count_if(inputs, [&](Value input) {
      return input != source && inside.contains(input);
    });
    sourceReads -= inputs.contains(source);
    bool fits = isVectorWork(*next) && llvm::all_of(inputs, [&](Value input) {
                  return inside.contains(input) || isSideInput(input, source);
                });
    if (!fits && ownReads)
      return;
    // A residual reads the source too, but is an operator of its own.
    if (!fits)
      continue;
    region.push_back(next);
    openReads -= ownReads;
    if (!openReads && ownReads + inputs.contains(source) > 1) {
      for (Group *member : region)
        operators.unionSets(next, member);
      // A softmax and a layer norm go on after they have centred their input.
      if (reduces(*next) ? !onlyApplies<arith::SubFOp>(*next) : !sourceReads)
        return;
    }
    for (Value output : next->body.outputs) {
      inside.insert(output);
      for (Group *reader : readers.lookup(output)) {
        pending[positions.lookup(reader)] = reader;
        ++openReads;
      }
    }
  }
}

/// Whether the one reader of the producer's result is a last step of its
/// operator.
bool VendorOperators::continues(Group &producer, Group &consumer) const {
  Value result = producer.body.outputs.front();
  bool isRegion = !llvm::hasSingleElement(operators.members(&producer));
  if (isa<tensor::PadOp>(producer.root))
    return isReduction(&consumer);
  bool onlyScales =
      llvm::all_of(consumer.inputs,
                   [&](Value input) {
                     return input == result || isSideInput(input, result);
                   }) &&
      onlyApplies<arith::MulFOp, arith::AddFOp, arith::AddIOp>(consumer);
  if (llvm::any_of(operators.members(&producer), std::mem_fn(&Group::isOnCube)))
    return onlyScales;
  if (onlyApplies<>(consumer))
    return isRegion || reduces(producer);
  // A mean.
  if (!isRegion && reduces(producer))
    return consumer.inputs.size() == 1 && onlyApplies<arith::DivFOp>(consumer);
  if (reduces(producer))
    return onlyScales && computes<math::RsqrtOp, math::SqrtOp>(producer);
  // The gate of SwiGLU. An activation in one op is more than an exponential.
  return computes<math::ExpOp, math::ErfOp, math::TanhOp>(producer) &&
         computes<arith::MulFOp>(producer) &&
         onlyApplies<arith::MulFOp>(consumer);
}

VendorOperators::VendorOperators(Groups &groups) {
  SmallVector<Group *> all = groups.getGroups();
  SetVector<Value> sources;
  for (auto [position, group] : llvm::enumerate(all)) {
    positions[group] = position;
    operators.insert(group);
    if (!group->isSetup())
      activations.insert_range(group->body.outputs);
    for (Value input : group->inputs) {
      readers[input].push_back(group);
      if (countElements(input) > 1)
        sources.insert(input);
    }
  }
  for (Value source : sources)
    if (readers[source].size() > 1)
      findRegion(source);
  for (Group *group : all) {
    SmallVector<Group *, 2> next = readers.lookup(group->body.outputs.front());
    if (next.empty() || group->isSetup() || group->isLayout ||
        !llvm::all_of(llvm::make_pointee_range(next), isVectorWork))
      continue;
    // A cast that only one region reads is its first step.
    bool opens = onlyApplies<>(*group) &&
                 llvm::hasSingleElement(operators.members(group)) &&
                 next.size() > 1 && llvm::all_of(next, [&](Group *reader) {
                   return operators.isEquivalent(reader, next.front());
                 });
    if (opens || (next.size() == 1 && continues(*group, *next.front())))
      operators.unionSets(group, next.front());
  }
}

bool VendorOperators::joins(const Group &producer,
                            const Group &consumer) const {
  // Only quantised weights are merged into the product that reads them.
  return consumer.isOnCube() || operators.isEquivalent(&producer, &consumer);
}

} // namespace mlir::ascend
