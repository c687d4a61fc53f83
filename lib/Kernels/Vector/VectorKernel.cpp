// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that run on the Vector cores alone.

#include "VectorKernel.h"
#include "Kernels/Emit/ScratchBuffers.h"
#include "NestEmitter.h"
#include "PartialSums.h"
#include "Support/Spelling.h"
#include "Transforms/TileTransforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

std::optional<Nest> VectorKernel::findCutNest(const Tiling &tiling) const {
  const Arrangement *stored =
      llvm::find_if(arrangements, [](const Arrangement &own) {
        return own.rows == RowKind::AsStored;
      });
  if (!tiling.contains("width") || getFixed(tiling, "rows", 0) ||
      stored == arrangements.end() || stored->nests.size() != 1)
    return std::nullopt;
  Nest nest = stored->nests.front();
  Nest::Loop row = nest.loops.back();
  int64_t pitch = getFixed(tiling, "pitch", row.size);
  if (row.size % pitch || row.isWhole || nest.has(NodeKind::Fold) ||
      nest.has(NodeKind::Table))
    return std::nullopt;
  if (pitch < row.size) {
    nest.loops.back().size /= pitch;
    row.size = pitch;
    nest.loops.push_back(row);
    for (LinearIndex *linear : nest.getLinearIndices()) {
      int64_t step = linear->coefficients.back();
      linear->coefficients.back() *= pitch;
      linear->coefficients.push_back(step);
    }
  }
  nest.tileWidth =
      std::min(pitch, roundUp(tiling.at("width"), nest.hasHalfBytes() ? 2 : 1));
  return nest;
}

SmallVector<Tiling> VectorKernel::adopt(const Tiling &stated) const {
  if (!stated.contains("tile"))
    return {{}};
  Tiling fixed = {{"tile", stated.at("tile")},
                  {"width", stated.at("width")},
                  {"pitch", stated.at("pitch")}};
  if (!findCutNest(fixed))
    fixed = {{"tile", stated.at("tile")}};
  if (int64_t cores = getFixed(stated, "cores", INT64_MAX);
      cores < chip.getCores(CoreKind::Vector))
    fixed["cores"] = cores;
  fixed["split"] = getFixed(stated, "splitk", 1);
  if (llvm::errorToBool(checkFixed({fixed})))
    fixed["split"] = 1;
  // The parts of a tile that UB cannot hold are ours to choose.
  VectorSpace space = getSpace(fixed);
  Nest nest = space.getTiledNest(fixed.at("split"));
  if (computeProduct(space.getTiles(nest, INT64_MAX)) <
      std::min(stated.at("tile"), nest.countElements())) {
    fixed.erase("tile");
    if (stated.at("tile") == stated.at("width"))
      std::erase_if(fixed, [](const auto &entry) {
        return entry.first == "width" || entry.first == "pitch";
      });
  }
  return {fixed};
}

VectorSpace VectorKernel::getSpace(const Tiling &tiling) const {
  if (std::optional<Nest> cut = findCutNest(tiling))
    return {std::move(*cut), chip};
  const Arrangement *found =
      llvm::find_if(arrangements, [&](const Arrangement &own) {
        return static_cast<int64_t>(own.rows) == getFixed(tiling, "rows", -1);
      });
  return {found == arrangements.end() ? arrangements.front() : *found, chip};
}

llvm::Expected<SmallVector<Tiling>>
VectorKernel::getFinalists(const TilingRequest &request) const {
  SmallVector<Tiling> finalists = getSpace(request.fixed).getFinalists(request);
  for (const Arrangement &other : llvm::drop_begin(arrangements))
    if (other.isPromising && !request.fixed.contains("rows") &&
        !request.fixed.contains("width"))
      addOnce(finalists,
              VectorSpace(other, chip).getFinalists(request).front());
  return finalists;
}

SmallVector<Tiling>
VectorKernel::getNeighbours(const Tiling &best,
                            const TilingRequest &request) const {
  SmallVector<Tiling> neighbours = getSpace(best).getNeighbours(best, request);
  if (request.fixed.contains("rows") || request.fixed.contains("width"))
    return neighbours;
  // Where the launch is most of the time, the arrangements rank otherwise.
  int64_t cores = best.at("cores");
  for (const Arrangement &other : arrangements)
    if (static_cast<int64_t>(other.rows) != best.at("rows") &&
        2 * cores < chip.getCores(CoreKind::Vector))
      for (int64_t count : {cores, ceilDiv(2 * cores, 3)})
        addOnce(neighbours,
                VectorSpace(other, chip).spreadOver(count, 1, request));
  return neighbours;
}

SmallVector<Tiling> VectorKernel::getGrid(const TilingRequest &request) const {
  SmallVector<Tiling> grid = getSpace(request.fixed).getGrid(request);
  for (const Arrangement &other : llvm::drop_begin(arrangements))
    if (!request.fixed.contains("rows") && !request.fixed.contains("width"))
      llvm::append_range(grid, VectorSpace(other, chip).getGrid(request));
  return grid;
}

