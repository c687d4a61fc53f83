// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a module in another float type than it was written in.

#include "Conversion/Common/LoweringStep.h"
#include "Import.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ascend {

/// A finite value stays finite, as frameworks keep the fill value of a mask.
static APFloat convert(APFloat value, FloatType type) {
  bool wasFinite = value.isFinite(), losesInfo = false;
  (void)value.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                      &losesInfo);
  return wasFinite && value.isInfinity()
             ? APFloat::getLargest(type.getFloatSemantics(), value.isNegative())
             : value;
}

static Attribute convert(ElementsAttr elements, FloatType type) {
  auto dense = dyn_cast<DenseElementsAttr>(elements);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements)) {
    bool isSplat = false;
    if (!DenseElementsAttr::isValidRawBuffer(resource.getType(),
                                             resource.getData(), isSplat))
      return DenseResourceElementsAttr::get(resource.getType().clone(type),
                                            resource.getRawHandle());
    dense = DenseElementsAttr::getFromRawBuffer(resource.getType(),
                                                resource.getData());
  }
  if (!dense)
    return elements;
  return dense.mapValues(type, [&](const APFloat &value) {
    return convert(value, type).bitcastToAPInt();
  });
}

/// Mends a cast whose two types no longer differ in the way that it says.
static void mendCast(Operation *op) {
  Value value = op->getOperand(0);
  Type target = op->getResult(0).getType();
  auto getWidth = [](Type type) {
    return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  };
  unsigned from = getWidth(value.getType()), to = getWidth(target);
  if (isa<arith::ExtFOp>(op) ? from < to : from > to)
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (from == to && value.getType() != target) {
    auto shaped = dyn_cast<ShapedType>(target);
    value =
        arith::ExtFOp::create(builder,
                              shaped ? Type(shaped.clone(builder.getF32Type()))
                                     : builder.getF32Type(),
                              value);
  }
  if (getWidth(value.getType()) > to)
    value = arith::TruncFOp::create(builder, target, value);
  else if (value.getType() != target)
    value = arith::ExtFOp::create(builder, target, value);
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

/// Bits mean what they did in the type that was written.
static void mendBitcast(arith::BitcastOp bitcast, FloatType written,
                        FloatType now) {
  Type source = bitcast.getIn().getType(), target = bitcast.getType();
  if (isa<ShapedType>(target) ||
      source.getIntOrFloatBitWidth() == target.getIntOrFloatBitWidth())
    return;
  OpBuilder builder(bitcast);
  auto convertTo = [&](Value value, Type type) {
    return convertScalarToDtype(builder, bitcast.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  if (source == now)
    return bitcast.getInMutable().set(convertTo(bitcast.getIn(), written));
  bitcast.getResult().setType(written);
  builder.setInsertionPointAfter(bitcast);
  Value converted = convertTo(bitcast, now);
  bitcast.getResult().replaceAllUsesExcept(converted,
                                           converted.getDefiningOp());
}

void changeFloatType(ModuleOp module, FloatType from, FloatType to) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType type) -> std::optional<Type> {
    return type == from ? to : type;
  });
  replacer.addReplacement([&](FloatAttr value) -> std::optional<Attribute> {
    return value.getType() == from
               ? FloatAttr::get(to, convert(value.getValue(), to))
               : value;
  });
  replacer.addReplacement(
      [&](ElementsAttr elements) -> std::optional<Attribute> {
        return elements.getElementType() == from ? convert(elements, to)
                                                 : elements;
      });
  module.walk([&](Operation *op) {
    op->removeAttr(AscendDialect::kLatencyAttr);
    bool holdsData =
        op->hasTrait<OpTrait::ConstantLike>() || isa<SymbolOpInterface>(op);
    replacer.replaceElementsIn(op, holdsData, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
  });
  module.walk([&](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      mendCast(op);
    else if (auto bitcast = dyn_cast<arith::BitcastOp>(op))
      mendBitcast(bitcast, from, to);
  });
}

static bool usesF64(func::FuncOp function) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  bool uses = llvm::any_of(function.getArgumentTypes(), isF64);
  // The host's own arithmetic does not count.
  function.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      uses |=
          isF64(type) &&
          (isa<TensorType>(type) ||
           (isa<linalg::LinalgOp>(op->getParentOp()) && op->getNumOperands()));
  });
  return uses;
}

#define GEN_PASS_DEF_ASCENDSETPRECISIONPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendSetPrecisionPass
    : WithOptions<impl::AscendSetPrecisionPassBase<AscendSetPrecisionPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module,
                            ArrayRef<func::FuncOp> functions) override {
    Builder types(module.getContext());
    if (const auto *user = llvm::find_if(functions, usesF64);
        user != functions.end()) {
      noteLackingType(func::FuncOp(*user).getLoc(), "f64 is computed as f32");
      changeFloatType(module, types.getF64Type(), types.getF32Type());
    }
    bool isF16 = options.precision == Precision::F16;
    if (functions.empty() || (!isF16 && options.precision != Precision::BF16))
      return success();
    if (module.walk([](LaunchOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return emitError(module.getLoc(), "precision cannot change the types of "
                                        "a module that holds tile programs");
    changeFloatType(module, types.getF32Type(),
                    isF16 ? types.getF16Type() : types.getBF16Type());
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
