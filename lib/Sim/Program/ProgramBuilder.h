// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the scalar code of a program.

#ifndef ASCEND_SIM_PROGRAM_PROGRAMBUILDER_H
#define ASCEND_SIM_PROGRAM_PROGRAMBUILDER_H

#include "Program.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <map>

namespace mlir::ascend::sim {

/// Folds what is constant as it goes, so a core pays only for arithmetic that a
/// compiler would have left.
class ProgramBuilder {
public:
  explicit ProgramBuilder(Program &program);

  /// Directs the code that follows to the cores of one kind.
  void startStream(CoreKind kind, int cores);

  Reg getConstant(int64_t value);
  std::optional<int64_t> getValue(Reg reg) const;
  /// A register for `assign` to write.
  Reg createVariable();

  /// `opcode` takes two operands. A division by zero is reported at `origin`.
  Reg compute(Opcode opcode, Reg a, Reg b, Origin origin = 0);
  Reg select(Reg condition, Reg a, Reg b);
  /// Entry `index` of `table` repeated without end. It costs the core nothing.
  Reg lookUp(llvm::ArrayRef<int64_t> table, Reg index);
  /// Assigns all variables at once, so that they may be swapped.
  void assign(llvm::ArrayRef<Reg> variables, llvm::ArrayRef<Reg> values);
  /// Checks that `size` elements from `offset`, `step` apart, lie in `extent`.
  void checkBounds(Reg offset, Reg size, Reg step, Reg extent, Origin origin);
  void issue(Instruction instruction);

  void createLoop(Reg lower, Reg upper, Reg step, llvm::ArrayRef<Reg> carried,
                  Origin origin, llvm::function_ref<void(Reg index)> body);
  void createBranch(Reg condition, llvm::function_ref<void()> thenBody,
                    llvm::function_ref<void()> elseBody);

private:
  uint32_t append(ScalarOp op);

  Program &program;
  std::vector<ScalarOp> *code = nullptr;
  std::map<int64_t, Reg> constants;
  std::vector<bool> isConstant;
  bool counting = true;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_PROGRAM_PROGRAMBUILDER_H
