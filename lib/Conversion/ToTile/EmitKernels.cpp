// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Replaces kernels by launches, and the tensors between them by buffers.

#include "Analysis/SharedLaunches.h"
#include "Analysis/TensorOps.h"
#include "Conversion/Common/DeadWork.h"
#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Fusion/InPlace.h"
#include "Kernels/Search/EqualKernels.h"
#include "WrittenKernel.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Threading.h"

#include "Conversion/Common/Weights.h"
#include "Transforms/Expand/Expand.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

static MemRefType findBufferType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return nullptr;
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

namespace {
/// A kernel writes fresh buffers, or one whose tensor is dead by then, so a
/// buffer can stand for a tensor. Ops that stay on tensors are joined to the
/// rest by `to_tensor` and `to_buffer`.
class Bufferizer {
public:
  Bufferizer(func::FuncOp function, const Chip &chip, SymbolTable &symbols,
             TilingSearch &search, bool sharesLaunches)
      : function(function), chip(chip), symbols(symbols), builder(function),
        search(search), sharesLaunches(sharesLaunches) {}
  LogicalResult run();

private:
  void writeKernels(ArrayRef<KernelOp> kernels);
  Value create(MemRefType type, ElementsAttr contents);

  Value getBuffer(Value tensor);
  void replace(Value tensor, Value buffer);
  void retype(ValueRange values);
  void convertOperands(Operation *op);
  Value reuse(Value tensor, MemRefType type);
  Value createView(tensor::ExtractSliceOp slice, MemRefType type);
  void markOverwrittenArguments();
  void writeToDestinations();
  LogicalResult convertKernel(KernelOp kernel);
  void convertCollective(CollectiveOpInterface op);
  LogicalResult convert(Operation *op);

  func::FuncOp function;
  const Chip &chip;
  SymbolTable &symbols;
  OpBuilder builder;
  /// Where the buffers of the op being converted are made.
  Operation *anchor = nullptr;
  TilingSearch &search;
  bool sharesLaunches;
  DenseMap<Operation *, std::shared_ptr<WrittenKernel>> written;
  /// Kernels, with the place of an input.
  DenseSet<std::pair<Operation *, size_t>> widenedWeights;
  DenseMap<Value, Value> converted;
  SetVector<Value> overwritten;
  bool convertsSignature = false;
};
} // namespace

Value Bufferizer::create(MemRefType type, ElementsAttr contents) {
  OpBuilder before(anchor);
  if (!contents)
    return memref::AllocOp::create(before, anchor->getLoc(), type);
  OpBuilder detached(anchor->getContext());
  auto global = memref::GlobalOp::create(
      detached, anchor->getLoc(),
      (function.getName() + "_constant_" + Twine(converted.size())).str(),
      detached.getStringAttr("private"), type, contents, /*constant=*/true,
      nullptr);
  symbols.insert(global, function->getIterator());
  return memref::GetGlobalOp::create(before, anchor->getLoc(), type,
                                     global.getName());
}

Value Bufferizer::getBuffer(Value tensor) {
  MemRefType type = findBufferType(tensor.getType());
  if (!type)
    return tensor;
  if (auto known = tensor.getDefiningOp<bufferization::ToTensorOp>();
      known && known.getBuffer().getType() == type)
    return known.getBuffer();
  if (Value known = converted.lookup(tensor))
    return known;
  OpBuilder after(tensor.getContext());
  after.setInsertionPointAfterValue(tensor);
  return converted[tensor] = bufferization::ToBufferOp::create(
             after, tensor.getLoc(), type, tensor);
}

void Bufferizer::replace(Value tensor, Value buffer) {
  tensor.replaceAllUsesWith(bufferization::ToTensorOp::create(
      builder, tensor.getLoc(), tensor.getType(), buffer));
}

