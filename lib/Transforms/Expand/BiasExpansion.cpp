// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Converts a bias that the bias table cannot take in a launch of its own, as
// the vendor's operators do.

#include "Expand.h"
#include "Expansions.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

LaunchOp createWideningLaunch(LaunchOp user, Value source, Value target,
                              const Chip &chip) {
  // Another core takes as long to start as this many elements take.
  constexpr int64_t elementsOfCore = 4096;
  ExpansionBuilder builder(user, /*orders=*/false);
  int64_t total = cast<MemRefType>(source.getType()).getNumElements();
  // Both copies of a tile fit, and it is whole blocks.
  int64_t tile =
      std::min<int64_t>({total, elementsOfCore,
                         chip.getUsableBytes(MemorySpace::UB, false) /
                             kRepeatBytes * kBlockBytes});
  int64_t cores =
      std::min(ceilDiv(total, tile), chip.getCores(CoreKind::Vector));
  auto launch =
      LaunchOp::create(builder, TypeRange(), ValueRange(),
                       LaunchOp::Properties{.name = builder.getStringAttr(
                                                user.getName() + "_bias")});
  launch->setDiscardableAttrs(user->getDiscardableAttrDictionary());
  launch->setAttr(AscendDialect::kStagingAttr, builder.getUnitAttr());
  launch.setOpsAttr(builder.getStrArrayAttr(arith::ExtFOp::getOperationName()));
  builder.createBlock(&launch.getBodyRegion());
  Value core =
      builder
          .createBlock(&VectorOp::create(builder, cores).getBodyRegion(), {},
                       builder.getIndexType(), builder.getLoc())
          ->getArgument(0);
  OpFoldResult step = builder.getIndexAttr(tile),
               end = builder.getIndexAttr(total);
  Value first = builder.get(builder.compute<arith::MulIOp>(core, step)),
        last = builder.get(end);
  auto loop = scf::ForOp::create(
      builder, first, last, builder.get(builder.getIndexAttr(tile * cores)));
  builder.setInsertionPointToStart(loop.getBody());
  Value start = loop.getInductionVar();
  OpFoldResult size = builder.compute<arith::MinSIOp>(
      builder.compute<arith::SubIOp>(end, start), step);
  auto getWindows = [&](Value whole) {
    Value local = AllocOp::create(
        builder,
        getBufferType(tile, getElementTypeOrSelf(whole), MemorySpace::UB));
    Value global = memref::ReinterpretCastOp::create(
        builder, whole, OpFoldResult(start), ArrayRef(size),
        ArrayRef<OpFoldResult>(builder.getIndexAttr(1)));
    return std::pair(global,
                     builder.slice(local, 0, builder.getIndexAttr(0), size));
  };
  auto [input, narrow] = getWindows(source);
  auto [output, wide] = getWindows(target);
  CopyOp::create(builder, input, narrow);
  VCastOp::create(builder, narrow, wide, nullptr);
  CopyOp::create(builder, wide, output).setOnce(true);
  std::ignore = insertSync(launch, chip);
  return launch;
}

static MemRefType widen(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  return type.clone(type.getShape(), getAccumulatorType(type));
}

/// The same window of `wide` as `window` is of its own buffer.
static Value cloneViews(OpBuilder &builder, Value window, Value wide) {
  auto view = window.getDefiningOp<ViewLikeOpInterface>();
  if (!view)
    return wide;
  Value source = cloneViews(builder, view.getViewSource(), wide);
  Operation *clone = builder.clone(*view);
  clone->setOperand(0, source);
  clone->getResult(0).setType(widen(window));
  return clone->getResult(0);
}

/// Whether `load` fills the bias straight from a buffer in GM that the launch
/// leaves alone.
static bool loadsPlainBias(CopyOp load) {
  Value global = getRootBuffer(load.getSource());
  auto type = cast<MemRefType>(global.getType());
  auto launch = load->getParentOfType<LaunchOp>();
  bool isPlain =
      load.getNd2nz() && launch &&
      global.getParentRegion()->isAncestor(launch->getParentRegion()) &&
      type.hasStaticShape() && type.getLayout().isIdentity() &&
      type.getElementType() == getElementTypeOrSelf(load.getSource());
  if (isPlain)
    launch.walk([&](InstructionOpInterface op) {
      for (const BufferUse &use : getBufferUses(op))
        isPlain &= !use.writes || getRootBuffer(use.memref) != global;
    });
  return isPlain;
}

FailureOr<AllocOp> widenBias(CopyOp copy, const Chip &chip) {
  Value staging = getRootBuffer(copy.getSource());
  SmallVector<Value> views = {staging};
  SmallVector<CopyOp> loads;
  bool isPlain = staging.getDefiningOp<AllocOp>() != nullptr;
  for (size_t index = 0; index < views.size(); ++index) {
    for (Operation *user : views[index].getUsers()) {
      auto move = dyn_cast<CopyOp>(user);
      if (isa<ViewLikeOpInterface>(user))
        views.push_back(user->getResult(0));
      else if (move && loadsPlainBias(move))
        loads.push_back(move);
      else
        isPlain &=
            isa<memref::DimOp>(user) ||
            (move && getSpace(move.getTarget().getType()) == MemorySpace::BT &&
             move.getTarget().getType().getElementType().isF32());
    }
  }
  if (!isPlain)
    return emitError(copy.getLoc())
           << "the bias table of " << chip.name << " takes no "
           << getElementTypeOrSelf(staging)
           << ", and this bias cannot be converted before the launch; give it "
              "a buffer of its own in L1 that is loaded from GM, or make it "
              "f32";
  DenseMap<Value, Value> widened;
  for (CopyOp load : loads) {
    Value global = getRootBuffer(load.getSource()), &wide = widened[global];
    auto launch = load->getParentOfType<LaunchOp>();
    OpBuilder builder(launch);
    if (!wide) {
      wide = memref::AllocOp::create(builder, launch.getLoc(), widen(global));
      createWideningLaunch(launch, global, wide, chip);
    }
    builder.setInsertionPoint(load);
    load.getSourceMutable().assign(cloneViews(builder, load.getSource(), wide));
  }
  for (Value view : views)
    view.setType(widen(view));
  return staging.getDefiningOp<AllocOp>();
}

} // namespace mlir::ascend
