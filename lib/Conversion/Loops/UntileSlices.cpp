// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows the slices, pads and reshapes of tiles.

#include "Conversion/Loops/Untiler.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

Untiler::Tile Untiler::rearrange(const Tile &tile,
                                 ArrayRef<std::optional<size_t>> givenPicks,
                                 ArrayRef<TileDim> dims) {
  Tile result = tile;
  result.dims.assign(dims);
  auto starts = llvm::map_to_vector(
      tile.dims, [](const TileDim &dim) { return dim.offset.getMin(); });
  result.source = [this, starts, source = tile.source,
                   picks = llvm::to_vector(givenPicks)](
                      ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) {
    SmallVector<int64_t> ownOffsets = starts, ownSizes(starts.size(), 1);
    SmallVector<AffineExpr> indices(starts.size(),
                                    builder.getAffineConstantExpr(0));
    SmallVector<size_t> order;
    for (auto [dim, pick] : llvm::enumerate(picks)) {
      if (!pick)
        continue;
      std::tie(ownOffsets[*pick], ownSizes[*pick]) =
          std::pair(offsets[dim], sizes[dim]);
      indices[*pick] = builder.getAffineDimExpr(dim);
      if (sizes[dim] > 1)
        order.push_back(*pick);
    }
    Value own = source(ownOffsets, ownSizes);
    if (llvm::is_sorted(order) &&
        computeProduct(ownSizes) == computeProduct(sizes))
      return builder.reshape(own, sizes);
    return builder.copy(
        own, AffineMap::get(sizes.size(), 0, indices, builder.getContext()),
        sizes);
  };
  return result;
}

SmallVector<Untiler::TileDim, 2>
Untiler::getSpans(OffsetSizeAndStrideOpInterface slice, Tile &whole) {
  SmallVector<TileDim, 2> spans;
  if (obstacle)
    return spans;
  for (auto [dim, offset, size, stride] :
       llvm::zip_equal(whole.getVisibleDims(), slice.getMixedOffsets(),
                       slice.getMixedSizes(), slice.getMixedStrides())) {
    TileDim &span = spans.emplace_back(TileDim{{0, 1}});
    if (dim->isSlot)
      continue;
    TripTable start = evaluate(offset), asked = evaluate(size),
              room = dim->size - start;
    span.isPadded = dim->isPadded && !asked.isAtMost(room);
    auto keepFilled = [&](bool givesSize) {
      return TripTable::combine({start, asked, span.isPadded ? room : asked},
                                [&](ArrayRef<int64_t> own) {
                                  int64_t length = std::min(own[1], own[2]);
                                  return length <= 0 ? TripTable::kSkipped
                                         : givesSize ? length
                                                     : own[0];
                                });
    };
    span.offset = keepFilled(/*givesSize=*/false);
    span.size = keepFilled(/*givesSize=*/true);
    if (!span.offset.isKnown() || !span.size.isKnown())
      giveUp(slice, "the place or the size of this slice does not follow from "
                    "the loops' indices");
    else if (!isOneInteger(stride) && span.size.getMax() > 1)
      giveUp(slice, "this slice has a stride");
    else if (!Span{0, dim->size}.contains(span))
      giveUp(slice, "this slice reaches out of bounds");
  }
  return spans;
}

void Untiler::visitExtract(tensor::ExtractSliceOp slice) {
  Tile tile = getTile(slice.getSource());
  SmallVector<TileDim, 2> spans = getSpans(slice, tile);
  if (obstacle)
    return;
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  bool takesAll = true;
  for (auto [position, dim, span] :
       llvm::enumerate(tile.getVisibleDims(), spans)) {
    takesAll &= span.size.equals(dim->size);
    dim->offset = dim->offset + span.offset;
    dim->size = span.size;
    dim->isPadded = span.isPadded;
    dim->isHidden = dropped[position];
  }
  if (!takesAll && !tile.unfinished.empty())
    return giveUp(slice);
  tile.unsliced = 0;
  tiles[slice] = std::move(tile);
}

