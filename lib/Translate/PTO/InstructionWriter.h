// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes one instruction of a program as PTO's tiles and calls.

#ifndef ASCEND_TRANSLATE_PTO_INSTRUCTIONWRITER_H
#define ASCEND_TRANSLATE_PTO_INSTRUCTIONWRITER_H

#include "Analysis/Translate/KernelProgram.h"
#include "Code.h"

namespace mlir::ascend::pto {

/// An operand's window, with its registers as expressions.
struct Operand {
  Value memref;
  const sim::Buffer *buffer = nullptr;
  ElementKind element = ElementKind::F32;
  /// In GM, the name of the pointer to the buffer.
  std::string pointer;
  Expr offset;
  SmallVector<Expr, 4> sizes, strides;
  SmallVector<int64_t, 4> maxSizes;

  size_t getRank() const { return sizes.size(); }
  MemorySpace getSpace() const { return buffer->space; }
  /// On chip, outside the fractal spaces.
  Expr getAddress() const {
    return buffer->address + offset * getByteSize(element);
  }
  /// Goes to `index` along `dim`, unless it is broadcast there, and keeps
  /// `size`.
  void narrow(size_t dim, const Expr &index, const Expr &size, int64_t maxSize);
  void appendUnitDim();
};

class InstructionWriter {
public:
  InstructionWriter(CodeWriter &code, const Chip &chip,
                    const KernelProgram &kernel,
                    const sim::Instruction &instruction,
                    function_ref<Expr(sim::Reg)> getRegister,
                    function_ref<std::string(const sim::Buffer &)> getPointer);

  /// Fails, with an error at the op, if PTO cannot say it.
  LogicalResult write();

private:
  /// A source of a vector instruction: a window, or else a value.
  struct Source {
    std::optional<Operand> window;
    std::string value;
    ElementKind element = ElementKind::F32;
  };

  // InstructionWriter.cpp: what all share, flags, and the scalar pipe.
  void refuse(const Twine &what);
  std::string getScalar(OpOperand &operand) const;
  Expr getIndex(OpOperand &operand) const;
  /// Joins the dimensions that all of `windows` have back to back.
  static void joinDims(ArrayRef<Operand *> windows);
  /// Opens loops over the first `count` dimensions of `shape`, and takes
  /// `windows` along. Returns the indices.
  SmallVector<Expr> enterDims(Operand shape, size_t count,
                              ArrayRef<Operand *> windows);
  /// The same for one dimension, in pieces of `step`.
  Expr enterPieces(Operand shape, size_t dim, int64_t step,
                   ArrayRef<Operand *> windows);
  void declareTile(StringRef kind, StringRef type, std::array<int64_t, 2> room,
                   StringRef name, std::array<Expr, 2> valid,
                   const Expr &address, StringRef more = "");
  /// The last two dimensions of a window in UB, or with `asRow` the last.
  void declareUb(StringRef name, const Operand &window, bool asRow,
                 StringRef type = "", StringRef more = "");
  /// The address of the `number`th quarter of the highest free space in UB.
  int64_t getScratch(int number);
  void writeSync();
  void writeScalarAccess();
  void writeScalarCompute();

  // Transfers.cpp: moves, and the Cube unit.
  void declareGm(const Operand &window, bool asRow);
  void declareFractal(StringRef name, const Operand &window);
  void writeCopy(CopyOp copy);
  void writeUbTransfer(Operand global, Operand local, StringRef padding = "");
  void writePaddedLoad(CopyOp copy);
  void writeScalarPadding(const Expr &low, StringRef value);
  void writeScalarLookup(Operand elements, Operand offsets,
                         const Operand &table);
  void writeL1Load(const Operand &source, const Operand &target);
  void writeStripTransfer(const Operand &global, const Operand &local);
  void writeL0Load(CopyOp copy);
  void writeBiasLoad();
  void writeIndirect();
  void writeImg2col(Img2colOp expand);
  void writeMmad(MmadOp mmad);
  void writeFixpipe(FixpipeOp fixpipe);

  // VectorCalls.cpp: elementwise work.
  void writeElementwise();
  void writeTiles(SmallVector<Source, 3> sources, bool asRow);
  bool takesValue(size_t number, ArrayRef<Source> sources) const;
  void declareSource(StringRef name, size_t number, Source &source,
                     const Operand &target, bool asRow);
  void declareMask(StringRef name, const Expr &address, const Operand &shape);
  void writeElementwiseCall(ArrayRef<std::string> arguments,
                            ArrayRef<Source> sources);
  void writeArithmeticCall(ArrayRef<std::string> arguments,
                           ArrayRef<Source> sources);
  StringRef getTileType(ElementKind element) const;

  // Rearrangements.cpp: the other vector instructions.
  void writeReduction(VReduceOp reduce);
  void writeRowReduction(VReduceOp reduce, Operand source, Operand target);
  void writeTransposition(VTransposeOp transpose);
  void writeIota(VIotaOp iota);
  void writeLookup();
  void writeSort();

  /// What a quarter of the scratch space holds.
  static constexpr int64_t kScratchPartBytes = 2048, kScratchParts = 4;

  CodeWriter &code;
  const Chip &chip;
  const KernelProgram &kernel;
  const sim::Instruction &instruction;
  Operation *op;
  SmallVector<Operand, 4> operands;
  SmallVector<Expr, 2> scalars;
  Expr result;
  bool isRefused = false;
};

/// Whether a window is sure to start at index 0 of a dimension, counted from
/// the last.
bool startsAtZero(Value memref, size_t fromEnd);

} // namespace mlir::ascend::pto

#endif // ASCEND_TRANSLATE_PTO_INSTRUCTIONWRITER_H
