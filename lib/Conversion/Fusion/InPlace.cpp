// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decides which insertions overwrite their destination, by the rules of
// upstream's One-Shot bufferization. Ops are never reordered for it.

#include "InPlace.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Common/Weights.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

namespace mlir::ascend {

static constexpr StringLiteral kInPlace = AscendDialect::kInPlaceAttr;

/// Whether `use` is over when `update` starts, or is on another branch.
static bool isDoneBefore(Operation *use, Operation *update) {
  for (Operation *op = update; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    if (Operation *statement = op->getBlock()->findAncestorOpInBlock(*use))
      return statement != op && statement->isBeforeInBlock(op);
    if (isa<scf::IfOp>(op->getParentOp()) &&
        op->getParentOp()->isProperAncestor(use))
      return true;
  }
  return false;
}

/// Whether `update` may run again while `value` is still the same tensor.
static bool repeatsOn(Value value, Operation *update) {
  for (Operation *op = update; op->getParentRegion() != value.getParentRegion();
       op = op->getParentOp())
    if (!isa<scf::IfOp>(op->getParentOp()))
      return true;
  return false;
}

/// A global may be overwritten if nothing loads it again before it is replaced.
static bool isReplacedAfter(ml_program::GlobalLoadOp load, Operation *update) {
  auto names = [&](Operation *op) {
    return op->getAttr("global") == load.getGlobalAttr();
  };
  Operation *store = load->getBlock()->findAncestorOpInBlock(*update);
  while (store && !(isa<ml_program::GlobalStoreOp>(store) && names(store)))
    store = store->getNextNode();
  return store && !load->getParentOfType<func::FuncOp>()
                       .walk([&](ml_program::GlobalLoadOp other) {
                         return other != load && names(other) &&
                                        !isDoneBefore(store, other)
                                    ? WalkResult::interrupt()
                                    : WalkResult::advance();
                       })
                       .wasInterrupted();
}

namespace {
/// Answers whether one operand's buffer may be overwritten.
class OverwriteCheck {
public:
  /// With `slicesAreViews`, a slice reads its source when it is itself read.
  explicit OverwriteCheck(bool slicesAreViews)
      : slicesAreViews(slicesAreViews) {}

  bool allows(OpOperand &operand) {
    return allows(operand, operand.getOwner());
  }

  /// The starts of loops that must be copied for a yes to hold.
  SetVector<OpOperand *> sharedInits;

private:
  bool allows(OpOperand &operand, Operation *update);
  bool isReadLater(Value value, Operation *update, OpOperand *except) const;
  bool ownsCarried(scf::ForOp loop, unsigned position);
  bool ownsBuffer(Value value, Operation *update);

  bool slicesAreViews;
  DenseSet<OpOperand *> seenInits;
};
} // namespace

bool OverwriteCheck::isReadLater(Value value, Operation *update,
                                 OpOperand *except) const {
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (&use == except)
      return false;
    if (!isDoneBefore(user, update) ||
        isa<bufferization::ToBufferOp, ml_program::GlobalStoreOp>(user))
      return true;
    Value alias;
    if (isView(user) || (slicesAreViews && isa<tensor::ExtractSliceOp>(user)))
      alias = user->getResult(0);
    else if (auto loop = dyn_cast<scf::ForOp>(user))
      alias = loop.getTiedLoopResult(&use);
    else if (isa<scf::YieldOp>(user) &&
             !user->getParentOp()->isAncestor(update))
      alias = user->getParentOp()->getResult(use.getOperandNumber());
    return alias && isReadLater(alias, update, nullptr);
  });
}

bool OverwriteCheck::ownsCarried(scf::ForOp loop, unsigned position) {
  OpOperand &init = loop.getInitArgsMutable()[position];
  if (!seenInits.insert(&init).second)
    return true;
  if (!allows(init))
    sharedInits.insert(&init);
  return allows(loop.getBody()->getTerminator()->getOpOperand(position));
}

