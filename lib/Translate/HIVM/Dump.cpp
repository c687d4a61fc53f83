// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads a dump of the vendor's compiler, without its dialects.

#include "Translate/HIVM/Dump.h"

#include "Passes/Parse.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ascend::hivm {

namespace {
/// Stands in for a dialect of the vendor's, so that its attributes can be read.
/// An opaque one cannot be a memory space.
class StandInDialect : public Dialect {
public:
  StandInDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    auto [name, rest] = parser.getFullSymbolSpec().split('<');
    StringRef keyword = rest.drop_back(!rest.empty()).trim();
    if (name != "address_space")
      return StringAttr::get(getContext(), keyword);
    // A memref drops the space 0.
    if (keyword == "gm")
      return parser.getBuilder().getI64IntegerAttr(0);
    using enum MemorySpace;
    std::optional<MemorySpace> space =
        llvm::StringSwitch<std::optional<MemorySpace>>(keyword)
            .Case("ub", UB)
            .Case("cbuf", L1)
            .Case("ca", L0A)
            .Case("cb", L0B)
            .Case("cc", L0C)
            .Default(std::nullopt);
    if (space)
      return MemorySpaceAttr::get(getContext(), *space);
    parser.emitError(parser.getNameLoc())
        << "a 910B has no address space '" << keyword << "'";
    return nullptr;
  }
};

struct HivmDialect : StandInDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HivmDialect)
  static constexpr StringLiteral getDialectNamespace() { return "hivm"; }
  explicit HivmDialect(MLIRContext *context)
      : StandInDialect(getDialectNamespace(), context,
                       TypeID::get<HivmDialect>()) {}
};

struct HaccDialect : StandInDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HaccDialect)
  static constexpr StringLiteral getDialectNamespace() { return "hacc"; }
  explicit HaccDialect(MLIRContext *context)
      : StandInDialect(getDialectNamespace(), context,
                       TypeID::get<HaccDialect>()) {}
};
} // namespace

StringRef getMnemonic(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("hivm.hir.");
  return name;
}

StringRef getKeyword(Operation *op, StringRef attribute) {
  auto keyword = op->getAttrOfType<StringAttr>(attribute);
  return keyword ? keyword.getValue() : "";
}

ValueRange getSegment(Operation *op, size_t number) {
  auto attribute = op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  ArrayRef<int32_t> sizes =
      attribute ? attribute.asArrayRef() : ArrayRef<int32_t>();
  if (number >= sizes.size() || *llvm::min_element(sizes) < 0 ||
      llvm::sum_of(sizes, int64_t{0}) != op->getNumOperands())
    return {};
  return op->getOperands().slice(llvm::sum_of(sizes.take_front(number)),
                                 sizes[number]);
}

int64_t getSpannedBits(MemRefType type) {
  uint64_t elements = 1;
  for (auto [size, stride] :
       llvm::zip_equal(type.getShape(), type.getStridesAndOffset().first))
    elements = llvm::SaturatingMultiplyAdd<uint64_t>(
        std::max<int64_t>(size - 1, 0), stride, elements);
  return std::min<uint64_t>(elements, INT32_MAX) *
         type.getElementTypeBitWidth();
}

StringRef Dump::getName() const {
  StringRef name = getAnyPart().getName();
  name.consume_back("_mix_aic");
  return name;
}

/// MLIR has since become stricter about the result of `memref.collapse_shape`,
/// which the import works out anew anyway.
static LogicalResult verifyAlone(Operation *op) {
  auto collapse = dyn_cast<memref::CollapseShapeOp>(op);
  if (!collapse)
    return success(!op->isRegistered() ||
                   (succeeded(op->getName().verifyInvariants(op)) &&
                    succeeded(op->getName().verifyRegionInvariants(op))));
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      failed(collapse.verifyInvariantsImpl()))
    return op->emitOpError("is malformed");
  SmallVector<int64_t> dims;
  for (const ReassociationIndices &group : collapse.getReassociationIndices())
    llvm::append_range(dims, group.empty() ? ReassociationIndices{-1} : group);
  if (std::ssize(collapse.getReassociation()) ==
          collapse.getResultType().getRank() &&
      (dims.empty() ||
       llvm::equal(dims, llvm::seq(collapse.getSrcType().getRank()))))
    return success();
  return op->emitOpError("does not group the dimensions of its source");
}

