// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function through upstream MLIR's own lowering to the CPU.

#include "Reference.h"
#include "ErrorModel.h"
#include "Jit.h"
#include "ReferenceSource.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ascend {

/// A memref without elements cannot be passed as a bare pointer.
static Value addBuffer(Block &block, RankedTensorType type, Location loc) {
  return block.addArgument(MemRefType::get(type.getNumElements()
                                               ? type.getShape()
                                               : ArrayRef<int64_t>(),
                                           type.getElementType()),
                           loc);
}

static Value load(ImplicitLocOpBuilder &builder, Value buffer, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return memref::LoadOp::create(builder, buffer);
  if (tensor.getNumElements() == 0)
    return tensor::EmptyOp::create(builder, tensor, ValueRange());
  return bufferization::ToTensorOp::create(builder, type, buffer,
                                           /*restrict=*/true);
}

static void store(ImplicitLocOpBuilder &builder, Value value, Value buffer,
                  RankedTensorType type) {
  if (!isa<TensorType>(value.getType()))
    memref::StoreOp::create(builder, value, buffer);
  else if (type.getNumElements())
    bufferization::MaterializeInDestinationOp::create(
        builder, Type(), builder.createOrFold<tensor::CastOp>(type, value),
        buffer, /*restrict=*/true, /*writable=*/true);
}

static LogicalResult refuse(Location loc, const Twine &reason) {
  return emitError(loc, "upstream MLIR cannot run the reference: " + reason);
}

void Reference::describe(Operation *op) {
  // An element of a new tensor costs as much as this many terms of a sum.
  constexpr double termsPerElement = 16;
  compares |= isa<arith::CmpFOp, arith::CmpIOp>(op);
  divides |= isa<arith::DivFOp, math::RsqrtOp, math::SqrtOp, math::LogOp>(op);
  auto loops = dyn_cast<linalg::LinalgOp>(op);
  if (!loops)
    return;
  bool reduces = loops.getNumReductionLoops();
  for (Value next : loops.getBlock()->getTerminator()->getOperands())
    picks |= reduces &&
             !isa_and_nonnull<arith::AddFOp, arith::AddIOp, arith::TruncFOp>(
                 next.getDefiningOp());
  if (!loops.hasDynamicShape())
    work += llvm::product_of(loops.getStaticLoopRanges(), 1.0) *
            (reduces ? 1 : termsPerElement);
}

FailureOr<Reference> Reference::compile(func::FuncOp function,
                                        ValueRange wanted,
                                        ArrayRef<ArrayRef<int64_t>> shapes,
                                        const Leeway &leeway) {
  initializeJit(*function.getContext());
  Location loc = function.getLoc();
  OwningOpRef<ModuleOp> module = prepareReference(function, wanted, leeway);
  if (!module)
    return refuse(loc, "its conversion to linalg failed");
  func::FuncOp source = *module->getOps<func::FuncOp>().begin();
  Reference reference(loc);
  size_t mostChoices = 0;
  source.walk([&](Operation *op) {
    ++mostChoices;
    reference.describe(op);
  });

  auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
  auto entry = func::FuncOp::create(builder, JitFunction::kName,
                                    builder.getFunctionType({}, {}));
  Block &block = *builder.createBlock(&entry.getBody());
  auto add = [&](ArrayRef<int64_t> shape, Type element) {
    return addBuffer(
        block,
        reference.buffers.emplace_back(RankedTensorType::get(shape, element)),
        loc);
  };
  SmallVector<Value> arguments;
  for (Type type : source.getArgumentTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    reference.arguments.push_back(getElementTypeOrSelf(type));
    arguments.push_back(
        load(builder,
             add(tensor ? tensor.getShape() : ArrayRef<int64_t>(),
                 getElementTypeOrSelf(type)),
             type));
  }
  ErrorModel model(builder, leeway,
                   add(2 * (mostChoices + 1), builder.getI8Type()));
  for (auto [result, shape, type] : llvm::zip_equal(
           model.follow(source, arguments), shapes, source.getResultTypes())) {
    reference.results.push_back(getElementTypeOrSelf(type));
    for (Value part : {result.value, result.variance}) {
      Value buffer = add(shape, getElementTypeOrSelf(part));
      store(builder, part, buffer, reference.buffers.back());
    }
  }
  func::ReturnOp::create(builder);
  entry.setType(builder.getFunctionType(block.getArgumentTypes(), {}));
  for (Operation *choice : model.choices.keys())
    reference.choices.push_back({choice->getLoc(), isa<scf::ForOp>(choice)});
  source.erase();
  llvm::Expected<JitFunction> compiled = JitFunction::compile(*module);
  if (!compiled)
    return refuse(loc, llvm::toString(compiled.takeError()));
  reference.compiled = std::make_shared<JitFunction>(std::move(*compiled));
  return reference;
}

FailureOr<Reference::Outcome> Reference::run(ArrayRef<Array> given) const {
  SmallVector<Array, 1> arrays;
  for (auto [array, type] : llvm::zip_equal(given, arguments))
    arrays.push_back(array.convertTo(type).convertTo(getStoredType(type)));
  for (RankedTensorType type : ArrayRef(buffers).drop_front(given.size())) {
    llvm::Expected<Array> array = Array::create(type);
    if (!array)
      return refuse(loc, llvm::toString(array.takeError()));
    arrays.push_back(std::move(*array));
  }
  if (!compiled->run(arrays))
    return refuse(loc, "it crashed on this data");

  const Array &marks = arrays[given.size()];
  Outcome outcome{.isOutOfBounds =
                      marks.getInteger(ErrorModel::kOutOfBoundsMark + 1) != 0};
  for (int64_t side = 0; side < 2 * std::ssize(choices); ++side)
    outcome.sides.push_back(marks.getInteger(2 + side));
  for (auto [number, type] : llvm::enumerate(results)) {
    Array *parts = &arrays[given.size() + 1 + 2 * number];
    outcome.results.push_back({std::move(parts[0]), std::move(parts[1]), type});
  }
  return outcome;
}

} // namespace mlir::ascend
