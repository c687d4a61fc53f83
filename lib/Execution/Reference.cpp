// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function through upstream MLIR's own lowering to the CPU.

#include "ascend/Execution/Reference.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include <mutex>

namespace mlir::ascend {

static constexpr StringLiteral kEntry = "ascend_reference";
static constexpr StringLiteral kToLinalg =
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-scf,tosa-to-tensor,"
    "tosa-to-arith{include-apply-rescale=true},"
    "convert-elementwise-to-linalg,linalg-generalize-named-ops)";
static constexpr StringLiteral kToBuffers =
    "one-shot-bufferize{allow-return-allocs-from-loops=true}";
static constexpr StringLiteral kToLLVM =
    "func.func(convert-bufferization-to-memref,convert-linalg-to-loops,math-"
    "expand-ops{ops=fpowi,rsqrt},"
    "math-extend-to-supported-types,arith-emulate-unsupported-floats{source-"
    "types=bf16,f16 target-type=f32},"
    "arith-expand{include-bf16=true},memref-expand),expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-math-to-libm,convert-vector-to-llvm,finalize-memref-to-llvm,"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv=true},"
    "convert-to-llvm,reconcile-unrealized-casts";

static LogicalResult runPasses(ModuleOp module, StringRef pipeline) {
  PassManager manager(module.getContext());
  return success(succeeded(parsePassPipeline(pipeline, manager)) &&
                 succeeded(manager.run(module)));
}

static bool isNarrowFloat(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

static Value convertScalar(OpBuilder &builder, Value value, Type type) {
  return convertScalarToDtype(builder, value.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

static Value convertTensor(OpBuilder &builder, Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  Value init = tensor::EmptyOp::create(
      builder, tensor.getLoc(),
      tensor::getMixedSizes(builder, tensor.getLoc(), tensor), element);
  return linalg::CopyOp::create(builder, tensor.getLoc(), tensor, init)
      .getResult(0);
}

/// Makes a reduction compute in f32 throughout, and round its results once.
static void widenAccumulators(linalg::LinalgOp op) {
  OpBuilder builder(op);
  auto widen = [&](Type type) {
    return isNarrowFloat(type) ? builder.getF32Type() : type;
  };
  auto inits = llvm::map_to_vector(op.getDpsInits(), [&](Value init) {
    return convertTensor(builder, init, widen(getElementTypeOrSelf(init)));
  });
  auto wide = linalg::GenericOp::create(
      builder, op.getLoc(), ValueRange(inits).getTypes(), op.getDpsInputs(),
      inits, op.getIndexingMapsArray(), op.getIteratorTypesArray(),
      [&](OpBuilder &inner, Location, ValueRange arguments) {
        IRMapping mapping;
        mapping.map(op.getBlock()->getArguments(), arguments);
        for (Operation &step : *op.getBlock()) {
          auto operands =
              llvm::map_to_vector(step.getOperands(), [&](Value operand) {
                return convertScalar(inner, mapping.lookupOrDefault(operand),
                                     widen(operand.getType()));
              });
          if (isa<arith::ExtFOp, arith::TruncFOp>(step)) {
            mapping.map(step.getResult(0),
                        convertScalar(inner, operands[0],
                                      widen(step.getResult(0).getType())));
            continue;
          }
          Operation *copy = inner.clone(step, mapping);
          copy->setOperands(operands);
          if (!operands.empty() && !isa<tensor::ExtractOp>(step))
            for (Value result : copy->getResults())
              result.setType(widen(result.getType()));
        }
      });
  for (auto [result, sum] :
       llvm::zip_equal(op->getResults(), wide.getResults()))
    result.replaceAllUsesWith(
        convertTensor(builder, sum, getElementTypeOrSelf(result)));
  op.erase();
}

/// Rewrites the few ops that upstream's pipeline has no pass for.
static void prepareForBufferization(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
      if (FailureOr<SmallVector<Value>> results =
              softmax.decomposeOperation(rewriter);
          succeeded(results))
        rewriter.replaceOp(op, *results);
    } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
      (void)linalg::lowerPack(rewriter, pack);
    } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
      (void)linalg::lowerUnPack(rewriter, unpack);
    } else if (auto loops = dyn_cast<linalg::LinalgOp>(op);
               loops && loops.hasPureTensorSemantics() &&
               llvm::is_contained(loops.getStaticLoopRanges(), 0)) {
      rewriter.replaceOp(op, loops.getDpsInits());
    } else if (auto clamp = dyn_cast<math::ClampFOp>(op)) {
      // Upstream's expansion swaps the bounds.
      rewriter.replaceOpWithNewOp<arith::MinimumFOp>(
          op,
          arith::MaximumFOp::create(rewriter, op->getLoc(), clamp.getValue(),
                                    clamp.getMin()),
          clamp.getMax());
    } else if (auto test = dyn_cast<math::IsInfOp>(op)) {
      Value infinity = arith::ConstantOp::create(
          rewriter, op->getLoc(),
          rewriter.getFloatAttr(test.getOperand().getType(), INFINITY));
      rewriter.replaceOpWithNewOp<arith::CmpFOp>(
          op, arith::CmpFPredicate::OEQ,
          math::AbsFOp::create(rewriter, op->getLoc(), test.getOperand()),
          infinity);
    } else if (isa<cf::AssertOp>(op)) {
      // A failing one would abort the process.
      rewriter.eraseOp(op);
    }
  });
  module.walk([](linalg::LinalgOp op) {
    if (op.hasPureTensorSemantics() && op.getNumReductionLoops() &&
        llvm::any_of(op->getResultTypes(), [](Type type) {
          return isNarrowFloat(getElementTypeOrSelf(type));
        }))
      widenAccumulators(op);
  });
}

