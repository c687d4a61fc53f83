// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the kernels of a function, and the calls that launch them.

#include "FunctionWriter.h"
#include "Analysis/Translate/LoadedValues.h"
#include "PartWriter.h"
#include "ascend/Analysis/KernelWalk.h"

namespace mlir::ascend::pto {

LogicalResult FunctionWriter::visitUnmodelled(Operation *op, StringRef reason) {
  return emitError(op->getLoc())
         << "cannot write " << op->getName() << " in PTO: " << reason;
}

LogicalResult FunctionWriter::visitBuffer(Value value, uint32_t id) {
  const sim::Buffer &buffer = getBuffer(id);
  auto alloc = value.getDefiningOp<AllocOp>();
  bool isShared = alloc && alloc.getAddress();
  if (!isShared || !workspace) {
    auto argument = dyn_cast<BlockArgument>(value);
    allocations.push_back({isShared ? "workspace"
                           : argument
                               ? "arg" + std::to_string(argument.getArgNumber())
                               : "buffer" + std::to_string(allocations.size()),
                           0, isShared ? Value() : value});
    workspace = isShared ? std::optional(allocations.size() - 1) : workspace;
  }
  Allocation &allocation =
      allocations[allocationOf[id] =
                      isShared ? *workspace : allocations.size() - 1];
  allocation.bytes = std::max(allocation.bytes, buffer.address + buffer.bytes);
  return success();
}

static StringRef getPointee(const sim::Buffer &buffer) {
  return getTypeName(buffer.element).empty() ? "uint8_t"
                                             : getTypeName(buffer.element);
}

/// The kernel's entry on a board, and a function that starts it anywhere.
static void writeEntry(CodeWriter &code, StringRef name,
                       const sim::Program &program, StringRef parameters,
                       StringRef arguments) {
  int onCube = program.cube.cores, onVector = program.vector.cores;
  code.line("#ifdef __CCE__");
  code.open(llvm::formatv("__global__ AICORE void {0}(uint64_t flags{1})", name,
                          parameters)
                .str());
  code.line("useFlagAddress(flags);");
  if (onCube)
    code.line("#ifdef __DAV_CUBE__\nif (get_block_idx() < {2})\n  "
              "{0}_cube(get_block_idx(){1});\n#endif",
              name, arguments, onCube);
  if (onVector)
    code.line("#ifdef __DAV_VEC__\nconst int64_t block = get_block_idx() * "
              "get_subblockdim() + get_subblockid();\n"
              "set_mask_norm();\nset_vector_mask(-1, -1);\nif (block < {2})\n  "
              "{0}_vector(block{1});\n#endif",
              name, arguments, onVector);
  code.closeTo(0);
  code.line("#endif\n");
  code.open(
      llvm::formatv("inline void start_{0}(void *stream{1})", name, parameters)
          .str());
  // With Cube cores, a block is a whole group.
  code.line("#if defined(__CCE__)\n{0}<<<{1}, nullptr, "
            "stream>>>(getFlagAddress(){2});",
            name,
            onCube
                ? std::max<int64_t>(onCube, ceilDiv(onVector, kVectorsPerGroup))
                : onVector,
            arguments);
  auto getCall = [&](int blocks, StringRef part) {
    return blocks ? llvm::formatv(
                        "{0}, [=](int64_t block) {{ {1}_{2}(block{3}); }",
                        blocks, name, part, arguments)
                        .str()
                  : "0, [](int64_t) {}";
  };
  code.line(
      "#elif defined(__CPU_SIM)\nsimulate({0},\n         {1}, {2});\n#endif",
      getCall(onCube, "cube"), getCall(onVector, "vector"),
      program.hasCrossCoreSync());
  code.closeTo(0);
}

/// Returns its name. Equal kernels are written once.
FailureOr<std::string>
FunctionWriter::writeKernel(LaunchOp launch, const KernelProgram &kernel,
                            ArrayRef<const sim::Buffer *> globals) {
  auto getPointer = [&](const sim::Buffer &buffer) {
    return "gm" +
           std::to_string(llvm::find(globals, &buffer) - globals.begin());
  };
  std::string parameters, arguments;
  for (const sim::Buffer *buffer : globals) {
    parameters += llvm::formatv(", __gm__ {0} *{1}", getPointee(*buffer),
                                getPointer(*buffer));
    arguments += ", " + getPointer(*buffer);
  }
  const sim::Program &program = kernel.program;
  std::array<std::string, 2> bodies;
  for (auto [body, stream] :
       llvm::zip_equal(bodies, std::array{&program.cube, &program.vector})) {
    llvm::raw_string_ostream os(body);
    CodeWriter code(os);
    code.open();
    if (failed(writePart(code, chip, kernel, *stream, getPointer)))
      return failure();
    code.closeTo(0);
  }
  auto [entry, isNew] = kernelNames.try_emplace(
      llvm::formatv("{0} {1}{2}{3}{4}", program.cube.cores,
                    program.vector.cores, parameters, bodies[0], bodies[1])
          .str(),
      llvm::formatv("kernel{0}_{1}", kernelNames.size(),
                    toIdentifier(launch.getName())));
  if (!isNew)
    return entry->second;
  llvm::raw_string_ostream os(kernels);
  os << "\n// " << describeLine(launch.getLoc()) << ": "
     << toComment(launch.getName()) << '\n';
  for (auto [body, part, blocks] :
       llvm::zip_equal(bodies, std::array<StringRef, 2>{"cube", "vector"},
                       std::array{program.cube.cores, program.vector.cores}))
    if (blocks)
      os << llvm::formatv(
          "#if !defined(__CCE__) || defined(__DAV_{0}__)\nAICORE inline void "
          "{1}_{2}(int64_t block{3}) {4}#endif\n\n",
          part == "cube" ? "CUBE" : "VEC", entry->second, part, parameters,
          body);
  CodeWriter code(os);
  writeEntry(code, entry->second, program, parameters, arguments);
  return entry->second;
}

LogicalResult FunctionWriter::visitLaunch(LaunchOp launch,
                                          const KernelProgram &kernel,
                                          int64_t) {
  SmallVector<const sim::Buffer *> globals;
  std::string arguments;
  for (const sim::Buffer &buffer : kernel.program.buffers) {
    hasBF16 |= buffer.element == ElementKind::BF16;
    if (buffer.space == MemorySpace::Reg)
      return visitUnmodelled(kernel.getOp(buffer.origin),
                             "PTO has no registers; keep the value in UB");
    if (buffer.space != MemorySpace::GM &&
        buffer.address + buffer.bytes > chip.getCapacity(buffer.space))
      return visitUnmodelled(
          kernel.getOp(buffer.origin),
          "its temporaries do not fit beside the kernel's buffers");
    if (buffer.space != MemorySpace::GM)
      continue;
    globals.push_back(&buffer);
    arguments +=
        llvm::formatv(", ({0} *)({1})", getPointee(buffer),
                      Expr(allocations[allocationOf.lookup(buffer.id)].name) +
                          getBuffer(buffer.id).address);
  }
  FailureOr<std::string> written = writeKernel(launch, kernel, globals);
  if (failed(written))
    return failure();
  (launch->hasAttr(AscendDialect::kSetupAttr) ? preparations : launches)
      .push_back(llvm::formatv("start_{0}(stream{1});", *written, arguments));
  return success();
}

LogicalResult FunctionWriter::run() {
  return success(succeeded(bindArguments(function)) &&
                 succeeded(walk(function)));
}

void FunctionWriter::writeLaunchers(raw_ostream &os) const {
  CodeWriter code(os);
  std::string parameters;
  code.line("\n// The caller gives these buffers in GM:");
  for (const Allocation &allocation : allocations) {
    parameters += ", char *" + allocation.name;
    bool isResult = llvm::any_of(
        func::FuncOp(function).front().getTerminator()->getOperands(),
        [&](Value result) {
          return getRootBuffer(result) == allocation.value;
        });
    code.line("//   {0}: {1} bytes{2}", allocation.name, allocation.bytes,
              isResult ? ", a result"
              : allocation.value && getInitialContents(allocation.value)
                  ? ", a constant of the program"
                  : "");
  }
  for (auto [verb, calls] :
       {std::pair("prepare", &preparations), {"launch", &launches}}) {
    code.line(calls == &launches ? "\n// Each call."
                                 : "\n// Once: the work on weights alone.");
    code.open(
        llvm::formatv("void {0}_{1}(void *stream{2})", verb, name, parameters)
            .str());
    for (const std::string &call : *calls)
      code.line("{0}", call);
    code.closeTo(0);
  }
}

} // namespace mlir::ascend::pto
