// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A group of tensor ops as one loop nest: an expression over strided loads.

#ifndef ASCEND_KERNELS_NEST_NEST_H
#define ASCEND_KERNELS_NEST_NEST_H

#include "ascend/Dialect/Ascend.h"
#include "llvm/Support/Error.h"

namespace mlir::ascend {

/// The ops of one kernel, in program order.
struct OpGroup {
  SetVector<Operation *> ops;
  /// The results that are needed outside.
  SmallVector<Value> outputs;

  bool contains(Value value) const {
    return ops.contains(value.getDefiningOp());
  }
  /// The op that decides the kind of kernel; null for plain vector work.
  Operation *findLeadOp() const;
  /// The values that the ops take from outside, but for scalar constants.
  SetVector<Value> getInputs() const;
  /// The input in whose buffer the one output is made; null if there is none.
  Value findOverwrittenInput() const;
};

/// `offset`, plus each loop's index times its coefficient, plus run-time
/// indices.
struct LinearIndex {
  int64_t offset = 0;
  SmallVector<int64_t, 6> coefficients;
  SmallVector<std::pair<Value, int64_t>, 0> symbols;

  static LinearIndex getConstant(size_t loops, int64_t value) {
    return {value, SmallVector<int64_t, 6>(loops)};
  }
  LinearIndex &add(const LinearIndex &other, int64_t factor = 1);
  /// A bit for each loop that it depends on.
  uint32_t getMask() const;
  bool runsBackwards() const {
    return llvm::any_of(coefficients, [](int64_t c) { return c < 0; });
  }
  bool operator==(const LinearIndex &) const = default;
};

/// A dimension of a tensor that several loops slide along, or that is padded.
struct Axis {
  LinearIndex index;
  int64_t stride = 0, size = 0;
  bool isPadded = false;
  /// A computed index picks among its elements, so a tile needs them all.
  bool isWhole = false;

  bool operator==(const Axis &) const = default;
};

using NodeId = uint32_t;

enum class NodeKind : uint8_t {
  /// `attribute`.
  Constant,
  /// `source`, a scalar of the host.
  Scalar,
  /// The value of `linear`.
  Index,
  /// Element `linear` of `source`, moved along `axes`; `attribute` outside
  /// them.
  Load,
  /// Element `linear` of the Cube op's result.
  Product,
  /// Element `linear` of `source`, moved along each of `axes` by its index plus
  /// one operand. Legalising makes it a Gather or a Lookup.
  Extract,
  /// Element `linear` plus the operand of `source`, within `axes[0].size`.
  Gather,
  /// What a Load would bring, left in UB as it comes, in the type `attribute`
  /// if there is one. An operand moves its one axis, as in a Gather.
  Table,
  /// An element of the Table in operand 0. The others index its whole axes; in
  /// a schedule, one gives the offset in UB.
  Lookup,
  /// Counts along one loop within a tile: from 0, or with a coefficient of -1
  /// up to 0.
  Lane,
  /// The running sum of the operand along the reduction loop.
  Scan,
  /// The operand, combined over the reduction loops as `attribute` says.
  Reduce,
  /// A value that starts as the operand and is updated at each reduction step.
  Carry,
  /// The last value of the Carry in operand 0, which operand 1 updates.
  Fold,
  /// The operand, spread over the loops of `linear` as well.
  Copy,
  // One vector instruction each. Cast and Compare have an `attribute`.
  Cast,
  Bitcast,
  Compare,
  Select,
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  ShrU,
  Abs,
  Exp,
  Ln,
  Sqrt,
  Rsqrt,
  Rec
};

struct Node {
  NodeKind kind = NodeKind::Constant;
  Type type;
  SmallVector<NodeId, 3> operands;
  Attribute attribute;
  Value source;
  LinearIndex linear;
  SmallVector<Axis, 0> axes;

  bool isScalar() const {
    return kind == NodeKind::Constant || kind == NodeKind::Scalar;
  }
  /// Whether a transfer brings it into UB.
  bool isFetched() const {
    using enum NodeKind;
    return kind == Load || kind == Product || kind == Gather || kind == Table;
  }
  /// The value of a Constant.
  std::optional<double> getNumber() const;
  bool operator==(const Node &) const = default;
};

struct Nest {
  struct Loop {
    int64_t size = 1;
    bool isReduction = false;
    /// The dimension that it is, or is part of, in the shape that the nest
    /// began with.
    unsigned origin = 0;
    /// Each tile covers all of it, or just one step.
    bool isWhole = false, isStepwise = false;
  };
  struct Store {
    NodeId node;
    Value target;
    LinearIndex linear;
    /// For a scatter: where each row starts. `linear` is the step along it.
    std::optional<NodeId> offsets;
    bool adds = false;
  };

