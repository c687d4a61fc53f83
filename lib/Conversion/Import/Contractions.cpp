// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites contractions, named or generic, as `ascend.matmul` between views.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "Products.h"
#include "Widening.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

namespace {
using Loops = SmallVector<unsigned>;

class ContractionImporter {
public:
  ContractionImporter(linalg::LinalgOp op, const SumOfProducts &sum)
      : op(op), sum(sum), builder(op), sizes(op.getStaticLoopRanges()) {}
  bool run(bool hf32, bool expandsWindows = false);

private:
  IndexedTensor expandWindows(IndexedTensor image, const IndexedTensor &filter);
  bool classify(IndexedTensor first, IndexedTensor second);
  bool isWorthCube() const;
  SmallVector<int64_t> getSizes(ArrayRef<unsigned> loops) const {
    return llvm::map_to_vector(loops,
                               [&](unsigned loop) { return sizes[loop]; });
  }
  int64_t getSize(ArrayRef<unsigned> loops) const {
    return computeProduct(getSizes(loops));
  }
  Value arrange(const IndexedTensor &operand, ArrayRef<unsigned> rows,
                ArrayRef<unsigned> columns);
  Value correctZeroPoints(Value product, Value left, Value right);

  linalg::LinalgOp op;
  SumOfProducts sum;
  TensorBuilder builder;
  SmallVector<int64_t> sizes;
  IndexedTensor lhs, rhs, result;
  Loops batch, m, n, k;
  bool sumsPixels = false;
};
} // namespace

bool ContractionImporter::classify(IndexedTensor first, IndexedTensor second) {
  lhs = first;
  rhs = second;
  if (!lhs.isWhole() || !rhs.isWhole() || !result.isWhole())
    return false;
  Loops left = lhs.getLoops(), right = rhs.getLoops(),
        written = result.getLoops();
  auto getMap = [&](ArrayRef<unsigned> loops) {
    return AffineMap::getMultiDimMapWithTargets(sizes.size(), loops,
                                                builder.getContext());
  };
  FailureOr<linalg::ContractionDimensions> dims = linalg::inferContractionDims(
      {getMap(left), getMap(right), getMap(written)});
  if (failed(dims))
    return false;
  // In the order in which they lie in memory, they need no transpose.
  auto inOrderOf = [](ArrayRef<unsigned> order, ArrayRef<unsigned> loops) {
    return llvm::filter_to_vector(
        order, [&](unsigned loop) { return llvm::is_contained(loops, loop); });
  };
  batch = inOrderOf(written, dims->batch);
  m = inOrderOf(sumsPixels ? left : written, dims->m);
  n = inOrderOf(sumsPixels ? right : written, dims->n);
  k = inOrderOf(left, dims->k);
  return batch.size() + m.size() + n.size() + k.size() ==
         sizes.size() - llvm::count(sizes, 1);
}

bool ContractionImporter::isWorthCube() const {
  // Each product of a batch takes transfers and an Mmad of its own. In their
  // time, the Vector cores do this many multiply-adds. With few products, the
  // launch takes longer than either.
  constexpr int64_t leastMacs = 4096, manyProducts = 256;
  if (getSize(batch) >= manyProducts &&
      getSize(m) * getSize(n) * getSize(k) < leastMacs)
    return false;
  // A batch of dot products would use one element of each fractal.
  return batch.empty() || !m.empty() || !n.empty();
}

static SmallVector<int64_t> findPositions(ArrayRef<unsigned> wanted,
                                          ArrayRef<unsigned> present) {
  return llvm::map_to_vector(wanted, [&](unsigned loop) -> int64_t {
    return llvm::find(present, loop) - present.begin();
  });
}

Value ContractionImporter::arrange(const IndexedTensor &operand,
                                   ArrayRef<unsigned> rows,
                                   ArrayRef<unsigned> columns) {
  Loops present = operand.getLoops(),
        wanted =
            llvm::to_vector(llvm::concat<const unsigned>(batch, rows, columns));
  Value tensor = builder.reshape(operand.tensor, getSizes(present));
  SmallVector<int64_t> shape = {getSize(batch), getSize(rows),
                                getSize(columns)};
  tensor = builder.convert(tensor, sum.element);
  tensor = markStaging(
      builder.transpose(tensor, findPositions(wanted, present)), tensor);
  return builder.reshape(tensor, ArrayRef(shape).drop_front(batch.empty()));
}

