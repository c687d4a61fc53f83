// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes a function with one launch from a dump, its grid and its arguments.

#include "Translate/HIVM/HIVM.h"

#include "Support/Crash.h"
#include "Translate/HIVM/ArgumentSizes.h"
#include "Translate/HIVM/PartImporter.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::ascend {
using namespace hivm;

/// The last arguments of a kernel are the sizes of its grid.
static constexpr size_t kGridRank = 3;

namespace {
class KernelImporter {
public:
  KernelImporter(const Dump &dump, const Chip &chip)
      : dump(dump), chip(chip), source(dump.getAnyPart()),
        builder(source.getLoc(), source.getContext()) {}

  OwningOpRef<ModuleOp> run(const HivmOptions &options);

private:
  LogicalResult parseGrid(StringRef text);
  LogicalResult parseArguments(StringRef text);
  FailureOr<Attribute> parseValue(StringRef text, unsigned number);
  StringRef getRole(unsigned number) {
    auto role = source.getArgAttrOfType<StringAttr>(number, "hacc.arg_type");
    return role ? role.getValue() : "";
  }
  FailureOr<Value> createArgument(BlockArgument argument);
  template <typename Part>
  LogicalResult importPart(func::FuncOp own, int64_t count,
                           ArrayRef<Value> arguments);

  const Dump &dump;
  const Chip &chip;
  func::FuncOp source, function;
  ImplicitLocOpBuilder builder;
  int64_t blocks = 1;
  /// By argument: a scalar's value, or a pointer's contents.
  DenseMap<unsigned, Attribute> given;
  SmallVector<std::string> missing;
};
} // namespace

LogicalResult KernelImporter::parseGrid(StringRef text) {
  SmallVector<StringRef> sizes(llvm::split(text, ','));
  size_t count = source.getNumArguments();
  if (count < kGridRank || !llvm::all_of(
                               source.getArgumentTypes().take_back(kGridRank),
                               [](Type type) { return type.isInteger(32); }))
    return emitError(source.getLoc(),
                     "this is no Triton kernel, since its last three arguments "
                     "are not the sizes of a grid");
  for (size_t axis = 0; axis < std::max(kGridRank, sizes.size()); ++axis) {
    int32_t size = 1;
    if (axis >= kGridRank ||
        (axis < sizes.size() &&
         (sizes[axis].trim().getAsInteger(10, size) || size < 1)))
      return emitError(source.getLoc())
             << (text.empty() ? "the grid is missing"
                              : "the grid is '" + text + "'")
             << "; give one to three positive sizes, as in --grid=8,4";
    given[count - kGridRank + axis] = builder.getI32IntegerAttr(size);
    blocks = std::min(blocks * size, int64_t{INT32_MAX});
  }
  if (int64_t most =
          dump.cube && dump.vector ? kMaxBlocks / kVectorsPerGroup : kMaxBlocks;
      blocks > most)
    return emitError(source.getLoc())
           << "the grid has more than the " << withCommas(most)
           << " blocks that this kernel can be launched with; loop inside a "
              "block for more";
  return success();
}

FailureOr<Attribute> KernelImporter::parseValue(StringRef text,
                                                unsigned number) {
  Type type = source.getArgumentTypes()[number],
       element = getElementTypeOrSelf(type);
  if (double real = 0; isa<FloatType>(type) && !text.getAsDouble(real))
    return builder.getFloatAttr(type, real);
  SmallVector<int64_t> values;
  bool fits = element.isSignlessInteger() &&
              element.getIntOrFloatBitWidth() <= 64 &&
              llvm::all_of(llvm::split(text, '/'), [&](StringRef value) {
                unsigned bits = element.getIntOrFloatBitWidth();
                return !value.trim().getAsInteger(10, values.emplace_back()) &&
                       (llvm::isIntN(bits, values.back()) ||
                        llvm::isUIntN(bits, values.back()));
              });
  if (fits && isa<MemRefType>(type))
    return builder.getDenseI64ArrayAttr(values);
  if (fits && values.size() == 1)
    return builder.getIntegerAttr(type, values.front());
  return emitError(source.getLoc())
         << "--args gives arg" << number << " as '" << text.take_front(40)
         << "', but it is " << type;
}

LogicalResult KernelImporter::parseArguments(StringRef text) {
  if (text.empty())
    return success();
  for (StringRef entry : llvm::split(text, ',')) {
    auto [name, value] = entry.trim().split(':');
    unsigned number = 0;
    if (!name.consume_front("arg") || name.getAsInteger(10, number))
      return emitError(source.getLoc())
             << "--args has '" << entry
             << "', but takes values as in arg7:1024,arg8:0.5";
    if (number >= source.getNumArguments() || given.contains(number) ||
        !getRole(number).empty())
      return emitError(source.getLoc())
             << "--args names arg" << number
             << " twice, or it is none of the kernel's own arguments, which "
                "end at arg"
             << source.getNumArguments() - kGridRank - 1;
    FailureOr<Attribute> parsed = parseValue(value, number);
    if (failed(parsed))
      return failure();
    given[number] = *parsed;
  }
  return success();
}