  SmallVector<Loop> loops;
  /// Operands come before their users.
  std::vector<Node> nodes;
  SmallVector<Store, 1> stores;
  /// It reads or overwrites bytes that an earlier nest of the kernel wrote.
  bool followsBarrier = false;
  /// How many of the last loops lie in UB as one row, without padding. All but
  /// the first of them are whole.
  unsigned rowLoops = 1;
  /// If not zero, the stores fill rows of this length together.
  int64_t joinedRow = 0;
  /// If not zero, the length of a tile along the last loop, where UB allows it.
  int64_t tileWidth = 0;
  /// A store with gaps may load what lies in them, and write it back.
  bool mayRewriteGaps = false;

  const Node &operator[](NodeId id) const { return nodes[id]; }
  uint32_t getReductionMask() const;
  uint32_t getRowMask() const {
    return llvm::maskTrailingOnes<uint32_t>(rowLoops)
           << (loops.size() - rowLoops);
  }
  /// The index that counts along `loop` by `step`.
  LinearIndex getCounter(size_t loop, int64_t step = 1) const;
  /// The least and the greatest value of `linear`, without its symbols.
  std::pair<int64_t, int64_t> getRange(const LinearIndex &linear) const;
  /// Every index of its nodes and stores.
  SmallVector<LinearIndex *> getLinearIndices();
  /// Keeps the loops of `order`, in that order.
  void permuteLoops(ArrayRef<size_t> order);
  /// For each node, a bit for each loop that its value depends on.
  std::vector<uint32_t> getMasks() const;
  /// Skips casts from one float type to another.
  NodeId skipFloatCasts(NodeId id) const;
  bool has(NodeKind kind) const;
  /// Whether a value has elements of 4 bits.
  bool hasHalfBytes() const;
  /// The iterations of the loops in `mask`. Saturates on overflow.
  int64_t countElements(uint32_t mask = UINT32_MAX) const;

  void removeDeadNodes();
  /// Drops loops of size 1 and joins those that every access treats as one.
  /// With `reorder`, loops of different origin may join, and go in memory
  /// order.
  void simplifyLoops(bool reorder);
  /// Writes text that is equal for nests that cost the same.
  void printSignature(raw_ostream &os, const SetVector<Value> &inputs) const;
};

/// A loop to cut in two, and the size of its inner part.
using LoopCut = std::optional<std::pair<size_t, int64_t>>;

/// The index along each dimension of `shape`, if all are linear. Sets `cut` if
/// that is empty and finer loops may help.
std::optional<SmallVector<LinearIndex>> splitIndex(const LinearIndex &element,
                                                   ArrayRef<int64_t> shape,
                                                   ArrayRef<Nest::Loop> loops,
                                                   LoopCut &cut);

/// The index of each of the first `rank` dimensions that `loops` are parts of.
SmallVector<LinearIndex> getOriginIndices(ArrayRef<Nest::Loop> loops,
                                          size_t rank);

void applyCut(SmallVectorImpl<Nest::Loop> &loops,
              std::pair<size_t, int64_t> cut);

/// The nests that compute the outputs of a group without a Cube op: one, or one
/// for each piece of a concatenation.
llvm::Expected<SmallVector<Nest, 1>> buildVectorNests(const OpGroup &group);

/// One nest for all pieces of a concatenation whose rows are short, if the
/// group ends in one.
std::optional<Nest> buildJoinedNest(const OpGroup &group);

/// The nest that takes `product`, seen as `shape`, to the group's outputs.
llvm::Expected<Nest> buildEpilogueNest(const OpGroup &group, Value product,
                                       ArrayRef<int64_t> shape);

/// The nest that gives each element of `value`, seen as `shape`. Its one store
/// is to `value`.
llvm::Expected<Nest> buildValueNest(const OpGroup &group, Value value,
                                    ArrayRef<int64_t> shape);

/// The instruction of a node that computes.
std::optional<Mnemonic> findMnemonic(NodeKind kind);

/// Rewrites a nest so that each node is one tile op, in a type that suits
/// `chip`.
Nest legalize(const Nest &nest, const Chip &chip);

/// Makes each Extract a Gather from GM, or a Lookup in UB.
Nest chooseGathers(const Nest &nest, const Chip &chip);

/// Spreads each operand over the loops that its user has in a packed row.
Nest spreadOverRows(const Nest &nest);

/// Rows of fewer bytes waste most of a repeat, and of a request.
inline constexpr int64_t kShortRowBytes = 256;
/// The most of UB that the tables of a nest take, in one copy.
inline constexpr int64_t kTableBytes = 64 << 10;

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_NEST_NEST_H
