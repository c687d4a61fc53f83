// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Registers the dialect, and holds its generated code and custom syntax.

#include "Bytecode.h"
#include "Dialect/Verification.h"
#include "Verification.h"
#include "ascend/Target/VendorKinds.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ascend;

/// `%core in 24 { ... }`
static ParseResult parseCores(OpAsmParser &parser, IntegerAttr &cores,
                              Region &body) {
  OpAsmParser::Argument index;
  index.type = parser.getBuilder().getIndexType();
  int64_t count = 0;
  if (parser.parseArgument(index) || parser.parseKeyword("in"))
    return failure();
  SMLoc location = parser.getCurrentLocation();
  if (failed(parser.parseOptionalKeyword("all"))) {
    if (parser.parseInteger(count))
      return failure();
    if (count < 1 || count > kMaxBlocks)
      return parser.emitError(location)
             << "expected from 1 to " << withCommas(kMaxBlocks)
             << " blocks, or `all`; loop inside a block for more";
  }
  if (parser.parseRegion(body, index))
    return failure();
  cores = parser.getBuilder().getI64IntegerAttr(count);
  return success();
}

static void printCores(OpAsmPrinter &printer, Operation *, IntegerAttr cores,
                       Region &body) {
  printer << body.getArgument(0) << " in "
          << (cores.getInt() ? std::to_string(cores.getInt()) : "all") << ' ';
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

/// An enum as a bare word. The attribute's own printer would add a space.
template <typename Attr>
static ParseResult parseWord(OpAsmParser &parser, Attr &attribute) {
  return parser.parseCustomAttributeWithFallback(attribute);
}

template <typename Attr>
static void printWord(OpAsmPrinter &printer, Operation *, Attr attribute) {
  printer << stringifyEnum(attribute.getValue());
}

static ParseResult parsePipeOrAll(OpAsmParser &parser, PipeAttr &pipe) {
  if (succeeded(parser.parseOptionalKeyword("all")))
    return success();
  return parser.parseCustomAttributeWithFallback(pipe);
}

static void printPipeOrAll(OpAsmPrinter &printer, Operation *, PipeAttr pipe) {
  printer << (pipe ? stringifyEnum(pipe.getValue()) : "all");
}

/// A matrix, or a matrix times its scales: their names, or their types.
template <typename Factor>
static ParseResult parseFactors(OpAsmParser &parser,
                                SmallVectorImpl<Factor> &factors) {
  do {
    Factor &factor = factors.emplace_back();
    if constexpr (std::is_same_v<Factor, Type>) {
      if (parser.parseType(factor))
        return failure();
    } else if (parser.parseOperand(factor)) {
      return failure();
    }
  } while (succeeded(parser.parseOptionalStar()));
  return success();
}

template <typename Range>
static void printFactors(OpAsmPrinter &printer, Operation *, Range factors) {
  llvm::interleave(factors, printer, " * ");
}

/// One type for all operands, or one for each.
template <typename... Types>
static ParseResult parseOperandTypes(OpAsmParser &parser, Types &...types) {
  SmallVector<Type> parsed;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseTypeList(parsed))
    return failure();
  if (parsed.size() != 1 && parsed.size() != sizeof...(types))
    return parser.emitError(location)
           << "expected one type, or one for each of the " << sizeof...(types)
           << " operands";
  size_t index = 0;
  ((types = parsed[index++ % parsed.size()]), ...);
  return success();
}

template <typename... Types>
static void printOperandTypes(OpAsmPrinter &printer, Operation *,
                              Types... types) {
  SmallVector<Type> all = {types...};
  llvm::interleaveComma(
      ArrayRef(all).take_front(llvm::all_equal(all) ? 1 : all.size()), printer);
}

#include "ascend/Dialect/AscendDialect.cpp.inc"
#include "ascend/Dialect/AscendInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "ascend/Dialect/AscendAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "ascend/Dialect/AscendOps.cpp.inc"

namespace {
struct AscendInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void AscendDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ascend/Dialect/AscendAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ascend/Dialect/AscendOps.cpp.inc"
      >();
  addInterfaces<AscendInliner, NamedPropertiesVersion>();
}

