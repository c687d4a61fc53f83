// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites a product with a gathered matrix for each row as a grouped one,
// which reads each matrix once.

#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "InlinedSum.h"
#include "Products.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ascend {

namespace {
/// An op that picks whole matrices from a table.
struct Selection {
  linalg::LinalgOp op;
  tensor::ExtractOp extract;
  /// How many of its last loops run over one matrix.
  size_t trailing = 0;

  static std::optional<Selection> match(Value tensor);
  int64_t countPicks() const {
    return computeProduct(getShape(op->getResult(0)).drop_back(trailing));
  }
  int64_t countExperts() const {
    return computeProduct(getShape(extract->getOperand(0)).drop_back(trailing));
  }
  /// The number of each pick's matrix, in f32.
  Value getExperts(TensorBuilder &builder);
};

/// The picks in the order of their experts, and where each expert's end.
struct Routing {
  Value experts, order, counts;
};

class ExpertMatcher {
public:
  explicit ExpertMatcher(bool hf32) : hf32(hf32) {}
  void rewrite(linalg::LinalgOp op);

private:
  Routing route(TensorBuilder &builder, Selection &selection);

  bool hf32;
  SmallVector<Routing> known;
};
} // namespace

std::optional<Selection> Selection::match(Value tensor) {
  linalg::LinalgOp op = getElementwise(tensor.getDefiningOp());
  auto extract = op ? op.getBlock()
                          ->getTerminator()
                          ->getOperand(0)
                          .getDefiningOp<tensor::ExtractOp>()
                    : nullptr;
  if (!extract || !op.getIndexingMapsArray().back().isIdentity() ||
      !extract.getTensor().getType().hasStaticShape())
    return std::nullopt;
  Selection found{op, extract};
  for (auto [index, size, own] :
       llvm::zip(llvm::reverse(extract.getIndices()),
                 llvm::reverse(getShape(extract.getTensor())),
                 llvm::reverse(getShape(tensor)))) {
    auto counter = index.getDefiningOp<linalg::IndexOp>();
    size_t loop = op.getNumLoops() - 1 - found.trailing;
    bool isElsewhere =
        llvm::any_of(op.getDpsInputOperands(),
                     [&](OpOperand *input) {
                       return op.getMatchingIndexingMap(input).isFunctionOfDim(
                           loop);
                     }) ||
        llvm::count_if(
            op.getBlock()->getOps<linalg::IndexOp>(),
            [&](linalg::IndexOp other) { return other.getDim() == loop; }) > 1;
    if (!counter || counter.getDim() != loop || !counter->hasOneUse() ||
        size != own || isElsewhere)
      break;
    ++found.trailing;
  }
  // Each expert's number must be exact in f32.
  return found.trailing && found.countExperts() > 1 &&
                 found.countExperts() <= 1 << 16
             ? std::optional(found)
             : std::nullopt;
}

Value Selection::getExperts(TensorBuilder &builder) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0)).drop_back(trailing);
  auto maps =
      llvm::map_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
        return AffineMap::get(shape.size(), 0,
                              op.getMatchingIndexingMap(input).getResults(),
                              builder.getContext());
      });
  return builder.map(
      op.getDpsInputs(), maps, shape, builder.getF32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        IRMapping mapping;
        mapping.map(op.getRegionInputArgs(), values);
        for (Operation &step : op.getBlock()->without_terminator())
          if (auto counter = dyn_cast<linalg::IndexOp>(step);
              &step != extract && (!counter || counter.getDim() < shape.size()))
            inner.clone(step, mapping);
        Value number = arith::ConstantIndexOp::create(inner, 0);
        for (auto [index, size] :
             llvm::zip(extract.getIndices().drop_back(trailing),
                       getShape(extract.getTensor())))
          number = inner.createOrFold<arith::AddIOp>(
              inner.createOrFold<arith::MulIOp>(
                  number, arith::ConstantIndexOp::create(inner, size)),
              mapping.lookupOrDefault(index));
        return arith::SIToFPOp::create(
            inner, inner.getF32Type(),
            arith::IndexCastOp::create(inner, inner.getI32Type(), number));
      });
}

