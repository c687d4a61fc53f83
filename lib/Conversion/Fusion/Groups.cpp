// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Groups the ops of a function, and outlines the groups as kernels.

#include "Groups.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Layout/LayoutConversions.h"
#include "InPlace.h"
#include "Kernels/Search/EqualKernels.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

/// Whether `op` computes a scalar from the elements of a tensor.
static bool readsElements(Operation *op, unsigned depth = 0) {
  if (isa<tensor::ExtractOp>(op))
    return true;
  return depth < 8 && !op->getNumRegions() && op->getNumResults() == 1 &&
         !isa<ShapedType>(op->getResult(0).getType()) &&
         isMemoryEffectFree(op) &&
         llvm::any_of(
             op->getOperands(),
             [&](Value operand) {
               return operand.getDefiningOp() &&
                      readsElements(operand.getDefiningOp(), depth + 1);
             });
}

static bool canBeInKernel(Operation *op) {
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return linalgOp.hasPureTensorSemantics();
  return isLeadOp(op) ||
         isa<CumsumOp, PutRowsOp, tensor::ConcatOp, tensor::InsertSliceOp,
             tensor::ExtractSliceOp, tensor::PadOp, tensor::SplatOp,
             tensor::FromElementsOp>(op);
}

/// Whether `op` is a concatenation or a gather.
static bool assembles(Operation *op) {
  linalg::LinalgOp map = getElementwise(op);
  return isa<tensor::ConcatOp>(op) ||
         (map && map.getBlock()
                     ->getTerminator()
                     ->getOperand(0)
                     .getDefiningOp<tensor::ExtractOp>());
}

bool Groups::isOverwritten(Value tensor, Operation *from, int64_t end) const {

  return llvm::any_of(updates.lookup(skipViews(tensor)), [&](int64_t update) {
    return positions.lookup(from) < update && update < end;
  });
}

/// Whether the host can give the result as a view, without a kernel.
bool Groups::isHostView(Operation *op) const {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice)
    return isView(op);
  // A slice of a weight is a weight of its own.
  return isContiguous(slice) && !op->hasAttr(AscendDialect::kSetupAttr) &&
         !isOverwritten(slice.getSource(), op, INT64_MAX);
}

Groups::Groups(func::FuncOp function, const Chip &chip, bool skipSetup)
    : function(function), chip(chip), skipSetup(skipSetup) {
  function.walk([&](ConvertLayoutOp conversion) {
    if (skipSetup && conversion->hasAttr(AscendDialect::kSetupAttr))
      return;
    if (auto kernel = dyn_cast<KernelOp>(conversion->getParentOp()))
      kernel.setIsLayout(true);
    SmallVector<Operation *> parts = decompose(conversion);
    auto root = llvm::find_if_not(llvm::reverse(parts), isReshape);
    for (Operation *part : llvm::make_range(root, parts.rend()))
      conversions[part] = *root;
  });
  for (Operation &op : function.getOps())
    number(&op);
}

void Groups::populate() {
  for (Operation *op : ops)
    if (!canBeInKernel(op) && !isHostView(op) && !readsElements(op) &&
        !op->hasAttr(AscendDialect::kSetupAttr))
      needOperands(op);
  while (!worklist.empty())
    createGroup(worklist.pop_back_val());
}

void Groups::number(Operation *op) {
  positions[op] = std::ssize(ops);
  ops.push_back(op);
  if (OpOperand *destination = findOverwrittenOperand(op))
    updates[skipViews(destination->get())].push_back(positions[op]);
  if (!canBeInKernel(op) && !isa<KernelOp, LaunchOp>(op))
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        number(&nested);
}

void Groups::needOperands(Operation *user) {
  OpGroup alone;
  alone.ops.insert(user);
  for (Value operand :
       canBeInKernel(user)
           ? alone.getInputs()
           : SetVector<Value>(
                 llvm::from_range,
                 user->getOperands().take_front(
                     isReshape(user) ? 1 : user->getNumOperands()))) {
    int64_t &first = firstHostUse.try_emplace(operand, INT64_MAX).first->second;
    first = std::min(first, positions.lookup(user));
    need(operand);
  }
}

