// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the whole op of which a linalg op in a loop nest computes a tile.

#include "Conversion/Loops/Untiler.h"

#include "Analysis/Translate/ValueLowering.h"

#include "Conversion/Loops/StatedTiles.h"
#include "mlir/Analysis/FlatLinearValueConstraints.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

/// The factor of each dimension and symbol, and then the constant. Nothing if
/// `expr` divides.
static std::optional<SmallVector<int64_t>>
flatten(AffineExpr expr, unsigned numDims, unsigned numSymbols = 0) {
  SmallVector<int64_t> factors;
  if (failed(getFlattenedAffineExpr(expr, numDims, numSymbols, &factors)) ||
      factors.size() != numDims + numSymbols + 1)
    return std::nullopt;
  return factors;
}

class Untiler::WholeOp {
public:
  WholeOp(Untiler &untiler, linalg::LinalgOp op) : untiler(untiler), op(op) {}

  /// Tells the untiler of any obstacle.
  void analyze();
  Tile getResult(size_t number, const std::shared_ptr<WholeOp> &self) const;

private:
  struct Loop : CutLoop {
    /// No operand changes along it, so it has any extent.
    bool repeats = true;
    bool isPadded = false, isKnown = false;
  };

  struct Operand {
    /// Either a scalar or a tile.
    Value scalar;
    Tile tile;
    /// For each dimension of the tile: its index, or null if the whole op
    /// leaves it out; and where that is 0 in the whole tensor.
    SmallVector<AffineExpr> indices;
    SmallVector<int64_t> starts;
    bool isRead = true;
  };

  /// A sum of the op's own indices, and of something that changes from trip to
  /// trip.
  struct BodyIndex {
    SmallVector<int64_t> factors;
    TripTable base;
  };

  void addOperand(OpOperand &given);
  AffineExpr findHiddenLoop(const TileDim &dim);
  void findSpans();
  void placeWindow(const TileDim &dim, ArrayRef<int64_t> factors);
  void findStarts();
  void findAccumulation();
  void spreadInits();
  void checkPadding();
  std::optional<BodyIndex> followIndex(Operation *step);
  void analyzeBody();
  Value makeOperand(const Operand &operand, ArrayRef<int64_t> extents,
                    bool isInit);
  void rewriteBody(Operation *whole, IRMapping &mapping);
  Operation *make(ArrayRef<int64_t> extents);

  MutableArrayRef<Operand> getInits() {
    return MutableArrayRef(operands).drop_front(op.getNumDpsInputs());
  }
  TripTable sumOffsets(ArrayRef<int64_t> factors) const;
  void giveUp(const Twine &reason = "") { untiler.giveUp(op, reason); }

  Untiler &untiler;
  mutable linalg::LinalgOp op;
  /// The op's own, and then one for each dimension that slices have hidden from
  /// it.
  SmallVector<Loop, 3> loops;
  SmallVector<Operand, 3> operands;
  SmallVector<TripTable::Axis> around;
  /// The arguments of the loops whose trips continue its reduction.
  SmallVector<BlockArgument, 2> accumulators;
  SmallVector<SmallVector<Span, 2>, 1> written;
  DenseMap<Value, BodyIndex> bodyIndices;
  /// What those are in the whole op.
  llvm::MapVector<Value, AffineExpr> wholeIndices;
  std::map<SmallVector<int64_t>, Operation *> made;
};

TripTable Untiler::WholeOp::sumOffsets(ArrayRef<int64_t> factors) const {
  TripTable sum = 0;
  for (auto [loop, factor] : llvm::zip(loops, factors))
    sum = factor ? sum + loop.offset * factor : sum;
  return sum;
}

