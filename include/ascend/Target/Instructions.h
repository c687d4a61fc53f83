// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The instructions whose element types differ from chip to chip.

#ifndef ASCEND_TARGET_INSTRUCTIONS_H
#define ASCEND_TARGET_INSTRUCTIONS_H

#include "ascend/Target/Hardware.h"
#include <array>
#include <bitset>

namespace mlir::ascend {

enum class Mnemonic : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  Fma,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  ShrU,
  // The last six again, with a scalar as the second source.
  AndScalar,
  OrScalar,
  XorScalar,
  ShlScalar,
  ShrScalar,
  ShrUScalar,
  Not,
  Abs,
  Exp,
  Ln,
  Sqrt,
  Rsqrt,
  Rec,
  ApproximateRsqrt,
  ApproximateRec,
  Fill,
  Compare,
  CompareEqual,
  Select,
  Reduce,
  Gather,
  Scatter,
  /// Also the merge of sorted lists.
  Sort,
  /// A float made whole.
  Round,
  /// The copy from L1 into the bias table.
  Bias,
  AtomicAdd,
  Cast
};

/// Its key in a chip file, such as "vshl_scalar".
llvm::StringRef getName(Mnemonic mnemonic);
std::optional<Mnemonic> findMnemonic(llvm::StringRef name);
/// The instruction that takes a scalar as its second source.
Mnemonic getScalarForm(Mnemonic mnemonic);

/// One instruction on one type. Only a conversion has another `result`.
struct InstructionForm {
  Mnemonic mnemonic;
  ElementKind type, result = type;

  /// Such as "vcast from f32 to i8".
  std::string describe() const;
};

/// A bit for each ElementKind.
using ElementKinds = std::bitset<kNumElementKinds>;

struct InstructionSet {
  bool has(const InstructionForm &form) const;

  /// By Mnemonic; and for Cast, by the source's ElementKind.
  std::array<ElementKinds, static_cast<unsigned>(Mnemonic::Cast)> types;
  std::array<ElementKinds, kNumElementKinds> casts;
};

} // namespace mlir::ascend

#endif // ASCEND_TARGET_INSTRUCTIONS_H