void Groups::need(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !requested.insert(op).second ||
      (skipSetup && op->hasAttr(AscendDialect::kSetupAttr)))
    return;
  if (canBeInKernel(op) && (!isHostView(op) || conversions.lookup(op) == op))
    worklist.push_back(op);
  else if (isHostView(op) || readsElements(op) ||
           op->hasAttr(AscendDialect::kSetupAttr))
    needOperands(op);
}

/// Whether the group of `root` should read through `op` instead of its result.
bool Groups::floats(Operation *op, Operation *root) const {
  if (Operation *conversion = conversions.lookup(op))
    return conversion == root;
  // An old value is read before it is overwritten. An element is read by all
  // cores, so not even by the kernel that overwrites it.
  int64_t end = positions.lookup(root) + isa<tensor::ExtractOp>(op);
  if (!updates.empty() && !isView(op) && !isa<tensor::InsertSliceOp>(op) &&
      op->getNumOperands() && isOverwritten(op->getOperand(0), op, end))
    return false;
  // Exports give splats for real weights, which have to be read.
  if (op->hasTrait<OpTrait::ConstantLike>() && isByteMatrix(op->getResult(0)) &&
      op != root && !isByteMatrix(root->getResult(0)) &&
      isa<FloatType>(getElementTypeOrSelf(root->getResult(0))))
    return false;
  if (readsElements(op) || isa<tensor::EmptyOp>(op) ||
      (op->getNumResults() == 1 &&
       isa<TensorType>(op->getResult(0).getType()) &&
       getSplatValue(op->getResult(0))))
    return true;
  if (isa<tensor::CastOp>(op))
    return false;
  // Attention reads pages, and the parts of a head, where they lie.
  if (isa<AttentionOp>(root) && assembles(op))
    return true;
  if (isReshape(op) ||
      isa<linalg::FillOp, tensor::SplatOp, tensor::FromElementsOp>(op))
    return true;
  if (isa<tensor::ExtractSliceOp>(op))
    return !op->hasAttr(AscendDialect::kSetupAttr) ||
           root->hasAttr(AscendDialect::kSetupAttr);
  if (isa<tensor::InsertSliceOp>(op))
    return isa<tensor::InsertSliceOp>(root) && op->hasOneUse() &&
           op->use_begin()->getOperandNumber() == 1 &&
           isa<tensor::InsertSliceOp>(*op->user_begin());
  // The windows of a convolution may be a view, whose rows overlap.
  if (linalg::LinalgOp copy = getElementwise(op);
      copy && isCubeOp(root) && op->hasAttr(AscendDialect::kStagingAttr) &&
      copy.getBlock()->getOperations().size() == 1)
    return true;
  // A transpose is an operator of its own, except into the Cube unit's loads.
  return isCopy(op) &&
         (isCubeOp(root) || computeProduct(getShape(op->getOperand(0))) <
                                computeProduct(getShape(op->getResult(0))));
}

void Groups::sort(OpGroup &group) const {
  auto sorted = group.ops.takeVector();
  llvm::sort(sorted, [&](Operation *a, Operation *b) {
    return positions.lookup(a) < positions.lookup(b);
  });
  group.ops.insert_range(sorted);
  llvm::stable_sort(group.outputs, [&](Value a, Value b) {
    return positions.lookup(a.getDefiningOp()) <
           positions.lookup(b.getDefiningOp());
  });
}

