// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds a product's tilings for CATLASS and Ascend C.

#include "LibraryTilings.h"
#include "Kernels/Cube/CubeKernel.h"

namespace mlir::ascend {

static Attribute findOne(const KernelPlan &plan, const TimedTiling &chosen,
                         TilingSearch &search, Library library) {
  Builder builder(plan.group.ops.front()->getContext());
  if (!getKind(plan).isInLibraries)
    return builder.getStringAttr(getKind(plan).libraryLack);
  llvm::Expected<TimedTiling> found =
      search.findForLibrary(plan, chosen, library);
  if (!found)
    return builder.getStringAttr(llvm::toString(found.takeError()));
  if (found->tiling != chosen.tiling && !std::isfinite(found->us))
    return builder.getStringAttr("it would take too long to simulate");
  TilingRequest request;
  int64_t accumulators =
      static_cast<const CubeKernel &>(plan).getSpace(request).countAccumulators(
          CubeTiles::from(found->tiling));
  NamedAttrList entries;
  entries.append("tiling", toAttribute(found->tiling, builder.getContext()));
  entries.append("accumulators", builder.getI64IntegerAttr(accumulators));
  if (found->tiling != chosen.tiling)
    entries.append("us", builder.getF64FloatAttr(found->us));
  return entries.getDictionary(builder.getContext());
}

DictionaryAttr findLibraryTilings(const KernelPlan &plan,
                                  const TimedTiling &chosen,
                                  TilingSearch &search) {
  if (!getKind(plan).isInLibraries && getKind(plan).libraryLack.empty())
    return nullptr;
  NamedAttrList entries;
  for (Library library : {Library::Catlass, Library::AscendC})
    entries.append(getName(library), findOne(plan, chosen, search, library));
  return entries.getDictionary(plan.group.ops.front()->getContext());
}

} // namespace mlir::ascend
