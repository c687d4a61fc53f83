// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the loops of a nest, and finds where in them each output is stored.

#include "Analysis/TensorOps.h"
#include "NestBuilder.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

static SmallVector<Nest::Loop> getLoops(ArrayRef<int64_t> shape) {
  SmallVector<Nest::Loop> loops;
  for (auto [dim, size] : llvm::enumerate(shape))
    loops.push_back({size, false, static_cast<unsigned>(dim)});
  return loops;
}

/// Finds the order in which `op` is visited from that of one of its operands.
static void followOperand(NestBuilder &builder, linalg::LinalgOp op,
                          OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  LinearIndex element = builder.visits.lookup(operand.get());
  if (map.isPermutation() && !op.getNumReductionLoops()) {
    for (OpResult result : op->getResults())
      if (op.getIndexingMapMatchingResult(result) == map)
        builder.visits.try_emplace(result, element);
    if (builder.visits.contains(op->getResult(0)))
      return;
  }
  std::optional<SmallVector<LinearIndex>> known =
      builder.tryDelinearize(element, getShape(operand.get()));
  if (!known || !isUnitProjection(map))
    return;
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  SmallVector<LinearIndex> indices(
      sizes.size(), LinearIndex::getConstant(builder.nest.loops.size(), 0));
  for (auto [expr, index] : llvm::zip_equal(map.getResults(), *known)) {
    if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
      indices[dim.getPosition()] = index;
      sizes[dim.getPosition()] = 1;
    }
  }
  // An op that spreads a reduced value does so along the reduction loops.
  if (computeProduct(sizes) > 1) {
    int64_t reduced = 1;
    for (const Nest::Loop &loop : builder.nest.loops)
      reduced *= loop.isReduction ? loop.size : 1;
    if (computeProduct(sizes) != reduced ||
        (element.getMask() & builder.nest.getReductionMask()))
      return;
    for (auto [index, spread] :
         llvm::zip_equal(indices, builder.getReductionIndices(sizes)))
      index.add(spread);
  }
  for (OpResult result : op->getResults())
    if (auto written =
            builder.applyMap(op.getIndexingMapMatchingResult(result), indices))
      builder.visits.try_emplace(result,
                                 builder.linearize(*written, getShape(result)));
}

/// Stores every output, given the order in which some tensor is visited.
static void storeOutputs(NestBuilder &builder) {
  for (Operation *op : builder.group.ops) {
    if ((isReshape(op) || isa<CumsumOp>(op)) &&
        builder.visits.contains(op->getOperand(0)))
      builder.visits.try_emplace(op->getResult(0),
                                 builder.visits.lookup(op->getOperand(0)));
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    if (!linalgOp || linalgOp.hasDynamicShape())
      continue;
    for (OpOperand &operand : op->getOpOperands())
      if (builder.visits.contains(operand.get()) &&
          !builder.visits.contains(op->getResult(0)))
        followOperand(builder, linalgOp, operand);
  }
  // Pulling a later output finds the order of those that it is made from.
  for (Value output : llvm::reverse(builder.group.outputs)) {
    LinearIndex element = builder.visits.lookup(output);
    if (!builder.visits.contains(output) ||
        builder.countElements(element) != computeProduct(getShape(output)))
      return (void)builder.fail("its results do not share one set of loops");
    builder.store(builder.pull(output, element), output, element);
  }
}

static llvm::Expected<Nest> simplified(llvm::Expected<Nest> nest,
                                       bool reorder) {
  if (nest)
    nest->simplifyLoops(reorder);
  return nest;
}

llvm::Expected<Nest> buildEpilogueNest(const OpGroup &group, Value product,
                                       ArrayRef<int64_t> shape) {
  auto define = [&](NestBuilder &builder) {
    builder.visits[product] =
        builder.linearize(builder.getOriginIndices(shape.size()), shape);
    storeOutputs(builder);
    for (const Node &node : builder.nest.nodes)
      if (node.kind == NodeKind::Product &&
          node.linear != builder.visits.lookup(product))
        builder.fail("it reads the product in two different orders");
  };
  return simplified(NestBuilder::build(group, getLoops(shape), define, product),
                    /*reorder=*/false);
}

llvm::Expected<Nest> buildValueNest(const OpGroup &group, Value value,
                                    ArrayRef<int64_t> shape) {
  auto define = [&](NestBuilder &builder) {
    LinearIndex element =
        builder.linearize(builder.getOriginIndices(shape.size()), shape);
    builder.store(builder.pull(value, element), value, element);
  };
  return simplified(NestBuilder::build(group, getLoops(shape), define),
                    /*reorder=*/false);
}

