// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that run on the Vector cores alone.

#include "NestEmitter.h"
#include "PartialSums.h"
#include "Plans.h"
#include "ascend/Kernels/ScratchBuffers.h"
#include "ascend/Target/Spelling.h"
#include "ascend/Transforms/TileTransforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum MemorySpace;

namespace {
/// What the largest nest does for each element, for the closed form.
struct Load {
  double readBytes = 0, coldBytes = 0, writtenBytes = 0, cycles = 0;
  int transfers = 0, instructions = 0;
  int64_t widestBytes = 1;
  bool transposes = false;
};

class VectorKernel : public KernelPlan {
public:
  VectorKernel(OpGroup group, const Chip &chip, SmallVector<Nest, 1> nests,
               LeastWork leastWork)
      : KernelPlan(Kind::Vector, std::move(group), chip),
        nests(std::move(nests)), leastWork(leastWork) {}

  ArrayRef<TilingKey> getKeys() const override {
    static constexpr TilingKey keys[] = {
        {"tile"}, {"cores"}, {"depth", 1, 4}, {"split"}};
    return keys;
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  SmallVector<Tiling>
  getNeighbours(const Tiling &best,
                const TilingRequest &request) const override;
  SmallVector<Tiling> getGrid(const TilingRequest &request) const override;
  void printSignature(raw_ostream &os) const override {
    for (const Nest &nest : nests)
      nest.printSignature(os, inputs);
  }
  StringRef getSlowness() const override;
  LeastWork getLeastWork() const override { return leastWork; }
  Tiling getApplied(const Tiling &tiling) const override;

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override;
  SmallVector<int64_t> getTiles(const Nest &nest, int64_t elements) const {
    return chooseTiles(nest, elements, chip.getCapacity(UB), chip);
  }
  const Nest &getLargest() const;
  std::optional<NodeId> findSharable() const {
    return nests.size() == 1 ? findSharableReduction(nests.front())
                             : std::nullopt;
  }
  std::array<Nest, 2> split(int64_t parts, Value buffer) const;
  /// The number of parts that fills `cores`; 1 if there are enough results for
  /// that.
  int64_t chooseSplit(int64_t cores) const;
  Load measure(const TilingRequest &request) const;
  double estimateCycles(const Load &load, int64_t cores, int64_t rounds) const;
  Tiling spreadOver(int64_t cores, int64_t rounds, const TilingRequest &request,
                    int64_t parts = 1, int64_t depth = 2) const;
  Tiling getVendorTiling(const Load &load, const TilingRequest &request) const;

  SmallVector<Nest, 1> nests;
  LeastWork leastWork;
};
} // namespace

const Nest &VectorKernel::getLargest() const {
  return *llvm::max_element(nests, [](const Nest &a, const Nest &b) {
    return a.countElements() < b.countElements();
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

std::array<Nest, 2> VectorKernel::split(int64_t parts, Value buffer) const {
  const Nest &nest = nests.front();
  return splitReduction(
      nest, *findSharable(),
      {buffer, nest[*findSharable()].type, parts, countResults(nest)});
}

Tiling VectorKernel::getApplied(const Tiling &tiling) const {
  Tiling applied = tiling;
  int64_t parts = tiling.at("split");
  applied["tile"] = computeProduct(getTiles(
      parts > 1 ? split(parts, nullptr)[0] : getLargest(), tiling.at("tile")));
  Location loc = group.ops.back()->getLoc();
  ScratchBuffers scratch(loc);
  OpBuilder builder(loc.getContext());
  OwningOpRef<LaunchOp> launch =
      createSequentialLaunch(builder, loc, "", tiling, scratch);
  applied["depth"] = chooseDepths(*launch, chip, tiling.at("depth"));
  return applied;
}

int64_t VectorKernel::chooseSplit(int64_t cores) const {
  // A core needs a whole row of results, or else a whole one of terms, to load
  // well.
  constexpr int64_t resultsInRow = 128, leastTerms = 16;
  if (!findSharable())
    return 1;
  const Nest &nest = nests.front();
  int64_t tasks = ceilDiv(countResults(nest),
                          nest.loops.back().isReduction ? 1 : resultsInRow),
          length = getSharedLength(nest);
  int64_t parts = std::min(cores / tasks, length / leastTerms);
  while (parts > 1 && length % parts)
    --parts;
  return std::max<int64_t>(parts, 1);
}

Load VectorKernel::measure(const TilingRequest &request) const {
  const Nest &nest = getLargest();
  std::vector<uint32_t> masks = nest.getMasks();
  double total = nest.countElements();
  Load load;
  for (auto [node, mask] : llvm::zip_equal(nest.nodes, masks)) {
    if (node.isScalar())
      continue;
    int64_t bytes = getByteSize(getElementKind(node.type));
    double share =
        nest.countElements(node.kind == NodeKind::Reduce ? UINT32_MAX : mask) /
        total;
    if (node.kind == NodeKind::Load || node.kind == NodeKind::Gather) {
      load.readBytes += bytes * share;
      load.coldBytes += request.isCold(node.source) ? bytes * share : 0;
      load.widestBytes = std::max(load.widestBytes, bytes);
      load.transposes |= node.form.coefficients.back() > 1;
      ++load.transfers;
      continue;
    }
    VectorClass kind = node.kind == NodeKind::Div ? VectorClass::Divide
                       : node.kind >= NodeKind::Exp
                           ? VectorClass::Transcendental
                           : VectorClass::Simple;
    load.cycles +=
        share / chip.getVectorRate(kind, bytes) / chip.vector.issueWidth;
    ++load.instructions;
  }
  for (const Nest::Store &store : nest.stores) {
    int64_t bytes = getByteSize(getElementKind(nest[store.node].type));
    load.writtenBytes +=
        bytes * nest.countElements(store.form.getMask()) / total;
    load.widestBytes = std::max(load.widestBytes, bytes);
    load.transposes |= store.form.coefficients.back() > 1;
  }
  return load;
}

/// Each core takes `rounds` equal tiles through a load, the vector unit and a
/// store.
double VectorKernel::estimateCycles(const Load &load, int64_t cores,
                                    int64_t rounds) const {
  const Path &in = chip.getPath(GM, UB), &out = chip.getPath(UB, GM);
  double tile =
             static_cast<double>(getLargest().countElements()) / cores / rounds,
         l2 = chip.getL2Rate() / cores;
  double missRate = std::min(chip.getMemoryRate() / cores,
                             in.missBytesPerCycle > 0 ? in.missBytesPerCycle
                                                      : in.bytesPerCycle);
  double read = load.transfers * in.startupCycles +
                tile * ((load.readBytes - load.coldBytes) /
                            std::min(in.bytesPerCycle, l2) +
                        load.coldBytes / missRate);
  double wait =
      in.latencyCycles + (load.coldBytes > 0 ? chip.dma.missLatencyCycles : 0);
  double work = tile * load.cycles +
                (chip.vector.registers ? 1 : load.instructions) *
                    (chip.vector.startupCycles + chip.vector.latencyCycles);
  double write = out.startupCycles +
                 tile * load.writtenBytes / std::min(out.bytesPerCycle, l2);
  double round = std::max({read, work, write, (read + wait + work) / 2,
                           (work + write + out.latencyCycles) / 2});
  return read + wait + work + write + (rounds - 1) * round +
         chip.getLaunchUs(0, cores) * chip.clockMHz;
}

/// Gives each of `cores` at least `rounds` equal tiles, more if UB needs it.
Tiling VectorKernel::spreadOver(int64_t cores, int64_t rounds,
                                const TilingRequest &request, int64_t parts,
                                int64_t depth) const {
  const Tiling &pins = request.pins;
  cores =
      std::min(getPin(pins, "cores", cores), chip.getCores(CoreKind::Vector));
  parts = getPin(pins, "split", parts);
  std::optional<Nest> first =
      parts > 1 ? std::optional(split(parts, nullptr)[0]) : std::nullopt;
  const Nest &nest = first ? *first : getLargest();
  int64_t total = nest.countElements();
  // Rows are rounded down to whole requests, so the share is rounded up to
  // them.
  auto getShare = [&] {
    return roundUp(ceilDiv(total, cores * rounds),
                   total >= 1024 * cores * rounds ? 256 : 32);
  };
  SmallVector<int64_t> tiles = getTiles(nest, getPin(pins, "tile", getShare()));
  int64_t tile = computeProduct(tiles);
  if (!pins.contains("tile")) {
    rounds = std::max(rounds, ceilDiv(total, cores * tile));
    if (getShare() < tile)
      tile = computeProduct(tiles = getTiles(nest, getShare()));
  }
  int64_t count = computeProduct(getTileGrid(nest, tiles));
  return {{"tile", getPin(pins, "tile", tile)},
          {"cores",
           pins.contains("cores") ? cores : countUsefulCores(count, cores)},
          {"depth", getPin(pins, "depth", depth)},
          {"split", parts}};
}

/// A core for every few KiB, or for each row of a reduction.
Tiling VectorKernel::getVendorTiling(const Load &load,
                                     const TilingRequest &request) const {
  const Nest &nest = getLargest();
  int64_t total = nest.countElements(), most = chip.getCores(CoreKind::Vector);
  bool reduces = nest.getReductionMask();
  int64_t cores = std::min(
      most,
      ceilDiv(total, ceilDiv(chip.vendorVector.coreBytes, load.widestBytes)));
  if (reduces && nest.loops.back().isReduction)
    cores = std::min(most, countResults(nest));
  const auto &rules = chip.vendorVector;
  auto [bytes, depth] =
      reduces ? std::pair(rules.reductionTileBytes, rules.reductionDepth)
      : load.transposes
          ? std::pair(rules.transposeTileBytes, rules.transposeDepth)
          : std::pair<int64_t, int64_t>(rules.tileBytes, 2);
  return spreadOver(
      cores,
      bytes ? ceilDiv(total, cores * ceilDiv(bytes, load.widestBytes)) : 1,
      request, /*parts=*/1, depth);
}

llvm::Expected<SmallVector<Tiling>>
VectorKernel::getFinalists(const TilingRequest &request) const {
  if (int64_t parts = getPin(request.pins, "split", 1);
      parts > 1 && (!findSharable() || getSharedLength(nests.front()) % parts))
    return findSharable()
               ? makeError(
                     "split is {0}, but must divide the reduction's {1} terms",
                     parts, getSharedLength(nests.front()))
               : makeError("split is {0}, but only a kernel that ends in its "
                           "one reduction can be split",
                           parts);
  Load load = measure(request);
  SmallVector<Tiling> finalists;
  if (!request.vendor) {
    std::tuple<double, int64_t, int64_t> best = {INFINITY, 1, 1};
    for (int64_t cores = 1; cores <= chip.getCores(CoreKind::Vector); ++cores)
      for (int64_t rounds = 1; rounds <= 256; rounds += ceilDiv(rounds, 3))
        best = std::min(best,
                        {estimateCycles(load, cores, rounds), cores, rounds});
    auto [cycles, cores, rounds] = best;
    if (int64_t parts = chooseSplit(cores); parts > 1)
      addOnce(finalists, spreadOver(cores, rounds, request, parts));
    // The closed form knows nothing of what these cost for each row.
    if (getLargest().getReductionMask() || load.transposes) {
      int64_t more = std::min(2 * cores, chip.getCores(CoreKind::Vector));
      addOnce(finalists, spreadOver(more, 1, request, chooseSplit(more)));
    }
    addOnce(finalists, spreadOver(cores, rounds, request));
  }
  addOnce(finalists, getVendorTiling(load, request));
  return finalists;
}

SmallVector<Tiling>
VectorKernel::getNeighbours(const Tiling &best,
                            const TilingRequest &request) const {
  int64_t cores = best.at("cores"), parts = best.at("split"),
          rounds =
              ceilDiv(getLargest().countElements(), cores * best.at("tile"));
  SmallVector<Tiling> neighbours;
  addOnce(neighbours, spreadOver(cores, 2 * rounds, request, parts));
  // Launching a core costs as much as a small tile does.
  if (int64_t fewer = cores * 2 / 3; fewer && rounds <= 4)
    addOnce(neighbours, spreadOver(fewer, rounds, request,
                                   parts > 1 ? chooseSplit(fewer) : 1));
  addOnce(neighbours, spreadOver(cores, ceilDiv(rounds, 2), request, parts));
  if (rounds > 2)
    addOnce(neighbours, spreadOver(cores, rounds, request, parts, /*depth=*/3));
  if (rounds > 1)
    addOnce(neighbours,
            spreadOver(cores, 2 * rounds, request, parts, /*depth=*/3));
  if (int64_t more =
          std::min(cores * 3 / 2 + 1, chip.getCores(CoreKind::Vector));
      more > cores)
    for (int64_t count : {rounds, ceilDiv(rounds, 2)})
      addOnce(neighbours, spreadOver(more, count, request,
                                     parts > 1 ? chooseSplit(more) : 1));
  // Tiles are rounded down to whole rows, which can leave a core two small ones
  // where one would do.
  // Windows that overlap gain from larger tiles for longer.
  if (rounds <= (getLargest().getReductionMask() ? 16 : 4) && parts == 1 &&
      !request.pins.contains("tile")) {
    for (int64_t factor : {1, 2, 4}) {
      TilingRequest sized = request;
      sized.pins["tile"] =
          computeProduct(getTiles(getLargest(), factor * best.at("tile")));
      Tiling spread = spreadOver(chip.getCores(CoreKind::Vector), 1, sized);
      addOnce(neighbours, spread);
      if (factor > 1 && spread.at("cores") <= cores)
        break;
    }
  }
  return neighbours;
}

SmallVector<Tiling> VectorKernel::getGrid(const TilingRequest &request) const {
  SmallVector<Tiling> grid;
  for (int64_t cores = chip.getCores(CoreKind::Vector); cores > 0;
       cores = cores * 3 / 4)
    for (int64_t rounds = 1;
         rounds <= 128 &&
         (rounds == 1 || getLargest().countElements() >= 256 * cores * rounds);
         rounds *= 2)
      for (int64_t parts : {int64_t{1}, chooseSplit(cores)})
        for (int64_t depth : {2, rounds > 2 ? 3 : 2})
          addOnce(grid, spreadOver(cores, rounds, request, parts, depth));
  return grid;
}

void VectorKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  int64_t cores = tiling.at("cores"), parts = tiling.at("split");
  std::array<Nest, 2> halves;
  if (parts > 1) {
    const Nest &nest = nests.front();
    halves = split(
        parts, builder.buffers.create(MemRefType::get(
                   {parts, countResults(nest)}, nest[*findSharable()].type)));
  }
  builder.createPart(CoreKind::Vector, cores, [&](Index core) {
    for (const Nest &nest : parts > 1 ? ArrayRef<Nest>(halves) : nests) {
      if (nest.followsBarrier)
        builder.awaitAllCores(/*flag=*/0, Pipe::MTE3);
      emitNest(builder, nest, getTiles(nest, tiling.at("tile")), core, cores);
    }
  });
}

PlanOrError planVectorKernel(OpGroup group, const Chip &chip) {
  llvm::Expected<SmallVector<Nest, 1>> nests = buildVectorNests(group);
  if (!nests)
    return nests.takeError();
  LeastWork leastWork;
  for (Nest &nest : *nests) {
    if (nest.countElements() > int64_t{1} << 56)
      return makeError("its loops have more than 2^56 iterations");
    leastWork.add(nest, chip);
    nest = legalize(nest, chip);
  }
  return std::make_unique<VectorKernel>(std::move(group), chip,
                                        std::move(*nests), leastWork);
}

} // namespace mlir::ascend
