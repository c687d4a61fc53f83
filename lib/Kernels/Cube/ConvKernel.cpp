// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The convolution kernel: a product whose left operand img2col expands from L1.

#include "CubeKernel.h"
#include "Sim/Cost/Cost.h"
#include "Sim/Program/Storage.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

namespace {
class ConvKernel : public CubeKernel {
public:
  ConvKernel(OpGroup group, const Chip &chip, CubeProblem problem,
             Epilogue epilogue, Conv2DOp op, MatrixView input,
             MatrixView filter)
      : CubeKernel(std::move(group), chip, problem, std::move(epilogue)),
        input(std::move(input)), filter(std::move(filter)),
        window(op.getWindow()), strides(op.getStrides()),
        dilations(op.getDilations()), pads(op.getPads()),
        height(getShape(op.getInput())[2]), width(getShape(op.getInput())[3]),
        outputWidth(op.getType().getDimSize(3)), taps(computeProduct(window)),
        reach((window[0] - 1) * dilations[0] + 1) {}

  void printSignature(raw_ostream &os) const override {
    CubeKernel::printSignature(os);
    for (int64_t value :
         llvm::concat<const int64_t>(window, strides, dilations, pads))
      os << ' ' << value;
    os << ' ' << height << ' ' << width;
  }

private:
  std::array<CubeOperand, 2> getOperands() const override;
  Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                       const Tile &tile) const override;
  Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile) const override;
  /// The most pixels of the input that `tm` neighbouring outputs need.
  int64_t getMaxPixels(int64_t tm) const {
    int64_t furtherRows = tm % outputWidth
                              ? (tm + outputWidth - 2) / outputWidth
                              : tm / outputWidth - 1;
    return std::min(height, furtherRows * strides[0] + reach) * width;
  }

  MatrixView input, filter;
  ArrayRef<int64_t> window, strides, dilations, pads;
  int64_t height, width, outputWidth, taps;
  /// The rows of the input that one output spans.
  int64_t reach;
};
} // namespace

std::array<CubeOperand, 2> ConvKernel::getOperands() const {
  int64_t element = getByteSize(getElementKind(problem.element));
  auto getL1Bytes = [=](int64_t rows, int64_t columns) {
    return roundUp(rows, kFractalRows) *
           roundUp(columns * element, kBlockBytes);
  };
  double channels = static_cast<double>(problem.groups * problem.k) / taps;
  return {{{.source = input.source,
            .bytes = channels * problem.batch * height * width * element,
            .expansion = sim::getImg2colSlowdown(strides[1], outputWidth),
            .getL1Bytes =
                [=, this](int64_t tm, int64_t k) {
                  return getL1Bytes(getMaxPixels(tm), k / taps);
                },
            .getLoadCost =
                [this](int64_t tm, int64_t k) {
                  return getStripsCost(chip, k / problem.kUnit,
                                       getMaxPixels(tm), height * width, width);
                }},
           {.source = filter.source,
            .bytes = channels * taps * problem.n * element,
            .getL1Bytes = getL1Bytes,
            .getLoadCost = [this](int64_t tn, int64_t k) {
              return getStripsCost(chip, k / problem.stripWidth, tn, problem.n,
                                   kFractalRows);
            }}}};
}