/// (A - a)(B - b) is AB, less a times B's column sums, less b times the row
/// sums of A - a.
Value ContractionImporter::correctZeroPoints(Value product, Value left,
                                             Value right) {
  int64_t rank = std::ssize(getShape(product)), a = sum.lhs.zeroPoint,
          b = sum.rhs.zeroPoint;
  auto subtract = [&](Value tensor, int64_t dim, int64_t factor,
                      int64_t offset) {
    Value terms = builder.sum(tensor, dim, -factor, offset);
    AffineMap identity = builder.getMultiDimIdentityMap(rank);
    AffineMap spread = identity.dropResult(dim).insertResult(
        builder.getAffineConstantExpr(0), dim);
    product =
        builder.map({product, terms}, {identity, spread}, getShape(product),
                    builder.getI32Type(),
                    [](ImplicitLocOpBuilder &inner, ValueRange values) {
                      return arith::AddIOp::create(inner, values[0], values[1]);
                    });
  };
  if (a)
    subtract(right, rank - 2, a, 0);
  if (b)
    subtract(left, rank - 1, b, a * b * getSize(k));
  return product;
}

/// Copies each window of `image` into a row of its own.
IndexedTensor ContractionImporter::expandWindows(IndexedTensor image,
                                                 const IndexedTensor &filter) {
  if (isUnitProjection(image.map))
    return image;
  Loops kept = result.getLoops();
  SetVector<unsigned> loops(llvm::from_range, kept);
  loops.insert_range(filter.getLoops());
  auto isUnused = [&](unsigned loop) {
    return !image.map.isFunctionOfDim(loop);
  };
  loops.remove_if(isUnused);
  llvm::erase_if(kept, isUnused);
  // A filter's gradient sums over all pixels. With those outermost and the
  // channels innermost, every transfer has long rows that lie close together.
  sumsPixels = getSize(kept) * getSize(kept) < getSize(loops.getArrayRef());
  if (sumsPixels) {
    auto isChannel = [&](AffineExpr index) {
      return result.map.getResultPosition(index).has_value();
    };
    auto order = llvm::to_vector(llvm::seq<int64_t>(image.map.getNumResults()));
    std::ranges::stable_partition(order, [&](int64_t dim) {
      return !isChannel(image.map.getResult(dim));
    });
    image = {markStaging(builder.transpose(image.tensor, order), image.tensor),
             AffineMap::get(sizes.size(), 0,
                            applyPermutation(image.map.getResults(), order),
                            builder.getContext())};
    std::ranges::stable_partition(kept, [&](unsigned loop) {
      return !image.map.getResultPosition(builder.getAffineDimExpr(loop));
    });
    loops.set_subtract(kept);
    loops.insert_range(kept);
  }
  SmallVector<AffineExpr> renamed(sizes.size(),
                                  builder.getAffineConstantExpr(0));
  for (auto [position, loop] : llvm::enumerate(loops))
    renamed[loop] = builder.getAffineDimExpr(position);
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (size > 1 && image.map.isFunctionOfDim(loop) && !loops.contains(loop))
      return image;
  Value rows = builder.copy(
      image.tensor,
      image.map.replaceDimsAndSymbols(renamed, {}, loops.size(), 0),
      getSizes(loops.getArrayRef()));
  return {markStaging(rows, image.tensor),
          AffineMap::getMultiDimMapWithTargets(
              sizes.size(), loops.getArrayRef(), builder.getContext())};
}

