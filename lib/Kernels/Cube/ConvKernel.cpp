// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The convolution kernel: a product whose left operand img2col expands from L1.

#include "Analysis/TensorOps.h"
#include "CubeKernel.h"
#include "Sim/Cost/Cost.h"
#include "Support/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

/// From this many pixels on, an image fills a tile of its own well enough, and
/// so does a row of one.
static constexpr int64_t kLargeImage = 80, kWideRow = 320;

namespace {
/// A tile is a run of pixels of one image, a part of one row of a wide image,
/// or several small images.
class ConvKernel : public CubeKernel {
public:
  ConvKernel(OpGroup group, const Chip &chip, CubeProblem problem,
             Epilogue epilogue, Conv2DOp op, MatrixView input,
             MatrixView filter, bool cutsRows)
      : CubeKernel(std::move(group), chip, problem, std::move(epilogue)),
        input(std::move(input)), filter(std::move(filter)),
        layout(op.getLayout()), window(op.getWindow()),
        strides(op.getStrides()), dilations(op.getDilations()),
        pads(op.getPads()), height(op.getPixels(op.getInput().getType())[0]),
        width(op.getPixels(op.getInput().getType())[1]),
        outputWidth(op.getPixels(op.getType())[1]),
        c0(getC0(getElementKind(problem.element))),
        taps(computeProduct(window)),
        channels(layout ? op.getChannels()[0] : problem.k / taps),
        cutsRows(cutsRows) {}

  void printSignature(raw_ostream &os) const override {
    CubeKernel::printSignature(os);
    for (int64_t value :
         llvm::concat<const int64_t>(window, strides, dilations, pads))
      os << ' ' << value;
    os << ' ' << height << ' ' << width << ' ' << channels
       << layout.has_value();
    input.printSignature(os);
  }

private:
  std::array<CubeOperand, 2> getOperands() const override;
  Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                       const Tile &tile) const override {
    return problem.imageRows ? loadImages(builder, tiles, tile)
           : cutsRows        ? loadRowParts(builder, tiles, tile)
                             : loadRows(builder, tiles, tile);
  }
  Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile) const override;
  Loader loadRows(TileBuilder &builder, const CubeTiles &tiles,
                  const Tile &tile) const;
  Loader loadRowParts(TileBuilder &builder, const CubeTiles &tiles,
                      const Tile &tile) const;
  Loader loadImages(TileBuilder &builder, const CubeTiles &tiles,
                    const Tile &tile) const;

  /// The channels that a stretch of K takes, but for those that a plain image
  /// lacks.
  Index countChannels(Index start, Index size) const {
    return channels % c0 ? min(size / taps, Index(channels) - start / taps)
                         : size / taps;
  }
  /// Loads `pixels` from `first` on, for a stretch of K, into a window of L1.
  void loadPixels(TileBuilder &builder, Index image, Index group, Index first,
                  Index pixels, Index start, Index size, Value target) const;

  /// The pixels of the input that one output spans.
  int64_t getReach(size_t axis) const {
    return (window[axis] - 1) * dilations[axis] + 1;
  }
  /// The outputs at the start of a row that reach into the padding.
  int64_t getLeadingOutputs() const { return ceilDiv(pads[2], strides[1]); }
  /// The width of the part of a row that `tm` outputs need. It ends with the
  /// row if it starts at some output.
  int64_t getPartWidth(int64_t tm) const {
    int64_t needed = (tm - 1 + getLeadingOutputs()) * strides[1] + getReach(1);
    return needed >= width ? width
                           : width - (width - needed) / strides[1] * strides[1];
  }
  /// The most pixels of the input that one image of a tile needs.
  int64_t getMaxPixels(int64_t tm) const;

  MatrixView input, filter;
  std::optional<Layout> layout;
  ArrayRef<int64_t> window, strides, dilations, pads;
  int64_t height, width, outputWidth, c0, taps;
  /// Those of one group, as the input has them.
  int64_t channels;
  bool cutsRows;
};
} // namespace

int64_t ConvKernel::getMaxPixels(int64_t tm) const {
  if (problem.imageRows)
    return height * width;
  if (cutsRows)
    return window[0] * getPartWidth(tm);
  int64_t furtherRows = tm % outputWidth ? (tm + outputWidth - 2) / outputWidth
                                         : tm / outputWidth - 1;
  return std::min(height, furtherRows * strides[0] + getReach(0)) * width;
}