AffineExpr Untiler::WholeOp::findHiddenLoop(const TileDim &dim) {
  TripTable offset = dim.offset - dim.offset.getMin();
  Loop *found = llvm::find_if(
      MutableArrayRef(loops).drop_front(op.getNumLoops()),
      [&](const Loop &loop) { return loop.offset.equals(offset); });
  if (found == loops.end())
    found = &loops.emplace_back(Loop{{{offset, 1}},
                                     /*repeats=*/false,
                                     /*isPadded=*/false,
                                     /*isKnown=*/true});
  return getAffineDimExpr(found - loops.begin(), op.getContext());
}

void Untiler::WholeOp::addOperand(OpOperand &given) {
  Operand &operand = operands.emplace_back();
  if (!isa<TensorType>(given.get().getType())) {
    if (!(operand.scalar = untiler.findInvariant(given.get())))
      giveUp("a scalar operand changes from trip to trip");
    return;
  }
  Tile &tile = operand.tile = untiler.getTile(given.get());
  AffineMap map = op.getMatchingIndexingMap(&given);
  bool isInit = op.isDpsInit(&given);
  if (isInit && !isUnitProjection(map))
    return giveUp("this op writes only some elements of its result");
  operand.isRead = !isInit || op.payloadUsesValueFromOperand(&given);
  if (operand.isRead && !tile.unfinished.empty())
    return giveUp();
  if (operand.isRead)
    untiler.noteRead(tile.carriers, tile.getBox());
  if (isInit)
    written.push_back(tile.getBox());
  const AffineExpr *next = map.getResults().begin();
  for (TileDim &dim : tile.dims) {
    dim.repeats |= !operand.isRead;
    AffineExpr index = !dim.isHidden                     ? *next++
                       : dim.repeats || dim.isConstant() ? nullptr
                                                         : findHiddenLoop(dim);
    if (auto loop = dyn_cast_or_null<AffineDimExpr>(index); loop && dim.isSlot)
      loops[loop.getPosition()].isReduction = isInit;
    operand.indices.push_back(dim.isSlot ? nullptr : index);
  }
}

/// Only the image of a convolution may tell where the tile of its result lies.
void Untiler::WholeOp::placeWindow(const TileDim &dim,
                                   ArrayRef<int64_t> factors) {
  // A pooling's window is an empty tensor, which has no place. It moves with
  // the loops that stay on one tile of the result.
  SmallVector<Operation *> steps;
  for (BlockArgument carrier : getInits().front().tile.carriers)
    if (llvm::none_of(written.front(), [&](const Span &span) {
          return span.dependsOn(getLoop(carrier));
        }))
      steps.push_back(getLoop(carrier));
  for (auto [loop, factor] : llvm::zip(loops, factors))
    if (factor && loop.repeats && loop.isReduction && loop.offset.getConstant())
      loop.offset =
          (dim.offset - dim.offset.reduce(steps, /*takesMax=*/false)) / factor;
  for (auto [loop, factor] : llvm::zip(loops, factors)) {
    if (factor && loop.repeats && !loop.isReduction) {
      loop.offset = 0;
      TripTable rest = dim.offset - sumOffsets(factors);
      loop.offset = (rest - rest.getMin()) / factor;
    }
    loop.repeats &= !factor;
  }
}

