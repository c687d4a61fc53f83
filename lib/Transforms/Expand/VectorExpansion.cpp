// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Replaces a vector instruction by the steps of its recipe.

#include "Expansions.h"
#include "Transforms/LoopFacts.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {

using Kind = Recipe::Step::Kind;

static VectorValue describe(Value value, ArrayRef<int64_t> shape) {
  VectorValue described{getElementKind(value.getType())};
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type) {
    described.isScalar = true;
    described.isConstant = matchPattern(value, m_Constant());
    described.integer = getConstantIntValue(value).value_or(0);
    return described;
  }
  auto [strides, offset] = type.getStridesAndOffset();
  auto isAligned = [&](int64_t count) {
    return ShapedType::isStatic(count) && count % getC0(described.type) == 0;
  };
  bool hasAlignedRows = isAligned(offset);
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    described.dims |= static_cast<uint32_t>(size != 1) << dim;
    hasAlignedRows &= size == 1 || isAligned(strides[dim]);
  }
  described.isLooseColumn = type.getRank() && type.getShape().back() == 1 &&
                            shape.back() > 1 && !hasAlignedRows;
  return described;
}

static VectorOpcode getOpcode(Operation *op, Mnemonic listed) {
  bool isApproximate = listed == Mnemonic::ApproximateRec ||
                       listed == Mnemonic::ApproximateRsqrt;
  VectorOpcode opcode{
      isApproximate ? listed : *findMnemonic(op->getName().stripDialect())};
  if (auto compare = dyn_cast<VCmpOp>(op))
    opcode.comparison = compare.getPredicate();
  if (auto cast = dyn_cast<VCastOp>(op))
    opcode.rounding = cast.getRounding();
  if (auto reduce = dyn_cast<VReduceOp>(op))
    opcode.reduction = reduce.getKind();
  return opcode;
}

/// The operand that has every dimension.
static Value getWidest(Operation *op, ValueRange operands) {
  return isa<VReduceOp>(op) ? operands.front() : operands.back();
}

std::optional<VectorExpansion> VectorExpansion::find(Operation *op,
                                                     const Chip &chip) {
  std::optional<InstructionForm> form = getInstructionForm(op);
  if (!form || chip.instructions.has(*form) ||
      isa<CopyOp, FixpipeOp, ScatterOp, VGatherOp, VScatterOp, VSortOp,
          VMergeOp>(op))
    return std::nullopt;
  VectorOperation operation{.opcode = getOpcode(op, form->mnemonic)};
  operation.shape = getMaxSizes(getWidest(op, op->getOperands()));
  if (operation.shape.empty())
    operation.shape = {1};
  if (operation.shape.size() >= std::numeric_limits<uint32_t>::digits ||
      llvm::is_contained(operation.shape, 0))
    return std::nullopt;
  for (Value source : op->getOperands().drop_back(!isa<VFmaOp>(op)))
    operation.sources.push_back(describe(source, operation.shape));
  operation.result = describe(op->getOperands().back(), operation.shape);
  std::optional<Recipe> recipe = findRecipe(operation, chip);
  if (!recipe)
    return std::nullopt;
  return VectorExpansion{op, operation, std::move(*recipe), operation.shape};
}

void VectorExpansion::shrinkTo(int64_t bytes) {
  // One piece must not write what a later one reads.
  Value target = op->getOperands().back();
  if (llvm::any_of(op->getOperands(), [&](Value source) {
        return isa<MemRefType>(source.getType()) &&
               overlap(source, target) != false &&
               (source.getType() != target.getType() ||
                overlap(source, target) != true);
      }))
    return;
  for (auto [dim, size] : llvm::enumerate(tile)) {
    // Each tile of a row has to start at a block, in any type.
    int64_t unit = dim + 1 == tile.size() ? getC0(ElementKind::I4) : 1;
    while (operation.result.dims >> dim & 1 && size > unit &&
           getScratchBytes() > bytes)
      size = roundUp(ceilDiv(size, 2), unit);
  }
}

namespace {
/// Writes the steps for one tile.
class StepWriter {
public:
  StepWriter(ExpansionBuilder &builder, const VectorExpansion &expansion,
             ArrayRef<Value> operands, Value scratch)
      : builder(builder), expansion(expansion), operands(operands),
        scratch(scratch),
        sizes(builder.getSizes(getWidest(expansion.op, operands))),
        offsets(expansion.recipe.getSlotOffsets(expansion.tile)) {}

  void run();

private:
  Type getElement(ElementKind kind) {
    return getType(kind, builder.getContext());
  }
  Value getTarget(const Recipe::Step &step);
  Value getHighHalves(Value wide);
  Value writeScalar(const Recipe::Step &step, Value operand);
  void writeInstruction(const Recipe::Step &step, SmallVector<Value> all);
  void writeMove(Value source, Value target);
  Value write(const Recipe::Step &step, SmallVector<Value> sources);

  ExpansionBuilder &builder;
  const VectorExpansion &expansion;
  ArrayRef<Value> operands;
  Value scratch;
  SmallVector<OpFoldResult> sizes;
  SmallVector<int64_t> offsets;
  DenseMap<std::tuple<unsigned, Type, uint32_t>, Value> temporaries;
};
} // namespace

