// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that run on the Vector cores alone.

#include "NestEmitter.h"
#include "Plans.h"
#include "ascend/Target/Spelling.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

namespace {
class VectorKernel : public KernelPlan {
public:
  VectorKernel(OpGroup group, const Chip &chip, SmallVector<Nest, 1> nests)
      : KernelPlan(Kind::Vector, std::move(group), chip),
        nests(std::move(nests)) {}

  ArrayRef<StringLiteral> getKeys() const override {
    static constexpr StringLiteral keys[] = {"tile", "cores"};
    return keys;
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  void printSignature(raw_ostream &os) const override {
    for (const Nest &nest : nests)
      nest.printSignature(os, inputs);
  }
  StringRef getSlowness() const override;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  SmallVector<int64_t> getTiles(const Nest &nest, int64_t elements) const {
    return chooseTiles(nest, elements, chip.getCapacity(MemorySpace::UB), chip);
  }
  const Nest &getLargest() const;
  Tiling spreadOver(int64_t cores, int64_t rounds) const;

  SmallVector<Nest, 1> nests;
};
} // namespace

static int64_t countElements(const Nest &nest) {
  uint64_t elements = 1;
  for (const Nest::Loop &loop : nest.loops)
    elements = llvm::SaturatingMultiply<uint64_t>(elements, loop.size);
  return std::min<uint64_t>(elements, INT64_MAX);
}

/// The number of tiles along each loop that cores can share.
static SmallVector<int64_t> getGrid(const Nest &nest, ArrayRef<int64_t> tiles) {
  SmallVector<int64_t> grid;
  for (auto [loop, tile] : llvm::zip_equal(nest.loops, tiles))
    grid.push_back(loop.isReduction ? 1 : ceilDiv(loop.size, tile));
  return grid;
}

const Nest &VectorKernel::getLargest() const {
  return *llvm::max_element(nests, [](const Nest &a, const Nest &b) {
    return countElements(a) < countElements(b);
  });
}

StringRef VectorKernel::getSlowness() const {
  for (const Nest &nest : nests) {
    if (nest.has(NodeKind::Fold))
      return "its reduction is not a sum, a maximum or a minimum, so it goes "
             "one step at a time";
    if (llvm::any_of(nest.nodes, [](const Node &node) {
          return node.kind == NodeKind::Gather && !node.form.getMask();
        }))
      return "it loads elements one by one, from computed indices";
  }
  return "";
}

/// Gives each of `cores` at least `rounds` equal tiles, more if UB needs it.
Tiling VectorKernel::spreadOver(int64_t cores, int64_t rounds) const {
  const Nest &nest = getLargest();
  int64_t total = countElements(nest);
  int64_t most = computeProduct(getTiles(nest, ceilDiv(total, cores * rounds)));
  rounds = std::max(rounds, ceilDiv(total, cores * most));
  // Some slack, since rows are rounded to whole requests.
  SmallVector<int64_t> tiles = getTiles(
      nest, std::min(most, roundUp(ceilDiv(total, cores * rounds), 256)));
  int64_t count = computeProduct(getGrid(nest, tiles));
  return {{"tile", computeProduct(tiles)},
          {"cores", ceilDiv(count, ceilDiv(count, cores))}};
}

llvm::Expected<SmallVector<Tiling>>
VectorKernel::getFinalists(const TilingRequest &request) const {
  int64_t allCores = chip.getCores(CoreKind::Vector);
  const Nest &nest = getLargest();
  // A core takes time to start, so a small kernel is fastest on a few: as many
  // as make the starts take as long as the work.
  double cycles = 0;
  for (const Node &node : nest.nodes)
    cycles +=
        node.isScalar()
            ? 0
            : getByteSize(getElementKind(node.type)) /
                  chip.getPath(MemorySpace::GM, MemorySpace::UB).bytesPerCycle /
                  2;
  double balanced =
      std::sqrt(chip.toMicroseconds(cycles * countElements(nest)) /
                std::max(chip.launch.perVectorCoreUs, 1e-6));
  auto few = static_cast<int64_t>(std::clamp<double>(balanced, 1, allCores));
  // The vendor's elementwise kernels give a core a few KiB at least.
  constexpr int64_t vendorElements = 2048;
  SmallVector<std::pair<int64_t, int64_t>> options = {
      {std::min(allCores, ceilDiv(countElements(nest), vendorElements)), 1}};
  if (!request.vendor)
    options.append({{few, 1}, {few, 4}});

  SmallVector<Tiling> finalists;
  for (auto [cores, rounds] : options) {
    Tiling tiling = spreadOver(
        std::min(allCores, getPin(request.pins, "cores", cores)), rounds);
    for (const auto &[key, value] : request.pins)
      tiling[key] = key == "cores" ? std::min(value, allCores) : value;
    if (!llvm::is_contained(finalists, tiling))
      finalists.push_back(tiling);
  }
  return finalists;
}

void VectorKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  int64_t cores = tiling.at("cores");
  builder.createPart(CoreKind::Vector, cores, [&](Index core) {
    for (const Nest &nest : nests) {
      if (nest.overwrites) {
        CrossCoreSetOp::create(builder, SyncScope::All, builder.get(0),
                               Pipe::MTE3);
        CrossCoreWaitOp::create(builder, SyncScope::All, builder.get(0));
      }
      NestSchedule schedule(nest, getTiles(nest, tiling.at("tile")), chip);
      SmallVector<int64_t> grid = getGrid(nest, schedule.tiles);
      int64_t count = computeProduct(grid), share = ceilDiv(count, cores);
      NestEmitter emitter(builder, schedule);
      // Each core takes a run of neighbouring tiles.
      Index first = core * share;
      builder.forRange(
          0,
          share * cores == count ? Index(share)
                                 : min(Index(count) - first, share),
          1, [&](Index round) {
            SmallVector<Index> starts = TileBuilder::delinearize(first + round,
                                                                 grid),
                               sizes;
            for (auto [start, tile, loop] :
                 llvm::zip_equal(starts, schedule.tiles, nest.loops)) {
              start = start * tile;
              sizes.push_back(TileBuilder::clip(start, tile, loop.size));
            }
            emitter.emitTile(starts, sizes);
          });
    }
  });
}

PlanOrError planVectorKernel(OpGroup group, const Chip &chip) {
  llvm::Expected<SmallVector<Nest, 1>> nests = buildVectorNests(group);
  if (!nests)
    return nests.takeError();
  for (Nest &nest : *nests) {
    if (countElements(nest) > int64_t{1} << 56)
      return makeError("its loops have more than 2^56 iterations");
    nest = legalize(nest, chip);
  }
  return std::make_unique<VectorKernel>(std::move(group), chip,
                                        std::move(*nests));
}

} // namespace mlir::ascend