static OwningOpRef<ModuleOp> parse(llvm::MemoryBufferRef source,
                                   MLIRContext &context) {
  context.allowUnregisteredDialects();
  context.loadDialect<AscendDialect, HivmDialect, HaccDialect,
                      affine::AffineDialect, func::FuncDialect,
                      math::MathDialect, scf::SCFDialect>();
  if (StringRef text = source.getBuffer();
      text.contains(" hivm.hir.") && !text.contains("\"hivm.hir.")) {
    emitError(FileLineColLoc::get(
                  &context, source.getBufferIdentifier(),
                  text.take_front(text.find(" hivm.hir.")).count('\n') + 1, 1),
              "this is HIVM in the vendor's own syntax; convert it with "
              "bishengir-opt --mlir-print-op-generic");
    return nullptr;
  }
  OwningOpRef<ModuleOp> module;
  std::ignore = guardParser(source, context, [&] {
    module = parseSourceString<ModuleOp>(source.getBuffer(),
                                         {&context, /*verifyAfterParse=*/false},
                                         source.getBufferIdentifier());
    if (module &&
        module->walk([](Operation *op) { return WalkResult(verifyAlone(op)); })
            .wasInterrupted())
      module = nullptr;
  });
  return module;
}

/// The vendor's host function says how much; an older dump has only the
/// buffers.
static int64_t findWorkspaceBytes(ModuleOp module) {
  int64_t bytes = 0;
  module.walk([&](Operation *op) {
    if (isa<func::ReturnOp>(op) && op->getNumOperands() == 1 &&
        getKeyword(op->getParentOp(), "hacc.host_func_type") ==
            "infer_workspace_shape_function")
      bytes =
          std::max(bytes, getConstantIntValue(op->getOperand(0)).value_or(0));
    auto type = op->getNumResults() == 1
                    ? dyn_cast<MemRefType>(op->getResult(0).getType())
                    : nullptr;
    if (getMnemonic(op) == "memref_ext.alloc_workspace" && type &&
        type.hasStaticShape() && type.isStrided() && findElementKind(type))
      for (Value offset : getSegment(op, 2))
        bytes = std::max(
            bytes, std::clamp<int64_t>(getConstantIntValue(offset).value_or(0),
                                       0, INT32_MAX) +
                       getSpannedBits(type) / CHAR_BIT);
  });
  return bytes;
}

FailureOr<Dump> Dump::read(llvm::MemoryBufferRef source, MLIRContext &context) {
  Dump dump{parse(source, context)};
  if (!dump.module)
    return failure();
  Location loc = dump.module->getLoc();
  if (dump.module
          ->walk([](Operation *op) {
            return WalkResult(
                failure(op->getName().getDialectNamespace() == "ave" ||
                        getKeyword(op, "hacc.target").contains("950")));
          })
          .wasInterrupted())
    return emitError(
        loc,
        "this is HIVM for a 950, whose vector work is loops over registers, "
        "and those are not imported; compile with --target=Ascend910B1");
  for (func::FuncOp function : dump.module->getOps<func::FuncOp>()) {
    if (!function->hasAttr("hacc.entry"))
      continue;
    StringRef kind = getKeyword(function, "hivm.func_core_type");
    if ((kind != "AIC" && kind != "AIV") || !function.getBody().hasOneBlock())
      return emitError(function.getLoc(),
                       "this kernel is not scheduled yet; take the dump with "
                       "--mlir-print-ir-before=convert-hivm-to-std");
    func::FuncOp &part = kind == "AIC" ? dump.cube : dump.vector,
                 other = dump.getAnyPart();
    if (part ||
        (other && (other.getFunctionType() != function.getFunctionType() ||
                   !function->hasAttr("hivm.part_of_mix"))))
      return emitError(function.getLoc(),
                       "this is a second kernel; import one at a time");
    part = function;
  }
  if (!dump.getAnyPart())
    return emitError(
        loc,
        "there is no kernel with `hacc.entry`; take the dump with "
        "--mlir-print-ir-before=convert-hivm-to-std --mlir-print-op-generic");
  dump.workspaceBytes = findWorkspaceBytes(*dump.module);
  return dump;
}

} // namespace mlir::ascend::hivm
