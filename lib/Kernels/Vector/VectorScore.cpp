// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The time of a vector kernel's tiling in closed form, which only ranks.

#include "Kernels/Nest/NestRecipes.h"
#include "VectorSpace.h"

namespace mlir::ascend {

using enum MemorySpace;

static VectorClass getVectorClass(const Recipe::Step &step) {
  using enum Mnemonic;
  if (step.kind != Recipe::Step::Kind::Instruction)
    return step.kind == Recipe::Step::Kind::Copy ? VectorClass::Simple
                                                 : VectorClass::Gather;
  Mnemonic mnemonic = step.opcode.mnemonic;
  return mnemonic == Div    ? VectorClass::Divide
         : mnemonic == Cast ? VectorClass::Cast
         : mnemonic == Sqrt ? VectorClass::Transcendental
                            : VectorClass::Simple;
}

static void addSteps(ElementWork &work, const Recipe &recipe, const Nest &nest,
                     const Chip &chip) {
  for (const Recipe::Step &step : recipe.steps) {
    if (!step.slot && !step.isResult)
      continue;
    sim::VectorWork instruction{.kind = getVectorClass(step),
                                .ubSources = 0,
                                .isChained = chip.vector.registers > 0};
    uint32_t dims = step.value.dims;
    for (Recipe::StepId operand : step.operands) {
      instruction.ubSources += !recipe.steps[operand].value.isScalar;
      dims |= recipe.steps[operand].value.dims;
    }
    work.instructions.push_back(
        {instruction,
         static_cast<double>(nest.countElements(dims)) / nest.countElements(),
         0});
  }
}

ElementWork VectorSpace::measure(const TilingRequest &request) const {
  const Nest &nest = getLargest();
  std::vector<uint32_t> masks = nest.getMasks();
  double total = nest.countElements();
  ElementWork work;
  auto shape = llvm::map_to_vector(nest.loops, [](const Nest::Loop &loop) {
    return std::min<int64_t>(loop.size, kRepeatBytes);
  });
  for (auto [id, node, mask] : llvm::enumerate(nest.nodes, masks)) {
    if (node.isScalar())
      continue;
    int64_t bytes = getByteSize(getElementKind(node.type));
    double share =
        nest.countElements(node.kind == NodeKind::Reduce ? UINT32_MAX : mask) /
        total;
    if (node.isFetched()) {
      for (const Axis &axis : node.axes)
        share *= axis.isWhole ? axis.size : 1;
      // Rows that are gathered, or must be rearranged, take the core's time.
      if (node.kind == NodeKind::Load && node.linear.coefficients.back() > 1)
        work.instructions.push_back(
            {{.kind = VectorClass::Transpose, .elementBytes = bytes},
             share,
             0});
      if (node.kind == NodeKind::Gather)
        share = std::max(share, nest.countElements(masks[node.operands[0]]) /
                                    total * kShortRowBytes * 2 / bytes);
      work.loads.push_back({bytes * share, request.isCold(node.source)});
      work.widestBytes = std::max(work.widestBytes, bytes);
      work.transposes |= node.linear.coefficients.back() > 1;
      continue;
    }
    if (auto recipes = findRecipes(nest, id, masks, shape, chip);
        !recipes.empty()) {
      addSteps(work, recipes.front(), nest, chip);
      continue;
    }
    bool reducesRows =
        node.kind == NodeKind::Reduce && nest.loops.back().isReduction;
    sim::VectorWork instruction{
        .kind = reducesRows                     ? VectorClass::Reduce
                : node.kind == NodeKind::Lookup ? VectorClass::Gather
                                                : getVectorClass(node.kind),
        .elementBytes = bytes,
        .ubSources = llvm::count_if(
            node.operands,
            [&](NodeId operand) { return !nest[operand].isScalar(); }),
        .isChained = chip.vector.registers && !work.instructions.empty()};
    for (NodeId operand : node.operands)
      instruction.elementBytes =
          std::max(instruction.elementBytes,
                   getByteSize(getElementKind(nest[operand].type)));
    work.instructions.push_back(
        {instruction, share,
         reducesRows ? nest.countElements(mask) / total : 0});
  }
  for (const Nest::Store &store : nest.stores) {
    int64_t bytes = getByteSize(getElementKind(nest[store.node].type));
    work.stores.push_back(
        {bytes * nest.countElements(store.linear.getMask()) / total});
    work.widestBytes = std::max(work.widestBytes, bytes);
    work.transposes |= store.linear.coefficients.back() > 1;
  }
  return work;
}

/// Each core takes `rounds` equal tiles through a load, the vector unit and a
/// store.
double VectorSpace::estimateCycles(const ElementWork &work, int64_t cores,
                                   int64_t rounds, int64_t depth) const {
  double tile =
      static_cast<double>(getLargest().countElements()) / cores / rounds;
  auto getSize = [&](double share) {
    return static_cast<int64_t>(std::ceil(tile * share));
  };
  double read = 0, wait = 0, compute = 0, write = 0, drain = 0;
  for (auto [bytes, isCold] : work.loads) {
    sim::Cost load = sim::getMoveCost(chip, GM, UB, 1, getSize(bytes));

    read += load.getStartupCycles() +
            (isCold ? std::max(load.workCycles + load.missCycles,
                               load.requestBytes * cores / chip.getMemoryRate())
                    : sim::getSharedWorkCycles(chip, load, cores));
    wait = std::max(wait,
                    load.latency + (isCold ? chip.dma.missLatencyCycles : 0));
  }
  for (auto [instruction, share, foldShare] : work.instructions) {
    instruction.folds = getSize(foldShare);
    instruction.elements = getSize(share);

    sim::Cost cost = sim::getVectorCost(chip, instruction);
    compute += cost.cycles + (instruction.isChained ? 0 : cost.latency);
  }
  for (const ElementWork::Access &access : work.stores) {
    sim::Cost store = sim::getMoveCost(chip, UB, GM, 1, getSize(access.bytes));
    write +=
        store.getStartupCycles() + sim::getSharedWorkCycles(chip, store, cores);
    drain = store.latency;
  }
  // As many tiles as there are buffers are between any two pipes at once.
  double round =
      std::max({read, compute, write, (read + wait + compute) / depth,
                (compute + write + drain) / depth});
  return read + wait + compute + write + (rounds - 1) * round +
         chip.getLaunchUs(0, cores) * chip.clockMHz;
}

} // namespace mlir::ascend