FailureOr<Value> KernelImporter::createArgument(BlockArgument argument) {
  unsigned number = argument.getArgNumber();
  Type type = argument.getType();
  auto memref = dyn_cast<MemRefType>(type);
  if (memref ? !findElementKind(memref) || memref.getRank() != 1 ||
                   memref.getMemorySpace() || memref.hasStaticShape() ||
                   memref.getElementTypeBitWidth() < CHAR_BIT
             : !type.isSignlessIntOrIndexOrFloat())
    return emitError(source.getLoc())
           << "arg" << number << " is " << type
           << ", but only scalars and pointers to whole bytes of the chip's "
              "types are imported";
  if (getRole(number) == "workspace" && memref && dump.workspaceBytes > 0) {
    int64_t bytes =
        roundUp(blocks * std::min<int64_t>(dump.workspaceBytes, INT32_MAX),
                kBlockBytes);
    return Value(memref::AllocOp::create(
        builder, MemRefType::get(bytes, builder.getI8Type())));
  }
  if (!getRole(number).empty())
    return memref
               ? Value()
               : arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  Attribute value = given.lookup(number);
  if (value && !memref)
    return Value(arith::ConstantOp::create(builder, cast<TypedAttr>(value)));
  if (type.isIntOrIndex())
    missing.push_back(llvm::formatv("arg{0}:N", number));
  std::ignore = function.insertArgument(
      function.getNumArguments(), type,
      value ? builder.getDictionaryAttr(
                  builder.getNamedAttr(AscendDialect::kValuesAttr, value))
            : nullptr,
      argument.getLoc());
  return function.getArguments().back();
}

template <typename Part>
LogicalResult KernelImporter::importPart(func::FuncOp own, int64_t count,
                                         ArrayRef<Value> arguments) {
  if (!own)
    return success();
  auto part = Part::create(builder, own.getLoc(), count);
  part.getBodyRegion().emplaceBlock().addArgument(builder.getIndexType(),
                                                  own.getLoc());
  return PartImporter(dump, own, part, arguments, chip).run();
}

OwningOpRef<ModuleOp> KernelImporter::run(const HivmOptions &options) {
  if (failed(parseGrid(options.grid)) ||
      failed(parseArguments(options.arguments)))
    return nullptr;
  OwningOpRef<ModuleOp> module = ModuleOp::create(source.getLoc());
  builder.setInsertionPointToStart(module->getBody());
  function = func::FuncOp::create(builder, dump.getName(),
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(function.addEntryBlock());
  SmallVector<Value> arguments;
  for (BlockArgument argument : source.getArguments()) {
    FailureOr<Value> own = createArgument(argument);
    if (failed(own))
      return nullptr;
    arguments.push_back(*own);
  }
  auto launch =
      LaunchOp::create(builder, TypeRange(), ValueRange(),
                       LaunchOp::Properties{.name = function.getNameAttr()});
  func::ReturnOp::create(builder);
  builder.createBlock(&launch.getBodyRegion());
  auto passes = PassManager::on<ModuleOp>(builder.getContext());
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
  if (failed(importPart<CubeOp>(dump.cube, blocks, arguments)) ||
      failed(importPart<VectorOp>(dump.vector,
                                  blocks * (dump.cube ? kVectorsPerGroup : 1),
                                  arguments)) ||
      failed(verify(*module)) || failed(passes.run(*module)) ||
      failed(sizeArguments(function, launch, chip, llvm::join(missing, ","))))
    return nullptr;
  recordChip(*module, options.soc);
  (*module)->setAttr(AscendDialect::kFormatAttr,
                     builder.getI64IntegerAttr(AscendDialect::kFormatVersion));
  return module;
}

OwningOpRef<ModuleOp> importHivm(llvm::MemoryBufferRef source,
                                 const HivmOptions &options,
                                 MLIRContext &context) {
  context.disableMultithreading();
  FailureOr<Dump> dump = Dump::read(source, context);
  if (failed(dump))
    return nullptr;
  FailureOr<Chip> chip = resolveChip(*dump->module, options.soc);
  if (failed(chip))
    return nullptr;
  if (chip->vector.registers) {
    emitError(dump->module->getLoc())
        << "HIVM is imported for the 910B and the 910_93xx, not for "
        << chip->name;
    return nullptr;
  }
  OwningOpRef<ModuleOp> module;
  // The vendor's ops come without their verifiers.
  if (!runSafely([&] { module = KernelImporter(*dump, *chip).run(options); }))
    emitError(dump->getAnyPart().getLoc(),
              "an op of this kernel is malformed; check it with bishengir-opt");
  return module;
}

} // namespace mlir::ascend