void Untiler::WholeOp::findSpans() {
  // Where all operands repeat, the slices of the result still say where the
  // tile lies.
  for (bool repeats : {false, true}) {
    for (const Operand &operand : llvm::reverse(operands)) {
      for (auto [dim, index] :
           llvm::zip_equal(operand.tile.dims, operand.indices)) {
        auto position = dyn_cast_or_null<AffineDimExpr>(index);
        if (!position || dim.repeats != repeats)
          continue;
        Loop &loop = loops[position.getPosition()];
        if (!loop.isKnown)
          loop = {{{dim.offset - dim.offset.getMin(), dim.size},
                   1,
                   loop.isReduction},
                  repeats,
                  loop.isPadded,
                  /*isKnown=*/true};
        loop.isPadded |= dim.isPadded;
        if (!repeats && !dim.size.equals(loop.size))
          giveUp("its operands are padded differently");
      }
    }
  }
  for (const Operand &operand : operands) {
    for (auto [dim, index] :
         llvm::zip_equal(operand.tile.dims, operand.indices)) {
      std::optional<SmallVector<int64_t>> factors =
          flatten(index ? index : getAffineConstantExpr(0, op.getContext()),
                  loops.size());
      if (!factors || *llvm::min_element(*factors) < 0)
        return giveUp("an indexing map of this op divides, or runs backwards");
      if (isa_and_nonnull<AffineBinaryOpExpr>(index) && !dim.repeats)
        placeWindow(dim, *factors);
    }
  }
  op->walk(
      [&](linalg::IndexOp index) { loops[index.getDim()].repeats = false; });
  for (Loop &loop : loops) {
    // Only the slots of a merge are in no operand.
    if (!loop.isKnown)
      loop.size = 1;
    loop.repeats &= !loop.isReduction && loop.isKnown;
    loop.extent = loop.getEnd().getMax();
    if (loop.extent <= 0)
      giveUp("its operands are not the matching tiles of whole tensors");
  }
}

void Untiler::WholeOp::findStarts() {
  for (Operand &operand : operands) {
    for (auto [dim, index] :
         llvm::zip_equal(operand.tile.dims, operand.indices)) {
      std::optional<int64_t> start = dim.repeats ? 0 : dim.offset.getConstant();
      if (auto factors = index && !dim.repeats ? flatten(index, loops.size())
                                               : std::nullopt) {
        start = (dim.offset - sumOffsets(*factors)).getConstant();
        // A window must not reach into filler, or into what the whole tensor
        // lacks.
        int64_t last = factors->back();
        for (auto [loop, factor] : llvm::zip(loops, *factors))
          last += (loop.extent - 1) * factor;
        if (start < dim.offset.getMin() ||
            start.value_or(0) + last >= dim.getEnd().getMax())
          start.reset();
      }
      if (!start)
        return giveUp(
            "its operands are not the matching tiles of whole tensors");
      operand.starts.push_back(*start);
    }
  }
}

void Untiler::WholeOp::findAccumulation() {
  SmallVector<Operation *> continuing;
  for (auto [number, init, box] : llvm::enumerate(getInits(), written)) {
    auto own =
        llvm::filter_to_vector(init.tile.carriers, [&](BlockArgument carrier) {
          return init.isRead && llvm::none_of(box, [&](const Span &span) {
                   return span.dependsOn(getLoop(carrier));
                 });
        });
    if (number && !llvm::equal(llvm::map_range(own, getLoop), continuing))
      return giveUp("only some of its results are carried from trip to trip");
    continuing = llvm::map_to_vector(own, getLoop);
    std::optional<Combiner> combiner = matchCombiner(op, number);
    if (llvm::any_of(init.tile.dims, std::mem_fn(&TileDim::isSlot)) &&
        (!combiner || combiner->kind != init.tile.merge))
      return giveUp();
    llvm::append_range(accumulators, own);
  }
  SmallVector<Span> reduced;
  for (auto [position, loop] : llvm::enumerate(loops)) {
    bool continues = loop.offset.dependsOnAny(continuing) ||
                     loop.size.dependsOnAny(continuing);
    loop.isReduction |= position >= op.getNumLoops() && continues;
    if (loop.isReduction)
      reduced.push_back(loop);
    if (loop.isReduction ? !loop.getHull(continuing).isConstant()
                         : continues && !loop.repeats)
      return giveUp("its trips reduce parts of a dimension, and do not add "
                    "them up in its result");
  }
  auto cutsReduction = [&](Operation *loop) {
    return llvm::any_of(reduced,
                        [&](const Span &span) { return span.dependsOn(loop); });
  };
  if (!llvm::all_of(continuing, cutsReduction))
    return giveUp();
  if (!untiler.coversOnce(reduced, continuing))
    giveUp("the steps of its reduction overlap, or leave gaps");
}