CubeKernel::Loader ConvKernel::getLeftLoader(TileBuilder &builder,
                                             const CubeTiles &tiles,
                                             const Tile &tile) const {
  int64_t c0 = problem.stripWidth, plane = height * width * c0;
  int64_t blocksPerGroup = problem.k / problem.kUnit;
  // Whole rows of the image are loaded, clipped to it; img2col adds the
  // padding.
  Index firstOutputRow = tile.row / outputWidth,
        top = firstOutputRow * strides[0] - pads[0];
  Index bottom =
      (tile.row + tile.rows - 1) / outputWidth * strides[0] + (reach - pads[0]);
  Index firstRow = min(max(top, 0), height),
        pixels = max(min(bottom, height) - firstRow, 0) * width;
  Value row = builder.get(tile.row - firstOutputRow * outputWidth),
        padTop = builder.get(firstRow - top);
  Index imageStart =
      builder.getOffset(input.start) +
      (tile.batch * problem.groups + tile.group) * (blocksPerGroup * plane) +
      firstRow * (width * c0);
  return [=, &builder, this](Index start, Index size) -> Staged {
    Value buffer = builder.alloc({getMaxPixels(tiles.tm), tiles.tk1 / taps},
                                 problem.element, MemorySpace::L1);
    Value image = builder.window(buffer, {pixels, size / taps});
    builder.copy(builder.view(builder.buffers.lookup(input.source),
                              imageStart + start / problem.kUnit * plane,
                              {size / problem.kUnit, pixels, c0},
                              {plane, c0, 1}),
                 image);
    return {buffer, [=, &builder, this](Value target, Index k, Index) {
              Img2colOp::create(builder, image, target, row, builder.get(k),
                                padTop, width, outputWidth, pads[2], window,
                                strides, dilations);
            }};
  };
}

CubeKernel::Loader ConvKernel::getRightLoader(TileBuilder &builder,
                                              const CubeTiles &tiles,
                                              const Tile &tile) const {
  int64_t c0 = problem.stripWidth,
          filterRow = roundUp(problem.n, kFractalRows) * c0;
  Index filterStart = builder.getOffset(filter.start) +
                      tile.group * (problem.k / c0 * filterRow) +
                      tile.column * c0;
  return [=, &builder, this](Index start, Index size) -> Staged {
    L1Matrix weights{
        builder.alloc({tiles.tn, tiles.tk1b}, problem.element, MemorySpace::L1),
        /*isTransposed=*/true};
    Value strips =
        builder.view(builder.buffers.lookup(filter.source),
                     filterStart + start / c0 * filterRow,
                     {size / c0, tile.columns, c0}, {filterRow, c0, 1});
    builder.copy(strips, builder.window(weights.buffer, {tile.columns, size}));
    return {weights.buffer, [=, &builder](Value target, Index k, Index depth) {
              weights.copyTo(builder, target, {k, 0}, {depth, tile.columns});
            }};
  };
}

PlanOrError planConvKernel(OpGroup group, Conv2DOp conv, const Chip &chip) {
  ArrayRef<int64_t> in = getShape(conv.getInput()),
                    out = conv.getType().getShape();
  if (std::optional<std::string> excess =
          Img2colOp::findExcess(in[3], conv.getPads()[2], conv.getWindow(),
                                conv.getStrides(), conv.getDilations()))
    return makeError("img2col {0}", *excess);
  int64_t c0 = in[4], groups = conv.getGroups(),
          kUnit = computeProduct(conv.getWindow()) * c0;
  CubeProblem problem{.batch = out[0],
                      .groups = groups,
                      .m = out[2] * out[3],
                      .n = out[1] / groups * c0,
                      .k = in[1] / groups * kUnit,
                      .stripWidth = c0,
                      .element = conv.getInput().getType().getElementType(),
                      .hf32 = conv.getHf32(),
                      .kUnit = kUnit};
  llvm::Expected<MatrixView> input =
      MatrixView::findContiguous(group, conv.getInput());
  if (!input)
    return input.takeError();
  llvm::Expected<MatrixView> filter =
      MatrixView::findContiguous(group, conv.getFilter());
  if (!filter)
    return filter.takeError();
  llvm::Expected<Epilogue> epilogue =
      Epilogue::analyze(group, conv, {out[0], out[1], problem.m, c0}, chip);
  if (!epilogue)
    return epilogue.takeError();
  return std::make_unique<ConvKernel>(std::move(group), chip, problem,
                                      std::move(*epilogue), conv, *input,
                                      *filter);
}

} // namespace mlir::ascend
