// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The product of matrices whose blocks along K have scales.

#include "Analysis/TensorOps.h"
#include "Handoff.h"
#include "MatmulKernel.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

namespace {
class ScaledKernel : public MatmulKernel {
public:
  ScaledKernel(OpGroup group, const Chip &chip, CubeProblem problem,
               Epilogue epilogue, MatrixView lhs, MatrixView rhs,
               std::array<MatrixView, 2> scales)
      : MatmulKernel(std::move(group), chip, problem, std::move(epilogue),
                     std::move(lhs), std::move(rhs), /*isFractal=*/false),
        scales(std::move(scales)) {}

  void printSignature(raw_ostream &os) const override {
    MatmulKernel::printSignature(os);
    for (const MatrixView &view : scales)
      view.printSignature(os);
  }

protected:
  /// Of the left and of the right operand, with a column for each block.
  std::array<MatrixView, 2> scales;
};

/// The scales go to L0 beside their operands.
class MXKernel : public ScaledKernel {
public:
  using ScaledKernel::ScaledKernel;

private:
  std::array<CubeOperand, 2> getOperands() const override;
  Loader getLeftLoader(TileBuilder &builder, const CubeTiles &tiles,
                       const Tile &tile) const override {
    return withScales(
        builder, MatmulKernel::getLeftLoader(builder, tiles, tile), scales[0],
        tile.row, tile.rows, {tiles.tm, tiles.tk1 / kMXGroup});
  }
  Loader getRightLoader(TileBuilder &builder, const CubeTiles &tiles,
                        const Tile &tile) const override {
    return withScales(
        builder, MatmulKernel::getRightLoader(builder, tiles, tile), scales[1],
        tile.column, tile.columns, {tiles.tn, tiles.tk1b / kMXGroup});
  }
  static Loader withScales(TileBuilder &builder, const Loader &load,
                           const MatrixView &view, Index first, Index count,
                           std::array<int64_t, 2> limits);
};

/// The Cube core hands over the product of each block, and the Vector cores
/// scale it and add it to their sums.
class BlockSumKernel : public ScaledKernel {
public:
  using ScaledKernel::ScaledKernel;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  /// Those of `count` rows or columns from `first` on, in f32, with a row for
  /// each of at most `mostBlocks` blocks.
  Value loadScales(TileBuilder &builder, const MatrixView &view, Index first,
                   Index count, int64_t most, Index block, Index blocks) const;
  void sumBlocks(TileBuilder &builder, const CubeTiles &tiles, Handoff &handoff,
                 const Tile &tile, Index core, Index side) const;
  int64_t countBlocks() const { return problem.k / problem.scaledK; }
  /// The tile as the handoff counts it.
  Tile getBlock(Tile tile, Index block) const {
    tile.number = tile.number * countBlocks() + block;
    tile.count = tile.count * countBlocks();
    return tile;
  }

  /// The blocks whose scales are loaded at once: a block of UB in f32.
  static constexpr int64_t kMostBlocks = 8;
};
} // namespace

std::array<CubeOperand, 2> MXKernel::getOperands() const {
  std::array<CubeOperand, 2> operands = MatmulKernel::getOperands();
  for (CubeOperand &operand : operands) {
    operand.getL1Bytes = [own = operand.getL1Bytes](int64_t side, int64_t k) {
      return own(side, k) +
             roundUp(side, kFractalRows) * roundUp(k / kMXGroup, kBlockBytes);
    };
    operand.getLoadCost = [this, own = operand.getLoadCost](int64_t side,
                                                            int64_t k) {
      sim::Cost cost = own(side, k),
                more =
                    sim::getMoveCost(chip, MemorySpace::GM, MemorySpace::L1,
                                     side, k / kMXGroup, problem.k / kMXGroup);
      cost.cycles += more.cycles;
      cost.workCycles += more.workCycles;
      cost.requestBytes += more.requestBytes;
      return cost;
    };
  }
  return operands;
}

