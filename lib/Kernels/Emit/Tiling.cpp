// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Converts and checks tilings.

#include "KernelPlan.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

StringRef getName(Library library) {
  return library == Library::Catlass   ? "catlass"
         : library == Library::AscendC ? "ascend_c"
                                       : "";
}

void SearchOptions::setMode(StringRef mode) {
  for (Library named : {Library::Catlass, Library::AscendC})
    if (mode == getName(named))
      return (void)(library = named);
  vendor = mode == "vendor";
  exhaustive = mode == "exhaustive";
}

std::string SearchOptions::describeModes() const {
  StringRef effort = vendor ? "vendor" : exhaustive ? "exhaustive" : "best";
  if (library == Library::None)
    return effort.str();
  return (vendor || exhaustive ? effort.str() + "," : "") +
         getName(library).str();
}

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

} // namespace mlir::ascend