bool ContractionImporter::run(bool hf32, bool expandsWindows) {
  result = IndexedTensor::get(op, op.getDpsInitOperand(0));
  IndexedTensor a = IndexedTensor::get(op, sum.lhs.operand),
                b = IndexedTensor::get(op, sum.rhs.operand);
  // Looking through broadcasts shows that a batch shares its weights.
  bool isProduct =
      expandsWindows
          ? classify(expandWindows(a, b), expandWindows(b, a))
          : classify(a.skipBroadcasts(), b.skipBroadcasts()) || classify(a, b);
  if (!isProduct || !isWorthCube())
    return false;
  // A depthwise convolution has nothing to share the expanded rows among.
  if (expandsWindows && (m.empty() || n.empty()))
    return false;
  Loops written = result.getLoops();
  bool swaps =
      !m.empty() && !n.empty() && llvm::is_contained(m, written.back());
  // Only the right operand can be widened on its way.
  auto isWidened = [&](const IndexedTensor &operand) {
    return !isByteMatrix(operand.tensor) && comesFromBytes(operand.tensor);
  };
  if (isWidened(lhs) != isWidened(rhs) &&
      isWidened(lhs) == (getSize(m) > getSize(n)))
    swaps = isWidened(lhs);
  if (swaps) {
    std::swap(lhs, rhs);
    std::swap(sum.lhs, sum.rhs);
    std::swap(m, n);
  }

  // The Cube unit sums exact products in f32, so operands that were only
  // widened need not be.
  if (sum.element.isF32()) {
    Value first = peel(lhs.tensor, /*takesScales=*/false).value,
          second = peel(rhs.tensor, /*takesScales=*/false).value;
    if (Type narrow = getElementTypeOrSelf(first);
        narrow == getElementTypeOrSelf(second) &&
        (narrow.isF16() || narrow.isBF16()))
      std::tie(lhs.tensor, rhs.tensor, sum.element) =
          std::tuple(first, second, narrow);
  }
  bool transposesLeft = sumsPixels && !sum.lhs.zeroPoint && !sum.rhs.zeroPoint;
  Value left = transposesLeft ? arrange(lhs, k, m) : arrange(lhs, m, k),
        right = arrange(rhs, k, n);
  Type element = getElementTypeOrSelf(result.tensor);

  SmallVector<int64_t> shape(getShape(left));
  shape.end()[-2] = getSize(m);
  shape.back() = getSize(n);
  Value product = MatmulOp::create(
      builder, RankedTensorType::get(shape, sum.getProductType(element)), left,
      right, transposesLeft, false, false, hf32 && sum.element.isF32());

  product = correctZeroPoints(product, left, right);

  Loops present = llvm::to_vector(llvm::concat<const unsigned>(batch, m, n));
  product = builder.reshape(product, getSizes(present));
  product = builder.reshape(
      markStaging(builder.transpose(product, findPositions(written, present)),
                  product),
      getShape(result.tensor));
  product = builder.convert(product, element);
  if (holdsAddend(result.tensor))
    product = builder.add(product, result.tensor);
  op->getResult(0).replaceAllUsesWith(product);
  return true;
}

bool importAsExpandedMatmul(linalg::LinalgOp op, bool hf32) {
  std::optional<SumOfProducts> sum = SumOfProducts::match(op);
  return sum && sum->element &&
         ContractionImporter(op, *sum).run(hf32, /*expandsWindows=*/true);
}

static void importContractions(func::FuncOp function, bool hf32) {
  function.walk([&](linalg::LinalgOp op) {
    std::optional<SumOfProducts> sum = SumOfProducts::match(op);
    if (!sum || (sum->element && ContractionImporter(op, *sum).run(hf32)) ||
        op->hasAttr(AscendDialect::kMacsAttr))
      return;
    // A convolution, or a product that the Vector cores will have to do.
    op->setAttr(AscendDialect::kMacsAttr,
                Builder(op).getI64IntegerAttr(
                    computeProduct(op.getStaticLoopRanges())));
  });
  if (hf32)
    function.walk([](MatmulOp matmul) {
      matmul.setHf32(matmul.getLhs().getType().getElementType().isF32());
    });
  eraseDeadOps(function);
}

#define GEN_PASS_DEF_ASCENDMATCHPRODUCTSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendMatchProductsPass
    : WithOptions<impl::AscendMatchProductsPassBase<AscendMatchProductsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnFunction(func::FuncOp function) override {
    importContractions(function, options.precision == Precision::HF32);
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
