// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lowers a module, and puts the parts of its C++ file together.

#include "PTO.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Execution/Run.h"
#include "FunctionWriter.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Conversion/Lowering.h"
#include "llvm/Support/JSON.h"

namespace mlir::ascend {

static StringRef getText(StringRef name) {
  constexpr std::pair<StringLiteral, StringLiteral> texts[] = {
#include "PtoText.inc"
  };
  return llvm::find_if(texts,
                       [&](const auto &text) { return text.first == name; })
      ->second;
}

/// The line of measurements that the host program prints, up to its time. It
/// holds the tile program, so that a fit times just what the board ran.
static std::string describeMeasurement(const Chip &chip, func::FuncOp entry) {
  std::string program;
  llvm::raw_string_ostream os(program);
  entry->getParentOp()->print(
      os,
      OpPrintingFlags().elideLargeElementsAttrs().elideLargeResourceString(0));
  auto quote = [](StringRef text) {
    return llvm::json::Value(llvm::json::fixUTF8(text));
  };
  return llvm::formatv(
      R"({{"soc": {0}, "function": {1}, "program": {2}, "measured_us": )",
      quote(chip.name), quote(entry.getName()), quote(program));
}

static void dropOtherFunctions(func::FuncOp entry) {
  auto module = entry->getParentOfType<ModuleOp>();
  for (func::FuncOp other : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (other != entry && other.symbolKnownUseEmpty(module))
      other.erase();
  entry.setPublic();
}

/// A race would go unnoticed on PTO's simulator. Where the schedule depends on
/// data, the checker may lack that, and only warns.
static LogicalResult checkHandWritten(ModuleOp module, const Chip &chip) {
  if (!module.walk([](LoadOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return verifySchedules(module, chip);
  std::optional<std::pair<Location, std::string>> first;
  {
    ScopedDiagnosticHandler handler(
        module.getContext(), [&](Diagnostic &diagnostic) {
          if (!first)
            first.emplace(diagnostic.getLocation(), diagnostic.str());
        });
    if (succeeded(verifySchedules(module, chip)))
      return success();
  }
  emitWarning(first->first)
      << "check this kernel on real data with ascend-run, since without any: "
      << first->second;
  return success();
}

LogicalResult translateToPto(ModuleOp module, const Chip &chip,
                             const PtoOptions &options, raw_ostream &os) {
  loadLoweringDialects(*module.getContext());
  FailureOr<func::FuncOp> entry = findEntry(module, options.entry);
  if (failed(entry))
    return failure();
  inlineCalls(*entry);
  dropOtherFunctions(*entry);
  // PTO's tiles are in UB, its kernels hand data over through GM, and its
  // Fixpipe takes no f32 scale for each column.
  Chip written = chip;
  written.vector.registers = 0;
  written.capacities[static_cast<unsigned>(MemorySpace::FB)] = 0;
  written.dma.takesColumnMajor = false;
  LoweringOptions lowering = options.lowering;
  lowering.direct = false;
  bool isLowered = entry->walk([](LaunchOp) { return WalkResult::interrupt(); })
                       .wasInterrupted();
  if (failed(lowerModule(module, isLowered ? chip : written, lowering)))
    return failure();

  pto::FunctionWriter writer(*entry, chip);
  std::string main;
  llvm::raw_string_ostream mainStream(main);

  if (failed(writer.run()) ||
      (isLowered && failed(checkHandWritten(module, chip))) ||
      (options.withHost &&
       failed(writer.writeMain(describeMeasurement(chip, *entry), mainStream))))
    return failure();

  os << "// @" << pto::toComment(entry->getName()) << " for the "
     << pto::toComment(chip.name)
     << ", on Huawei's PTO tile library. Written by ascend-translate.\n";
  os << getText("kernels") << "#ifdef __CPU_SIM\n";
  if (writer.usesBF16())
    os << "#ifndef __STDCPP_BFLOAT16_T__\n#error \"Without C++23's bfloat16_t, "
          "PTO's simulator takes bf16 for f16.\"\n#endif\n";
  os << "constexpr NPUArch kSimulatedChip = NPUArch::"
     << (chip.cube.l0aIsNz ? "A5" : "A2A3") << ";\n\n";
  os << getText("simulator") << "#else\n" << getText("device") << "#endif\n";
  writer.writeKernels(os);
  writer.writeLaunchers(os);
  os << "\n} // namespace ascend_kernels\n";
  if (options.withHost)
    os << '\n' << getText("host") << main;
  return success();
}

} // namespace mlir::ascend
