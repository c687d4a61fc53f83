// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites linalg on memrefs as linalg on tensors.

#include "Conversion/Loops/Tensorize.h"

#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend {

static bool isBuffer(Value value) { return isa<MemRefType>(value.getType()); }

static RankedTensorType getTensorType(Value buffer) {
  return RankedTensorType::get(getShape(buffer), getElementTypeOrSelf(buffer));
}

static bool isFollowedView(Operation *op) {
  return isa_and_nonnull<memref::SubViewOp, memref::CastOp,
                         memref::CollapseShapeOp, memref::ExpandShapeOp,
                         memref::AssumeAlignmentOp>(op) &&
         isBuffer(op->getOperand(0)) && isBuffer(op->getResult(0));
}

/// Upstream's promotion takes its scratch space as bytes.
static bool isScratch(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp>(op) ||
         (isa<memref::ViewOp>(op) && op->getOperand(0).getDefiningOp() &&
          isScratch(op->getOperand(0).getDefiningOp()) &&
          llvm::count_if(op->getOperand(0).getUsers(), [](Operation *user) {
            return !isa<memref::DeallocOp>(user);
          }) == 1);
}

/// The views that lead from a whole buffer to `view`.
static SmallVector<Value> getPath(Value view) {
  SmallVector<Value> path = {view};
  while (isFollowedView(path.front().getDefiningOp()))
    path.insert(path.begin(), path.front().getDefiningOp()->getOperand(0));
  return path;
}

static bool isFollowedScope(Operation *op) {
  return isa<scf::ForOp, scf::IfOp>(op) &&
         !op->hasAttr(AscendDialect::kUnmodelledAttr);
}

/// Whether `op` is a branch whose sides each give only buffers that they make,
/// as those around a fused pad do.
static bool givesOwnBuffers(Operation *op) {
  return isa<scf::IfOp>(op) &&
         llvm::all_of(op->getRegions(), [&](Region &side) {
           return llvm::all_of(
               side.front().getTerminator()->getOperands(), [&](Value value) {
                 Operation *maker = getPath(value).front().getDefiningOp();
                 return !isBuffer(value) ||
                        (maker && isScratch(maker) &&
                         side.isAncestor(maker->getParentRegion()));
               });
         });
}

static SetVector<Value> getBuffers(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  used.remove_if([](Value value) { return !isBuffer(value); });
  return used;
}

static bool mayWrite(Operation *op, Value buffer) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return llvm::is_contained(structured.getDpsInits(), buffer);
  return !isa<bufferization::ToTensorOp>(op) &&
         (!isa<MemoryEffectOpInterface>(op) ||
          hasEffect<MemoryEffects::Write>(op, buffer));
}

/// Calls `visit` on each op of `block` and of its loops and branches.
static void forEachStatement(Region &region,
                             function_ref<void(Operation *)> visit) {
  region.walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isFollowedScope(op) ? WalkResult::advance() : WalkResult::skip();
  });
}

static bool isRowMajor(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0, run = 1;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return false;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip_equal(type.getShape(), strides))) {
    if (size != 1 && ShapedType::isStatic(stride) && stride != run)
      return false;
    run = ShapedType::isDynamic(size) || ShapedType::isDynamic(run)
              ? ShapedType::kDynamic
              : run * size;
  }
  return true;
}

/// Why the function's buffers cannot be followed, if they cannot.
static StringRef findObstacle(func::FuncOp function) {
  if (!takesBuffers(function))
    return "its function is called recursively, or has several blocks";
  for (Value argument :
       llvm::make_filter_range(function.getArguments(), isBuffer))
    if (!isRowMajor(cast<MemRefType>(argument.getType())))
      return "an argument of its function is not contiguous; pass the whole "
             "buffer, and take a memref.subview";
  StringRef obstacle;
  forEachStatement(function.getBody(), [&](Operation *op) {
    bool givesBuffer = llvm::any_of(op->getResults(), isBuffer);
    SetVector<Value> buffers = getBuffers(op);
    if (isa<LaunchOp, CollectiveOpInterface>(op) && !buffers.empty())
      obstacle = "its function also has launches or collectives on memrefs; "
                 "keep the linalg ops on tensors";
    else if (givesBuffer &&
             (isFollowedScope(op) ? !givesOwnBuffers(op)
                                  : (!buffers.empty() && !isFollowedView(op) &&
                                     !isScratch(op) && !isa<func::CallOp>(op))))
      obstacle = "a buffer of its function is chosen at run time, or is viewed "
                 "by more than subviews, casts and reshapes";
    for (Value buffer : buffers)
      if (getPath(buffer).front().getDefiningOp<memref::GetGlobalOp>() &&
          !op->getNumResults() && !isFollowedScope(op) && mayWrite(op, buffer))
        obstacle = "its function writes a global; pass that as an argument";
  });
  return obstacle;
}

