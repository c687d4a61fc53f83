// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which values of a kernel follow from data, and what is known of that data.

#ifndef ASCEND_ANALYSIS_TRANSLATE_LOADEDVALUES_H
#define ASCEND_ANALYSIS_TRANSLATE_LOADEDVALUES_H

#include "ValueLowering.h"

namespace mlir::ascend {

/// A value is opaque if it follows from a load whose result is not known while
/// the kernel is translated. With data, that is every load.
class LoadedValues {
public:
  LoadedValues(LaunchOp launch, const ValueLowering &host, bool hasData);

  bool isOpaque(Value value) const { return opaque.contains(value); }
  /// What the load's buffer holds, by offset, if that is known.
  ArrayRef<int64_t> getTable(LoadOp load) const;

  /// Without data, the first load whose value would decide the time, and what
  /// to do about it.
  std::optional<std::pair<LoadOp, std::string>> missing;

private:
  void spread(LoadOp load, bool hasData);

  DenseSet<Value> opaque;
  DenseMap<Operation *, SmallVector<int64_t>> tables;
};

/// The contents of a constant, or those that a global starts with.
ElementsAttr getInitialContents(Value buffer);

/// Puts the option `values`, as in `arg1:128,arg2:3/5/8`, on the arguments of
/// the functions in `module`.
LogicalResult applyValuesOption(ModuleOp module, StringRef text);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_TRANSLATE_LOADEDVALUES_H
