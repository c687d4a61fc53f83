// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ops of a function, grouped into what will be kernels.

#ifndef ASCEND_CONVERSION_FUSION_GROUPS_H
#define ASCEND_CONVERSION_FUSION_GROUPS_H

#include "Kernels/Search/KernelKinds.h"
#include <deque>

namespace mlir::ascend {

/// Some ops that can be one kernel.
struct PlannedOps {
  OpGroup body;
  SetVector<Value> inputs;
  /// That of the first equal ops, which all share.
  const KernelPlan *plan = nullptr;
};

/// Its plan is null once it has been merged into another.
struct Group : PlannedOps {
  /// The last op. The kernel takes its place.
  Operation *root = nullptr;
  bool isLayout = false;

  bool isSetup() const { return root->hasAttr(AscendDialect::kSetupAttr); }
  bool isOnCube() const { return body.findLeadOp(); }
};

/// Starts with one group for each op whose result is needed in memory. Views
/// and constants belong to every group that reads through them.
class Groups {
public:
  Groups(func::FuncOp function, const Chip &chip, bool skipSetup);

  /// Plans the kernel of `root` and `others`, with as many views as it can
  /// take.
  llvm::Expected<PlannedOps> plan(Operation *root,
                                  ArrayRef<Operation *> others = {});
  /// Creates the groups.
  void populate();

  /// In program order.
  SmallVector<Group *> getGroups();
  /// The groups that make the inputs of `consumer`.
  SetVector<Group *> getProducers(const Group &consumer) const;
  /// The kernel that would do the work of both, or why there is none.
  llvm::Expected<PlannedOps> planMerge(const Group &producer,
                                       const Group &consumer);
  void merge(Group &producer, Group &consumer, PlannedOps merged);

  /// Replaces the ops by `ascend.kernel`s.
  void outline();

private:
  llvm::Expected<PlannedOps> planOnce(OpGroup body);
  void number(Operation *op);
  void needOperands(Operation *user);
  void need(Value value);
  void createGroup(Operation *root);
  OpGroup absorb(Operation *root, ArrayRef<Operation *> others,
                 ArrayRef<Operation *> cuts) const;
  bool floats(Operation *op, Operation *root) const;
  bool isHostView(Operation *op) const;
  /// Whether an op after `from`, and before position `end`, overwrites
  /// `tensor`.
  bool isOverwritten(Value tensor, Operation *from, int64_t end) const;
  void sort(OpGroup &group) const;

  func::FuncOp function;
  const Chip &chip;
  bool skipSetup;
  /// Every op outside kernels and scalar bodies, in program order.
  DenseMap<Operation *, int64_t> positions;
  SmallVector<Operation *> ops, worklist;
  DenseSet<Operation *> requested;
  /// The root of the layout conversion that each op is part of.
  DenseMap<Operation *, Operation *> conversions;
  /// The positions of the ops that overwrite each tensor.
  DenseMap<Value, SmallVector<int64_t, 1>> updates;
  std::deque<Group> groups;
  /// By fingerprint: the plan, or why there is none.
  std::map<uint64_t, std::pair<std::unique_ptr<KernelPlan>, std::string>> plans;
  DenseMap<Value, Group *> producers;
  DenseMap<Value, SetVector<Group *>> consumers;
  /// The first place at which something other than a group needs a value.
  DenseMap<Value, int64_t> firstHostUse;
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_FUSION_GROUPS_H