namespace {
/// A tensor that goes into a box of the output.
struct Piece {
  Value source;
  SmallVector<int64_t> offsets, sizes;
  /// Places the piece instead of `offsets`, if set.
  tensor::InsertSliceOp insertion;
  /// The source has the output's shape, and the piece is its own box of that.
  bool isPart = false;

  bool mayOverlap(const Piece &other) const {
    for (auto [a, m, b, n] :
         llvm::zip(offsets, sizes, other.offsets, other.sizes))
      if (ShapedType::isStatic(a) && ShapedType::isStatic(b) &&
          (a + m <= b || b + n <= a))
        return false;
    return true;
  }
};
} // namespace

/// The first of the insertions in `group` that lead to `output`, if any.
static Operation *findFirstInsertion(const OpGroup &group, Value output) {
  if (output.getDefiningOp<PutRowsOp>())
    return output.getDefiningOp();
  tensor::InsertSliceOp first;
  while (group.contains(output) &&
         output.getDefiningOp<tensor::InsertSliceOp>()) {
    first = output.getDefiningOp<tensor::InsertSliceOp>();
    output = first.getDest();
  }
  return first;
}

Value OpGroup::findOverwrittenInput() const {
  Operation *first = findFirstInsertion(*this, outputs.back());
  if (!first || !first->hasAttr(AscendDialect::kInPlaceAttr))
    return nullptr;
  Value base = first->getOperand(1);
  while (contains(base) && isView(base.getDefiningOp()))
    base = base.getDefiningOp()->getOperand(0);
  return contains(base) ? nullptr : base;
}

/// The pieces of a concatenation or a chain of insertions, earliest first.
static SmallVector<Piece> findPieces(const OpGroup &group, Value output) {
  SmallVector<Piece> pieces;
  SmallVector<int64_t> offsets(getShape(output).size());
  if (auto concat = output.getDefiningOp<tensor::ConcatOp>()) {
    for (Value input : concat.getInputs()) {
      pieces.push_back({input, offsets, llvm::to_vector(getShape(input))});
      offsets[concat.getDim()] += getShape(input)[concat.getDim()];
    }
    return pieces;
  }
  int64_t covered = 0;
  Value base = output;
  for (; group.contains(base) && base.getDefiningOp<tensor::InsertSliceOp>();
       base = base.getDefiningOp()->getOperand(1)) {
    auto insertion = base.getDefiningOp<tensor::InsertSliceOp>();
    Piece piece{insertion.getSource(),
                llvm::to_vector(insertion.getStaticOffsets()),
                llvm::to_vector(insertion.getStaticSizes()), insertion};
    if (!insertion.hasUnitStride())
      piece.offsets.clear();
    if (llvm::none_of(pieces, [&](const Piece &later) {
          return later.mayOverlap(piece);
        }))
      covered += computeProduct(getShape(piece.source));
    pieces.insert(pieces.begin(), piece);
  }
  bool needsBase =
      !group.findOverwrittenInput() && !base.getDefiningOp<tensor::EmptyOp>();
  if (!pieces.empty() && needsBase &&
      covered < computeProduct(getShape(output)))
    pieces.insert(pieces.begin(),
                  {base, offsets, llvm::to_vector(getShape(output))});
  return pieces;
}

/// Work on a concatenation of the output's shape, as in a rotary embedding, is
/// done piece by piece.
static SmallVector<Piece> findParts(const OpGroup &group, Value output) {
  const auto *concat = llvm::find_if(group.ops, [&](Operation *op) {
    return isa<tensor::ConcatOp>(op) &&
           getShape(op->getResult(0)) == getShape(output);
  });
  if (concat == group.ops.end())
    return {};
  SmallVector<Piece> parts = findPieces(group, (*concat)->getResult(0));
  for (Piece &part : parts)
    std::tie(part.source, part.isPart) = std::pair(output, true);
  return parts;
}

/// Cores work side by side, so a piece may read no element of the buffer that
/// it overwrites but the one that it is about to replace.
static bool readsWhatOthersWrite(ArrayRef<Nest> nests, Value overwritten) {
  return llvm::any_of(nests, [&](const Nest &nest) {
    return llvm::any_of(nest.nodes, [&](const Node &node) {
      return node.source == overwritten &&
             (nests.size() > 1 || node.kind != NodeKind::Load ||
              !node.axes.empty() || node.linear != nest.stores.front().linear);
    });
  });
}