/// The result has a dimension for each of `spans`, after the hidden ones that
/// are left.
Untiler::Tile Untiler::alignWithSlice(tensor::InsertSliceOp insert,
                                      const Tile &inserted,
                                      ArrayRef<TileDim> spans,
                                      ArrayRef<Operation *> spreading) {
  SmallVector<size_t> visible, hidden;
  for (auto [position, dim] : llvm::enumerate(inserted.dims))
    if (!dim.isHidden || (!dim.repeats && !dim.offset.getConstant()))
      (dim.isHidden ? hidden : visible).push_back(position);
  bool isUniform = llvm::all_of(inserted.dims, std::mem_fn(&TileDim::repeats));
  llvm::SmallBitVector dropped = insert.getDroppedDims();

  SmallVector<std::optional<size_t>> picks;
  SmallVector<TileDim> dims;
  const size_t *next = visible.begin();
  for (auto [position, span] : llvm::enumerate(spans)) {
    std::optional<size_t> pick =
        dropped[position] ? std::nullopt : std::optional(*next++);
    auto isInStep = [&](size_t dim) {
      return !(inserted.dims[dim].offset - span.offset).dependsOnAny(spreading);
    };
    bool moves = span.offset.dependsOnAny(spreading),
         isThin = span.size.getConstant() == 1;
    if (size_t *match = llvm::find_if(hidden, isInStep);
        moves && isThin && match != hidden.end() &&
        (!pick || !isInStep(*pick) || inserted.dims[*pick].repeats)) {
      pick = *match;
      hidden.erase(match);
    }
    TileDim dim =
        pick ? inserted.dims[*pick]
             : TileDim{{0, 1}, /*isHidden=*/false, /*repeats=*/isUniform};
    dim.isHidden = false;
    if (dim.repeats) {
      dim.offset = span.offset;
      dim.size = span.size;
    }
    if (moves && !dim.offset.dependsOnAny(spreading))
      giveUp(insert);
    else if ((dim.offset - span.offset).dependsOnAny(spreading) ||
             !dim.size.equals(span.size))
      giveUp(insert,
             "a tile is put in another place than its operands come from");
    picks.push_back(pick);
    dims.push_back(std::move(dim));
  }
  for (size_t dim : llvm::reverse(hidden)) {
    if (inserted.dims[dim].offset.dependsOnAny(spreading))
      giveUp(insert,
             "its trips take their operands from different tensors of a stack");
    picks.insert(picks.begin(), dim);
    dims.insert(dims.begin(), inserted.dims[dim]);
  }
  return rearrange(inserted, picks, dims);
}