OpGroup Groups::absorb(Operation *root, ArrayRef<Operation *> others,
                       ArrayRef<Operation *> cuts) const {
  OpGroup group;
  group.ops.insert(root);
  group.ops.insert_range(others);
  for (size_t index = 0; index < group.ops.size(); ++index) {
    Operation *user = group.ops[index];
    user->walk([&](Operation *nested) {
      // Sizes are in the types already, and offsets are the host's to compute.
      unsigned count =
          isa<tensor::ReshapeOp, tensor::ExtractSliceOp>(nested) ? 1
          : isa<tensor::InsertSliceOp>(nested)                   ? 2
                                               : nested->getNumOperands();
      for (Value operand : nested->getOperands().take_front(count))
        if (Operation *op = operand.getDefiningOp();
            op && positions.contains(op) && !llvm::is_contained(cuts, op) &&
            floats(op, root))
          group.ops.insert(op);
    });
  }
  for (Value result : root->getResults())
    if (!result.use_empty() || root->getNumResults() == 1)
      group.outputs.push_back(result);
  sort(group);
  return group;
}

llvm::Expected<PlannedOps> Groups::planOnce(OpGroup body) {
  SetVector<Value> inputs = body.getInputs();
  auto [entry, isNew] =
      plans.try_emplace(getFingerprint(body, inputs.getArrayRef()));
  auto &[plan, error] = entry->second;
  if (isNew)
    error = llvm::toString(planKernel(body, chip).moveInto(plan));
  if (!plan)
    return llvm::createStringError(error);
  return PlannedOps{std::move(body), std::move(inputs), plan.get()};
}

llvm::Expected<PlannedOps> Groups::plan(Operation *root,
                                        ArrayRef<Operation *> others) {
  // Pages and parts that attention cannot read where they lie are put together
  // first.
  SmallVector<Operation *> assembled;
  if (isa<AttentionOp>(root)) {
    OpGroup whole = absorb(root, others, {});
    assembled = llvm::filter_to_vector(whole.ops, assembles);
    if (auto plan = assembled.empty()
                        ? std::nullopt
                        : llvm::expectedToStdOptional(planOnce(whole)))
      return std::move(*plan);
  }
  auto without = [&](ArrayRef<Operation *> cuts) {
    return absorb(
        root, others,
        llvm::to_vector(llvm::concat<Operation *const>(assembled, cuts)));
  };
  OpGroup whole = without({});
  if (auto plan = llvm::expectedToStdOptional(planOnce(whole)))
    return std::move(*plan);
  // Where the kernel cannot read through every view, as few as possible are
  // left to kernels of their own.
  auto views =
      llvm::filter_to_vector(llvm::reverse(whole.ops), [&](Operation *op) {
        return op != root && !conversions.contains(op) &&
               (canBeInKernel(op) || op->hasTrait<OpTrait::ConstantLike>()) &&
               !isReshape(op);
      });
  SmallVector<SmallVector<Operation *>> attempts;
  constexpr size_t mostViews = 8;
  for (Operation *view : ArrayRef(views).take_front(mostViews))
    attempts.push_back({view});
  for (auto [index, first] :
       llvm::enumerate(ArrayRef(views).take_front(mostViews)))
    for (Operation *second : ArrayRef(views).take_front(index))
      attempts.push_back({first, second});
  for (ArrayRef<Operation *> cuts : attempts)
    if (auto plan = llvm::expectedToStdOptional(planOnce(without(cuts))))
      return std::move(*plan);
  return planOnce(without(views));
}

void Groups::createGroup(Operation *root) {
  auto planned = plan(root);
  if (!planned) {
    markUnmodelled(root, llvm::toString(planned.takeError()));
    return needOperands(root);
  }
  Group &group = groups.emplace_back(
      Group{std::move(*planned), root, conversions.contains(root)});
  for (Value output : group.body.outputs)
    producers[output] = &group;
  for (Value input : group.inputs) {
    consumers[input].insert(&group);
    need(input);
  }
}

SmallVector<Group *> Groups::getGroups() {
  auto alive = llvm::filter_to_vector(
      llvm::make_pointer_range(groups),
      [](Group *group) { return group->plan != nullptr; });
  llvm::sort(alive, [&](Group *a, Group *b) {
    return positions.lookup(a->root) < positions.lookup(b->root);
  });
  return alive;
}