static llvm::Expected<SmallVector<Nest, 1>>
buildPieceNests(const OpGroup &group, ArrayRef<Piece> pieces) {
  Value output = group.outputs.front();
  SmallVector<Nest, 1> nests;
  for (const Piece &piece : pieces) {
    ArrayRef<int64_t> shape =
        piece.isPart ? ArrayRef(piece.sizes) : getShape(piece.source);
    if (llvm::is_contained(shape, 0))
      continue;
    auto define = [&](NestBuilder &builder) {
      SmallVector<LinearIndex> indices = builder.getOriginIndices(shape.size());
      LinearIndex element = builder.linearize(indices, shape), place;
      if (piece.insertion) {
        place = builder.applySlice(piece.insertion, getShape(output), element);
      } else {
        for (auto [index, offset] : llvm::zip_equal(indices, piece.offsets))
          index.offset += offset;
        place = builder.linearize(indices, getShape(output));
      }
      builder.store(builder.pull(piece.source, piece.isPart ? place : element),
                    output, place);
    };
    if (llvm::Error error =
            simplified(NestBuilder::build(group, getLoops(shape), define), true)
                .moveInto(nests.emplace_back()))
      return error;
    nests.back().followsBarrier = llvm::any_of(
        ArrayRef(pieces.begin(), &piece),
        [&](const Piece &earlier) { return earlier.mayOverlap(piece); });
  }
  if (Value overwritten = group.findOverwrittenInput();
      overwritten && readsWhatOthersWrite(nests, overwritten))
    return makeError(
        "it reads other elements of the tensor that it overwrites");
  return nests;
}

/// The destination is copied first, unless it is overwritten or holds nothing.
static llvm::Expected<SmallVector<Nest, 1>>
buildScatterNests(const OpGroup &group, PutRowsOp put) {
  if (group.outputs.size() > 1)
    return makeError("a scatter cannot have other results beside it");
  if (put.getType().getNumElements() > INT32_MAX)
    return makeError("a scatter's destination has more than 2^31 elements");
  Value overwritten = group.findOverwrittenInput();
  SmallVector<Piece> base;
  if (!overwritten && !put.getDest().getDefiningOp<tensor::EmptyOp>())
    base.push_back({put.getDest(), {0, 0}, llvm::to_vector(getShape(put))});
  llvm::Expected<SmallVector<Nest, 1>> nests = buildPieceNests(group, base);
  if (!nests)
    return nests;
  ArrayRef<int64_t> shape = getShape(put.getSource());
  auto define = [&](NestBuilder &builder) {
    SmallVector<LinearIndex> indices = builder.getOriginIndices(2);
    builder.scatter(
        builder.pull(put.getSource(), builder.linearize(indices, shape)), put,
        builder.pullIndices(put.getRows(), indices[0]), indices[1],
        put.getAdd());
  };
  if (llvm::Error error =
          simplified(NestBuilder::build(group, getLoops(shape), define), false)
              .moveInto(nests->emplace_back()))
    return error;
  nests->back().followsBarrier = !base.empty();
  if (overwritten && llvm::any_of(nests->back().nodes, [&](const Node &node) {
        return node.source == overwritten;
      }))
    return makeError("it reads the tensor that it overwrites");
  return nests;
}

std::optional<Nest> buildJoinedNest(const OpGroup &group) {
  // Pieces of one length share a loop, and more loops make smaller tiles.
  constexpr size_t mostLengths = 5;
  auto concat = group.outputs.back().getDefiningOp<tensor::ConcatOp>();
  if (!concat)
    return std::nullopt;
  ArrayRef<int64_t> shape = getShape(concat);
  int64_t rows = computeProduct(shape.take_front(concat.getDim())),
          row = computeProduct(shape) / rows;
  SetVector<int64_t> lengths;
  for (Value piece : concat.getInputs())
    lengths.insert(computeProduct(getShape(piece)) / rows);
  int64_t bytes = getByteSize(getElementKind(concat.getType()));
  if (rows == 1 || lengths.size() > mostLengths ||
      row * bytes > 2 * kShortRowBytes ||
      *llvm::min_element(lengths) * bytes >= kShortRowBytes / 2)
    return std::nullopt;
  SmallVector<int64_t> sizes(lengths.getArrayRef());
  sizes.push_back(rows);
  auto define = [&](NestBuilder &builder) {
    SmallVector<LinearIndex> indices = builder.getOriginIndices(sizes.size());
    int64_t start = 0;
    for (Value piece : concat.getInputs()) {
      int64_t length = computeProduct(getShape(piece)) / rows;
      LinearIndex inner =
                      indices[llvm::find(lengths, length) - lengths.begin()],
                  place = inner;
      place.add(indices.back(), row).offset =
          std::exchange(start, start + length);
      builder.nest.stores.push_back(
          {builder.pull(piece, inner.add(indices.back(), length)), concat,
           place});
    }
  };
  std::optional<Nest> nest = llvm::expectedToStdOptional(
      simplified(NestBuilder::build(group, getLoops(sizes), define), false));
  if (!nest)
    return nest;
  nest->joinedRow = row;
  for (Nest::Loop &loop : nest->loops)
    loop.isWhole = loop.origin < lengths.size();
  return nest;
}