namespace {
/// Undoes bufferization. Of each buffer, the views down to the last one that
/// was used are open: they have a tensor with their contents, which goes back
/// into the view above only when another is used.
class Tensorizer {
public:
  explicit Tensorizer(func::FuncOp function)
      : function(function), builder(function.getLoc(), function.getContext()) {}

  void run();

private:
  struct OpenView {
    Value view, tensor;
    bool isWritten = false;
  };

  Value load(Value buffer);
  Value extract(Operation *view, Value whole);
  Value insert(Operation *view, Value part, Value whole);
  OpenView &open(Value view);
  void write(Value view, Value tensor) {
    open(view) = {view, tensor, /*isWritten=*/true};
  }
  SmallVector<Value> openSharedViews(Operation *scope);
  void convertBody(Block &body, ArrayRef<Value> carried, ValueRange tensors);
  void convertScope(Operation *scope);
  void convertStructured(linalg::LinalgOp op);
  void convertForeign(Operation *op);
  void convertReturn(func::ReturnOp exit);
  void convert(Operation *op);

  func::FuncOp function;
  ImplicitLocOpBuilder builder;
  DenseMap<Value, SmallVector<OpenView, 2>> paths;
  SmallVector<Operation *> replaced;
};
} // namespace

/// What a buffer holds at first.
Value Tensorizer::load(Value buffer) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(buffer);
  Operation *op = buffer.getDefiningOp();
  RankedTensorType type = getTensorType(buffer);
  if (isScratch(op))
    return tensor::EmptyOp::create(
        builder, type,
        op->getOperands()
            .drop_front(isa<memref::ViewOp>(op) ? 2 : 0)
            .take_front(type.getNumDynamicDims()));
  if (isa<bufferization::ToBufferOp>(op))
    return op->getOperand(0);
  if (auto name = dyn_cast<memref::GetGlobalOp>(op))
    if (ElementsAttr contents =
            SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                op, name.getNameAttr())
                .getConstantInitValue())
      return arith::ConstantOp::create(builder, op->getLoc(), contents);
  return bufferization::ToTensorOp::create(builder, type, buffer);
}

Value Tensorizer::extract(Operation *view, Value whole) {
  RankedTensorType type = getTensorType(view->getResult(0));
  Location loc = view->getLoc();
  if (auto slice = dyn_cast<memref::SubViewOp>(view))
    return tensor::ExtractSliceOp::create(
        builder, loc, type, whole, slice.getMixedOffsets(),
        slice.getMixedSizes(), slice.getMixedStrides());
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(view))
    return tensor::CollapseShapeOp::create(builder, loc, type, whole,
                                           collapse.getReassociationIndices());
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(view))
    return tensor::ExpandShapeOp::create(builder, loc, type, whole,
                                         expand.getReassociationIndices(),
                                         expand.getMixedOutputShape());
  return builder.createOrFold<tensor::CastOp>(type, whole);
}

/// The scalar that `tensor` has just been filled with, if any.
static Value findFiller(Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return fill.value();
  auto map = tensor.getDefiningOp<linalg::MapOp>();
  Value yielded = map ? map.getBody()->getTerminator()->getOperand(0) : nullptr;
  return yielded && !map->isAncestor(yielded.getParentBlock()->getParentOp())
             ? yielded
             : nullptr;
}

