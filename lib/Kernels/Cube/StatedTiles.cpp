// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the tilings of a product that come nearest to a user's tile loops.

#include "Kernels/Cube/CubeKernel.h"

namespace mlir::ascend {

/// The sides that a tile may be cut down to: its own, and its halves, quarters
/// and so on.
static SmallVector<int64_t> listParts(int64_t side, int64_t unit) {
  // Smaller parts would only add transfers, and larger ones leave L0C no room
  // for the other side.
  constexpr int64_t least = 64, most = 512;
  SmallVector<int64_t> parts;
  for (; side > most; side = roundUp(ceilDiv(side, 2), unit)) {
  }
  parts.push_back(side);
  while (parts.back() >= 2 * std::max(least, unit))
    parts.push_back(roundUp(ceilDiv(parts.back(), 2), unit));
  return parts;
}

SmallVector<Tiling> CubeKernel::adopt(const Tiling &stated) const {
  auto fits = [&](const Tiling &fixed) {
    TilingRequest request{fixed};
    CubeSpace space = getSpace(request);
    return !llvm::errorToBool(space.checkFixed()) &&
           space.isLegal(
               space.complete(space.withFixed({kFractalRows, space.unit})));
  };
  if (!stated.contains("tm"))
    return {{}};

  int64_t columnUnit = std::max(kFractalRows, problem.stripWidth);
  int64_t rows = roundUp(std::min(stated.at("tm"), problem.m),
                         problem.getRowUnit()),
          columns = roundUp(std::min(stated.at("tn"), problem.n), columnUnit);
  SmallVector<Tiling> choices = {{{"tm", rows}, {"tn", columns}}};
  if (!fits(choices.front())) {
    // A side that the loops do not cut is left to the search.
    bool cutsRows = rows < problem.m, cutsColumns = columns < problem.n;
    choices.clear();
    for (int64_t tm : listParts(rows, problem.getRowUnit())) {
      for (int64_t tn : listParts(columns, columnUnit)) {
        Tiling part;
        if (cutsRows)
          part["tm"] = tm;
        if (cutsColumns)
          part["tn"] = tn;
        bool isWithinEarlier = cutsRows && cutsColumns &&
                               llvm::any_of(choices, [&](const Tiling &other) {
                                 return other.at("tn") >= tn;
                               });
        if (!isWithinEarlier && fits(part))
          addOnce(choices, part);
      }
    }
    if (choices.empty())
      choices.emplace_back();
  }

  for (Tiling &choice : choices) {
    auto tryValue = [&](const char *key, int64_t value) {
      choice[key] = value;
      return fits(choice) || !choice.erase(key);
    };
    for (const char *key : {"splitk", "order", "swizzle"})
      if (stated.contains(key))
        tryValue(key, stated.at(key));
    if (int64_t cores = getFixed(stated, "cores", INT64_MAX);
        cores < chip.cubeCores)
      tryValue("cores", cores);
    for (auto [key, unit] :
         {std::pair("tk1", problem.kUnit), {"tk0", getKUnit(problem.element)}})
      for (int64_t length = getFixed(stated, key, 0);
           length && !tryValue(key, roundUp(length, unit));)
        length = length > unit ? ceilDiv(length, 2) : 0;
  }
  return choices;
}

} // namespace mlir::ascend
