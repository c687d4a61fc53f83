// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the `main` that tells the host program about a function's buffers.

#include "Analysis/Translate/LoadedValues.h"
#include "Execution/Executor/Executor.h"
#include "FunctionWriter.h"

namespace mlir::ascend::pto {

/// A compiler takes minutes on more.
static constexpr int64_t kMaxConstantBytes = 32 << 20;

/// An `ascend_host::Array`.
FailureOr<std::string> FunctionWriter::describeArray(Value value,
                                                     StringRef contents) {
  std::optional<View> view = values.getView(value);
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!view || !findElementKind(type) ||
      (isa<MemRefType>(type) &&
       !cast<MemRefType>(type).getLayout().isIdentity()))
    return emitError(value.getLoc())
           << "the host program takes and checks contiguous arrays of the "
              "chip's types, not "
           << value.getType();
  ElementKind element = getElementKind(type);
  bool isPlain = getBitSize(element) > CHAR_BIT || element == ElementKind::I8;
  uint32_t id = view->window.buffer;
  return llvm::formatv(
             "{{{0}, {1}, {2}, {3}{4}}", allocationOf.lookup(id),
             getBuffer(id).address +
                 getByteSize(element,
                             values.program.registers[view->window.offset]),
             getByteSize(element, type.getNumElements()),
             isPlain ? getName(element).upper() : "Other",
             contents.empty() ? "" : ",\n" + toStringLiteral(contents))
      .str();
}

LogicalResult FunctionWriter::writeConstants(CodeWriter &code) {
  int64_t room = kMaxConstantBytes;
  for (const Allocation &allocation : allocations) {
    ElementsAttr contents =
        allocation.value ? getInitialContents(allocation.value) : nullptr;
    if (!contents || !allocation.bytes)
      continue;
    std::optional<Array> array =
        allocation.bytes <= room
            ? llvm::expectedToStdOptional(Array::fromAttribute(contents))
            : std::nullopt;
    if (!array || std::ssize(array->bytes) != allocation.bytes) {
      emitWarning(allocation.value.getLoc())
          << "the host program has zeros for this constant, since it has no "
             "data or the constants exceed "
          << (kMaxConstantBytes >> 20)
          << " MiB; make it an argument to check the results";
      continue;
    }
    room -= allocation.bytes;
    FailureOr<std::string> described = describeArray(
        allocation.value, StringRef(array->bytes.data(), array->bytes.size()));
    if (failed(described))
      return failure();
    code.line("program.constants.push_back({0});", *described);
  }
  return success();
}

LogicalResult FunctionWriter::writeMain(StringRef measurement,
                                        raw_ostream &os) {
  FailureOr<SmallVector<ArgumentUse>> uses = getArgumentUses(function, chip);
  if (failed(uses))
    return failure();
  // In the order of ascend-run's files.
  SmallVector<std::pair<StringRef, Value>> arrays;
  for (Value result : function.front().getTerminator()->getOperands())
    arrays.emplace_back("outputs", result);
  for (auto [argument, use] : llvm::zip_equal(function.getArguments(), *uses))
    for (ArgumentUse role : {ArgumentUse::Input, ArgumentUse::Output})
      if (use == role || use == ArgumentUse::Both)
        arrays.emplace_back(role == ArgumentUse::Input ? "inputs" : "outputs",
                            argument);

  CodeWriter code(os << '\n');
  code.open("int main(int argc, char **argv)");
  code.line("using namespace ascend_host;\nProgram program;");
  std::string pointers;
  for (auto [number, allocation] : llvm::enumerate(allocations)) {
    code.line("program.bufferBytes.push_back({0}); // {1}", allocation.bytes,
              allocation.name);
    pointers += llvm::formatv(", buffers[{0}]", number);
  }
  for (auto [list, value] : arrays) {
    FailureOr<std::string> described = describeArray(value);
    if (failed(described))
      return failure();
    code.line("program.{0}.push_back({1});", list, *described);
  }
  if (failed(writeConstants(code)))
    return failure();
  for (StringRef verb : {"prepare", "launch"})
    code.line("program.{0} = [](void *stream, char **buffers) {{ "
              "ascend_kernels::{0}_{1}(stream{2}); };",
              verb, name, pointers);
  code.line("program.measurement = {0};\nreturn run(program, argc, argv);",
            toStringLiteral(measurement));
  code.closeTo(0);
  return success();
}

} // namespace mlir::ascend::pto
