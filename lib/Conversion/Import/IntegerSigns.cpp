// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes integers signless. The ops that read them say how they take the sign.

#include "Import.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ascend {

static bool hasSign(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer && !integer.isSignless();
}

static Type dropSign(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

bool dropIntegerSigns(ModuleOp module) {
  if (!module
           .walk([](Operation *op) {
             bool found = llvm::any_of(op->getOperandTypes(), hasSign) ||
                          llvm::any_of(op->getResultTypes(), hasSign);
             return found ? WalkResult::interrupt() : WalkResult::advance();
           })
           .wasInterrupted())
    return false;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) { return dropSign(type); });
  replacer.addReplacement([](ElementsAttr elements) -> Attribute {
    if (!hasSign(elements.getType()))
      return elements;
    Type element = dropSign(elements.getElementType());
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
      return DenseResourceElementsAttr::get(resource.getType().clone(element),
                                            resource.getRawHandle());
    auto dense = dyn_cast<DenseElementsAttr>(elements);
    return dense ? dense.bitcast(element) : Attribute(elements);
  });
  module.walk([&](Operation *op) {
    bool holdsData =
        op->hasTrait<OpTrait::ConstantLike>() || isa<SymbolOpInterface>(op);
    replacer.replaceElementsIn(op, holdsData, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
  });
  module.walk([](Operation *op) {
    if (isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op) &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  return true;
}

} // namespace mlir::ascend
