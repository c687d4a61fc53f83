// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds what a launch's problem demands, whichever kernel was written for it.

#include "ProblemDemand.h"
#include "Analysis/TensorOps.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ascend {

static bool isStaging(Operation *op) {
  return op && op->hasAttr(AscendDialect::kStagingAttr);
}

static double countBytes(Value shaped) {
  return llvm::product_of(getShape(shaped), 1.0) *
         getBitSize(getElementKind(shaped.getType())) / CHAR_BIT;
}

/// The launches that use `buffer` or a view of it, and null for any other user.
static void findLaunches(Value buffer, SetVector<Operation *> &launches) {
  for (Operation *user : buffer.getUsers()) {
    auto launch = user->getParentOfType<LaunchOp>();
    if (!launch && isa<ViewLikeOpInterface>(user))
      findLaunches(user->getResult(0), launches);
    else
      launches.insert(launch);
  }
}

/// The bytes at the other end of a staging launch from `buffer`.
static double countOtherEnd(Operation *staging, Value buffer) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(staging->getRegions(), used);
  double bytes = 0;
  for (Value value : used)
    if (isa<MemRefType>(value.getType()) && getRootBuffer(value) != buffer)
      bytes += countBytes(value);
  return bytes;
}

/// Narrows `demand` to the bytes that the source's tensors have.
static void keepSourceBytes(sim::BufferDemand &demand, Value buffer,
                            LaunchOp launch) {
  double limit = INFINITY;
  if (auto weight = buffer.getDefiningOp<ConvertLayoutOp>(); isStaging(weight))
    limit = countBytes(weight.getSource());
  if (buffer.getDefiningOp<AllocOp>()) {
    SetVector<Operation *> launches;
    findLaunches(buffer, launches);
    // Partial sums, and tiles on their way from one core to another.
    if (launches.size() == 1)
      limit = 0;

    for (Operation *other : launches)
      if (other != launch && isStaging(other))
        limit = std::min(limit, countOtherEnd(other, buffer));
    // Staging has counted the trip from memory.
    if (std::isfinite(limit))
      demand.coldBytes = 0;
  }
  for (double *bytes :
       {&demand.readBytes, &demand.writtenBytes, &demand.coldBytes})
    *bytes = std::min(*bytes, limit);
}

sim::Demand getProblemDemand(LaunchOp launch, const sim::Timing &timing,
                             const DenseMap<uint32_t, Value> &buffers) {
  sim::Demand demand = timing.demand;
  // A kernel that read its operand as it lies would only have to fetch it.
  if (isStaging(launch))
    return {.readBytes = demand.coldBytes, .coldBytes = demand.coldBytes};

  // Padding, and what a mask hides.
  if (std::optional<uint64_t> macs = launch.getMacs()) {
    double useful = launch.getUsefulMacs().value_or(*macs),
           share = timing.macs > useful ? useful / timing.macs : 1;
    demand.cubeCycles *= share;
    demand.usefulMacs *= share;
  }
  demand.cubeCycles += launch.getLeastCubeCycles().value_or(0);
  if (std::optional<uint64_t> least = launch.getLeastVectorCycles())
    demand.vectorCycles = std::min<double>(demand.vectorCycles, *least);

  demand.readBytes = demand.writtenBytes = demand.coldBytes = 0;
  for (sim::BufferDemand own : timing.bufferDemands) {
    keepSourceBytes(own, buffers.at(own.id), launch);
    demand.readBytes += own.readBytes;
    demand.writtenBytes += own.writtenBytes;
    demand.coldBytes += own.coldBytes;
  }
  return demand;
}

} // namespace mlir::ascend