std::array<CubeOperand, 2> ConvKernel::getOperands() const {
  int64_t element = getByteSize(getElementKind(problem.element));
  auto getL1Bytes = [=](int64_t rows, int64_t columns) {
    return roundUp(rows, kFractalRows) *
           roundUp(columns * element, kBlockBytes);
  };
  auto countImages = [this](int64_t tm) {
    return problem.imageRows ? tm / problem.getRowUnit() : 1;
  };
  auto getLoadCost = [=, this](int64_t tm, int64_t k) {
    int64_t copies = cutsRows ? window[0] : countImages(tm),
            pixels = getMaxPixels(tm) / (cutsRows ? copies : 1),
            own = std::min(k / taps, channels);
    using enum MemorySpace;
    sim::Cost cost = !layout
                         ? getStripsCost(chip, k / problem.kUnit, pixels,
                                         height * width, cutsRows ? 1 : width)
                     : layout == Layout::NHWC
                         ? sim::getMoveCost(chip, GM, L1, pixels, own * element,
                                            problem.groups * channels * element)
                         : sim::getMoveCost(chip, GM, L1, own, pixels * element,
                                            height * width * element);
    double startup = cost.getStartupCycles();
    cost.cycles *= copies;
    cost.workCycles = cost.cycles - startup;
    cost.missCycles *= copies;
    cost.requestBytes *= copies;
    return cost;
  };
  double images = static_cast<double>(problem.batch) / problem.segments *
                  (problem.imageRows ? problem.m / problem.getRowUnit() : 1);
  return {
      {{.source = input.source,
        .bytes = images * problem.groups * channels * height * width * element,
        .matrices = problem.batch,
        .expansion = sim::getImg2colSlowdown(strides[1], outputWidth),
        .getL1Bytes =
            [=, this](int64_t tm, int64_t k) {
              return getL1Bytes(getMaxPixels(tm), k / taps * countImages(tm));
            },
        .getLoadCost = getLoadCost,
        .isImage = true},
       {.source = filter.source,
        .bytes = static_cast<double>(problem.groups * problem.k) * problem.n *
                 element,
        .getL1Bytes = getL1Bytes,
        .getLoadCost = [this](int64_t tn, int64_t k) {
          return getStripsCost(chip, k / c0, tn, problem.n, kFractalRows);
        }}}};
}

void ConvKernel::loadPixels(TileBuilder &builder, Index image, Index group,
                            Index first, Index pixels, Index start, Index size,
                            Value target) const {
  Value source = builder.buffers.lookup(input.source);
  int64_t plane = height * width;
  Index offset = input.getOffset(builder, image, 0, 0),
        channel = group * channels + start / taps;
  if (!layout) {
    builder.copy(builder.view(source, offset + channel * plane + first * c0,
                              {size / problem.kUnit, pixels, c0},
                              {plane * c0, c0, 1}),
                 target);
    return;
  }
  int64_t down = layout == Layout::NHWC ? problem.groups * channels : 1,
          across = layout == Layout::NHWC ? 1 : plane;
  builder
      .copy(builder.view(source, offset + channel * across + first * down,
                         {pixels, countChannels(start, size)}, {down, across}),
            target)
      .setNd2nz(true);
}

/// Whole rows of the image are loaded, clipped to it; img2col adds the padding.
CubeKernel::Loader ConvKernel::loadRows(TileBuilder &builder,
                                        const CubeTiles &tiles,
                                        const Tile &tile) const {
  Index firstOutputRow = tile.row / outputWidth,
        top = firstOutputRow * strides[0] - pads[0];
  Index bottom = (tile.row + tile.rows - 1) / outputWidth * strides[0] +
                 (getReach(0) - pads[0]);
  Index firstRow = min(max(top, 0), height),
        pixels = max(min(bottom, height) - firstRow, 0) * width;
  Value row = builder.get(tile.row - firstOutputRow * outputWidth),
        padTop = builder.get(firstRow - top);
  return [=, &builder, this](Index start, Index size) -> Staged {
    Value buffer = builder.alloc({getMaxPixels(tiles.tm), tiles.tk1 / taps},
                                 problem.element, MemorySpace::L1);
    Value image = builder.window(buffer, {pixels, countChannels(start, size)});
    loadPixels(builder, tile.batch, tile.group, firstRow * width, pixels, start,
               size, image);
    return {{buffer}, [=, &builder, this](Value target, Index k, Index) {
              Img2colOp::create(builder, image, target, row, builder.get(k),
                                padTop, width, outputWidth, pads[2], window,
                                strides, dilations);
            }};
  };
}