/// Whether the buffer of `value` is the function's to write, and is dead under
/// any earlier name.
bool OverwriteCheck::ownsBuffer(Value value, Operation *update) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *parent = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(parent))
      return ownsCarried(loop, argument.getArgNumber() - 1);
    auto function = dyn_cast<func::FuncOp>(parent);
    if (!function || !takesBuffers(function) || isWeight(value))
      return false;
    auto writable = function.getArgAttrOfType<BoolAttr>(
        argument.getArgNumber(), "bufferization.writable");
    return !writable || writable.getValue();
  }
  Operation *op = value.getDefiningOp();
  unsigned position = cast<OpResult>(value).getResultNumber();
  if (isa<tensor::EmptyOp>(op))
    return true;
  if (isWeight(value))
    return false;
  if (isView(op))
    return allows(op->getOpOperand(0), update);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return ownsCarried(loop, position);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return allows(branch.thenYield()->getOpOperand(position)) &&
           allows(branch.elseYield()->getOpOperand(position));
  if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
    return isReplacedAfter(load, update);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return !isContiguous(slice);
  return isa_and_nonnull<linalg::LinalgDialect, tensor::TensorDialect,
                         AscendDialect>(op->getDialect());
}

bool OverwriteCheck::allows(OpOperand &operand, Operation *update) {
  Value value = operand.get();
  return !repeatsOn(value, update) && !isReadLater(value, update, &operand) &&
         ownsBuffer(value, update);
}

/// The operand, outside any kernel, that `insertion` would overwrite.
static OpOperand *findDestination(Operation *insertion) {
  auto kernel = dyn_cast<KernelOp>(insertion->getParentOp());
  if (!kernel)
    return &insertion->getOpOperand(1);
  auto argument = dyn_cast<BlockArgument>(skipViews(insertion->getOperand(1)));
  return argument ? &kernel.getInputsMutable()[argument.getArgNumber()]
                  : nullptr;
}

OpOperand *findOverwrittenOperand(Operation *op) {
  if (isUpdate(op))
    return op->hasAttr(kInPlace) ? &op->getOpOperand(1) : nullptr;
  auto kernel = dyn_cast<KernelOp>(op);
  Value input = kernel ? getGroup(kernel).findOverwrittenInput() : nullptr;
  return input ? &kernel.getInputsMutable()[cast<BlockArgument>(input)
                                                .getArgNumber()]
               : nullptr;
}

static void copyInit(OpOperand &init) {
  TensorBuilder builder(init.getOwner());
  Value shared = init.get(),
        own = builder.empty(getShape(shared), getElementTypeOrSelf(shared));
  init.set(shared.getDefiningOp<tensor::EmptyOp>()
               ? own
               : linalg::CopyOp::create(builder, shared, own).getResult(0));
}

/// Sets `ascend.in_place` on just those insertions whose destination is dead
/// afterwards, in kernels too. A loop that updates a tensor that is not, gets a
/// copy of it first, so that the trips need none.
static void markInPlaceUpdates(func::FuncOp function) {
  // Later ones first: a copy for one may free the tensor for an earlier one.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation
                                                              *insertion) {
    if (!isUpdate(insertion))
      return;
    insertion->removeAttr(kInPlace);
    OpOperand *destination = findDestination(insertion);
    OverwriteCheck check(/*slicesAreViews=*/false);
    if (!destination ||
        !cast<ShapedType>(insertion->getResult(0).getType()).hasStaticShape() ||
        destination->getOwner()->hasAttr(AscendDialect::kSetupAttr) ||
        !check.allows(*destination))
      return;
    for (OpOperand *init : check.sharedInits)
      copyInit(*init);
    insertion->setAttr(kInPlace, UnitAttr::get(insertion->getContext()));
  });
}

void recheckInPlaceUpdates(func::FuncOp function, const Chip &chip) {
  function.walk([&](KernelOp kernel) {
    OpOperand *destination = findOverwrittenOperand(kernel);
    OverwriteCheck check(/*slicesAreViews=*/true);
    if (!destination ||
        (check.allows(*destination) && check.sharedInits.empty() &&
         llvm::expectedToStdOptional(planKernel(getGroup(kernel), chip))))
      return;
    kernel.walk([](Operation *op) { op->removeAttr(kInPlace); });
  });
}

#define GEN_PASS_DEF_ASCENDMARKINPLACEPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendMarkInPlacePass
    : WithOptions<impl::AscendMarkInPlacePassBase<AscendMarkInPlacePass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    markInPlaceUpdates(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
