// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The names of instructions, and whether a chip has one.

#include "ascend/Target/Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

static constexpr llvm::StringLiteral kNames[] = {"vadd",
                                                 "vsub",
                                                 "vmul",
                                                 "vdiv",
                                                 "vmax",
                                                 "vmin",
                                                 "vfma",
                                                 "vand",
                                                 "vor",
                                                 "vxor",
                                                 "vshl",
                                                 "vshr",
                                                 "vshru",
                                                 "vand_scalar",
                                                 "vor_scalar",
                                                 "vxor_scalar",
                                                 "vshl_scalar",
                                                 "vshr_scalar",
                                                 "vshru_scalar",
                                                 "vnot",
                                                 "vabs",
                                                 "vexp",
                                                 "vln",
                                                 "vsqrt",
                                                 "vrsqrt",
                                                 "vrec",
                                                 "vrsqrt_approximate",
                                                 "vrec_approximate",
                                                 "vdup",
                                                 "vcmp",
                                                 "vcmp_eq",
                                                 "vselect",
                                                 "vreduce",
                                                 "vgather",
                                                 "vscatter",
                                                 "vsort",
                                                 "vround",
                                                 "bias",
                                                 "atomic_add",
                                                 "vcast"};
static_assert(std::size(kNames) == static_cast<unsigned>(Mnemonic::Cast) + 1);

llvm::StringRef getName(Mnemonic mnemonic) {
  return kNames[static_cast<unsigned>(mnemonic)];
}

std::optional<Mnemonic> findMnemonic(llvm::StringRef name) {
  const llvm::StringLiteral *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return std::nullopt;
  return static_cast<Mnemonic>(found - kNames);
}

Mnemonic getScalarForm(Mnemonic mnemonic) {
  if (mnemonic < Mnemonic::And || mnemonic > Mnemonic::ShrU)
    return mnemonic;
  return static_cast<Mnemonic>(static_cast<unsigned>(mnemonic) -
                               static_cast<unsigned>(Mnemonic::And) +
                               static_cast<unsigned>(Mnemonic::AndScalar));
}

std::string InstructionForm::describe() const {
  if (type == result)
    return llvm::formatv("{0} on {1}", getName(mnemonic), getName(type));
  return llvm::formatv("{0} from {1} to {2}", getName(mnemonic), getName(type),
                       getName(result));
}

bool InstructionSet::has(const InstructionForm &form) const {
  auto from = static_cast<unsigned>(form.type),
       to = static_cast<unsigned>(form.result);
  if (form.mnemonic == Mnemonic::Cast)
    return from == to || casts[from][to];
  return from == to && types[static_cast<unsigned>(form.mnemonic)][from];
}

} // namespace mlir::ascend
