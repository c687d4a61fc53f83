// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lowers a module, and puts the parts of its C++ file together.

#include "PTO.h"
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

/// The line of measurements that the host program prints, up to its time.
static std::string describeMeasurement(const Chip &chip, StringRef program) {
  using llvm::json::Value;
  return llvm::formatv(R"({{"program": {0}, "soc": {1}, "measured_us": )",
                       Value(llvm::json::fixUTF8(program)),
                       Value(llvm::json::fixUTF8(chip.name)));
}

LogicalResult translateToPto(ModuleOp module, const Chip &chip,
                             const PtoOptions &options, raw_ostream &os) {
  loadLoweringDialects(*module.getContext());
  FailureOr<func::FuncOp> entry = findEntry(module, options.entry);
  if (failed(entry))
    return failure();
  inlineCalls(*entry);
  // PTO's tiles are in UB, and its kernels hand data over through GM.
  Chip written = chip;
  written.vector.registers = 0;
  LoweringOptions lowering = options.lowering;
  lowering.direct = false;
  bool isLowered = entry->walk([](LaunchOp) { return WalkResult::interrupt(); })
                       .wasInterrupted();
  if (failed(lowerModule(module, isLowered ? chip : written, lowering)))
    return failure();
  pto::FunctionWriter writer(*entry, chip);
  std::string main;
  llvm::raw_string_ostream mainStream(main);
  auto file = entry->getLoc()->findInstanceOf<FileLineColLoc>();
  if (failed(writer.run()) ||
      (options.withHost &&
       failed(writer.writeMain(
           describeMeasurement(chip, file ? file.getFilename().getValue() : ""),
           mainStream))))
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
