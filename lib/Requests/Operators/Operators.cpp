// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds operators by name.

#include "Operators.h"
#include "Support/Spelling.h"

namespace mlir::ascend::request {

static const Operators &getOperators() {
  static const Operators all = [] {
    Operators joined;
    for (auto get :
         {getProductOperators, getAttentionOperators, getImageOperators,
          getElementwiseOperators, getRowOperators, getMovementOperators,
          getSelectionOperators, getCollectiveOperators})
      llvm::append_range(joined, get());
    return joined;
  }();
  return all;
}

/// Without case, underscores, and the endings that name a version or a core.
static std::string getStem(StringRef name) {
  std::string lower = name.lower();
  std::erase(lower, '_');
  StringRef stem = lower;
  stem.consume_back("aicore");
  StringRef unversioned = stem.rtrim("0123456789");
  return (unversioned != stem && unversioned.consume_back("v") ? unversioned
                                                               : stem)
      .str();
}

const Operator *findOperator(StringRef name, Problems &problems) {
  static const llvm::StringMap<const Operator *> byStem = [] {
    llvm::StringMap<const Operator *> map;
    for (const Operator &op : getOperators())
      for (StringRef spelling : llvm::split(op.names, ' '))
        map[getStem(spelling)] = &op;
    return map;
  }();
  if (const Operator *op = byStem.lookup(getStem(name)))
    return op;
  std::vector<std::string> names;
  for (ArrayRef<StringRef> spellings : listOperators())
    names.insert(names.end(), spellings.begin(), spellings.end());
  if (name.empty())
    problems.fail("op_name",
                  "it is missing; give an operator such as \"MatMul\"");
  problems.fail("op_name",
                "unknown operator '{0}'; did you mean '{1}'? `ascend-model "
                "list` shows all",
                name, findNearest(name.take_front(100), names));
  return nullptr;
}

std::vector<SmallVector<StringRef>> listOperators() {
  std::vector<SmallVector<StringRef>> names;
  for (const Operator &op : getOperators())
    op.names.split(names.emplace_back(), ' ');
  llvm::sort(names);
  return names;
}

} // namespace mlir::ascend::request