void Bufferizer::retype(ValueRange values) {
  for (Value value : values) {
    Type type = value.getType();
    if (!findBufferType(type))
      continue;
    value.setType(findBufferType(type));
    OpBuilder after(value.getContext());
    after.setInsertionPointAfterValue(value);
    auto tensor =
        bufferization::ToTensorOp::create(after, value.getLoc(), type, value);
    value.replaceAllUsesExcept(tensor, tensor);
  }
}

void Bufferizer::convertOperands(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    operand.set(getBuffer(operand.get()));
}

void Bufferizer::writeKernels(ArrayRef<KernelOp> kernels) {
  SmallVector<size_t> firsts = findFirstEqual(kernels);
  std::vector<std::shared_ptr<WrittenKernel>> all(kernels.size());
  parallelFor(function.getContext(), 0, kernels.size(), [&](size_t index) {
    if (firsts[index] == index)
      all[index] =
          std::make_shared<WrittenKernel>(kernels[index], chip, search);
  });
  for (auto [kernel, first] : llvm::zip_equal(kernels, firsts)) {
    WrittenKernel &own = *(written[kernel] = all[first]);
    if (++own.uses == 2 && sharesLaunches && own.fits())
      own.share(symbols);
    // Once its producer is on buffers, a weight is no longer known for one.
    for (const WrittenKernel::Parameter &parameter : own.parameters)
      if (parameter.isWidened && isWeight(kernel->getOperand(*parameter.place)))
        widenedWeights.insert({kernel, *parameter.place});
  }
}

/// The buffer of `tensor`, to be overwritten as a `type`.
Value Bufferizer::reuse(Value tensor, MemRefType type) {
  Value buffer = getBuffer(tensor);
  overwritten.insert(buffer);
  OpBuilder before(anchor);
  return buffer.getType() == type
             ? buffer
             : ViewOp::create(before, anchor->getLoc(), type, buffer, 0);
}

Value Bufferizer::createView(tensor::ExtractSliceOp slice, MemRefType type) {
  Location loc = slice.getLoc();
  int64_t offset = 0;
  Value shift;
  for (auto [start, stride] :
       llvm::zip_equal(slice.getMixedOffsets(),
                       computeStrides(slice.getSourceType().getShape()))) {
    if (std::optional<int64_t> known = getConstantIntValue(start)) {
      offset += *known * stride;
      continue;
    }
    Value term = builder.createOrFold<arith::MulIOp>(
        loc, cast<Value>(start),
        arith::ConstantIndexOp::create(builder, loc, stride));
    shift = shift ? arith::AddIOp::create(builder, loc, shift, term) : term;
  }
  return ViewOp::create(builder, loc, type, getBuffer(slice.getSource()),
                        offset, shift);
}

/// Follows the overwritten buffers back through views, loops and branches.
void Bufferizer::markOverwrittenArguments() {
  for (size_t index = 0; index < overwritten.size(); ++index) {
    Value buffer = getRootBuffer(overwritten[index]);
    auto argument = dyn_cast<BlockArgument>(buffer);
    Operation *owner =
        argument ? argument.getOwner()->getParentOp() : buffer.getDefiningOp();
    if (owner == function) {
      function.setArgAttr(argument.getArgNumber(), AscendDialect::kInPlaceAttr,
                          builder.getUnitAttr());
    } else if (isa<scf::ForOp, scf::IfOp>(owner)) {
      unsigned position = argument ? argument.getArgNumber() - 1
                                   : cast<OpResult>(buffer).getResultNumber();
      if (auto loop = dyn_cast<scf::ForOp>(owner))
        overwritten.insert(loop.getInitArgs()[position]);
      for (Region &region : owner->getRegions())
        overwritten.insert(
            region.front().getTerminator()->getOperand(position));
    }
  }
}

