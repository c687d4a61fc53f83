// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The table of the kinds of kernel.

#include "KernelKinds.h"
#include "Analysis/TensorOps.h"
#include "Kernels/Sort/SortKernel.h"
#include "Kernels/Vendor/Vendor.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

template <typename Plan>
static std::optional<Tiling> askVendor(const KernelPlan &plan,
                                       const TilingRequest &request) {
  return getVendorTiling(static_cast<const Plan &>(plan), request);
}

template <typename Plan>
static VendorKind classify(const KernelPlan &plan, const Tiling &tiling) {
  return getVendorKind(static_cast<const Plan &>(plan), tiling);
}

/// The kind that `MakePlan` plans as a `Plan`, for a group around an `Op`.
template <typename Op, typename Plan,
          PlanOrError (*MakePlan)(OpGroup, Op, const Chip &)>
static constexpr KernelKind describe(KernelKind kind) {
  kind.matches = [](Operation *op) { return isa_and_nonnull<Op>(op); };
  kind.plan = [](OpGroup group, Operation *op, const Chip &chip) {
    return MakePlan(std::move(group), cast<Op>(op), chip);
  };
  kind.getVendorTiling = askVendor<Plan>;
  kind.getVendorKind = classify<Plan>;
  return kind;
}

static constexpr KernelKind kKinds[] = {
    describe<MatmulOp, CubeKernel, planMatmulKernel>(
        {.name = "matmul", .takesTilingOption = true, .isInLibraries = true}),
    describe<GroupedMatmulOp, CubeKernel, planGroupedMatmulKernel>(
        {.name = "grouped_matmul", .isInLibraries = true}),
    describe<ScaledMatmulOp, CubeKernel, planScaledMatmulKernel>(
        {.name = "scaled_matmul", .isInLibraries = true}),
    describe<TopKOp, SortKernel, planSortKernel>({.name = "sort"}),
    describe<Conv2DOp, CubeKernel, planConvKernel>(
        {.name = "conv",
         .libraryLack = "its terms are those of a matmul, and have no place "
                        "for the rows of an image that img2col expands"}),
    describe<AttentionOp, AttentionKernel, planAttentionKernel>(
        {.name = "attention", .mayNotFit = true}),
    {.name = "vector",
     .matches = [](Operation *op) { return !op; },
     .plan =
         [](OpGroup group, Operation *, const Chip &chip) {
           return planVectorKernel(std::move(group), chip);
         },
     .getVendorTiling = askVendor<VectorKernel>,
     .getVendorKind = classify<VectorKernel>}};

static const KernelKind &findKind(Operation *leadOp) {
  return *llvm::find_if(
      kKinds, [&](const KernelKind &kind) { return kind.matches(leadOp); });
}

const KernelKind &getKind(const KernelPlan &plan) {
  return findKind(plan.group.findLeadOp());
}

/// Keeps byte counts and their products with strides within 64 bits.
static constexpr double kMaxElements = 0x1p46;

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

static llvm::Error checkCubeMode(Operation *op, const Chip &chip) {
  ElementKind input = getElementKind(op->getOperand(0).getType());
  auto hasMode = [&](const Chip &c) {
    return c.getMacsPerCycle(getCubeMode(input, op->hasAttr("hf32"))
                                 .value_or(CubeMode::F16)) > 0;
  };
  if (hasMode(chip))
    return llvm::Error::success();
  return makeError("{0} has no Cube mode for {1}; chips that do: {2}",
                   chip.name, getName(input), Chip::describeThose(hasMode));
}

PlanOrError planKernel(OpGroup group, const Chip &chip) {
  if (!llvm::all_of(group.outputs,
                    [&](Value output) { return group.contains(output); }) ||
      group.outputs.empty() ||
      SetVector<Value>(llvm::from_range, group.outputs).size() !=
          group.outputs.size())
    return makeError("a kernel must compute each of its results, once");
  if (llvm::Error error = checkSizes(group))
    return error;
  if (llvm::count_if(group.ops, isLeadOp) > 1)
    return makeError("a kernel holds one Cube op or sort at most");
  Operation *leadOp = group.findLeadOp();
  if (leadOp && isCubeOp(leadOp))
    if (llvm::Error error = checkCubeMode(leadOp, chip))
      return error;
  return findKind(leadOp).plan(std::move(group), leadOp, chip);
}

} // namespace mlir::ascend
