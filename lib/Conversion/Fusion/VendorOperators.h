// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the ops that the vendor's library runs as one operator.

#ifndef ASCEND_LIB_CONVERSION_FUSION_VENDOROPERATORS_H
#define ASCEND_LIB_CONVERSION_FUSION_VENDOROPERATORS_H

#include "Groups.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::ascend {

/// An export takes a softmax, a norm, an activation or a rotary embedding apart
/// into branches that start at one tensor and meet again. Such a region is an
/// operator, with the casts, the weights and the gate around it.
class VendorOperators {
public:
  /// No groups have been merged yet.
  explicit VendorOperators(Groups &groups);

  /// Whether the two belong to one operator.
  bool joins(const Group &producer, const Group &consumer) const;

private:
  void findRegion(Value source);
  /// Whether `input` is a weight or a scale beside `main`, and no activation.
  bool isSideInput(Value input, Value main) const;
  bool continues(Group &producer, Group &consumer) const;
  /// Whether the operator of `group` has a scalar op of one of these types.
  template <typename... Ops>
  bool computes(Group &group) const;
  bool reduces(Group &group) const;

  DenseMap<Value, SmallVector<Group *, 2>> readers;
  DenseSet<Value> activations;
  DenseMap<const Group *, size_t> positions;
  llvm::EquivalenceClasses<const Group *> operators;
};

} // namespace mlir::ascend

#endif // ASCEND_LIB_CONVERSION_FUSION_VENDOROPERATORS_H
