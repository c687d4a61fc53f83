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

VectorSpace VectorKernel::getSpace(const Tiling &tiling) const {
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
    if (other.isPromising && !request.fixed.contains("rows"))
      addOnce(finalists,
              VectorSpace(other, chip).getFinalists(request).front());
  return finalists;
}

SmallVector<Tiling> VectorKernel::getGrid(const TilingRequest &request) const {
  SmallVector<Tiling> grid = getSpace(request.fixed).getGrid(request);
  for (const Arrangement &other : llvm::drop_begin(arrangements))
    if (!request.fixed.contains("rows"))
      llvm::append_range(grid, VectorSpace(other, chip).getGrid(request));
  return grid;
}

void VectorKernel::printSignature(raw_ostream &os) const {
  for (const Arrangement &arrangement : arrangements)
    for (const Nest &nest : arrangement.nests)
      nest.printSignature(os << '/' << static_cast<int>(arrangement.rows),
                          inputs);
}

StringRef VectorKernel::getSlowness(const Tiling &tiling) const {
  for (const Nest &nest : getSpace(tiling).nests) {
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