/// A module with one function, which takes a buffer for each tensor argument
/// and for each wanted value.
static OwningOpRef<ModuleOp> wrap(func::FuncOp function,
                                  ArrayRef<Array> arguments, ValueRange wanted,
                                  ArrayRef<ArrayRef<int64_t>> shapes) {
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  builder.setInsertionPointToStart(module->getBody());
  for (auto global : function->getBlock()->getOps<memref::GlobalOp>())
    builder.clone(*global);
  auto entry =
      func::FuncOp::create(builder, kEntry, builder.getFunctionType({}, {}));
  Block *block = builder.createBlock(&entry.getBody());
  auto addBuffer = [&](ArrayRef<int64_t> shape, Value value) {
    // A memref without elements cannot be passed as a bare pointer.
    return block->addArgument(MemRefType::get(llvm::is_contained(shape, 0)
                                                  ? ArrayRef<int64_t>()
                                                  : shape,
                                              getElementTypeOrSelf(value)),
                              builder.getLoc());
  };

  IRMapping mapping;
  for (auto [argument, array] :
       llvm::zip_equal(function.getArguments(), arguments)) {
    Value buffer = addBuffer(array.getShape(), argument);
    if (array.size() == 0)
      mapping.map(argument,
                  tensor::EmptyOp::create(builder, array.getShape(),
                                          getElementTypeOrSelf(argument)));
    else if (isa<TensorType>(argument.getType()))
      mapping.map(argument,
                  bufferization::ToTensorOp::create(builder, argument.getType(),
                                                    buffer, /*restrict=*/true));
    else
      mapping.map(argument, memref::LoadOp::create(builder, buffer));
  }
  for (Operation &op : function.front().without_terminator()) {
    auto global = op.getAttrOfType<SymbolRefAttr>("global");
    auto data =
        global ? SymbolTable::lookupNearestSymbolFrom<ml_program::GlobalOp>(
                     &op, global)
               : nullptr;
    if (data && op.getNumResults() == 1 && data.getValueAttr())
      mapping.map(op.getResult(0),
                  arith::ConstantOp::create(
                      builder, cast<TypedAttr>(data.getValueAttr())));
    else
      builder.clone(op, mapping);
  }
  for (auto [value, shape] : llvm::zip_equal(wanted, shapes)) {
    Value result = mapping.lookup(value), buffer = addBuffer(shape, value);
    if (llvm::is_contained(shape, 0))
      continue;
    if (auto tensor = dyn_cast<TensorType>(value.getType())) {
      result =
          builder.createOrFold<tensor::CastOp>(tensor.clone(shape), result);
      bufferization::MaterializeInDestinationOp::create(
          builder, Type(), result, buffer, /*restrict=*/true,
          /*writable=*/true);
    } else {
      memref::StoreOp::create(builder, result, buffer);
    }
  }
  func::ReturnOp::create(builder);
  entry.setType(builder.getFunctionType(block->getArgumentTypes(), {}));
  return module;
}