LogicalResult
AscendDialect::verifyOperationAttribute(Operation *op,
                                        NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == kLatencyAttr)
    return isa<DictionaryAttr>(value)
               ? success()
               : op->emitError() << name << " must be a dictionary";
  if (name == kTargetAttr)
    return isa<StringAttr>(value) ? success()
                                  : op->emitError()
                                        << name
                                        << " must name a chip, as in \"910B1\"";
  if (name == kTopologyAttr)
    return isa<StringAttr>(value)
               ? success()
               : op->emitError()
                     << name << " must name a topology, as in \"a3\"";
  if (auto ranks = dyn_cast<IntegerAttr>(value); name == kRanksAttr)
    return ranks && ranks.getValue().sgt(0) && ranks.getValue().sle(kMaxRanks)
               ? success()
               : op->emitError()
                     << name << " must be a number from 1 to " << kMaxRanks;
  if (name == kFiguresAttr)
    return isa<DictionaryAttr>(value) &&
                   llvm::all_of(cast<DictionaryAttr>(value),
                                [](NamedAttribute figure) {
                                  return isa<IntegerAttr, FloatAttr>(
                                      figure.getValue());
                                })
               ? success()
               : op->emitError()
                     << name << " must hold numbers, as in {clock_mhz = 1500}";
  if (name == kUnmodelledAttr || name == kShortcomingAttr)
    return isa<StringAttr>(value)
               ? success()
               : op->emitError() << name << " must be a string";
  if (name == kSetupAttr || name == kStagingAttr || name == kInPlaceAttr ||
      name == kLoweringAttr || name == kOverflowAttr || name == kHostAttr ||
      name == kParallelAttr)
    return isa<UnitAttr>(value) ? success()
                                : op->emitError() << name << " takes no value";
  if (name == kVendorAttr)
    return isa<StringAttr>(value) && findVendorKind(cast<StringAttr>(value))
               ? success()
               : op->emitError() << name << " must be one of "
                                 << llvm::join(ArrayRef(kVendorKindNames), ", ")
                                 << ", in quotes";
  if (name == kNestAttr)
    return isa<DictionaryAttr>(value)
               ? verifyTiling(op, cast<DictionaryAttr>(value))
               : op->emitError() << name << " must be a dictionary";
  if (name == kMacsAttr)
    return isa<IntegerAttr>(value) &&
                   cast<IntegerAttr>(value).getType().isSignlessInteger(64)
               ? success()
               : op->emitError() << name << " must be an i64";
  if (name != kFormatAttr)
    return op->emitError() << "unknown attribute " << name
                           << "; the chip is named by " << kTargetAttr;
  if (auto version = dyn_cast<IntegerAttr>(value);
      version && version.getValue() == kFormatVersion)
    return success();
  return op->emitError() << name << " is " << value
                         << ", but this release reads only format "
                         << kFormatVersion;
}

static LogicalResult verifyShard(Operation *op, Type type,
                                 NamedAttribute attribute) {
  auto map = dyn_cast<AffineMapAttr>(attribute.getValue());
  auto shaped = dyn_cast<ShapedType>(type);
  if (map && shaped && shaped.hasRank() && map.getValue().getNumDims() == 1 &&
      !map.getValue().getNumSymbols() &&
      map.getValue().getNumResults() == shaped.getRank())
    return success();
  return op->emitError() << "has " << attribute.getName() << " on " << type
                         << "; " << AscendDialect::kShardAttr
                         << " maps a rank to an offset in each dimension, as "
                            "in affine_map<(rank) -> (0, rank * 64)>";
}

LogicalResult AscendDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  if (attribute.getName() == kDestinationAttr) {
    auto function = cast<FunctionOpInterface>(op);
    auto number = dyn_cast<IntegerAttr>(attribute.getValue());
    if (!number || number.getValue().uge(function.getNumArguments()) ||
        function.getArgumentTypes()[number.getValue().getZExtValue()] !=
            function.getResultTypes()[index])
      return op->emitError() << kDestinationAttr
                             << " must name an argument of the result's type";
  }
  return attribute.getName() == kShardAttr
             ? verifyShard(
                   op, cast<FunctionOpInterface>(op).getResultTypes()[index],
                   attribute)
             : success();
}

LogicalResult
AscendDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                        NamedAttribute attribute) {
  if (attribute.getName() == kShardAttr)
    return verifyShard(
        op, cast<FunctionOpInterface>(op).getArgumentTypes()[index], attribute);
  if (auto values = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
      attribute.getName() == kValuesAttr)
    return values && !values.empty()
               ? success()
               : op->emitError()
                     << kValuesAttr
                     << " must list integers, as in array<i64: 3, 5>";
  if ((attribute.getName() == kWeightAttr ||
       attribute.getName() == kResidentAttr ||
       attribute.getName() == kInPlaceAttr) &&
      isa<UnitAttr>(attribute.getValue()))
    return success();
  return op->emitError() << "argument " << index << " has "
                         << attribute.getName() << ", but takes only "
                         << kWeightAttr << " and " << kResidentAttr
                         << ", without a value";
}
