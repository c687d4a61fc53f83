// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What data movement and the Cube unit's instructions compute.

#include "Execution/Data/Elements.h"
#include "Instructions.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

const Tile &Operands::get(size_t number) const {
  const std::optional<Tile> &tile = tiles[number];
  if (!tile)
    llvm::reportFatalInternalError(
        "an instruction reads an operand that it declares no read of");
  return *tile;
}

int64_t Operands::getInteger(OpOperand &operand) const {
  return loadInteger(get(operand).element, get(operand).at(0));
}

static Tile runCopy(CopyOp op, const Operands &operands) {
  const Tile &source = operands.get(0);
  if (op.getTranspose())
    return source.rearrange(operands.shape, {1, source.getColumns()});
  if (op.getPad()) {
    Tile result =
        operands.get(op.getPadMutable()[0]).broadcastTo(operands.shape);
    SmallVector<int64_t> strides = computeStrides(operands.shape);
    int64_t start = 0;
    for (auto [low, stride] : llvm::zip_equal(op.getLowMutable(), strides))
      start += operands.getInteger(low) * stride;
    for (auto [index, position] :
         llvm::enumerate(getPositions(source.shape, strides)))
      result.copyElement(start + position, source, static_cast<int64_t>(index));
    return result;
  }
  if (source.element == operands.element)
    return source;
  Tile widened(operands.shape, operands.element);
  widened.poison = source.poison;
  for (int64_t index = 0; index < source.size(); ++index)
    storeReal(widened.element, widened.at(index),
              loadReal(source.element, source.at(index)));
  return widened;
}

static Tile runImg2col(Img2colOp op, const Operands &operands) {
  const Tile &image = operands.get(0);
  Tile result(operands.shape, operands.element);
  auto width = static_cast<int64_t>(op.getWidth()),
       outputWidth = static_cast<int64_t>(op.getOutputWidth());
  int64_t height = image.shape[0] / width, channels = image.shape[1],
          c0 = getC0(image.element);
  int64_t firstRow = operands.getInteger(op.getRowMutable()),
          firstColumn = operands.getInteger(op.getColumnMutable());
  int64_t top = operands.getInteger(op.getPadTopMutable()),
          left = op.getPadLeftAttr().getInt();
  ArrayRef<int64_t> window = op.getWindow(), strides = op.getStrides(),
                    dilations = op.getDilations();
  for (int64_t column = 0; column < result.shape[1]; ++column) {
    int64_t block = (firstColumn + column) / c0,
            tap = block % (window[0] * window[1]);
    int64_t channel =
        block / (window[0] * window[1]) * c0 + (firstColumn + column) % c0;
    for (int64_t row = 0; row < result.shape[0] && channel < channels; ++row) {
      int64_t y = (firstRow + row) / outputWidth * strides[0] +
                  tap / window[1] * dilations[0] - top;
      int64_t x = (firstRow + row) % outputWidth * strides[1] +
                  tap % window[1] * dilations[1] - left;
      if (y >= 0 && y < height && x >= 0 && x < width)
        result.copyElement(row * result.shape[1] + column, image,
                           (y * width + x) * channels + channel);
    }
  }
  return result;
}

/// `Sum` is float, or uint32_t so that integer sums wrap.
template <typename Sum>
static void multiply(const Tile &lhs, const Tile &rhs, Tile &result,
                     bool hf32) {
  auto decode = [&](const Tile &tile) {
    std::vector<Sum> values(tile.size());
    for (int64_t index = 0; index < tile.size(); ++index) {
      if constexpr (std::is_same_v<Sum, float>) {
        values[index] =
            static_cast<float>(loadReal(tile.element, tile.at(index)));
        values[index] =
            hf32 ? keepTenBits(values[index], /*rounds=*/true) : values[index];
      } else {
        values[index] =
            static_cast<Sum>(loadInteger(tile.element, tile.at(index)));
      }
    }
    return values;
  };
  std::vector<Sum> a = decode(lhs), b = decode(rhs), sums(result.shape[1]);
  int64_t n = result.shape[1], k = lhs.shape[1];
  for (int64_t row = 0; row < result.shape[0]; ++row) {
    std::memcpy(sums.data(), result.at(row * n), n * sizeof(Sum));
    for (int64_t step = 0; step < k; ++step) {
      Sum factor = a[row * k + step];
      const Sum *right = b.data() + step * n;
      for (int64_t column = 0; column < n; ++column)
        sums[column] += factor * right[column];
    }
    std::memcpy(result.at(row * n), sums.data(), n * sizeof(Sum));
  }
}

