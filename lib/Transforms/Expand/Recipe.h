// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A vector operation that a chip lacks, as steps that it has.

#ifndef ASCEND_TRANSFORMS_EXPAND_RECIPE_H
#define ASCEND_TRANSFORMS_EXPAND_RECIPE_H

#include "ascend/Target/Chip.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::ascend {

/// What an instruction does, apart from its operands.
struct VectorOpcode {
  /// Never one of the forms for scalars, CompareEqual or Round: those follow
  /// from the operands and from the members below.
  Mnemonic mnemonic = Mnemonic::Add;
  Comparison comparison = Comparison::EQ;
  std::optional<Rounding> rounding;
  Reduction reduction = Reduction::Add;
};

struct VectorValue {
  ElementKind type = ElementKind::F32;
  /// A bit for each dimension that it is not broadcast along.
  uint32_t dims = 0;
  bool isScalar = false;
  /// It is a scalar that is known at compile time; and if an integer, this one.
  bool isConstant = false;
  int64_t integer = 0;
  /// It has one value for each row, at addresses that only an instruction on
  /// wider rows may use.
  bool isLooseColumn = false;
};

struct VectorOperation {
  VectorOpcode opcode;
  llvm::SmallVector<VectorValue, 3> sources;
  VectorValue result;
  /// The largest sizes of the widest operand.
  llvm::SmallVector<int64_t, 4> shape;
};

struct Recipe {
  using StepId = unsigned;

  struct Step {
    enum class Kind : uint8_t {
      /// The operation's source with the step's own number.
      Source,
      /// `value.integer`, or `real`.
      Constant,
      /// With `value.isScalar`, a conversion that the scalar unit does.
      Instruction,
      /// The same bits as another type. It takes no instruction.
      Reinterpret,
      /// A copy that broadcasts, and one that takes any addresses.
      Copy,
      Move,
      /// The high half of each i64, and an i64 from its two halves.
      High,
      Join
    };
    Kind kind;
    VectorValue value;
    llvm::SmallVector<StepId, 3> operands;
    VectorOpcode opcode;
    double real = 0;
    /// A bitwise instruction that takes its operands as 16-bit words.
    bool inWords = false;
    /// Which temporary it writes, if any.
    std::optional<unsigned> slot;
    /// It writes the operation's target.
    bool isResult = false;
    bool isDead = false;
  };

  /// The shape of a step's temporary in a tile of `shape`. Rows are whole
  /// blocks.
  static llvm::SmallVector<int64_t, 4>
  getPaddedShape(const VectorValue &value, llvm::ArrayRef<int64_t> shape);
  /// Where each temporary starts in one scratch buffer; and last, its size.
  llvm::SmallVector<int64_t>
  getSlotOffsets(llvm::ArrayRef<int64_t> shape) const;
  int64_t getScratchBytes(llvm::ArrayRef<int64_t> shape) const {
    return getSlotOffsets(shape).back();
  }

  /// Operands come before their users.
  std::vector<Step> steps;
};

/// Nothing if the chip has the operation as one instruction, or if no sequence
/// of its instructions is known to do it.
std::optional<Recipe> findRecipe(const VectorOperation &operation,
                                 const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_EXPAND_RECIPE_H