/// Has the kernels write straight into the arguments that results stand for,
/// and drops those results.
void Bufferizer::writeToDestinations() {
  Operation *exit = function.front().getTerminator();
  builder.setInsertionPointToStart(&function.front());
  for (unsigned result = function.getNumResults(); result-- > 0;) {
    auto number = function.getResultAttrOfType<IntegerAttr>(
        result, AscendDialect::kDestinationAttr);
    if (!number)
      continue;
    Value argument = function.getArgument(number.getInt()),
          buffer = exit->getOperand(result);
    exit->eraseOperand(result);
    std::ignore = function.eraseResult(result);
    // One that is returned is an output as that result.
    function.removeArgAttr(number.getInt(),
                           builder.getStringAttr(AscendDialect::kInPlaceAttr));
    if (llvm::is_contained(exit->getOperands(), buffer))
      function.setArgAttr(number.getInt(), AscendDialect::kInPlaceAttr,
                          builder.getUnitAttr());
    for (buffer = getRootBuffer(buffer);
         auto loop = buffer.getDefiningOp<scf::ForOp>();)
      buffer =
          getRootBuffer(loop.getTiedLoopInit(cast<OpResult>(buffer))->get());
    if (buffer.getDefiningOp<memref::AllocOp>())
      buffer.replaceAllUsesWith(buffer.getType() == argument.getType()
                                    ? argument
                                    : ViewOp::create(builder, buffer.getLoc(),
                                                     buffer.getType(), argument,
                                                     0));
  }
}

LogicalResult Bufferizer::convertKernel(KernelOp kernel) {
  std::shared_ptr<WrittenKernel> own = std::move(written[kernel]);
  if (!own->fits())
    return emitError(kernel.getLoc()) << "the buffers of " << kernel.getName()
                                      << " do not fit " << chip.name;
  auto buffers = llvm::map_to_vector(
      kernel.getInputs(), [&](Value input) { return getBuffer(input); });
  OpOperand *destination = findOverwrittenOperand(kernel);
  for (Type result : kernel.getResultTypes()) {
    MemRefType type = findBufferType(result);
    buffers.push_back(destination ? reuse(destination->get(), type)
                                  : create(type, nullptr));
  }
  auto values = llvm::map_to_vector(
      own->parameters, [&](const WrittenKernel::Parameter &parameter) {
        return parameter.place && !parameter.isWidened
                   ? buffers[*parameter.place]
                   : create(cast<MemRefType>(parameter.type),
                            parameter.contents);
      });
  builder.setInsertionPointAfter(kernel);
  LaunchOp launch = own->createLaunch(builder, kernel, values);
  for (auto [parameter, value] : llvm::zip_equal(own->parameters, values)) {
    if (!parameter.isWidened)
      continue;
    LaunchOp widening =
        createWideningLaunch(launch, buffers[*parameter.place], value, chip);
    if (widenedWeights.contains({kernel, *parameter.place}))
      widening->setAttr(AscendDialect::kSetupAttr, builder.getUnitAttr());
  }
  for (auto [result, buffer] :
       llvm::zip_equal(kernel.getResults(),
                       ArrayRef(buffers).take_back(kernel.getNumResults())))
    replace(result, buffer);
  kernel.erase();
  return success();
}

void Bufferizer::convertCollective(CollectiveOpInterface op) {
  convertOperands(op);
  if (!op->getNumResults())
    return;
  Value buffer = create(findBufferType(op.getWritten().getType()), nullptr);
  builder.create(op->getLoc(), op->getName().getIdentifier(),
                 {op->getOperand(0), buffer}, {}, op->getAttrs());
  replace(op.getWritten(), buffer);
  op->erase();
}