/// Gives each result a dimension for each hidden loop.
void Untiler::WholeOp::spreadInits() {
  for (Operand &init : getInits()) {
    auto picks = llvm::to_vector_of<std::optional<size_t>>(
        llvm::seq(init.tile.dims.size()));
    SmallVector<TileDim, 2> dims = init.tile.dims;
    for (size_t loop = loops.size(); loop-- > op.getNumLoops();) {
      AffineExpr index = getAffineDimExpr(loop, op.getContext());
      if (loops[loop].isReduction || llvm::is_contained(init.indices, index))
        continue;
      picks.insert(picks.begin(), std::nullopt);
      dims.insert(dims.begin(),
                  TileDim{loops[loop], /*isHidden=*/true, /*repeats=*/true});
      init.indices.insert(init.indices.begin(), index);
      init.starts.insert(init.starts.begin(), 0);
    }
    if (dims.size() > init.tile.dims.size())
      init.tile = untiler.rearrange(init.tile, picks, dims);
  }
}

/// Filler along a reduced dimension must add nothing to the result.
void Untiler::WholeOp::checkPadding() {
  for (auto [position, loop] : llvm::enumerate(loops)) {
    if (!loop.isReduction || !loop.isPadded)
      continue;
    DenseMap<Value, Attribute> values;
    for (auto [argument, operand] :
         llvm::zip(op.getRegionInputArgs(), operands))
      for (auto [dim, index] :
           llvm::zip_equal(operand.tile.dims, operand.indices))
        if (dim.isPadded &&
            index == getAffineDimExpr(position, op.getContext()))
          values[argument] = operand.tile.padding;
    for (Operation &step : op.getBlock()->without_terminator()) {
      auto known = llvm::map_to_vector(step.getOperands(), [&](Value value) {
        return values.lookup_or(value, getSplatValue(value));
      });
      if (step.getNumResults() == 1 && !llvm::is_contained(known, nullptr))
        values[step.getResult(0)] = evaluateScalarOp(&step, known);
    }
    for (unsigned number = 0; number < op.getNumDpsInits(); ++number)
      if (std::optional<Combiner> combiner = matchCombiner(op, number);
          !combiner ||
          !isNeutral(dyn_cast_or_null<TypedAttr>(values.lookup(combiner->term)),
                     combiner->kind))
        giveUp("the padding of its tiles changes its reduction");
  }
}

std::optional<Untiler::WholeOp::BodyIndex>
Untiler::WholeOp::followIndex(Operation *step) {
  BodyIndex sum{SmallVector<int64_t>(loops.size()), 0};
  if (auto index = dyn_cast<linalg::IndexOp>(step)) {
    sum.factors[index.getDim()] = 1;
    return sum;
  }
  std::optional<SmallVector<int64_t>> factors;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(step))
    factors = flatten(apply.getMap().getResult(0), apply.getMap().getNumDims(),
                      apply.getMap().getNumSymbols());
  else if (isa<arith::AddIOp>(step) && step->getResult(0).getType().isIndex())
    factors = {1, 1, 0};
  if (!factors)
    return std::nullopt;
  sum.base = factors->back();
  for (auto [operand, factor] : llvm::zip(step->getOperands(), *factors)) {
    auto known = bodyIndices.find(operand);
    sum.base =
        sum.base + (known == bodyIndices.end() ? untiler.evaluate(operand)
                                               : known->second.base) *
                       factor;
    if (known != bodyIndices.end())
      for (auto [total, own] :
           llvm::zip_equal(sum.factors, known->second.factors))
        total += own * factor;
  }
  return sum.base.isKnown() ? std::optional(sum) : std::nullopt;
}