Value Tensorizer::insert(Operation *view, Value part, Value whole) {
  // Bufferization writes a fused pad as a copy into a filled buffer.
  if (auto slice = dyn_cast<memref::SubViewOp>(view);
      slice && isa<scf::IfOp>(view->getParentOp()) && findFiller(whole) &&
      slice.hasUnitStride() && slice.getDroppedDims().none()) {
    AffineExpr all, before, own;
    bindSymbols(builder.getContext(), all, before, own);
    SmallVector<OpFoldResult> after;
    for (auto [size, offset, length] :
         llvm::zip_equal(tensor::getMixedSizes(builder, view->getLoc(), whole),
                         slice.getMixedOffsets(), slice.getMixedSizes()))
      after.push_back(affine::makeComposedFoldedAffineApply(
          builder, view->getLoc(), all - before - own, {size, offset, length}));
    return tensor::PadOp::create(builder, view->getLoc(), whole.getType(), part,
                                 slice.getMixedOffsets(), after,
                                 findFiller(whole));
  }
  Type type = whole.getType();
  Location loc = view->getLoc();
  if (auto slice = dyn_cast<memref::SubViewOp>(view))
    return tensor::InsertSliceOp::create(
        builder, loc, part, whole, slice.getMixedOffsets(),
        slice.getMixedSizes(), slice.getMixedStrides());
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(view))
    return tensor::ExpandShapeOp::create(
        builder, loc, type, part, collapse.getReassociationIndices(),
        tensor::getMixedSizes(builder, loc, whole));
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(view))
    return tensor::CollapseShapeOp::create(builder, loc, type, part,
                                           expand.getReassociationIndices());
  return builder.createOrFold<tensor::CastOp>(type, part);
}

Tensorizer::OpenView &Tensorizer::open(Value view) {
  SmallVector<Value> wanted = getPath(view);
  SmallVector<OpenView, 2> &path = paths[wanted.front()];
  if (path.empty())
    path.push_back({wanted.front(), load(wanted.front())});
  while (!llvm::is_contained(wanted, path.back().view)) {
    OpenView closed = path.pop_back_val();
    if (closed.isWritten)
      path.back() = {path.back().view,
                     insert(closed.view.getDefiningOp(), closed.tensor,
                            path.back().tensor),
                     /*isWritten=*/true};
  }
  for (Value next : ArrayRef(wanted).drop_front(path.size()))
    path.push_back({next, extract(next.getDefiningOp(), path.back().tensor)});
  return path.back();
}

/// Opens of each buffer the smallest view that holds all that `scope` uses.
/// Returns those that it writes.
SmallVector<Value> Tensorizer::openSharedViews(Operation *scope) {
  llvm::MapVector<Value, std::pair<SmallVector<Value>, bool>> shared;
  auto note = [&](Operation *op) {
    if (isFollowedScope(op) || isFollowedView(op) || isa<memref::DeallocOp>(op))
      return;
    for (Value buffer : getBuffers(op)) {
      SmallVector<Value> path = getPath(buffer);
      llvm::erase_if(path, [&](Value view) {
        return scope->isAncestor(view.getParentBlock()->getParentOp());
      });
      if (path.empty())
        continue;
      auto &[common, isWritten] =
          shared.try_emplace(path.front(), path, false).first->second;
      common.erase(llvm::mismatch(common, path).first, common.end());
      isWritten |= mayWrite(op, buffer);
    }
  };
  for (Region &region : scope->getRegions())
    forEachStatement(region, note);
  SmallVector<Value> written;
  for (const auto &[common, isWritten] : llvm::make_second_range(shared)) {
    open(common.back());
    if (isWritten)
      written.push_back(common.back());
  }
  return written;
}

/// The views that it carries start with the contents `tensors`, and are
/// yielded.
void Tensorizer::convertBody(Block &body, ArrayRef<Value> carried,
                             ValueRange tensors) {
  llvm::SaveAndRestore outer(paths);
  for (auto [view, tensor] : llvm::zip_equal(carried, tensors))
    write(view, tensor);
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator()))
    convert(&op);
  Operation *yield = body.getTerminator();
  builder.setInsertionPoint(yield);
  for (OpOperand &result : yield->getOpOperands())
    if (isBuffer(result.get()))
      result.set(open(result.get()).tensor);
  for (Value view : carried)
    yield->insertOperands(yield->getNumOperands(), open(view).tensor);
}

