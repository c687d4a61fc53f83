// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Counts the arithmetic that any kernel for a nest has to do, for the Roofline.

#include "LeastWork.h"

namespace mlir::ascend {

using enum NodeKind;

/// Skips what leaves the terms of a sum products: casts, scales, zero points.
static NodeId skipAdjustments(const Nest &nest, NodeId id) {
  while (nest[id].kind == Cast ||
         (llvm::is_contained({Add, Sub, Mul, And}, nest[id].kind) &&
          nest[nest[id].operands[1]].isScalar()))
    id = nest[id].operands[0];
  return id;
}

/// The multiply-adds in a cycle with which the Cube unit would sum `term`; 0
/// unless that is a product whose factors are both used more than once.
static double findCubeRate(const Nest &nest, ArrayRef<uint32_t> masks,
                           NodeId term, const Chip &chip) {
  if (nest[term].kind != Mul)
    return 0;
  double rate = INFINITY;
  for (NodeId factor : nest[term].operands) {
    std::optional<CubeMode> mode =
        getCubeMode(getElementKind(nest[skipAdjustments(nest, factor)].type),
                    /*hf32=*/false);
    if (!mode || masks[factor] == masks[term])
      return 0;
    rate = std::min<double>(rate, chip.getMacsPerCycle(*mode));
  }
  return rate;
}

VectorClass getVectorClass(NodeKind kind) {
  if (kind == Div)
    return VectorClass::Divide;
  if (kind == Rsqrt || kind == Rec)
    return VectorClass::Reciprocal;
  return kind >= Exp ? VectorClass::Transcendental : VectorClass::Simple;
}

void LeastWork::add(const Nest &nest, const Chip &chip) {
  std::vector<uint32_t> masks = nest.getMasks();
  std::vector<bool> isData(nest.nodes.size()), isOnCube(isData);
  for (auto [id, node] : llvm::enumerate(nest.nodes)) {
    isData[id] =
        llvm::is_contained({Load, Product, Extract, Carry}, node.kind) ||
        llvm::any_of(node.operands,
                     [&](NodeId operand) { return isData[operand]; });
    if (node.kind != Reduce ||
        cast<ReductionAttr>(node.attribute).getValue() != Reduction::Add)
      continue;
    NodeId term = skipAdjustments(nest, node.operands[0]);
    if (double rate = findCubeRate(nest, masks, term, chip)) {
      cubeCycles += nest.countElements(masks[term]) / rate;
      for (NodeId step = id; !isOnCube[term]; step = nest[step].operands[0])
        isOnCube[step] = true;
    }
  }
  for (auto [id, node] : llvm::enumerate(nest.nodes)) {
    if (!isData[id] || isOnCube[id] ||
        (node.kind < Compare && node.kind != Reduce && node.kind != Scan))
      continue;
    int64_t elements = nest.countElements(
                masks[node.kind == Reduce ? node.operands[0] : id]),
            bytes =
                getByteSize(getElementKind(nest[node.operands.back()].type));
    vectorCycles += elements /
                    chip.getVectorRate(getVectorClass(node.kind), bytes) /
                    chip.vector.issueWidth;
  }
}

} // namespace mlir::ascend