/// Tiling adds the tile's offset to each `linalg.index`, and the whole op needs
/// that sum.
void Untiler::WholeOp::analyzeBody() {
  op->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *step) {
    if (std::optional<BodyIndex> index = followIndex(step)) {
      bodyIndices[step->getResult(0)] = *index;
      return;
    }
    for (Value operand : step->getOperands()) {
      auto known = bodyIndices.find(operand);
      if (known == bodyIndices.end()) {
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()) &&
            !untiler.findInvariant(operand))
          giveUp("its body uses a value that changes from trip to trip");
        continue;
      }
      std::optional<int64_t> start =
          (known->second.base - sumOffsets(known->second.factors))
              .getConstant();
      if (!start)
        return giveUp("its body uses an index within the tile");
      AffineExpr &whole = wholeIndices[operand] =
          getAffineConstantExpr(*start, op.getContext());
      for (auto [loop, factor] : llvm::enumerate(known->second.factors))
        whole = whole + getAffineDimExpr(loop, op.getContext()) * factor;
    }
  });
}

void Untiler::WholeOp::analyze() {
  for (utils::IteratorType kind : op.getIteratorTypesArray())
    loops.emplace_back().isReduction = kind == utils::IteratorType::reduction;
  for (OpOperand &operand : op->getOpOperands())
    addOperand(operand);
  for (auto step :
       {&WholeOp::findSpans, &WholeOp::findAccumulation, &WholeOp::findStarts,
        &WholeOp::spreadInits, &WholeOp::checkPadding, &WholeOp::analyzeBody})
    if (!untiler.obstacle)
      (this->*step)();
  for (Operation *loop : untiler.openLoops)
    for (TripTable::Axis axis :
         untiler.tables[cast<scf::ForOp>(loop).getInductionVar()].getAxes())
      if (axis.loop == loop)
        around.push_back(axis);
}

Value Untiler::WholeOp::makeOperand(const Operand &operand,
                                    ArrayRef<int64_t> extents, bool isInit) {
  if (operand.scalar)
    return operand.scalar;
  SmallVector<int64_t> sizes, shape;
  auto lasts =
      llvm::map_to_vector(extents, [](int64_t extent) { return extent - 1; });
  for (AffineExpr index : operand.indices) {
    sizes.push_back(
        index
            ? AffineMap::get(extents.size(), 0, index).compose(lasts).front() +
                  1
            : 1);
    if (index)
      shape.push_back(sizes.back());
  }
  TensorBuilder &builder = untiler.builder;
  if (isInit && !operand.isRead)
    return builder.empty(shape, getElementTypeOrSelf(op->getOperand(
                                    &operand - operands.begin())));
  return builder.reshape(operand.tile.source(operand.starts, sizes), shape);
}

void Untiler::WholeOp::rewriteBody(Operation *whole, IRMapping &mapping) {
  auto inner = ImplicitLocOpBuilder::atBlockBegin(whole->getLoc(),
                                                  &whole->getRegion(0).front());
  SmallVector<Value> indices;
  for (size_t loop = 0; loop < loops.size() && !wholeIndices.empty(); ++loop)
    indices.push_back(linalg::IndexOp::create(inner, loop));
  for (auto [value, index] : wholeIndices)
    mapping.lookup(value).replaceAllUsesWith(
        affine::expandAffineExpr(inner, inner.getLoc(), index, indices, {}));
  for (Operation &step :
       llvm::make_early_inc_range(llvm::reverse(whole->getRegion(0).front())))
    if (isOpTriviallyDead(&step))
      step.erase();
}

