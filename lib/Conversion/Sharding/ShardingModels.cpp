// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sharding models for the tensor ops that upstream has none for.

#include "ShardingModels.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Shard/Interfaces/ShardingInterface.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ascend {

using shard::Sharding;

/// Of dimensions that are joined, the outermost has contiguous parts.
static int64_t findLeader(ArrayRef<int64_t> group, ArrayRef<int64_t> shape) {
  const int64_t *found =
      llvm::find_if(group, [&](int64_t dim) { return shape[dim] != 1; });
  return found == group.end() ? group.front() : *found;
}

/// From the dimensions of the source to those of the result.
static Partners findPartners(Operation *op) {
  ArrayRef<int64_t> source = getShape(op->getOperand(0)),
                    result = getShape(op->getResult(0));
  Partners partners(source.size());
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    for (auto [dim, group] : llvm::enumerate(expand.getReassociationIndices()))
      partners[dim] = findLeader(group, result);
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    for (auto [dim, group] :
         llvm::enumerate(collapse.getReassociationIndices()))
      partners[findLeader(group, source)] = dim;
  } else {
    // Slices, pads and concatenations leave some dimensions as they are.
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    auto pad = dyn_cast<tensor::PadOp>(op);
    auto concat = dyn_cast<tensor::ConcatOp>(op);
    for (size_t dim = 0, next = 0; dim < source.size(); ++dim) {
      if (slice && slice.getDroppedDims()[dim])
        continue;
      if (ShapedType::isStatic(source[dim]) && source[dim] == result[next] &&
          !(pad && pad.getPaddedDims()[dim]) &&
          !(concat && concat.getDim() == dim))
        partners[dim] = next;
      ++next;
    }
  }
  return partners;
}

static ArrayRef<shard::GridAxis> getAxes(const Sharding &sharding, size_t dim) {
  return dim < sharding.getSplitAxes().size()
             ? sharding.getSplitAxes()[dim].asArrayRef()
             : ArrayRef<shard::GridAxis>();
}

int64_t LocalBuilder::countParts(const Sharding &sharding, size_t dim) const {
  return getAxes(sharding, dim).empty()
             ? 1
             : shard::collectiveProcessGroupSize(
                   getAxes(sharding, dim),
                   shard::getGrid(op, sharding.getGridAttr(), symbols));
}

Value LocalBuilder::gather(Value part, const Sharding &sharding,
                           const Partners &partners) const {
  for (auto [dim, partner] : llvm::enumerate(partners)) {
    if (partner || countParts(sharding, dim) == 1)
      continue;
    auto whole = llvm::to_vector(getShape(part));
    whole[dim] = shard::gatherDimension(whole[dim], countParts(sharding, dim));
    part = shard::AllGatherOp::create(
        builder, op->getLoc(), cast<ShapedType>(part.getType()).clone(whole),
        sharding.getGrid(), getAxes(sharding, dim), part, APInt(64, dim));
  }
  return part;
}

Value LocalBuilder::slice(Value whole, const Sharding &sharding,
                          const Partners &partners) const {
  for (auto [dim, partner] : llvm::enumerate(partners))
    if (!partner && countParts(sharding, dim) > 1)
      whole = shard::AllSliceOp::create(
          builder, op->getLoc(), whole,
          shard::getGrid(op, sharding.getGridAttr(), symbols),
          getAxes(sharding, dim), dim);
  return whole;
}

static void setResultShape(Operation *op, ArrayRef<int64_t> shape) {
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    expand.setStaticOutputShape(shape);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    auto sizes = llvm::to_vector(slice.getStaticSizes());
    for (auto [size, partner] : llvm::zip_equal(sizes, findPartners(op)))
      size = partner ? shape[*partner] : size;
    slice.setStaticSizes(sizes);
  }
  op->getResult(0).setType(
      cast<ShapedType>(op->getResult(0).getType()).clone(shape));
}

/// A split dimension without a partner is gathered before the op, or sliced
/// after it.
static LogicalResult partitionOp(Operation *op, ArrayRef<Value> operands,
                                 ArrayRef<Sharding> operandShardings,
                                 const Sharding &resultSharding,
                                 IRMapping &mapping,
                                 SymbolTableCollection &symbols,
                                 OpBuilder &builder) {
  Partners partners = findPartners(op);
  LocalBuilder parts{op, symbols, builder};
  auto shape = llvm::to_vector(getShape(op->getResult(0)));
  Partners resultPartners(shape.size());
  for (auto [dim, partner] : llvm::enumerate(partners))
    if (partner)
      resultPartners[*partner] = dim;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    int64_t count = parts.countParts(resultSharding, dim);
    if (ShapedType::isDynamic(count) ||
        (count > 1 && (ShapedType::isDynamic(size) || size % count)))
      return op->emitOpError() << "has a result whose dimension " << dim
                               << " the ranks do not divide; give the grid and "
                                  "the tensor static sizes that do";
    if (resultPartners[dim] && ShapedType::isStatic(size))
      size /= count;
  }

  auto inputs = llvm::to_vector(operands);
  for (auto [input, sharding] : llvm::zip_equal(inputs, operandShardings))
    input = parts.gather(input, sharding, partners);
  Operation *local = builder.clone(*op, mapping);
  // The clone has the partitioned operands already, but the sizes of its slice
  // are read from the whole ones.
  local->setOperands(op->getOperands());
  setResultShape(local, shape);
  local->setOperands(inputs);

  mapping.map(op->getResult(0),
              parts.slice(local->getResult(0), resultSharding, resultPartners));
  return success();
}

namespace {
/// The loops are the result's dimensions, and then those of the source that
/// have no partner.
template <typename Op>
struct PartnerModel
    : shard::ShardingInterface::ExternalModel<PartnerModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector(getShape(op->getResult(0)).size() +
                           llvm::count(findPartners(op), std::nullopt),
                       utils::IteratorType::parallel);
  }

  SmallVector<AffineMap> getIndexingMaps(Operation *op) const {
    unsigned rank = getShape(op->getResult(0)).size(), loops = rank;
    auto targets = llvm::map_to_vector(
        findPartners(op), [&](std::optional<int64_t> partner) -> unsigned {
          return partner ? *partner : loops++;
        });
    auto maps = llvm::map_to_vector(op->getOperandTypes(), [&](Type type) {
      return AffineMap::getMultiDimMapWithTargets(
          loops, isa<TensorType>(type) ? targets : ArrayRef<unsigned>(),
          op->getContext());
    });
    maps.push_back(AffineMap::getMultiDimIdentityMap(loops, op->getContext())
                       .getMajorSubMap(rank));
    maps.back() =
        rank ? maps.back() : AffineMap::get(loops, 0, op->getContext());
    return maps;
  }

  LogicalResult partition(Operation *op, ArrayRef<Value> operands,
                          ArrayRef<Sharding> operandShardings,
                          ArrayRef<Sharding> resultShardings,
                          IRMapping &mapping, SymbolTableCollection &symbols,
                          OpBuilder &builder) const {
    return partitionOp(op, operands, operandShardings, resultShardings.front(),
                       mapping, symbols, builder);
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<PartnerModel<Ops>>(context), ...);
}

void registerShardingModels(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *context, AscendDialect *, shard::ShardDialect *) {
        attachWrapperModel(*context);
      });
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *,
                            shard::ShardDialect *) {
    attachModels<tensor::ExpandShapeOp, tensor::CollapseShapeOp,
                 tensor::ExtractSliceOp, tensor::PadOp, tensor::ConcatOp,
                 tensor::CastOp>(*context);
  });
}

} // namespace mlir::ascend