void Untiler::visitInsert(tensor::InsertSliceOp insert) {
  Tile inserted = getTile(insert.getSource()),
       target = getTile(insert.getDest());
  SmallVector<TileDim, 2> spans = getSpans(insert, target);
  if (obstacle ||
      !llvm::all_of(inserted.unfinished, [&](BlockArgument carrier) {
        return llvm::is_contained(target.carriers, carrier);
      }))
    return giveUp(insert);
  if (!target.unfinished.empty())
    return giveUp(insert, "one trip inserts two tiles into one tensor");
  noteRead(inserted.carriers, inserted.getBox());

  SmallVector<Operation *> spreading;
  for (BlockArgument carrier :
       ArrayRef(target.carriers).take_back(target.unsliced)) {
    if (llvm::none_of(spans, [&](const Span &span) {
          return span.dependsOn(getLoop(carrier));
        }))
      continue;
    spreading.push_back(getLoop(carrier));
    inserted.unfinished.push_back(carrier);
  }
  Tile result = alignWithSlice(insert, inserted, spans, spreading);
  if (!obstacle &&
      !coversOnce(SmallVector<Span, 2>(spans.begin(), spans.end()), spreading))
    giveUp(insert, "the tiles overlap, or leave gaps");
  if (obstacle)
    return;

  Tile written = target;
  SmallVector<Span> hulls;
  bool coversAll = true;
  for (auto [dim, place, span] : llvm::zip_equal(
           result.getVisibleDims(), written.getVisibleDims(), spans)) {
    const Span &hull = hulls.emplace_back(span.getHull(spreading));
    coversAll &= hull.size.equals(place->size);
    dim->offset = dim->offset - span.offset + hull.offset;
    dim->size = hull.size;
    dim->isPadded = place->isPadded;
    dim->isSlot = place->isSlot;
    place->offset = place->offset + span.offset;
    place->size = span.size;
  }
  result.written = written.getBox();
  result.carriers.clear();
  result.unsliced = 0;
  result.padding = nullptr;
  if (!coversAll) {
    if (!result.isConstant() || !target.isConstant() ||
        !llvm::all_of(hulls, std::mem_fn(&Span::isConstant)))
      return giveUp(insert, "the tiles overlap, or leave gaps");
    noteRead(ArrayRef(target.carriers).drop_back(target.unsliced),
             target.getBox());
    result.source = [this, part = result, target,
                     hulls](ArrayRef<int64_t> offsets,
                            ArrayRef<int64_t> sizes) mutable {
      auto list = [&](TripTable Span::*member) {
        return llvm::map_to_vector(
            hulls, [&](const Span &hull) -> OpFoldResult {
              return builder.getIndexAttr((hull.*member).getMax());
            });
      };
      Value updated = tensor::InsertSliceOp::create(
          builder, part.make(builder), target.make(builder),
          list(&Span::offset), list(&Span::size),
          SmallVector<OpFoldResult>(hulls.size(), builder.getIndexAttr(1)));
      return builder.slice(updated, offsets, sizes);
    };
    result.dims.clear();
    for (TileDim *dim : target.getVisibleDims())
      result.dims.push_back({{0, dim->size}});
  }
  tiles[insert] = std::move(result);
}

void Untiler::visitPad(tensor::PadOp pad) {
  Tile tile = getTile(pad.getSource());
  TypedAttr value = pad.getConstantPaddingValue()
                        ? getSplatValue(pad.getConstantPaddingValue())
                        : nullptr;
  if (obstacle || llvm::any_of(tile.dims, std::mem_fn(&TileDim::isPadded)))
    return giveUp(pad, "a tile is padded twice");
  auto evaluateAll = [&](ArrayRef<OpFoldResult> amounts) {
    return llvm::map_to_vector(
        amounts, [&](OpFoldResult amount) { return evaluate(amount); });
  };
  SmallVector<TripTable> lows = evaluateAll(pad.getMixedLowPad()),
                         highs = evaluateAll(pad.getMixedHighPad());
  auto isNone = [](const TripTable &amount) {
    return amount.getConstant() == 0;
  };
  if (reading.padsAreFiller && llvm::all_of(lows, isNone)) {
    for (auto [dim, high] : llvm::zip_equal(tile.getVisibleDims(), highs))
      dim->isPadded = !isNone(high);
    tile.padding = value;
    tiles[pad] = std::move(tile);
    return;
  }
  if (!value || !tile.unfinished.empty())
    return giveUp(pad, "a tile is padded with a value that is no constant");
  noteRead(tile.carriers, tile.getBox());

  // The tiles at the edges have the padding of the whole tensor.
  size_t rank = tile.dims.size();
  SmallVector<int64_t> starts(rank), lengths(rank), before(rank), after(rank);
  for (auto [dim, low, high] :
       llvm::zip_equal(tile.getVisibleDims(), lows, highs)) {
    if (isNone(low) && isNone(high))
      continue;
    int64_t start = dim->offset.getMin(), end = dim->getEnd().getMax();
    TripTable isAtEdge = TripTable::combine(
        {low, high, dim->offset, dim->getEnd()}, [&](ArrayRef<int64_t> own) {
          return (own[0] == 0 || (own[0] > 0 && own[2] == start)) &&
                 (own[1] == 0 || (own[1] > 0 && own[3] == end));
        });
    if (isAtEdge.getConstant() != 1)
      return giveUp(pad, "tiles are padded where their tensor goes on");
    size_t position = dim - tile.dims.begin();
    std::tie(starts[position], lengths[position], before[position],
             after[position]) =
        std::tuple(start, end - start, low.getMax(), high.getMax());
    *dim = {
        {dim->offset - low + (low.getMax() - start), dim->size + low + high}};
  }
  Source source = [=, this, source = tile.source,
                   loc = TileNest{number}.attachTo(pad.getLoc())](
                      ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) {
    SmallVector<int64_t> ownOffsets(offsets), ownSizes(sizes), within(rank);
    for (size_t dim = 0; dim < rank; ++dim)
      if (lengths[dim])
        std::tie(within[dim], ownOffsets[dim], ownSizes[dim]) =
            std::tuple(offsets[dim], starts[dim], lengths[dim]);
    Value plain = source(ownOffsets, ownSizes);
    TensorBuilder own = builder;
    own.setLoc(loc);
    return own.slice(own.pad(plain, before, after, value), within, sizes);
  };
  tiles[pad] = {std::move(source), std::move(tile.dims)};
}