static LogicalResult lowerToLLVM(ModuleOp module) {
  Builder types(module);
  // LLVM has no f8, and f32 holds all of its values.
  for (FloatType narrow : {FloatType(types.getType<Float8E4M3FNType>()),
                           FloatType(types.getType<Float8E5M2Type>())})
    changeFloatType(module, narrow, types.getF32Type());
  if (failed(runPasses(module, kToLinalg)))
    return failure();
  prepareForBufferization(module);
  if (failed(runPasses(module, kToBuffers)))
    return failure();
  // A strided memref.copy would call a runtime library.
  module.walk([](memref::CopyOp copy) {
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
    copy.erase();
  });
  return runPasses(module, kToLLVM);
}

/// A bf16 is returned in the low bits of a float's register. As a `__bf16`, it
/// might make the compiler call this very function.
template <typename From>
static float roundToBF16(From value) {
  APFloat real(value);
  bool losesInfo = false;
  real.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &losesInfo);
  return std::bit_cast<float>(
      static_cast<uint32_t>(real.bitcastToAPInt().getZExtValue()));
}

/// LLVM calls these on a CPU without bf16, and GCC's runtime has them only from
/// 13 on.
static llvm::orc::SymbolMap
getRuntimeSymbols(llvm::orc::MangleAndInterner intern) {
  using llvm::orc::ExecutorSymbolDef;
  return {
      {intern("__truncsfbf2"), ExecutorSymbolDef::fromPtr(&roundToBF16<float>)},
      {intern("__truncdfbf2"),
       ExecutorSymbolDef::fromPtr(&roundToBF16<double>)}};
}

/// The handlers are the whole process's, so they are there only for as long as
/// they are needed.
static bool runSafely(function_ref<void()> action) {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  llvm::CrashRecoveryContext::Enable();
  bool survived = llvm::CrashRecoveryContext().RunSafely(action);
  llvm::CrashRecoveryContext::Disable();
  return survived;
}

static void initializeJit(MLIRContext &context) {
  [[maybe_unused]] static bool isDone = [] {
    registerAllPasses();
    return llvm::InitializeNativeTarget() ||
           llvm::InitializeNativeTargetAsmPrinter();
  }();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  loadLoweringDialects(context);
}

FailureOr<SmallVector<Array, 1>>
runReference(func::FuncOp function, ArrayRef<Array> arguments,
             ValueRange wanted, ArrayRef<ArrayRef<int64_t>> shapes) {
  initializeJit(*function.getContext());
  auto refuse = [&](const Twine &reason) {
    return emitError(function.getLoc(),
                     "upstream MLIR cannot run the reference: " + reason);
  };
  OwningOpRef<ModuleOp> module = wrap(function, arguments, wanted, shapes);
  if (failed(lowerToLLVM(*module)))
    return refuse("its lowering to LLVM failed");

  auto getStoredType = [](Type type) {
    return isa<Float8E4M3FNType, Float8E5M2Type>(type)
               ? Float32Type::get(type.getContext())
               : type;
  };
  SmallVector<Array, 1> buffers;
  for (auto [argument, array] :
       llvm::zip_equal(function.getArguments(), arguments))
    buffers.push_back(
        array.convertTo(getStoredType(getElementTypeOrSelf(argument))));
  for (auto [value, shape] : llvm::zip_equal(wanted, shapes)) {
    llvm::Expected<Array> array = Array::create(RankedTensorType::get(
        shape, getStoredType(getElementTypeOrSelf(value))));
    if (!array)
      return refuse(llvm::toString(array.takeError()));
    buffers.push_back(std::move(*array));
  }
  auto addresses = llvm::map_to_vector(
      buffers, [](Array &array) -> void * { return array.bytes.data(); });
  auto packed = llvm::map_to_vector(
      addresses, [](void *&address) { return static_cast<void *>(&address); });

  auto optimize = makeOptimizingTransformer(/*optLevel=*/1, /*sizeLevel=*/0,
                                            /*targetMachine=*/nullptr);
  ExecutionEngineOptions options{.transformer = optimize,
                                 .enableGDBNotificationListener = false,
                                 .enablePerfNotificationListener = false};
  auto engine = ExecutionEngine::create(*module, options);
  if (engine)
    (*engine)->registerSymbols(getRuntimeSymbols);
  auto entry = engine ? (*engine)->lookupPacked(kEntry) : engine.takeError();
  if (!entry)
    return refuse(llvm::toString(entry.takeError()));
  if (!runSafely([&] { (*entry)(packed.data()); }))
    return refuse("it crashed on this data, as on an index out of bounds or an "
                  "integer division by zero");
  buffers.erase(buffers.begin(), buffers.begin() + std::ssize(arguments));
  return buffers;
}

} // namespace mlir::ascend