LogicalResult Bufferizer::convert(Operation *op) {
  builder.setInsertionPoint(anchor = op);
  if (op->hasAttr(AscendDialect::kUnmodelledAttr))
    return success();
  if (auto kernel = dyn_cast<KernelOp>(op))
    return convertKernel(kernel);
  if (auto collective = dyn_cast<CollectiveOpInterface>(op)) {
    convertCollective(collective);
    return success();
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op);
      extract && !op->hasAttr(AscendDialect::kSetupAttr) &&
      findBufferType(extract.getTensor().getType())) {
    extract.replaceAllUsesWith(
        memref::LoadOp::create(builder, op->getLoc(),
                               getBuffer(extract.getTensor()),
                               extract.getIndices())
            .getResult());
    return success();
  }
  if (isa<scf::ForOp, scf::IfOp>(op) ||
      (isa<scf::YieldOp>(op) &&
       isa<scf::ForOp, scf::IfOp>(op->getParentOp())) ||
      (isa<func::ReturnOp>(op) && convertsSignature)) {
    convertOperands(op);
    retype(op->getResults());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      retype(loop.getRegionIterArgs());
    return success();
  }

  MemRefType type = op->getNumResults() == 1
                        ? findBufferType(op->getResult(0).getType())
                        : nullptr;
  if (!type)
    return success();
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);

  if (ElementsAttr contents; matchPattern(op, m_Constant(&contents)))
    replace(op->getResult(0),
            converted[op->getResult(0)] = create(type, contents));
  else if (isa<tensor::EmptyOp>(op))
    replace(op->getResult(0), create(type, nullptr));
  else if (slice && isContiguous(slice) &&
           !op->hasAttr(AscendDialect::kSetupAttr))
    replace(slice, createView(slice, type));
  else if (isReshape(op) && findBufferType(op->getOperand(0).getType()))
    replace(op->getResult(0), ViewOp::create(builder, op->getLoc(), type,
                                             getBuffer(op->getOperand(0)), 0));
  return success();
}

LogicalResult Bufferizer::run() {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<scf::ForOp, scf::IfOp>(op) &&
                   !op->hasAttr(AscendDialect::kUnmodelledAttr)
               ? WalkResult::advance()
               : WalkResult::skip();
  });
  SmallVector<KernelOp> kernels;
  for (Operation *op : ops)
    if (isa<KernelOp>(op) && !op->hasAttr(AscendDialect::kUnmodelledAttr))
      kernels.push_back(cast<KernelOp>(op));
  writeKernels(kernels);

  convertsSignature = takesBuffers(function);
  if (convertsSignature)
    retype(function.getArguments());
  for (Operation *op : ops)
    if (failed(convert(op)))
      return failure();
  if (convertsSignature)
    function.setType(builder.getFunctionType(
        function.front().getArgumentTypes(),
        function.front().getTerminator()->getOperandTypes()));
  markOverwrittenArguments();
  if (convertsSignature)
    writeToDestinations();
  eraseDeadOps(function);
  function.walk([](bufferization::ToTensorOp tensor) {
    if (tensor.use_empty())
      tensor.erase();
  });
  return success();
}

#define GEN_PASS_DEF_ASCENDEMITKERNELSPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendEmitKernelsPass
    : WithOptions<impl::AscendEmitKernelsPassBase<AscendEmitKernelsPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module,
                            ArrayRef<func::FuncOp> functions) override {
    SymbolTable symbols(module);
    for (func::FuncOp function : functions) {
      if (failed(Bufferizer(function, chip, symbols, getSearch(),
                            options.sharesLaunches)
                     .run()))
        return failure();
      noteLegalizedTypes(function);
    }
    return success();
  }

  void noteLegalizedTypes(func::FuncOp function) {
    DenseSet<Operation *> seen;
    function.walk([&](LaunchOp launch) {
      if (!launch.getOps() || launch->hasAttr(AscendDialect::kSetupAttr) ||
          !seen.insert(getCode(launch)).second)
        return;
      getCode(launch).walk([&](InstructionOpInterface op) {
        if (op.getWork().kind != WorkKind::Vector)
          return;
        Type element = getElementTypeOrSelf(op->getOperand(0));
        if (element.isInteger(64))
          noteLackingType(op->getLoc(),
                          "i64 is computed by 32-bit instructions");
        if (element.isBF16() && isa<VCastOp>(op) &&
            !chip.instructions.has({Mnemonic::Add, ElementKind::BF16}))
          noteLackingType(op->getLoc(), "bf16 vector work goes through f32");
      });
    });
  }
};
} // namespace

} // namespace mlir::ascend