/// L1 gets a narrow image of the rows that the taps touch. It is moved to stay
/// within the real one, so that img2col pads just where that ends.
CubeKernel::Loader ConvKernel::loadRowParts(TileBuilder &builder,
                                            const CubeTiles &tiles,
                                            const Tile &tile) const {
  int64_t partWidth = getPartWidth(tiles.tm),
          mostSkipped = (width - partWidth) / strides[1];
  Index skipped = min(max(tile.row - getLeadingOutputs(), 0), mostSkipped),
        image = tile.batch / problem.segments;
  Index top = tile.batch % problem.segments * strides[0] - pads[0];
  auto countTapsAbove = [&](int64_t row) {
    return min((max(Index(row) - top, 0) + (dilations[0] - 1)) / dilations[0],
               window[0]);
  };
  Index firstTap = pads[0] ? countTapsAbove(0) : 0,
        rows = (pads[1] ? countTapsAbove(height) : window[0]) - firstTap;
  Value row = builder.get(tile.row - skipped), padTop = builder.get(firstTap);
  return [=, &builder, this](Index start, Index size) -> Staged {
    Value buffer = builder.alloc({getMaxPixels(tiles.tm), tiles.tk1 / taps},
                                 problem.element, MemorySpace::L1);
    Value all =
        builder.window(buffer, {rows * partWidth, countChannels(start, size)});
    builder.forRange(0, rows, 1, [&](Index own) {
      Value target = builder.window(
          all, {partWidth, countChannels(start, size)}, {own * partWidth, 0});
      loadPixels(builder, image, tile.group,
                 (top + (firstTap + own) * dilations[0]) * width +
                     skipped * strides[1],
                 partWidth, start, size, target);
    });
    return {{buffer}, [=, &builder, this](Value target, Index k, Index) {
              Img2colOp::create(builder, all, target, row, builder.get(k),
                                padTop, partWidth, outputWidth - mostSkipped,
                                pads[2], window,
                                ArrayRef<int64_t>{1, strides[1]},
                                ArrayRef<int64_t>{1, dilations[1]});
            }};
  };
}

/// The images lie side by side in L1, and each fills its own rows of L0A.
CubeKernel::Loader ConvKernel::loadImages(TileBuilder &builder,
                                          const CubeTiles &tiles,
                                          const Tile &tile) const {
  int64_t unit = problem.getRowUnit(), pitch = tiles.tk1 / taps;
  Index first = tile.row / unit, images = tile.rows / unit;
  return [=, &builder, this](Index start, Index size) -> Staged {
    Value buffer = builder.alloc({height * width, tiles.tm / unit * pitch},
                                 problem.element, MemorySpace::L1);
    auto getImage = [=, &builder, this](Index image) {
      return builder.window(buffer,
                            {height * width, countChannels(start, size)},
                            {0, image * pitch});
    };
    builder.forRange(0, images, 1, [&](Index image) {
      loadPixels(builder, first + image, tile.group, 0, height * width, start,
                 size, getImage(image));
    });
    return {{buffer}, [=, &builder, this](Value target, Index k, Index depth) {
              builder.forRange(0, images, 1, [&](Index image) {
                Value source = getImage(image),
                      rows = builder.window(target, {unit, depth},
                                            {image * unit, 0});
                Img2colOp::create(builder, source, rows, builder.get(0),
                                  builder.get(k), builder.get(pads[0]), width,
                                  outputWidth, pads[2], window, strides,
                                  dilations);
              });
            }};
  };
}

CubeKernel::Loader ConvKernel::getRightLoader(TileBuilder &builder,
                                              const CubeTiles &tiles,
                                              const Tile &tile) const {
  int64_t filterRow = roundUp(roundUp(problem.n, c0), kFractalRows) * c0;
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
    return {{weights.buffer},
            [=, &builder](Value target, Index k, Index depth) {
              weights.copyTo(builder, target, {k, 0}, {depth, tile.columns});
            }};
  };
}