Operation *Untiler::WholeOp::make(ArrayRef<int64_t> extents) {
  if (auto known = made.find(llvm::to_vector(extents)); known != made.end())
    return known->second;
  TensorBuilder &builder = untiler.builder;
  SmallVector<AffineMap> maps;
  for (const Operand &operand : operands)
    maps.push_back(AffineMap::get(
        loops.size(), 0,
        llvm::filter_to_vector(operand.indices,
                               [](AffineExpr index) { return bool(index); }),
        op.getContext()));
  SmallVector<CutLoop> cut(loops.begin(), loops.end());
  for (auto [loop, extent] : llvm::zip_equal(cut, extents))
    loop.extent = extent;
  size_t numInputs = op.getNumDpsInputs();
  Location outer = builder.getLoc();
  builder.setLoc(
      TileNest{untiler.number, stateTiles(cut, maps, numInputs, around)}
          .attachTo(op.getLoc()));
  SmallVector<Value> values;
  for (auto [position, operand] : llvm::enumerate(operands))
    values.push_back(makeOperand(operand, extents, position >= numInputs));
  ValueRange inits = ValueRange(values).drop_front(numInputs);

  IRMapping mapping = untiler.hoisted;
  Operation *whole = nullptr;
  if (maps == op.getIndexingMapsArray()) {
    whole = builder.clone(*op, mapping);
    whole->setLoc(builder.getLoc());
    whole->setOperands(values);
    for (auto [result, init] : llvm::zip_equal(whole->getResults(), inits))
      result.setType(init.getType());
  } else {
    SmallVector<utils::IteratorType> kinds;
    for (const Loop &loop : loops)
      if (loop.isKnown)
        kinds.push_back(loop.isReduction ? utils::IteratorType::reduction
                                         : utils::IteratorType::parallel);
    whole = linalg::GenericOp::create(builder, inits.getTypes(),
                                      ValueRange(values).take_front(numInputs),
                                      inits, compressUnusedDims(maps), kinds);
    op->getRegion(0).cloneInto(&whole->getRegion(0), mapping);
    if (Block &body = whole->getRegion(0).front();
        body.getNumArguments() < values.size())
      body.addArgument(getElementTypeOrSelf(inits.back()), op.getLoc());
  }
  rewriteBody(whole, mapping);
  builder.setLoc(outer);
  return made[llvm::to_vector(extents)] = whole;
}

Untiler::Tile
Untiler::WholeOp::getResult(size_t number,
                            const std::shared_ptr<WholeOp> &self) const {
  const Operand &init = operands[op.getNumDpsInputs() + number];
  Tile tile{.written = written[number], .merge = init.tile.merge};
  for (BlockArgument carrier : init.tile.carriers)
    if (llvm::is_contained(accumulators, carrier))
      tile.unfinished.push_back(carrier);
  auto positions = llvm::map_to_vector(init.indices, [](AffineExpr index) {
    auto loop = dyn_cast_or_null<AffineDimExpr>(index);
    return loop ? std::optional(loop.getPosition()) : std::nullopt;
  });
  for (auto [dim, position] : llvm::zip_equal(init.tile.dims, positions))
    tile.dims.push_back(
        position
            ? TileDim{loops[*position], dim.isHidden, loops[*position].repeats,
                      /*isSlot=*/false, loops[*position].isPadded}
            : TileDim{{0, 1}, dim.isHidden, dim.isSlot, dim.isSlot});
  tile.source = [=](ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) {
    auto extents = llvm::map_to_vector(
        self->loops, [](const Loop &loop) { return loop.extent; });
    SmallVector<int64_t> shape, starts(offsets);
    for (auto [position, start, size] :
         llvm::zip_equal(positions, starts, sizes)) {
      if (!position || self->loops[*position].repeats)
        start = 0;
      if (position && self->loops[*position].repeats)
        extents[*position] = size;
      shape.push_back(position ? extents[*position] : 1);
    }
    TensorBuilder &builder = self->untiler.builder;
    return builder.slice(
        builder.reshape(self->make(extents)->getResult(number), shape), starts,
        sizes);
  };
  return tile;
}

void Untiler::visitStructured(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return giveUp(op);
  auto whole = std::make_shared<WholeOp>(*this, op);
  whole->analyze();
  for (OpResult result : op->getResults())
    if (!obstacle)
      tiles[result] = whole->getResult(result.getResultNumber(), whole);
}

} // namespace mlir::ascend
