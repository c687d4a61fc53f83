// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps with an op the tiles that a user's loops cut it into.

#include "Conversion/Common/TileNests.h"

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ascend {

static constexpr StringLiteral kNest = AscendDialect::kNestAttr;
static constexpr const char *kNumber = "number";

static DictionaryAttr findEntries(Location loc) {
  DictionaryAttr entries;
  loc->walk([&](Location part) {
    if (auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(part))
      entries = fused.getMetadata().getAs<DictionaryAttr>(kNest);
    return entries ? WalkResult::interrupt() : WalkResult::advance();
  });
  return entries;
}

static Location attach(Attribute entries, Location loc) {
  MLIRContext *context = loc.getContext();
  return FusedLoc::get(
      context, loc,
      DictionaryAttr::get(context, NamedAttribute(kNest, entries)));
}

std::optional<TileNest> TileNest::find(Operation *op) {
  DictionaryAttr entries = findEntries(op->getLoc());
  if (!entries)
    return std::nullopt;
  Tiling tiles = toTiling(entries);
  int64_t number = tiles[kNumber];
  tiles.erase(kNumber);
  return TileNest{number, std::move(tiles)};
}

Location TileNest::attachTo(Location loc) const {
  Tiling entries = tiles;
  entries[kNumber] = number;
  return attach(toAttribute(entries, loc.getContext()), loc);
}

void writeNestAttributes(Operation *root) {
  root->walk<WalkOrder::PreOrder>([](Operation *op) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (isa<LaunchOp>(op) || (kernel && kernel.getTiling()))
      return WalkResult::skip();
    if (DictionaryAttr entries = findEntries(op->getLoc());
        entries &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      op->setAttr(kNest, entries);
    return WalkResult::advance();
  });
}

void readNestAttributes(Operation *root) {
  root->walk([](Operation *op) {
    if (Attribute entries = op->removeAttr(kNest))
      op->setLoc(attach(entries, op->getLoc()));
  });
}

} // namespace mlir::ascend