void Tensorizer::convertScope(Operation *scope) {
  SmallVector<Value> carried = openSharedViews(scope);
  auto tensors = llvm::map_to_vector(
      carried, [&](Value view) { return open(view).tensor; });
  OperationState state(scope->getLoc(), scope->getName(), scope->getOperands(),
                       {}, scope->getAttrs());
  for (Value result : scope->getResults())
    state.addTypes(isBuffer(result) ? getTensorType(result) : result.getType());
  state.addTypes(ValueRange(tensors).getTypes());
  if (isa<scf::ForOp>(scope))
    state.addOperands(tensors);
  for (Region &region : scope->getRegions())
    state.addRegion()->takeBody(region);
  Operation *grown = static_cast<OpBuilder &>(builder).create(state);
  for (auto [old, result] : llvm::zip(scope->getResults(), grown->getResults()))
    if (isBuffer(old))
      paths[old].push_back({old, result});
    else
      old.replaceAllUsesWith(result);
  replaced.push_back(scope);
  for (Region &region : grown->getRegions()) {
    scf::IfOp::ensureTerminator(region, builder, scope->getLoc());
    SmallVector<Value> starts = tensors;
    if (isa<scf::ForOp>(scope))
      for (Value &start : starts)
        start = region.addArgument(start.getType(), start.getLoc());
    convertBody(region.front(), carried, starts);
  }
  for (auto [view, tensor] :
       llvm::zip_equal(carried, grown->getResults().take_back(carried.size())))
    write(view, tensor);
}

void Tensorizer::convertStructured(linalg::LinalgOp op) {
  op->walk([&](memref::LoadOp load) {
    Value table = open(load.getMemRef()).tensor;
    OpBuilder inner(load);
    load.replaceAllUsesWith(tensor::ExtractOp::create(inner, load.getLoc(),
                                                      table, load.getIndices())
                                .getResult());
    load.erase();
  });
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isBuffer(operand) ? open(operand).tensor : operand;
  });
  Operation *copy = clone(
      builder, op.getOperation(),
      ValueRange(operands).take_back(op.getNumDpsInits()).getTypes(), operands);
  for (auto [view, result] :
       llvm::zip_equal(op.getDpsInits(), copy->getResults()))
    write(view, result);
}

/// It will be unmodelled, but what it reads has to be made, and what it writes
/// is not what was there.
void Tensorizer::convertForeign(Operation *op) {
  SmallVector<std::pair<Value, Value>> written;
  for (Value view : getBuffers(op)) {
    Value buffer = bufferization::ToBufferOp::create(builder, view.getType(),
                                                     open(view).tensor);
    if (mayWrite(op, view))
      written.emplace_back(view, buffer);
    view.replaceUsesWithIf(
        buffer, [&](OpOperand &use) { return op->isAncestor(use.getOwner()); });
  }
  builder.setInsertionPointAfter(op);
  for (auto [view, buffer] : written)
    write(view, bufferization::ToTensorOp::create(builder, getTensorType(view),
                                                  buffer));
}

void Tensorizer::convert(Operation *op) {
  builder.setInsertionPoint(op);
  builder.setLoc(op->getLoc());
  if (isFollowedScope(op))
    return convertScope(op);
  bool isReplaced =
      TypeSwitch<Operation *, bool>(op)
          .Case([&](linalg::LinalgOp structured) {
            if (llvm::none_of(structured.getDpsInits(), isBuffer))
              return false;
            convertStructured(structured);
            return true;
          })
          .Case([&](memref::CopyOp copy) {
            Value source = open(copy.getSource()).tensor;
            write(copy.getTarget(),
                  builder.createOrFold<tensor::CastOp>(
                      getTensorType(copy.getTarget()), source));
            return true;
          })
          .Case([&](memref::LoadOp load) {
            load.replaceAllUsesWith(
                tensor::ExtractOp::create(
                    builder, open(load.getMemRef()).tensor, load.getIndices())
                    .getResult());
            return true;
          })
          .Case([&](memref::StoreOp store) {
            write(store.getMemRef(),
                  tensor::InsertOp::create(builder, store.getValue(),
                                           open(store.getMemRef()).tensor,
                                           store.getIndices()));
            return true;
          })
          .Case([&](memref::DimOp dim) {
            dim.replaceAllUsesWith(builder.createOrFold<tensor::DimOp>(
                open(dim.getSource()).tensor, dim.getIndex()));
            return true;
          })
          .Case([&](bufferization::ToTensorOp read) {
            read.replaceAllUsesWith(open(read.getBuffer()).tensor);
            return true;
          })
          .Default([](Operation *other) {
            return isFollowedView(other) || isScratch(other) ||
                   isa<memref::DeallocOp>(other);
          });
  if (isReplaced)
    replaced.push_back(op);
  else
    convertForeign(op);
}