/// The products of one layer pick alike, and so share the sort.
Routing ExpertMatcher::route(TensorBuilder &builder, Selection &selection) {
  Value experts = selection.getExperts(builder);
  int64_t picks = selection.countPicks(), groups = selection.countExperts();
  auto own = experts.getDefiningOp<linalg::GenericOp>();
  for (const Routing &routing : known)
    if (auto other = routing.experts.getDefiningOp<linalg::GenericOp>();
        other->getBlock() == own->getBlock() &&
        other.getDpsInputs() == own.getDpsInputs() &&
        other.getIndexingMaps() == own.getIndexingMaps() &&
        getShape(routing.counts)[0] == groups &&
        routing.experts.getType() == experts.getType() &&
        OperationEquivalence::isRegionEquivalentTo(
            &other.getRegion(), &own.getRegion(),
            OperationEquivalence::IgnoreLocations))
      return routing;

  Value flat = builder.reshape(experts, picks);
  Value order =
      TopKOp::create(builder, flat.getType(),
                     RankedTensorType::get(picks, builder.getI32Type()), flat,
                     0, /*smallest=*/true)
          .getPlaces();
  AffineExpr group, pick;
  bindDims(builder.getContext(), group, pick);
  Value zeros = builder.fill(groups, builder.getF32FloatAttr(0));
  auto counts = linalg::GenericOp::create(
      builder, zeros.getType(), flat, zeros,
      {AffineMap::get(2, 0, pick), AffineMap::get(2, 0, group)},
      {utils::IteratorType::parallel, utils::IteratorType::reduction},
      [&](OpBuilder &at, Location loc, ValueRange values) {
        ImplicitLocOpBuilder inner(loc, at);
        Value last = arith::SIToFPOp::create(
            inner, inner.getF32Type(),
            arith::IndexCastOp::create(inner, inner.getI32Type(),
                                       linalg::IndexOp::create(inner, 0)));
        Value isBefore = arith::CmpFOp::create(inner, arith::CmpFPredicate::OLE,
                                               values[0], last);
        linalg::YieldOp::create(
            inner,
            arith::AddFOp::create(
                inner, values[1],
                arith::UIToFPOp::create(inner, inner.getF32Type(), isBefore))
                .getResult());
      });
  return known.emplace_back(
      Routing{experts, order,
              builder.convert(counts.getResult(0), builder.getI32Type())});
}