SetVector<Group *> Groups::getProducers(const Group &consumer) const {
  SetVector<Group *> found;
  for (Value input : consumer.inputs)
    if (Group *producer = producers.lookup(input))
      found.insert(producer);
  return found;
}

llvm::Expected<PlannedOps> Groups::planMerge(const Group &producer,
                                             const Group &consumer) {
  if (producer.root->getBlock() != consumer.root->getBlock())
    return makeError("they are in different blocks");
  if (llvm::any_of(producer.inputs, [&](Value input) {
        return isOverwritten(input, producer.root,
                             positions.lookup(consumer.root));
      }))
    return makeError(
        "an input of the first is overwritten before the second runs");
  OpGroup merged = consumer.body;
  merged.ops.insert_range(producer.body.ops);
  for (Value output : producer.body.outputs) {
    int64_t firstUse = firstHostUse.lookup_or(output, INT64_MAX);
    for (Group *other : consumers.lookup(output))
      if (other != &consumer)
        firstUse = std::min(firstUse, positions.lookup(other->root));
    if (firstUse < positions.lookup(consumer.root))
      return makeError("the first result is needed before the second is ready");
    if (firstUse != INT64_MAX)
      merged.outputs.push_back(output);
  }
  sort(merged);
  return planOnce(std::move(merged));
}

void Groups::merge(Group &producer, Group &consumer, PlannedOps merged) {
  for (Group *part : {&producer, &consumer})
    for (Value input : part->inputs)
      consumers[input].remove(part);
  for (Value output : producer.body.outputs)
    producers[output] = &consumer;
  producer.plan = nullptr;
  static_cast<PlannedOps &>(consumer) = std::move(merged);
  for (Value input : consumer.inputs)
    consumers[input].insert(&consumer);
}

static StringRef getBaseName(const Group &group) {
  return group.isLayout ? "layout" : getKind(*group.plan).name;
}

void Groups::outline() {
  SmallVector<std::pair<Value, Value>> replacements;
  int64_t timed = 0, setup = 0;
  for (Group *group : getGroups()) {
    const OpGroup &body = group->body;
    ArrayRef<Value> inputs = group->inputs.getArrayRef();
    OpBuilder builder(group->root);
    Location loc = group->root->getLoc();
    std::string name =
        group->isSetup()
            ? llvm::formatv("setup_{0}", setup++).str()
            : llvm::formatv("{0}_{1}", getBaseName(*group), timed++).str();
    auto kernel =
        KernelOp::create(builder, loc, ValueRange(body.outputs).getTypes(),
                         name, inputs, nullptr, group->isLayout, nullptr);
    if (group->isSetup())
      kernel->setAttr(AscendDialect::kSetupAttr, builder.getUnitAttr());

    IRMapping mapping;
    Block *block = builder.createBlock(&kernel.getBodyRegion());
    for (Value input : inputs)
      mapping.map(input, block->addArgument(input.getType(), loc));
    for (Operation *op : body.ops) {
      op->walk([&](Operation *nested) {
        for (Value operand : nested->getOperands())
          if (!mapping.contains(operand) &&
              !op->isAncestor(operand.getParentRegion()->getParentOp()))
            builder.clone(*operand.getDefiningOp(), mapping);
      });
      builder.clone(*op, mapping)->removeAttr(AscendDialect::kSetupAttr);
    }
    YieldOp::create(builder, loc,
                    llvm::map_to_vector(body.outputs, [&](Value output) {
                      return mapping.lookup(output);
                    }));
    for (auto [output, result] :
         llvm::zip_equal(body.outputs, kernel.getResults()))
      replacements.emplace_back(output, result);
  }
  for (auto [output, result] : replacements)
    output.replaceAllUsesWith(result);
  eraseDeadOps(function);
}

} // namespace mlir::ascend