int64_t VectorKernel::countStreamed() const {
  const Arrangement &first = arrangements.front();
  const Nest &nest = first.nests.front();
  auto isPlain = [](const LinearIndex &linear) {
    return linear.coefficients.back() == 0 || linear.coefficients.back() == 1;
  };
  bool streams =
      first.rows == RowKind::AsStored && first.nests.size() == 1 &&
      !nest.getReductionMask() &&
      (nest.loops.size() == 1 ||
       nest.loops.back().size >= kShortRowBytes / 4) &&
      llvm::all_of(nest.nodes,
                   [&](const Node &node) {
                     return !node.isFetched() ||
                            (node.kind == NodeKind::Load && node.axes.empty() &&
                             isPlain(node.linear));
                   }) &&
      llvm::all_of(nest.stores, [&](const Nest::Store &store) {
        return !store.offsets && isPlain(store.linear);
      });
  return streams ? nest.countElements() : 0;
}

void VectorKernel::printSignature(raw_ostream &os) const {
  for (const Arrangement &arrangement : arrangements)
    for (const Nest &nest : arrangement.nests)
      nest.printSignature(os << '/' << static_cast<int>(arrangement.rows),
                          inputs);
}

StringRef VectorKernel::getSlowness(const Tiling &tiling) const {
  VectorSpace space = getSpace(tiling);
  for (const Nest &nest : space.nests) {
    if (nest.has(NodeKind::Fold))
      return "its reduction is not a sum, a maximum or a minimum, so it goes "
             "one step at a time";
    auto isShort = [&](const LinearIndex &row, Type element) {
      return !row.getMask() ||
             getByteSize(getElementKind(element), nest.loops.back().size) <
                 kShortRowBytes;
    };
    if (llvm::any_of(nest.nodes, [&](const Node &node) {
          return node.kind == NodeKind::Gather &&
                 isShort(node.linear, node.type);
        }))
      return "it gathers from a table that UB cannot hold, so each element or "
             "short row takes a transfer";
    if (const Nest::Store &store = nest.stores.front();
        store.offsets && isShort(store.linear, nest[store.node].type))
      return "it scatters elements or short rows, and each takes a transfer";
  }
  return "";
}

Tiling VectorKernel::getApplied(const Tiling &tiling) const {
  Tiling applied = tiling;
  VectorSpace space = getSpace(tiling);
  applied["tile"] = computeProduct(space.getTiles(
      space.getTiledNest(tiling.at("split")), tiling.at("tile")));
  if (tiling.contains("width"))
    applied["width"] =
        space
            .getTiles(space.getTiledNest(tiling.at("split")), tiling.at("tile"))
            .back();
  Location loc = group.ops.back()->getLoc();
  ScratchBuffers scratch(loc);
  OpBuilder builder(loc.getContext());
  OwningOpRef<LaunchOp> launch =
      createSequentialLaunch(builder, loc, "", tiling, scratch);
  applied["depth"] = chooseDepths(
      *launch, chip.withoutReserved(/*isMixed=*/false), tiling.at("depth"));
  return applied;
}

void VectorKernel::emit(TileBuilder &builder, const Tiling &tiling) const {
  int64_t cores = tiling.at("cores"), parts = tiling.at("split");
  VectorSpace space = getSpace(tiling);
  SmallVector<Nest> stages;
  if (parts > 1)
    stages = splitReductions(
        space.nests.front(), parts,
        [&](MemRefType type) { return builder.buffers.create(type); }, chip);
  builder.createPart(CoreKind::Vector, cores, [&](Index core) {
    for (const Nest &nest : parts > 1 ? ArrayRef<Nest>(stages) : space.nests) {
      if (nest.followsBarrier)
        builder.awaitAllCores(/*flag=*/0, Pipe::MTE3);
      // The last cores have no equal part, and take the shorter one.
      bool isRest =
          parts > 1 && !nest.followsBarrier && &nest != stages.begin();
      emitNest(builder, nest, space.getTiles(nest, tiling.at("tile")),
               isRest ? Index(cores - 1) - core : core, cores);
    }
  });
}

PlanOrError planVectorKernel(OpGroup group, const Chip &chip) {
  llvm::Expected<SmallVector<Nest, 1>> nests = buildVectorNests(group);
  if (!nests)
    return nests.takeError();
  LeastWork leastWork;
  for (const Nest &nest : *nests) {
    if (nest.countElements() > int64_t{1} << 56)
      return makeError("its loops have more than 2^56 iterations");
    if (const Nest::Store &store = nest.stores.front();
        store.adds &&
        !chip.instructions.has(
            {Mnemonic::AtomicAdd, getElementKind(nest[store.node].type)}))
      return makeError("{0} cannot add {1} to what is in GM", chip.name,
                       nest[store.node].type);
    leastWork.add(nest, chip);
  }
  llvm::Expected<SmallVector<Arrangement, 1>> arrangements =
      arrange(group, *nests, chip);
  if (!arrangements)
    return arrangements.takeError();
  return std::make_unique<VectorKernel>(std::move(group), chip,
                                        std::move(*arrangements), leastWork);
}

} // namespace mlir::ascend