void Tensorizer::convertReturn(func::ReturnOp exit) {
  builder.setInsertionPoint(exit);
  for (OpOperand &result : exit->getOpOperands())
    if (isBuffer(result.get()))
      result.set(open(result.get()).tensor);
}

void Tensorizer::run() {
  Block &body = function.front();
  SmallVector<std::pair<BlockArgument, Operation *>> standIns;
  builder.setInsertionPointToStart(&body);
  for (BlockArgument argument :
       llvm::make_filter_range(body.getArguments(), isBuffer)) {
    // The views need a memref until they are erased.
    Operation *standIn = UnrealizedConversionCastOp::create(
        builder, argument.getType(), ValueRange());
    argument.replaceAllUsesWith(standIn->getResult(0));
    argument.setType(getTensorType(argument));
    paths[standIn->getResult(0)].push_back({standIn->getResult(0), argument});
    standIns.emplace_back(argument, standIn);
    replaced.push_back(standIn);
  }
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(body.without_terminator())))
    convert(op);
  auto exit = cast<func::ReturnOp>(body.getTerminator());
  convertReturn(exit);
  function.setType(
      builder.getFunctionType(body.getArgumentTypes(), exit.getOperandTypes()));
  for (auto [argument, standIn] : standIns) {
    OpenView last = open(standIn->getResult(0));
    if (!last.isWritten) {
      function.setArgAttr(
          argument.getArgNumber(),
          bufferization::BufferizationDialect::kWritableAttrName,
          builder.getBoolAttr(false));
      continue;
    }
    function.removeArgAttr(argument.getArgNumber(),
                           builder.getStringAttr(AscendDialect::kWeightAttr));
    exit->insertOperands(exit.getNumOperands(), last.tensor);
    std::ignore = function.insertResult(
        function.getNumResults(), argument.getType(),
        builder.getDictionaryAttr(builder.getNamedAttr(
            AscendDialect::kDestinationAttr,
            builder.getI64IntegerAttr(argument.getArgNumber()))));
  }
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
}

/// Bufferization leaves loops that carry their own buffers, and copies between
/// equal views.
static void mergeEqualViews(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  auto simplify = [&] {
    RewritePatternSet patterns(context);
    scf::ForOp::getCanonicalizationPatterns(patterns, context);
    scf::IfOp::getCanonicalizationPatterns(patterns, context);
    memref::SubViewOp::getCanonicalizationPatterns(patterns, context);
    memref::CopyOp::getCanonicalizationPatterns(patterns, context);
    (void)applyPatternsGreedily(function, std::move(patterns),
                                GreedyRewriteConfig().enableConstantCSE(false));
  };
  simplify();
  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  simplify();
}

void tensorize(func::FuncOp function) {
  auto findWork = [&] {
    SmallVector<Operation *> work;
    forEachStatement(function.getBody(), [&](Operation *op) {
      if (isWorkOnBuffers(op))
        work.push_back(op);
    });
    return work;
  };
  if (findWork().empty())
    return;
  if (!function.walk([](LaunchOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    mergeEqualViews(function);
  if (StringRef obstacle = findObstacle(function); !obstacle.empty()) {
    for (Operation *op : findWork())
      markUnmodelled(op, obstacle);
    return;
  }
  Tensorizer(function).run();
}

#define GEN_PASS_DEF_ASCENDTENSORIZEPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendTensorizePass
    : WithOptions<impl::AscendTensorizePassBase<AscendTensorizePass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    tensorize(function);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
