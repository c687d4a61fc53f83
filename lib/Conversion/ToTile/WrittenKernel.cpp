// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tile code of a kernel, written once for all that are equal to it.

#include "WrittenKernel.h"
#include "Analysis/SharedLaunches.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/Origins.h"
#include "Kernels/Search/KernelKinds.h"

namespace mlir::ascend {

/// Whether all that a kernel does is to rearrange data for the Cube unit.
static bool isStaging(const OpGroup &group) {
  auto isMarked = [](Operation *op) {
    return op->hasAttr(AscendDialect::kStagingAttr);
  };
  return llvm::any_of(group.ops, isMarked) &&
         llvm::all_of(group.ops, [&](Operation *op) {
           return isMarked(op) || isCopy(op) ||
                  (!isa<linalg::LinalgOp>(op) && !isCubeOp(op));
         });
}

/// Leaves on the launch what a report needs to know of the kernel.
static void describe(LaunchOp launch, KernelOp kernel, const KernelPlan &plan) {
  Builder builder(kernel.getContext());
  const OpGroup &group = plan.group;
  launch->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
  launch.setIsLayout(kernel.getIsLayout());
  launch.setMacs(llvm::sum_of(llvm::map_range(group.ops, countMacs)));
  LeastWork least = plan.getLeastWork();
  launch.setLeastVectorCycles(static_cast<uint64_t>(least.vectorCycles));
  if (least.cubeCycles > 0)
    launch.setLeastCubeCycles(static_cast<uint64_t>(least.cubeCycles));
  if (StringRef slowness = plan.getSlowness(toTiling(kernel.getTilingAttr()));
      !slowness.empty())
    launch->setAttr(AscendDialect::kShortcomingAttr,
                    builder.getStringAttr(slowness));
  if (isStaging(group))
    launch->setAttr(AscendDialect::kStagingAttr, builder.getUnitAttr());
  SmallVector<StringRef> names;
  for (Operation *op : group.ops)
    if (!op->hasTrait<OpTrait::ConstantLike>() && !isa<tensor::EmptyOp>(op) &&
        !isReshape(op))
      names.push_back(op->getName().getStringRef());
  launch.setOpsAttr(builder.getStrArrayAttr(names));
}

static void relocate(LaunchOp launch, Location loc) {
  if (launch.getLoc() == loc)
    return;
  launch->setLoc(loc);
  launch.walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(loc);
    for (Operation &op : *block)
      op.setLoc(loc);
  });
}

WrittenKernel::WrittenKernel(KernelOp kernel, const Chip &chip,
                             TilingSearch &search)
    : chip(chip), emitted(search.takeEmitted(kernel)) {
  std::unique_ptr<KernelPlan> plan =
      llvm::cantFail(planKernel(getGroup(kernel), chip));
  if (!emitted)
    emitted = std::make_unique<EmittedKernel>(
        *plan, toTiling(kernel.getTilingAttr()), kernel.getLoc());
  if (!(launch = std::move(emitted->launch)))
    return;
  launch->setName(kernel.getName());
  relocate(*launch, kernel.getLoc());
  describe(*launch, kernel, *plan);
  auto sources = llvm::to_vector_of<Value>(kernel.getBody()->getArguments());
  llvm::append_range(sources, plan->group.outputs);
  for (auto [standIn, source, contents, isWidened] : emitted->buffers.standIns)
    parameters.push_back(
        {standIn.getType(),
         source ? std::optional(llvm::find(sources, source) - sources.begin())
                : std::nullopt,
         contents, isWidened});
}

SmallVector<Value> WrittenKernel::getStandIns() const {
  return llvm::map_to_vector(emitted->buffers.standIns,
                             std::mem_fn(&ScratchBuffers::StandIn::value));
}

void WrittenKernel::share(SymbolTable &symbols) {
  OpBuilder builder(launch->getContext());
  SmallVector<Value> standIns = getStandIns();
  shared = func::FuncOp::create(
      builder, launch->getLoc(), launch->getName(),
      builder.getFunctionType(ValueRange(standIns).getTypes(), {}));
  shared.setPrivate();
  shared->setAttr(kSharedAttr, builder.getUnitAttr());
  // At the front, a lookup finds it before all the globals.
  symbols.insert(shared, symbols.getOp()->getRegion(0).front().begin());
  builder.setInsertionPointToEnd(shared.addEntryBlock());
  builder.insert(
      std::exchange(launch, launch->cloneWithoutRegions()).release());
  func::ReturnOp::create(builder, shared.getLoc());
  for (auto [standIn, argument] :
       llvm::zip_equal(standIns, shared.getArguments()))
    standIn.replaceAllUsesWith(argument);
}

LaunchOp WrittenKernel::createLaunch(OpBuilder &builder, KernelOp kernel,
                                     ValueRange values) {
  IRMapping mapping;
  mapping.map(getStandIns(), values);
  bool takesCode = --uses == 0 && !shared;
  auto own = cast<LaunchOp>(takesCode ? builder.insert(launch.release())
                                      : builder.clone(**launch, mapping));
  if (takesCode)
    for (Value standIn : getStandIns())
      standIn.replaceAllUsesWith(mapping.lookup(standIn));
  if (shared) {
    OpBuilder inside =
        OpBuilder::atBlockEnd(&own.getBodyRegion().emplaceBlock());
    func::CallOp::create(inside, kernel.getLoc(), shared, values);
  } else {
    relocate(own, kernel.getLoc());
  }
  own.setName(kernel.getName());
  own->setLoc(getLaunchLocation(getGroup(kernel), chip));
  return own;
}

} // namespace mlir::ascend