/// The loops of the group's first reduction or running sum, if it has one. That
/// has loops which other results lack.
static Operation *findLeadingOp(const OpGroup &group,
                                SmallVector<Nest::Loop> &loops,
                                AffineMap &written) {
  for (Operation *op : group.ops) {
    SmallVector<Nest::Loop> own;
    AffineMap map;
    if (auto sums = dyn_cast<CumsumOp>(op)) {
      own = getLoops(getShape(sums));
      own[sums.getDimension()].isReduction = own[sums.getDimension()].size > 1;
      map = AffineMap::getMultiDimIdentityMap(own.size(), op->getContext());
    } else if (auto reduction = dyn_cast<linalg::LinalgOp>(op)) {
      own = getLoops(reduction.getStaticLoopRanges());
      map = reduction.getIndexingMapMatchingResult(op->getResult(0));
      for (Nest::Loop &loop : own)
        loop.isReduction = loop.size > 1 && !map.isFunctionOfDim(loop.origin);
    }
    if (llvm::any_of(own, std::mem_fn(&Nest::Loop::isReduction))) {
      std::tie(loops, written) = std::pair(own, map);
      return op;
    }
  }
  return nullptr;
}

/// Whether the outputs are slices or concatenations that nothing in the group
/// reads, so that each can have nests of its own.
static bool areApart(const OpGroup &group) {
  return group.outputs.size() > 1 &&
         llvm::all_of(group.outputs, [&](Value output) {
           return isa<tensor::ConcatOp, tensor::ExtractSliceOp>(
                      output.getDefiningOp()) &&
                  llvm::none_of(output.getUsers(), [&](Operation *user) {
                    return group.ops.contains(user);
                  });
         });
}

llvm::Expected<SmallVector<Nest, 1>> buildVectorNests(const OpGroup &group) {
  if (areApart(group)) {
    SmallVector<Nest, 1> all;
    for (Value output : group.outputs) {
      llvm::Expected<SmallVector<Nest, 1>> own =
          buildVectorNests({group.ops, {output}});
      if (!own)
        return own;
      all.append(*own);
    }
    return all;
  }
  Value last = group.outputs.back();
  if (auto put = last.getDefiningOp<PutRowsOp>())
    return buildScatterNests(group, put);
  if (SmallVector<Piece> pieces = findPieces(group, last); !pieces.empty()) {
    if (group.outputs.size() > 1)
      return makeError("a concatenation cannot have other results beside it");
    return buildPieceNests(group, pieces);
  }

  SmallVector<Nest::Loop> loops = getLoops(getShape(last));
  AffineMap written =
      AffineMap::getMultiDimIdentityMap(loops.size(), last.getContext());
  Operation *leader = findLeadingOp(group, loops, written);
  if (SmallVector<Piece> parts = findParts(group, last);
      !parts.empty() && !leader && group.outputs.size() == 1)
    return buildPieceNests(group, parts);
  Value anchor = leader ? leader->getResult(0) : last;
  auto define = [&](NestBuilder &builder) {
    std::optional<SmallVector<LinearIndex>> indices = builder.applyMap(
        written, builder.getOriginIndices(written.getNumDims()));
    if (!indices)
      return (void)builder.fail(
          "the op writes its result through a map that is not a permutation");
    LinearIndex element = builder.linearize(*indices, getShape(anchor));
    for (Value result : anchor.getDefiningOp()->getResults())
      if (getShape(result) == getShape(anchor))
        builder.visits[result] = element;
    // This finds the order of what the reduction reads, which others may read
    // too.
    builder.pull(anchor, element);
    storeOutputs(builder);
  };
  SmallVector<Nest, 1> nests(1);
  if (llvm::Error error =
          simplified(NestBuilder::build(group, loops, define), true)
              .moveInto(nests.front()))
    return error;
  if (const Nest &nest = nests.front();
      nest.has(NodeKind::Scan) &&
      (nest.has(NodeKind::Reduce) || nest.has(NodeKind::Fold) ||
       !llvm::has_single_bit(nest.getReductionMask())))
    return makeError(
        "a running sum needs its loop to itself, and in one piece");
  if (nests.front().has(NodeKind::Fold) &&
      llvm::count_if(group.ops, [](Operation *op) {
        return isa<linalg::LinalgOp>(op) &&
               cast<linalg::LinalgOp>(op).getNumReductionLoops();
      }) > 1)
    return makeError("a reduction that goes step by step cannot share a kernel "
                     "with another");
  return nests;
}

} // namespace mlir::ascend