PlanOrError planConvKernel(OpGroup group, Conv2DOp conv, const Chip &chip) {
  ArrayRef<int64_t> in = conv.getPixels(conv.getInput().getType()),
                    out = conv.getPixels(conv.getType()),
                    window = conv.getWindow();
  Type element = getElementTypeOrSelf(conv.getInput());
  std::optional<Layout> layout = conv.getLayout();
  if (isSubByte(getElementKind(element)))
    return makeError("img2col takes no 4-bit elements");
  if (layout == Layout::NCHW && !chip.dma.takesColumnMajor)
    return makeError("{0} cannot load NCHW into L1; convert it to NC1HWC0",
                     chip.name);
  int64_t c0 = getC0(getElementKind(element)), images = getShape(conv)[0],
          pixels = out[0] * out[1];
  // L1 should hold the whole rows of two tiles, for several blocks of channels.
  constexpr int64_t leastLoads = 16;
  bool cutsRows =
      out[1] >= kWideRow || ((window[0] - 1) * conv.getDilations()[0] + 2) *
                                    in[1] * kBlockBytes * leastLoads >
                                2 * chip.getCapacity(MemorySpace::L1);
  if (std::optional<std::string> excess =
          Img2colOp::findExcess(cutsRows ? 1 : in[1], conv.getPads()[2], window,
                                conv.getStrides(), conv.getDilations()))
    return makeError("img2col {0}", *excess);

  int64_t filters = roundUp(conv.getChannels()[1], layout ? 1 : c0),
          kUnit = computeProduct(window) * c0;
  CubeProblem problem{.batch = images,
                      .groups = conv.getGroups(),
                      .m = pixels,
                      .n = filters,
                      .k = ceilDiv(conv.getChannels()[0], c0) * kUnit,
                      .stripWidth = layout ? 0 : c0,
                      .element = element,
                      .hf32 = conv.getHf32(),
                      .kUnit = kUnit,
                      .isColumnMajor = layout == Layout::NCHW};
  // Few images are better spread over the cores one by one, or along K.
  constexpr int64_t filtersInTile = 128;
  if (cutsRows) {
    std::tie(problem.batch, problem.segments, problem.m) =
        std::tuple(images * out[0], out[0], out[1]);
  } else if (pixels < kLargeImage && images > 1 &&
             images * problem.groups * ceilDiv(filters, filtersInTile) >
                 chip.cubeCores &&
             in[0] * in[1] * kBlockBytes * leastLoads <=
                 chip.getCapacity(MemorySpace::L1)) {
    problem.imageRows = pixels;
    std::tie(problem.batch, problem.m) =
        std::pair(1, images * problem.getRowUnit());
  }

  llvm::Expected<MatrixView> input = MatrixView::find(
      group, conv.getInput(),
      {images, 1, computeProduct(getShape(conv.getInput())) / images});
  if (!input)
    return input.takeError();
  if (input->isTransposed())
    return makeError("the Cube unit needs each image to be contiguous");
  llvm::Expected<MatrixView> filter =
      MatrixView::findContiguous(group, conv.getFilter());
  if (!filter)
    return filter.takeError();
  int64_t all = problem.groups * filters;
  SmallVector<int64_t> shape = {images, all / c0, pixels, c0};
  if (layout)
    shape = {images, problem.isColumnMajor ? all : pixels,
             problem.isColumnMajor ? pixels : all};
  llvm::Expected<Epilogue> epilogue =
      Epilogue::analyze(group, conv, shape, chip, problem.isColumnMajor);
  if (!epilogue)
    return epilogue.takeError();
  if (llvm::any_of(llvm::seq(epilogue->nest.loops.size()), [&](size_t loop) {
        return epilogue->nest.loops[loop].origin && epilogue->getStep(loop) > 1;
      }))
    return makeError(
        "an op after the convolution splits its pixels or channels");
  return std::make_unique<ConvKernel>(std::move(group), chip, problem,
                                      std::move(*epilogue), conv, *input,
                                      *filter, cutsRows);
}

} // namespace mlir::ascend