void ExpertMatcher::rewrite(linalg::LinalgOp op) {
  std::unique_ptr<InlinedSum> sum = InlinedSum::build(op);
  Operation *product =
      sum ? skipCasts(sum->term, /*skipsRounding=*/true).getDefiningOp()
          : nullptr;
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
    return;
  // Quantised weights are widened where the product reads them.
  auto findWeights = [&](Value factor) {
    auto widening = skipCasts(factor, /*skipsRounding=*/true)
                        .getDefiningOp<arith::SIToFPOp>();
    return sum->findAccess(widening ? widening.getIn() : skipCasts(factor));
  };
  auto countPicked = [&](Value factor) {
    const InlinedSum::Access *access = findWeights(factor);
    return access && access->tensor && Selection::match(access->tensor)
               ? computeProduct(getShape(access->tensor))
               : 0;
  };
  unsigned side = countPicked(product->getOperand(1)) >=
                  countPicked(product->getOperand(0));
  const InlinedSum::Access *left = sum->findAccess(
                               skipCasts(product->getOperand(1 - side))),
                           *right = findWeights(product->getOperand(side));
  if (!left || !left->tensor || !countPicked(product->getOperand(side)))
    return;
  std::optional<Selection> selection = Selection::match(right->tensor);
  Type element = getElementTypeOrSelf(left->tensor);
  std::optional<ElementKind> kind = findElementKind(element);
  bool isWidened = isByteMatrix(right->tensor) && element.isIntOrFloat() &&
                   element.getIntOrFloatBitWidth() > CHAR_BIT;
  if (!selection ||
      (element != getElementTypeOrSelf(right->tensor) && !isWidened) || !kind ||
      !getCubeMode(*kind, false) || isSubByte(*kind) ||
      product->getResult(0).getType().getIntOrFloatBitWidth() <
          (element.isInteger() ? 32 : 16))
    return;

  // The weights' loops must be those of the picks, and then N and K or K and N.
  TensorBuilder builder(op);
  IndexedTensor rows = sum->view(builder, *left),
                weights = sum->view(builder, *right);
  int64_t picks = selection->countPicks();
  SmallVector<unsigned> picking, stored = weights.getLoops();
  while (!stored.empty() && computeProduct(sum->getSizes(picking)) < picks) {
    picking.push_back(stored.front());
    stored.erase(stored.begin());
  }
  auto isSummed = [&](unsigned loop) { return sum->loops[loop].isReduction; };
  SmallVector<unsigned> k = llvm::filter_to_vector(stored, isSummed),
                        n = llvm::filter_to_vector(stored,
                                                   std::not_fn(isSummed));
  SmallVector<unsigned> m =
      llvm::filter_to_vector(sum->getResultLoops(), [&](unsigned loop) {
        return !weights.map.isFunctionOfDim(loop);
      });
  int64_t depth = computeProduct(sum->getSizes(k)),
          columns = computeProduct(sum->getSizes(n)),
          each = computeProduct(sum->getSizes(m));
  bool transposes = llvm::is_sorted(stored, [&](unsigned a, unsigned b) {
    return isSummed(a) < isSummed(b);
  });
  if (!rows.isWhole() || !weights.isWhole() ||
      computeProduct(sum->getSizes(picking)) != picks || picks > 1 << 24 ||
      llvm::any_of(picking, isSummed) || n.empty() ||
      picks * depth * columns != computeProduct(getShape(right->tensor)) ||
      depth != sum->countElements(sum->getReductionMask()) || depth == 1 ||
      llvm::any_of(
          n, [&](unsigned loop) { return rows.map.isFunctionOfDim(loop); }) ||
      (!transposes && !llvm::is_sorted(stored, [&](unsigned a, unsigned b) {
        return isSummed(a) > isSummed(b);
      })))
    return;

  Routing routing = route(builder, *selection);
  Value unsorted = builder.reshape(
      sum->arrange(builder, rows,
                   llvm::to_vector(llvm::concat<unsigned>(picking, m, k))),
      {picks, each * depth});
  Value sorted = builder.map(
      routing.order, builder.getMultiDimIdentityMap(2).getMajorSubMap(1),
      getShape(unsorted), element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value row =
            arith::IndexCastOp::create(inner, inner.getIndexType(), values[0]);
        return tensor::ExtractOp::create(
            inner, unsorted,
            ValueRange{row, linalg::IndexOp::create(inner, 1)});
      });
  Value ends =
      each == 1
          ? routing.counts
          : builder.map(routing.counts, {}, getShape(routing.counts),
                        builder.getI32Type(),
                        [&](ImplicitLocOpBuilder &inner, ValueRange values) {
                          return arith::MulIOp::create(
                              inner, values[0],
                              arith::ConstantIntOp::create(inner, each, 32));
                        });
  Value table =
      builder.reshape(selection->extract.getTensor(),
                      {selection->countExperts(), transposes ? columns : depth,
                       transposes ? depth : columns});
  Type type = SumOfProducts{.element = element}.getProductType(
      getElementTypeOrSelf(op->getResult(0)));
  Value sums = GroupedMatmulOp::create(
      builder, RankedTensorType::get({picks * each, columns}, type),
      builder.reshape(sorted, {picks * each, depth}),
      builder.convert(table, element), ends, Value(), Value(), transposes,
      false, hf32 && element.isF32(), nullptr);
  sums = builder.reshape(sums, {picks, each * columns});
  sums = PutRowsOp::create(builder, sums.getType(), sums,
                           builder.empty(getShape(sums), type), routing.order,
                           false);
  auto written = llvm::to_vector(llvm::concat<unsigned>(picking, m, n));
  sum->replace(builder,
               sum->arrange(builder,
                            {builder.reshape(sums, sum->getSizes(written)),
                             sum->getMap(written)},
                            sum->getResultLoops()));
}

/// Whether a gather gives `tensor`, but for views, casts and multiplications.
static bool mayBeGathered(Value tensor, int steps = 8) {
  Operation *op = tensor.getDefiningOp();
  if (!op || !steps || !isa<TensorType>(tensor.getType()))
    return false;
  return Selection::match(tensor) ||
         ((isReshape(op) || getElementwise(op)) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return mayBeGathered(operand, steps - 1);
          }));
}

#define GEN_PASS_DEF_ASCENDMATCHEXPERTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendMatchExpertsPass
    : WithOptions<impl::AscendMatchExpertsPassBase<AscendMatchExpertsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    ExpertMatcher matcher(options.precision == Precision::HF32);
    bool hasTried = false;
    function.walk([&](linalg::LinalgOp op) {
      if (op.getNumReductionLoops() &&
          llvm::any_of(op.getDpsInputs(),
                       [](Value input) { return mayBeGathered(input); })) {
        matcher.rewrite(op);
        hasTried = true;
      }
    });
    if (hasTried)
      eraseDeadOps(function);
    function.walk([&](GroupedMatmulOp product) { assumeRouting(product); });
    return success();
  }

  void assumeRouting(GroupedMatmulOp product) {
    int64_t rows = product.getType().getDimSize(0),
            groups = product.getGroups();
    if (product.getAssumedEnds())
      return;
    if (!options.routing.empty())
      product.setAssumedEnds(
          GroupedMatmulOp::shareRows(rows, groups, options.routing));
    else if (options.onNote)
      options.onNote(
          product.getLoc(),
          llvm::formatv("{0:N} rows are taken to be spread evenly over {1:N} "
                        "experts; the option routing gives other loads",
                        rows, groups)
              .str());
  }
};
} // namespace

} // namespace mlir::ascend
