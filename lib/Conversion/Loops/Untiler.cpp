// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the loops of a nest, and what they carry.

#include "Conversion/Loops/Untiler.h"

#include "Analysis/Translate/ValueLowering.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

bool isNeutral(TypedAttr value, Reduction kind) {
  if (auto real = dyn_cast_or_null<FloatAttr>(value)) {
    APFloat number = real.getValue();
    // NaN is what upstream starts `maxnumf` and `minnumf` from.
    return kind == Reduction::Add
               ? number.isZero()
               : number.isNaN() ||
                     (number.isInfinity() &&
                      number.isNegative() == (kind == Reduction::Max));
  }
  auto integer = dyn_cast_or_null<IntegerAttr>(value);
  return integer &&
         (kind == Reduction::Add   ? integer.getValue().isZero()
          : kind == Reduction::Max ? integer.getValue().isMinSignedValue()
                                   : integer.getValue().isMaxSignedValue());
}

SmallVector<Untiler::TileDim *> Untiler::Tile::getVisibleDims() {
  return llvm::filter_to_vector(llvm::make_pointer_range(dims),
                                [](TileDim *dim) { return !dim->isHidden; });
}

Value Untiler::Tile::make(TensorBuilder &builder) {
  auto getSize = [](const TileDim *dim) { return dim->size.getMax(); };
  Value whole =
      source(llvm::map_to_vector(
                 dims, [](const TileDim &dim) { return dim.offset.getMax(); }),
             llvm::map_to_vector(llvm::make_pointer_range(dims), getSize));
  return builder.reshape(whole, llvm::map_to_vector(getVisibleDims(), getSize));
}

Value Untiler::findInvariant(Value value) const {
  return root->isAncestor(value.getParentBlock()->getParentOp())
             ? hoisted.lookupOrNull(value)
             : value;
}

bool Untiler::hoist(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  if (isa<linalg::LinalgOp, scf::ForOp, scf::IfOp>(op) ||
      !isMemoryEffectFree(op) ||
      !llvm::all_of(used, [&](Value value) { return findInvariant(value); }))
    return false;
  builder.clone(*op, hoisted);
  return true;
}

TripTable Untiler::evaluateResult(OpResult result) {
  Operation *op = result.getOwner();
  if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex()) {
    Tile tile = getTile(dim.getSource());
    TileDim *own =
        obstacle ? nullptr
                 : tile.getVisibleDims()[dim.getConstantIndex().value_or(0)];
    return own && !own->isPadded ? own->size : TripTable::getUnknown();
  }
  if (op->getNumRegions() || !isMemoryEffectFree(op) ||
      !llvm::all_of(op->getOperandTypes(), std::mem_fn(&Type::isIntOrIndex)))
    return TripTable::getUnknown();
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return evaluate(operand); });
  return TripTable::combine(
      operands, [&](ArrayRef<int64_t> entries) -> std::optional<int64_t> {
        SmallVector<Attribute> constants;
        for (auto [type, entry] :
             llvm::zip_equal(op->getOperandTypes(), entries))
          constants.push_back(IntegerAttr::get(type, entry));
        if (op->getNumResults() == 1) {
          Attribute folded = foldScalarOp(op, constants);
          return folded ? getConstantIntValue(folded) : std::nullopt;
        }
        OwningOpRef<Operation *> copy = op->clone();
        SmallVector<OpFoldResult> folded;
        return succeeded(copy->fold(constants, folded)) && !folded.empty()
                   ? getConstantIntValue(folded[result.getResultNumber()])
                   : std::nullopt;
      });
}

TripTable Untiler::evaluate(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  auto value = cast<Value>(index);
  if (auto known = tables.find(value); known != tables.end())
    return known->second;
  TripTable table = isa<OpResult>(value) ? evaluateResult(cast<OpResult>(value))
                                         : TripTable::getUnknown();
  return tables[value] = table;
}

Untiler::Tile Untiler::getTile(Value tensor) {
  if (auto known = tiles.find(tensor); known != tiles.end())
    return known->second;
  auto empty = tensor.getDefiningOp<tensor::EmptyOp>();
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  Value whole = findInvariant(tensor);
  if (!empty && (!whole || !type || !type.hasStaticShape())) {
    giveUp(root, "the sizes of a tensor are not known at compile time");
    return {};
  }
  TypedAttr splat = empty ? nullptr : getSplatValue(tensor);
  Tile tile{[=, this](ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) {
    if (empty)
      return builder.empty(sizes, type.getElementType());
    // Exports give splats for real weights, which have to be read.
    bool isWithin =
        llvm::all_of(llvm::zip_equal(sizes, type.getShape()), [](auto pair) {
          return std::get<0>(pair) <= std::get<1>(pair);
        });
    if (splat)
      return isWithin ? builder.slice(whole, SmallVector<int64_t>(sizes.size()),
                                      sizes)
                      : builder.fill(sizes, splat);
    return builder.slice(whole, offsets, sizes);
  }};
  for (OpFoldResult size :
       empty ? empty.getMixedSizes()
             : getAsIndexOpFoldResult(root.getContext(), type.getShape()))
    tile.dims.push_back(
        {{0, evaluate(size)}, /*isHidden=*/false, /*repeats=*/empty || splat});
  if (llvm::any_of(tile.dims,
                   [](const TileDim &dim) { return dim.size.getMax() <= 0; }))
    giveUp(root,
           "a tensor is empty, or its sizes are not known at compile time");
  return tile;
}

