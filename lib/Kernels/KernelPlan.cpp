// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks the kind of kernel for a group, and finishes what its emitter writes.

#include "Plans.h"
#include "TileBuilder.h"
#include "ascend/Analysis/MemoryPlan.h"
#include "ascend/Analysis/TensorOps.h"
#include "ascend/Target/Spelling.h"
#include "ascend/Transforms/TileTransforms.h"

namespace mlir::ascend {

/// Keeps byte counts and their products with strides within 64 bits.
static constexpr double kMaxElements = 0x1p46;

Tiling toTiling(DictionaryAttr attribute) {
  Tiling tiling;
  if (attribute)
    for (NamedAttribute entry : attribute)
      tiling[entry.getName().str()] =
          cast<IntegerAttr>(entry.getValue()).getInt();
  return tiling;
}

DictionaryAttr toAttribute(const Tiling &tiling, MLIRContext *context) {
  NamedAttrList entries;
  for (const auto &[key, value] : tiling)
    entries.append(key, Builder(context).getI64IntegerAttr(value));
  return entries.getDictionary(context);
}

llvm::Error checkTiling(const Tiling &tiling, ArrayRef<TilingKey> keys) {
  for (const auto &[name, value] : tiling) {
    const TilingKey *key =
        llvm::find_if(keys, [&](const TilingKey &k) { return k.name == name; });
    if (key == keys.end())
      return makeError(
          "unknown tiling value '{0}'; this kernel has {1}", name,
          llvm::join(llvm::map_range(keys, std::mem_fn(&TilingKey::name)),
                     ", "));
    if (value < key->min || value > key->max)
      return makeError("{0} is {1}, but must be at {2} {3}", name, value,
                       value < key->min ? "least" : "most",
                       value < key->min ? key->min : key->max);
  }
  return llvm::Error::success();
}

std::string describeTiling(const Tiling &tiling) {
  return llvm::join(llvm::map_range(tiling,
                                    [](const auto &entry) {
                                      return entry.first + ":" +
                                             std::to_string(entry.second);
                                    }),
                    ",");
}

OpGroup getGroup(KernelOp kernel) {
  OpGroup group;
  for (Operation &op : kernel.getBody()->without_terminator())
    group.ops.insert(&op);
  llvm::append_range(group.outputs,
                     kernel.getBody()->getTerminator()->getOperands());
  return group;
}

static llvm::Error checkSizes(const OpGroup &group) {
  for (Operation *op : group.ops) {
    for (Type type :
         llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes())) {
      auto shaped = dyn_cast<ShapedType>(type);
      if (!shaped)
        continue;
      if (!isa<RankedTensorType>(type) || !shaped.hasStaticShape())
        return makeError(
            "{0} is not a tensor whose sizes are known at compile time", type);
      double elements = 1;
      for (int64_t size : shaped.getShape())
        elements *= size;
      if (elements > kMaxElements ||
          (elements == 0 && !isa<tensor::EmptyOp>(op)))
        return makeError("{0} must have from 1 to 2^46 elements", type);
    }
  }
  return llvm::Error::success();
}

PlanOrError KernelPlan::create(OpGroup group, const Chip &chip) {
  if (!llvm::all_of(group.outputs,
                    [&](Value output) { return group.contains(output); }) ||
      group.outputs.empty() ||
      SetVector<Value>(llvm::from_range, group.outputs).size() !=
          group.outputs.size())
    return makeError("a kernel must compute each of its results, once");
  if (llvm::Error error = checkSizes(group))
    return error;
  auto cubeOps = llvm::filter_to_vector(group.ops, isCubeOp);
  if (cubeOps.empty())
    return planVectorKernel(std::move(group), chip);
  if (cubeOps.size() > 1)
    return makeError("a kernel holds one Cube op at most");

  Operation *op = cubeOps.front();
  ElementKind input = getElementKind(op->getOperand(0).getType());
  auto hasMode = [&](const Chip &c) {
    return c.getMacsPerCycle(getCubeMode(input, op->hasAttr("hf32"))
                                 .value_or(CubeMode::F16)) > 0;
  };
  if (!hasMode(chip))
    return makeError("{0} has no Cube mode for {1}; chips that do: {2}",
                     chip.name, getName(input), Chip::describeThose(hasMode));
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return planMatmulKernel(std::move(group), matmul, chip);
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return planConvKernel(std::move(group), conv, chip);
  return planAttentionKernel(std::move(group), cast<AttentionOp>(op), chip);
}

LaunchOp KernelPlan::createSequentialLaunch(OpBuilder &builder, Location loc,
                                            StringRef name,
                                            const Tiling &tiling,
                                            KernelBuffers &buffers) const {
  auto launch = LaunchOp::create(
      builder, loc, TypeRange(), ValueRange(),
      LaunchOp::Properties{.name = builder.getStringAttr(name),
                           .tiling = toAttribute(tiling, loc.getContext())});
  launch.setUsefulMacs(getUsefulMacs());
  launch.getBodyRegion().emplaceBlock();
  TileBuilder tileBuilder(launch, buffers, chip);
  emit(tileBuilder, tiling);
  return launch;
}

LaunchOp KernelPlan::createLaunch(OpBuilder &builder, Location loc,
                                  StringRef name, const Tiling &tiling,
                                  KernelBuffers &buffers) const {
  LaunchOp launch = createSequentialLaunch(builder, loc, name, tiling, buffers);
  // A product's `depth` is for L1 alone, and its emitter asks for that itself.
  if (succeeded(multiBuffer(launch, chip,
                            kind == Kind::Vector ? tiling.at("depth") : 2)) &&
      succeeded(planMemory(launch, chip, /*quiet=*/true)) &&
      succeeded(insertSync(launch, chip, /*quiet=*/true)))
    return launch;
  launch.erase();
  return nullptr;
}

} // namespace mlir::ascend
