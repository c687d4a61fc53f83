// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Cuts whole tensors into the parts that ranks hold, and joins those again.

#include "Shards.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

/// Empty if the map does not fold, as with a division by zero.
static SmallVector<int64_t> getOffsets(Attribute stated, int64_t rank) {
  SmallVector<Attribute> folded;
  if (failed(cast<AffineMapAttr>(stated).getValue().constantFold(
          Builder(stated.getContext()).getIndexAttr(rank), folded)))
    return {};
  return llvm::map_to_vector(folded, [](Attribute offset) {
    return std::min<int64_t>(cast<IntegerAttr>(offset).getInt(), INT32_MAX);
  });
}

SmallVector<int64_t> Shards::getWholeShape(ArrayRef<int64_t> part,
                                           Attribute stated, int64_t ranks) {
  SmallVector<int64_t> whole(part);
  for (int64_t rank = 0; rank < ranks; ++rank)
    for (auto [size, own, offset] :
         llvm::zip(whole, part, getOffsets(stated, rank)))
      size = std::max(size, offset + own);
  return whole;
}

llvm::Expected<Shards> Shards::get(ArrayRef<int64_t> whole,
                                   ArrayRef<int64_t> part, Attribute stated,
                                   int64_t ranks) {
  Shards shards;
  shards.whole.assign(whole);
  shards.part.assign(part);
  shards.box.assign(whole.size() > part.size(), 1);
  shards.box.append(part.begin(), part.end());
  size_t split = llvm::mismatch(whole, shards.box).first - whole.begin();
  SmallVector<int64_t> covered = shards.box;
  bool fits = true;
  for (int64_t rank = 0; rank < ranks; ++rank) {
    SmallVector<int64_t> &offsets =
        shards.offsets.emplace_back(shards.box.size());
    if (stated && whole.size() == part.size() && whole != part)
      offsets = getOffsets(stated, rank);
    else if (split < std::min(whole.size(), offsets.size()))
      offsets[split] = rank * shards.box[split];
    fits &= offsets.size() == covered.size() &&
            llvm::all_of(offsets, [](int64_t offset) { return offset >= 0; });
    for (auto [size, own, offset] : llvm::zip(covered, shards.box, offsets))
      size = std::max(size, offset + own);
  }
  if (!fits || ArrayRef(covered) != whole)
    return makeError("{0} parts of [{1}] do not make up [{2}]; say where each "
                     "lies with ascend.shard",
                     ranks, llvm::make_range(part.begin(), part.end()),
                     llvm::make_range(whole.begin(), whole.end()));
  return shards;
}

Array Shards::cut(const Array &array, int64_t rank) const {
  return whole == part ? array : array.slice(offsets[rank], box).reshape(part);
}

llvm::Expected<Array> Shards::join(ArrayRef<const Array *> parts) const {
  llvm::Expected<Array> joined = Array::create(
      RankedTensorType::get(whole, parts.front()->getElementType()));
  for (size_t rank = 0; joined && rank < parts.size(); ++rank) {
    size_t first = llvm::find(offsets, offsets[rank]) - offsets.begin();
    if (parts[first]->bytes != parts[rank]->bytes)
      return makeError(
          "ranks {0} and {1} should hold the same values, but differ", first,
          rank);
    joined->insert(offsets[rank], parts[rank]->reshape(box));
  }
  return joined;
}

} // namespace mlir::ascend
