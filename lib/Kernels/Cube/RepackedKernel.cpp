// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A matmul whose Vector cores first copy an operand with unaligned or very long
// rows into rows that the Cube cores load well.

#include "Kernels/Vector/NestEmitter.h"
#include "MatmulKernel.h"
#include "SlotRing.h"

namespace mlir::ascend {

/// No weights are widened here, so their flags are free.
static constexpr int64_t kCopiesDone = SlotRing::kWeightFlags,
                         kOperandsReady = kCopiesDone + 1;

namespace {
class RepackedKernel : public MatmulKernel {
public:
  explicit RepackedKernel(const MatmulKernel &kernel) : MatmulKernel(kernel) {}
  void emitWith(TileBuilder &builder, const CubeTiles &tiles);

private:
  void awaitOperands(TileBuilder &builder) const override {
    builder.await(kOperandsReady);
  }
  /// Points `view` at a copy, and adds the nests that make it.
  void repack(TileBuilder &builder, MatrixView &view,
              const CubeOperand &operand, int64_t loadedLength);

  SmallVector<Nest, 2> copies;
};
} // namespace

void RepackedKernel::repack(TileBuilder &builder, MatrixView &view,
                            const CubeOperand &operand, int64_t loadedLength) {
  int64_t request = countElements(getElementKind(view.element),
                                  chip.dma.maxRequestBytes),
          length = operand.rowLength;
  int64_t width = roundUp(length, request) <= chip.limits.nd2nzPitch
                      ? length
                      : std::min(loadedLength, length);
  int64_t pitch = roundUp(width, request), stripStride = operand.rows * pitch;
  int64_t &rowStride = view.isTransposed() ? view.columnStride : view.rowStride;
  Value copy = builder.buffers.create(
      MemRefType::get({ceilDiv(length, width), stripStride}, view.element));

  int64_t whole = length / width;
  for (auto [first, strips, columns] :
       {std::tuple<int64_t, int64_t, int64_t>(0, whole, width),
        {whole, 1, length % width}}) {
    if (!columns)
      continue;
    Nest nest{.loops = {{operand.rows}, {strips}, {columns}}};
    nest.nodes.push_back({.kind = NodeKind::Load,
                          .type = view.element,
                          .source = view.source,
                          .linear = {view.start.offset + first * width,
                                     {rowStride, width, 1},
                                     view.start.symbols}});
    nest.stores.push_back(
        {0, copy, {first * stripStride, {pitch, stripStride, 1}}});
    nest.simplifyLoops(/*reorder=*/false);
    copies.push_back(legalize(nest, chip));
  }
  rowStride = pitch;
  view.source = copy;
  view.start = {};
  view.stripWidth = width < length ? width : 0;
  view.stripStride = stripStride;
}

void RepackedKernel::emitWith(TileBuilder &builder, const CubeTiles &tiles) {
  std::array<CubeOperand, 2> operands = getOperands();
  int64_t alongK = tiles.splitK > 1 ? problem.getPartK(tiles.splitK)
                                    : std::max(tiles.tk1, tiles.tk1b);
  if (tiles.repack & CubeTiles::Left)
    repack(builder, lhs, operands[0],
           operands[0].hasRowsAcrossK ? tiles.tm : alongK);
  if (tiles.repack & CubeTiles::Right)
    repack(builder, rhs, operands[1],
           operands[1].hasRowsAcrossK ? tiles.tn : alongK);

  emitPrepared(
      builder, tiles, nullptr, [&](Index group, Index side) -> Preparation {
        int64_t cores = tiles.cores * kVectorsPerGroup;
        // The copies have buffers of their own.
        int64_t room = getPrologueRoom(chip) / std::ssize(copies);
        for (const Nest &nest : copies)
          emitNest(builder, nest,
                   chooseTiles(nest, ceilDiv(nest.countElements(), cores), room,
                               chip),
                   group * kVectorsPerGroup + side, cores);
        builder.awaitAllCores(kCopiesDone, Pipe::MTE3);
        builder.signal(kOperandsReady, Pipe::MTE3);
        return [](const Tile &) {};
      });
}

void emitRepacked(const MatmulKernel &kernel, TileBuilder &builder,
                  const CubeTiles &tiles) {
  RepackedKernel(kernel).emitWith(builder, tiles);
}

} // namespace mlir::ascend