/// An MX operand's values, in f32. The scales have a row for each row of the
/// left matrix, or each column of the right.
static Tile applyScales(const Tile &matrix, const Tile &scales, bool isRight) {
  Tile scaled(matrix.shape, ElementKind::F32);
  for (int64_t index = 0; index < matrix.size(); ++index) {
    int64_t side = index / matrix.getColumns(), k = index % matrix.getColumns();
    if (isRight)
      std::swap(side, k);
    int64_t scale = side * scales.getColumns() + k / kMXGroup;
    storeReal(scaled.element, scaled.at(index),
              loadReal(matrix.element, matrix.at(index)) *
                  loadReal(scales.element, scales.at(scale)));
    scaled.poison[index] = std::max(matrix.poison[index], scales.poison[scale]);
  }
  return scaled;
}

static Tile runMmad(MmadOp op, const Operands &operands) {
  std::optional<Tile> left, right;
  if (op.hasScales()) {
    left = applyScales(operands.get(0), operands.get(1), /*isRight=*/false);
    right = applyScales(operands.get(2), operands.get(3), /*isRight=*/true);
  }
  const Tile &lhs = left ? *left : operands.get(0),
             &rhs = right ? *right : operands.get(1);
  Tile result =
      !operands.getInteger(op.getInitMutable())
          ? operands.get(op.getTargetMutable())
      : op.getBias()
          ? operands.get(op.getBiasMutable()[0]).broadcastTo(operands.shape)
          : Tile(operands.shape, operands.element);
  if (isFloat(lhs.element))
    multiply<float>(lhs, rhs, result, op.getHf32());
  else
    multiply<uint32_t>(lhs, rhs, result, false);

  auto isPoisoned = [](Poison poison) { return poison != 0; };
  if (llvm::none_of(lhs.poison, isPoisoned) &&
      llvm::none_of(rhs.poison, isPoisoned))
    return result;
  int64_t n = result.shape[1], k = lhs.shape[1];
  std::vector<Poison> rows(result.shape[0]), columns(n);
  for (int64_t index = 0; index < lhs.size(); ++index)
    rows[index / k] = std::max(rows[index / k], lhs.poison[index]);
  for (int64_t index = 0; index < rhs.size(); ++index)
    columns[index % n] = std::max(columns[index % n], rhs.poison[index]);
  for (int64_t index = 0; index < result.size(); ++index)
    result.poison[index] =
        std::max({result.poison[index], rows[index / n], columns[index % n]});
  return result;
}

static Tile runFixpipe(FixpipeOp op, const Operands &operands) {
  const Tile &source = operands.get(0);
  const Tile *scales =
      op.getScale() ? &operands.get(op.getScaleMutable()[0]) : nullptr;
  Tile result(operands.shape, operands.element);
  result.poison = source.poison;
  double zeroPoint = op.getZeroPointAttr()
                         ? static_cast<double>(op.getZeroPointAttr().getInt())
                         : 0;
  bool relu = op.getRelu();
  for (int64_t index = 0; index < source.size(); ++index) {
    double value = loadReal(source.element, source.at(index));
    value = relu && value < 0 ? 0 : value;
    if (scales) {
      value = static_cast<float>(value) *
              keepTenBits(loadAs<float>(scales->at(index % scales->size())),
                          /*rounds=*/false);
      result.poison[index] = std::max(result.poison[index],
                                      scales->poison[index % scales->size()]);
    }
    storeReal(result.element, result.at(index),
              isFloat(result.element) ? value
                                      : std::nearbyint(value) + zeroPoint);
  }
  return result;
}

Tile runCubeOp(Operation *op, const Operands &operands) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return runCopy(copy, operands);
  if (auto mmad = dyn_cast<MmadOp>(op))
    return runMmad(mmad, operands);
  if (isa<FillOp>(op)) {
    Tile filled(operands.shape, operands.element);
    for (int64_t index = 0; index < filled.size(); ++index)
      filled.copyElement(index, operands.get(0), 0);
    return filled;
  }
  if (auto fixpipe = dyn_cast<FixpipeOp>(op))
    return runFixpipe(fixpipe, operands);
  return runImg2col(cast<Img2colOp>(op), operands);
}

} // namespace mlir::ascend