CubeKernel::Loader MXKernel::withScales(TileBuilder &builder,
                                        const Loader &load,
                                        const MatrixView &view, Index first,
                                        Index count,
                                        std::array<int64_t, 2> limits) {
  return [=, &builder, &view](Index start, Index size) {
    Staged staged = load(start, size);
    L1Matrix own = L1Matrix::load(builder, view, 0, {first, start / kMXGroup},
                                  {count, size / kMXGroup}, limits);
    staged.buffers.push_back(own.buffer);
    staged.scalesToL0 = [=, &builder](Value target, Index k, Index depth) {
      own.copyTo(builder, target, {0, k / kMXGroup}, {count, depth / kMXGroup});
    };
    return staged;
  };
}

Value BlockSumKernel::loadScales(TileBuilder &builder, const MatrixView &view,
                                 Index first, Index count, int64_t most,
                                 Index block, Index blocks) const {
  auto allocate = [&](int64_t rows, int64_t columns, Type element,
                      ArrayRef<Index> sizes) {
    return builder.window(
        builder.alloc({rows, roundUp(columns, getC0(getElementKind(element)))},
                      element, MemorySpace::UB),
        sizes);
  };
  Value rows = allocate(kMostBlocks, most, view.element, {blocks, count});
  if (view.isTransposed()) {
    builder.copy(
        view.transpose().getTile(builder, 0, block, first, blocks, count),
        rows);
  } else {
    Value stored = allocate(most, kMostBlocks, view.element, {count, blocks});
    builder.copy(view.getTile(builder, 0, first, block, count, blocks), stored);
    VTransposeOp::create(builder, stored, rows, ArrayRef<int64_t>{1, 0});
  }
  if (view.element.isF32())
    return rows;
  Value wide =
      allocate(kMostBlocks, most, builder.getF32Type(), {blocks, count});
  VCastOp::create(builder, rows, wide, nullptr);
  return wide;
}

void BlockSumKernel::sumBlocks(TileBuilder &builder, const CubeTiles &tiles,
                               Handoff &handoff, const Tile &tile, Index core,
                               Index side) const {
  Tile part = handoff.getPart(tile, side);
  Value buffer = handoff.allocatePart(builder.getF32Type()),
        sums = builder.window(buffer, {part.rows, part.columns});
  VDupOp::create(builder, builder.getConstant(builder.getF32Type(), 0), sums);
  int64_t half = getShape(buffer)[0];
  builder.forTiles(
      countBlocks(), countBlocks(), kMostBlocks,
      [&](Index first, Index blocks) {
        Value left = loadScales(builder, scales[0],
                                builder.selectLess(0, part.rows, part.row, 0),
                                part.rows, half, first, blocks);
        Value right = loadScales(builder, scales[1], part.column, part.columns,
                                 tiles.tn, first, blocks);
        int64_t pitch =
            cast<MemRefType>(left.getType()).getStridesAndOffset().first[0];
        builder.forRange(0, blocks, 1, [&](Index block) {
          handoff.take(
              getBlock(part, first + block), core, side, [&](Value product) {
                if (!getElementTypeOrSelf(product).isF32()) {
                  Value real = builder.retype(product, builder.getF32Type());
                  VCastOp::create(builder, std::exchange(product, real), real,
                                  nullptr);
                }
                VMulOp::create(
                    builder, product,
                    builder.window(right, {1, part.columns}, {block, 0}),
                    product);
                VFmaOp::create(
                    builder, product,
                    builder.view(left, block * pitch, {part.rows, 1}, {1, 1}),
                    sums);
              });
        });
      });
  builder.ifLess(0, part.rows, [&] { handoff.finish(part, buffer); });
}

void BlockSumKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  CubeTiles tiles = CubeTiles::from(tiling);
  Type sums = getAccumulatorType(problem.element);
  Handoff handoff(*this, builder, tiles,
                  chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true), sums);
  builder.createPart(CoreKind::Cube, tiles.cores, [&](Index core) {
    forEachTile(builder, tiles, core, [&](const Tile &tile) {
      forEachStretch(
          builder, tiles, tile, {}, nullptr,
          [&](const Multiplication &stretch) {
            builder.forRange(0, stretch.k, problem.scaledK, [&](Index start) {
              auto loadLeft = [&](Value target, Index k, Index depth) {
                stretch.loadLeft(target, start + k, depth);
              };
              auto loadRight = [&](Value target, Index k, Index depth) {
                stretch.loadRight(target, start + k, depth);
              };
              Multiplication block = stretch;
              block.k = block.maxK = problem.scaledK;
              block.earlierK = 0;
              block.loadLeft = loadLeft;
              block.loadRight = loadRight;
              Value accumulator = builder.alloc({tiles.tm, tiles.tn}, sums,
                                                MemorySpace::L0C),
                    sum =
                        builder.window(accumulator, {tile.rows, tile.columns});
              block.emit(builder, sum);
              handoff.send(
                  getBlock(tile, (stretch.earlierK + start) / problem.scaledK),
                  core,
                  [&](Value source, Value target) {
                    return FixpipeOp::create(builder, source, target);
                  },
                  accumulator, sum);
            });
          });
    });
  });
  builder.createGroupedVectorPart(tiles.cores, [&](Index core, Index side) {
    handoff.startReceiving();
    forEachTile(builder, tiles, core, [&](const Tile &tile) {
      sumBlocks(builder, tiles, handoff, tile, core, side);
    });
  });
}

bool scalesInMmad(ScaledMatmulOp matmul, const Chip &chip) {
  return chip.hasPath(MemorySpace::L1, MemorySpace::L0AMX) &&
         matmul.getK() == matmul.getBlocks() * kMXGroup &&
         matmul.getBlocks() % 2 == 0 &&
         isa<FloatType>(getElementTypeOrSelf(matmul.getLhs())) &&
         getElementTypeOrSelf(matmul.getLhs()).getIntOrFloatBitWidth() <=
             CHAR_BIT &&
         isa<Float8E8M0FNUType>(getElementTypeOrSelf(matmul.getLhsScales())) &&
         isa<Float8E8M0FNUType>(getElementTypeOrSelf(matmul.getRhsScales()));
}

PlanOrError planScaledMatmulKernel(OpGroup group, ScaledMatmulOp matmul,
                                   const Chip &chip) {
  Type element = getElementTypeOrSelf(matmul.getLhs());
  int64_t block = matmul.getK() / matmul.getBlocks();
  bool isMX = scalesInMmad(matmul, chip);
  CubeProblem problem{.m = getShape(matmul)[0],
                      .n = getShape(matmul)[1],
                      .k = matmul.getK(),
                      .element = element,
                      .kUnit = isMX ? 2 * kMXGroup : block,
                      .scaledK = block,
                      .scalesInMmad = isMX};
  if (!isMX && (isa<Float4E2M1FNType>(element) || block % getKUnit(element)))
    return makeError(
        "{0} cannot multiply {1} in blocks of {2} with these scales", chip.name,
        element, block);
  std::array<MatrixView, 4> views;
  for (auto [view, operand] : llvm::zip_equal(views, matmul->getOpOperands()))
    if (llvm::Error error = findOperand(group, operand.get(),
                                        &operand == &matmul.getRhsMutable() &&
                                            matmul.getTransposeB())
                                .moveInto(view))
      return error;
  auto [lhs, leftScales, rhs, rightScales] = views;
  if (leftScales.isInFractals() || rightScales.isInFractals() ||
      (isMX && (leftScales.isTransposed() || rightScales.isTransposed())))
    return makeError("the Cube unit needs scales whose rows are contiguous");
  llvm::Expected<Epilogue> epilogue =
      Epilogue::analyze(group, matmul, {1, problem.m, problem.n}, chip,
                        /*isColumnMajor=*/false, /*peels=*/isMX);
  if (!epilogue)
    return epilogue.takeError();
  std::array scales = {leftScales, rightScales};
  if (isMX)
    return std::make_unique<MXKernel>(std::move(group), chip, problem,
                                      std::move(*epilogue), lhs, rhs, scales);
  return std::make_unique<BlockSumKernel>(
      std::move(group), chip, problem, std::move(*epilogue), lhs, rhs, scales);
}

} // namespace mlir::ascend