Value StepWriter::getTarget(const Recipe::Step &step) {
  Type element = getElement(step.value.type);
  if (step.isResult)
    return builder.reinterpret(operands.back(), element);
  Value &temporary = temporaries[{*step.slot, element, step.value.dims}];
  if (temporary)
    return temporary;
  SmallVector<OpFoldResult> own = sizes;
  for (auto [dim, size] : llvm::enumerate(own))
    size = step.value.dims >> dim & 1 ? size : builder.getIndexAttr(1);
  SmallVector<int64_t> strides =
      computeStrides(Recipe::getPaddedShape(step.value, expansion.tile));
  return temporary = memref::ReinterpretCastOp::create(
             builder, builder.reinterpret(scratch, element),
             builder.getIndexAttr(
                 countElements(step.value.type, offsets[*step.slot])),
             own, getAsIndexOpFoldResult(builder.getContext(), strides));
}

Value StepWriter::getHighHalves(Value wide) {
  SmallVector<OpFoldResult> own = builder.getSizes(wide),
                            starts(own.size(), builder.getIndexAttr(0)),
                            steps(own.size(), builder.getIndexAttr(1));
  starts.back() = builder.getIndexAttr(1);
  steps.back() = builder.getIndexAttr(2);
  return memref::SubViewOp::create(
      builder, builder.reinterpret(wide, builder.getI32Type()), starts, own,
      steps);
}

Value StepWriter::writeScalar(const Recipe::Step &step, Value operand) {
  Type type = getElement(step.value.type);
  if (step.kind == Kind::Constant)
    return arith::ConstantOp::create(
        builder, isa<FloatType>(type)
                     ? TypedAttr(builder.getFloatAttr(type, step.real))
                     : builder.getIntegerAttr(type, step.value.integer));
  if (step.kind == Kind::Reinterpret)
    return builder.createOrFold<arith::BitcastOp>(type, operand);
  if (step.kind == Kind::High)
    operand = builder.createOrFold<arith::ShRSIOp>(
        operand,
        arith::ConstantOp::create(
            builder, builder.getI64IntegerAttr(type.getIntOrFloatBitWidth())));
  return convertScalarToDtype(builder, builder.getLoc(), operand, type,
                              /*isUnsignedCast=*/false);
}

void StepWriter::writeInstruction(const Recipe::Step &step,
                                  SmallVector<Value> all) {
  if (step.inWords)
    for (Value &operand : all)
      operand = builder.reinterpret(operand, builder.getI16Type());
  const VectorOpcode &opcode = step.opcode;
  MLIRContext *context = builder.getContext();
  if (opcode.mnemonic == Mnemonic::Compare) {
    VCmpOp::create(builder, opcode.comparison, all[0], all[1], all[2]);
  } else if (opcode.mnemonic == Mnemonic::Cast) {
    VCastOp::create(builder, all[0], all[1],
                    opcode.rounding
                        ? RoundingAttr::get(context, *opcode.rounding)
                        : nullptr);
  } else if (opcode.mnemonic == Mnemonic::Reduce) {
    VReduceOp::create(builder, opcode.reduction, all[0], all[1]);
  } else {
    auto [name, qualifier] = getName(opcode.mnemonic).split('_');
    Operation *op = static_cast<OpBuilder &>(builder).create(
        builder.getLoc(), builder.getStringAttr("ascend." + name), all);
    if (!qualifier.empty())
      op->setAttr(qualifier, builder.getUnitAttr());
  }
}

void StepWriter::writeMove(Value source, Value target) {
  VTransposeOp::create(builder, source, target,
                       llvm::to_vector(llvm::seq(std::ssize(sizes))));
}

Value StepWriter::write(const Recipe::Step &step, SmallVector<Value> sources) {
  if (step.value.isScalar)
    return writeScalar(step, sources.empty() ? Value() : sources[0]);
  if (step.kind == Kind::Reinterpret)
    return builder.reinterpret(sources[0], getElement(step.value.type));
  Value target = getTarget(step);
  builder.barrier(Pipe::Vec);
  if (step.kind == Kind::Copy) {
    VCopyOp::create(builder, sources[0], target);
  } else if (step.kind == Kind::Move || step.kind == Kind::High) {
    writeMove(step.kind == Kind::High ? getHighHalves(sources[0]) : sources[0],
              target);
  } else if (step.kind == Kind::Join) {
    VCastOp::create(builder, sources[0], target, nullptr);
    builder.barrier(Pipe::Vec);
    writeMove(sources[1], getHighHalves(target));
  } else {
    sources.push_back(target);
    writeInstruction(step, std::move(sources));
  }
  return target;
}

void StepWriter::run() {
  SmallVector<Value> values;
  for (const Recipe::Step &step : expansion.recipe.steps)
    values.push_back(
        step.isDead ? Value()
        : step.kind == Kind::Source
            ? operands[values.size()]
            : write(step,
                    llvm::map_to_vector(step.operands, [&](Recipe::StepId id) {
                      return values[id];
                    })));
}

void VectorExpansion::apply(Value scratch, bool orders) const {
  ExpansionBuilder builder(op, orders);
  SmallVector<Value> operands = op->getOperands();
  auto buffers = llvm::make_filter_range(operands, [](Value operand) {
    return isa<MemRefType>(operand.getType());
  });
  for (Value &buffer : buffers)
    if (getShape(buffer).empty())
      buffer =
          memref::ExpandShapeOp::create(builder, ArrayRef<int64_t>{1}, buffer,
                                        ArrayRef<ReassociationIndices>());
  for (auto [dim, size] : llvm::enumerate(tile)) {
    if (size == operation.shape[dim])
      continue;
    auto [start, own] = builder.enterTiles(
        builder.getSizes(getWidest(op, operands))[dim], size);
    for (Value &buffer : buffers)
      if (getShape(buffer)[dim] != 1)
        buffer = builder.slice(buffer, dim, start, own);
  }
  StepWriter(builder, *this, operands, scratch).run();
  op->erase();
}

} // namespace mlir::ascend