void Untiler::noteRead(ArrayRef<BlockArgument> carriers, ArrayRef<Span> box) {
  for (BlockArgument carrier : carriers)
    reads[carrier].emplace_back(box);
}

bool Untiler::coversOnce(ArrayRef<Span> box,
                         ArrayRef<Operation *> loops) const {
  return ascend::coversOnce(
      box, llvm::map_to_vector<2>(loops, [&](Operation *loop) {
        return std::pair(
            loop, tables.lookup(cast<scf::ForOp>(loop).getInductionVar()));
      }));
}

linalg::LinalgOp findMerge(OpResult result) {
  auto loop = cast<scf::ForOp>(result.getOwner());
  auto merge = result.hasOneUse()
                   ? dyn_cast<linalg::LinalgOp>(*result.user_begin())
                   : nullptr;
  if (!merge || !llvm::equal(merge.getDpsInputs(), ArrayRef<Value>(result)) ||
      merge.getNumDpsInits() != 1 || !merge.getNumReductionLoops() ||
      !merge.getIndexingMapsArray().front().isIdentity() ||
      merge->getBlock() != loop->getBlock())
    return nullptr;
  std::optional<Combiner> combiner = matchCombiner(merge, 0);
  if (!combiner || combiner->term != merge.getBlock()->getArgument(0) ||
      !isNeutral(getSplatValue(loop.getTiedLoopInit(result)->get()),
                 combiner->kind))
    return nullptr;

  return merge;
}

void Untiler::finishCarry(BlockArgument argument) {
  auto loop = cast<scf::ForOp>(getLoop(argument));
  Value result = loop.getTiedLoopResult(argument),
        yielded = loop.getTiedLoopYieldedValue(argument)->get();
  Tile tile = getTile(
      yielded == argument ? loop.getTiedLoopInit(argument)->get() : yielded);
  ArrayRef<SmallVector<Span, 2>> boxes = reads[argument];
  // What is neither read nor used later is scratch space.
  if (obstacle || (result.use_empty() && boxes.empty()))
    return;
  if (yielded == argument) {
    tiles[result] = tile;
    return;
  }
  auto varies = [&](const Span &span) { return span.dependsOn(loop); };
  auto isOwn = [&](ArrayRef<Span> box) {
    return box.size() == tile.written.size() &&
           llvm::all_of(llvm::zip_equal(tile.written, box), [](auto pair) {
             return std::get<0>(pair).contains(std::get<1>(pair));
           });
  };
  if (!llvm::is_contained(tile.unfinished, argument) ||
      !llvm::all_of(boxes, isOwn) || llvm::any_of(tile.dims, varies) ||
      (llvm::none_of(tile.written, varies) && boxes.size() != 1))
    return giveUp(loop);
  llvm::erase(tile.unfinished, argument);
  tiles[result] = std::move(tile);
}