bool Untiler::Tile::reshapeUnitDims(ArrayRef<int64_t> from,
                                    ArrayRef<int64_t> to) {
  if (to.size() > from.size()) {
    size_t missing = to.size() - from.size();
    for (TileDim &dim : llvm::reverse(dims)) {
      if (dim.isHidden && (!missing || to.back() != 1))
        continue;
      if (!ShapedType::isDynamic(to.back()) &&
          dim.size.getConstant() != to.back())
        return false;
      missing -= std::exchange(dim.isHidden, false);
      to = to.drop_back();
    }
    return !missing;
  }
  SmallVector<TileDim *> dropped;
  for (auto [dim, size] : llvm::zip_equal(getVisibleDims(), from)) {
    if (!to.empty() && to.front() == size)
      to = to.drop_front();
    else if (size == 1)
      dropped.push_back(dim);
    else
      return false;
  }
  for (TileDim *dim : dropped)
    dim->isHidden = true;
  return to.empty();
}

void Untiler::visitReshape(Operation *op,
                           ArrayRef<ReassociationIndices> groups) {
  Tile tile = getTile(op->getOperand(0));
  if (Tile kept = tile; !obstacle && reading.keepsUnitDims &&
                        kept.reshapeUnitDims(getShape(op->getOperand(0)),
                                             getShape(op->getResult(0)))) {
    tiles[op->getResult(0)] = std::move(kept);
    return;
  }
  if (obstacle || !tile.unfinished.empty() ||
      llvm::any_of(tile.dims, [](const TileDim &dim) {
        return dim.isPadded || dim.isSlot;
      }))
    return giveUp(op, "a partial or padded tile is reshaped");
  noteRead(tile.carriers, tile.getBox());
  auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
  auto isLong = [](const TripTable &size) { return size.getConstant() != 1; };

  // Dimensions of size 1 are hidden, and hidden ones go first, so that the
  // others can be regrouped.
  SmallVector<size_t> groupOf;
  for (auto [group, members] : llvm::enumerate(groups))
    groupOf.append(expand ? 1 : members.size(), group);
  SmallVector<size_t> lengths(groups.size());
  for (auto [position, dim] : llvm::enumerate(tile.getVisibleDims()))
    if (!(dim->isHidden = !isLong(dim->size)))
      ++lengths[groupOf[position]];
  auto picks =
      llvm::to_vector_of<std::optional<size_t>>(llvm::seq(tile.dims.size()));
  std::ranges::stable_partition(picks, [&](std::optional<size_t> dim) {
    return tile.dims[*dim].isHidden;
  });
  tile = rearrange(tile, picks,
                   llvm::map_to_vector(picks, [&](std::optional<size_t> dim) {
                     return tile.dims[*dim];
                   }));

  // In each group only the outermost dimension may be cut.
  struct Regrouping {
    size_t from, to;
    int64_t start, joined = 1, split = 1;
  };
  SmallVector<Regrouping> regroupings;
  Tile result;
  size_t next = llvm::count_if(tile.dims, std::mem_fn(&TileDim::isHidden));
  for (size_t dim = 0; dim < next; ++dim) {
    regroupings.push_back({dim, dim, 0});
    result.dims.push_back(tile.dims[dim]);
  }
  const TileDim unit = {{0, 1}, /*isHidden=*/false, /*repeats=*/true};
  size_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  result.dims.append(groups.empty() ? rank : 0, unit);
  for (auto [members, length] : llvm::zip_equal(groups, lengths)) {
    ArrayRef<TileDim> joined = ArrayRef(tile.dims).slice(next, length);
    SmallVector<TripTable> sizes(1, length ? TripTable::getUnknown() : 1);
    if (expand)
      sizes = llvm::map_to_vector(members, [&](int64_t dim) {
        return evaluate(expand.getMixedOutputShape()[dim]);
      });
    size_t outer = llvm::find_if(sizes, isLong) - sizes.begin(),
           first = result.dims.size();
    result.dims.append(sizes.size(), unit);
    if (joined.empty())
      continue;
    Regrouping &own = regroupings.emplace_back(
        Regrouping{next, first + outer, joined[0].offset.getMin()});
    next += length;
    for (const TileDim &inner : joined.drop_front())
      own.joined *= inner.isConstant() ? inner.size.getMax() : 0;
    for (size_t inner = outer + 1; inner < sizes.size(); ++inner) {
      own.split *= sizes[inner].getConstant().value_or(0);
      if (isLong(sizes[inner]))
        result.dims[first + inner] = {{0, sizes[inner]}};
    }
    if (!own.joined || !own.split || outer == sizes.size())
      return giveUp(
          op,
          "this reshape joins or splits a dimension that is cut into tiles");
    TileDim &cut = result.dims[own.to] = {
        {(joined[0].offset - own.start) * own.joined / own.split,
         joined[0].size * own.joined / own.split},
        /*isHidden=*/false,
        llvm::all_of(joined, std::mem_fn(&TileDim::repeats))};
    if (!cut.offset.isKnown() || !cut.size.isKnown())
      return giveUp(
          op,
          "this reshape joins or splits a dimension that is cut into tiles");
  }

  result.source = [this, tile, regroupings, dims = result.dims](
                      ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes) {
    auto getSize = [](const TileDim &dim) { return dim.size.getMax(); };
    auto ownOffsets = llvm::map_to_vector(
        tile.dims, [](const TileDim &dim) { return dim.offset.getMin(); });
    auto ownSizes = llvm::map_to_vector(tile.dims, getSize),
         shape = llvm::map_to_vector(dims, getSize);
    SmallVector<int64_t> within(offsets), kept(sizes);
    for (const Regrouping &own : regroupings) {
      int64_t first = offsets[own.to] / own.joined,
              count =
                  ceilDiv(offsets[own.to] + sizes[own.to], own.joined) - first;
      ownOffsets[own.from] = own.start + first * own.split;
      ownSizes[own.from] = count * own.split;
      shape[own.to] = count * own.joined;
      within[own.to] -= first * own.joined;
    }
    // A new dimension of size 1 may be asked for at any size.
    SmallVector<AffineExpr> indices;
    for (auto [dim, size] : llvm::enumerate(shape)) {
      if (size == 1)
        std::tie(within[dim], kept[dim]) = std::pair(0, 1);
      indices.push_back(size == 1 ? builder.getAffineConstantExpr(0)
                                  : builder.getAffineDimExpr(dim));
    }
    Value box =
        builder.slice(builder.reshape(tile.source(ownOffsets, ownSizes), shape),
                      within, kept);
    return kept == sizes ? box
                         : builder.copy(box,
                                        AffineMap::get(sizes.size(), 0, indices,
                                                       builder.getContext()),
                                        sizes);
  };
  tiles[op->getResult(0)] = std::move(result);
}

} // namespace mlir::ascend