void Untiler::visitLoop(scf::ForOp loop) {
  TripTable lower = evaluate(loop.getLowerBound()),
            step = evaluate(loop.getStep());
  TripTable trips = TripTable::combine(
      {evaluate(loop.getUpperBound()) - lower, step},
      [](ArrayRef<int64_t> own) {
        return own[1] > 0
                   ? std::optional(own[0] > 0 ? (own[0] - 1) / own[1] + 1 : 0)
                   : std::nullopt;
      });
  if (trips.getMax() < 1 || loop.getUnsignedCmp())
    return giveUp(loop, "its trip count is zero, or not known at compile time");
  TripTable index = TripTable::combine(
      {TripTable::count({loop, trips.getMax()}), trips, lower, step},
      [](ArrayRef<int64_t> own) {
        return own[0] < own[1] ? own[2] + own[0] * own[3] : TripTable::kSkipped;
      });
  if (!index.isKnown())
    return giveUp(loop, llvm::formatv("one dimension has more than {0:N} tiles",
                                      TripTable::kMaxEntries));
  tables[loop.getInductionVar()] = index;
  if (!llvm::all_of(loop.getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return giveUp(loop);

  bool runsOnce = trips.getConstant() == 1;
  for (auto [argument, init, result] : llvm::zip_equal(
           loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
    Tile tile = getTile(init);
    if (obstacle || (!runsOnce && !tile.unfinished.empty()))
      return giveUp(loop,
                    "it updates a tile that an outer loop has not finished");
    if (!runsOnce) {
      tile.carriers.push_back(argument);
      ++tile.unsliced;
    }
    if (linalg::LinalgOp merge = reading.hasSlots ? findMerge(result) : nullptr;
        merge && !runsOnce) {
      tile.merge = matchCombiner(merge, 0).value_or(Combiner{}).kind;
      SmallVector<unsigned> slots;
      merge.getReductionDims(slots);
      for (unsigned dim : slots)
        *tile.getVisibleDims()[dim] = {
            {0, 1}, /*isHidden=*/false, /*repeats=*/true, /*isSlot=*/true};
    }
    tiles[argument] = std::move(tile);
  }
  if (!runsOnce)
    openLoops.push_back(loop);
  visit(*loop.getBody());
  if (!runsOnce)
    openLoops.pop_back();
  for (auto [argument, yielded, result] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues(),
                       loop.getResults())) {
    if (obstacle)
      return;
    if (runsOnce) {
      Tile tile = getTile(yielded);
      tiles[result] = std::move(tile);
    } else {
      finishCarry(argument);
    }
  }
}

void Untiler::visitBranch(scf::IfOp branch) {
  std::optional<int64_t> condition =
      evaluate(branch.getCondition()).getConstant();
  if (!condition || branch.getNumResults() == 0)
    return giveUp(branch, "its trips take different branches");
  Block *side = *condition ? branch.thenBlock() : branch.elseBlock();
  visit(*side);
  for (auto [result, yielded] : llvm::zip_equal(
           branch.getResults(), side->getTerminator()->getOperands())) {
    if (isa<TensorType>(result.getType())) {
      Tile tile = getTile(yielded);
      tiles[result] = std::move(tile);
    } else {
      TripTable table = evaluate(yielded);
      tables[result] = std::move(table);
    }
  }
}

void Untiler::visit(Operation *op) {
  auto forward = [&](Value source) {
    Tile tile = getTile(source);
    tiles[op->getResult(0)] = std::move(tile);
  };
  if (!isMemoryEffectFree(op) &&
      !isa<bufferization::MaterializeInDestinationOp, scf::ForOp>(op))
    return giveUp(op);
  if (hoist(op) || isa<tensor::EmptyOp>(op) ||
      (!op->getNumRegions() &&
       llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>)))
    return;
  // Copies to and from scratch space are the transfers that a kernel makes
  // anyway.
  if (auto copy = dyn_cast<linalg::CopyOp>(op);
      copy && getElementTypeOrSelf(op->getOperand(0)) ==
                  getElementTypeOrSelf(op->getResult(0)))
    return forward(op->getOperand(0));
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { visitLoop(loop); })
      .Case([&](scf::IfOp branch) { visitBranch(branch); })
      .Case([&](tensor::ExtractSliceOp slice) { visitExtract(slice); })
      .Case([&](tensor::InsertSliceOp insert) { visitInsert(insert); })
      .Case([&](tensor::PadOp pad) { visitPad(pad); })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([&](auto reshape) {
        visitReshape(op, reshape.getReassociationIndices());
      })
      .Case<tensor::CastOp, bufferization::MaterializeInDestinationOp>(
          [&](auto move) { forward(move.getSource()); })
      .Case([&](linalg::LinalgOp structured) { visitStructured(structured); })
      .Default([&](Operation *) {
        giveUp(op,
               op->getName().getStringRef() + " is not taken in tile loops");
      });
}

void Untiler::visit(Block &block) {
  for (Operation &op : block.without_terminator())
    if (!obstacle)
      visit(&op);
}

std::optional<Untiler::Obstacle> Untiler::run() {
  visitLoop(root);
  SmallVector<Value> results;
  for (Value result : root.getResults()) {
    if (obstacle || result.use_empty())
      continue;
    if (llvm::any_of(getTile(result).dims, std::mem_fn(&TileDim::isSlot))) {
      visitStructured(cast<linalg::LinalgOp>(*result.user_begin()));
      result = result.user_begin()->getResult(0);
    }
    if (!getTile(result).isConstant())
      giveUp(root);
    results.push_back(result);
  }
  if (obstacle)
    return obstacle;
  // An op that several results need is made for the first.
  llvm::stable_sort(results, [](Value a, Value b) {
    return a.getDefiningOp()->isBeforeInBlock(b.getDefiningOp());
  });
  for (Value result : results) {
    builder.setInsertionPoint(result.getDefiningOp());
    builder.setLoc(TileNest{number}.attachTo(root.getLoc()));
    Value whole = getTile(result).make(builder);
    result.replaceAllUsesWith(
        builder.createOrFold<tensor::CastOp>(result.getType(), whole));
  }
  return std::nullopt;
}

} // namespace mlir::ascend
