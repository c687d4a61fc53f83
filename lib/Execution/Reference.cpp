// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function through upstream MLIR's own lowering to the CPU.

#include "ascend/Execution/Reference.h"
#include "ErrorModel.h"
#include "ReferenceSource.h"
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

static constexpr StringLiteral kToBuffers =
    "canonicalize,one-shot-bufferize{allow-return-allocs-from-loops=true}";
static constexpr StringLiteral kToLLVM =
    "func.func(convert-bufferization-to-memref,convert-linalg-to-loops,math-"
    "expand-ops{ops=fpowi,rsqrt},"
    "math-extend-to-supported-types,arith-emulate-unsupported-floats{source-"
    "types=bf16,f16 target-type=f32},"
    "arith-expand{include-bf16=true},memref-expand),expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-math-to-libm,convert-vector-to-llvm,"
    "finalize-memref-to-llvm{use-generic-functions=true},"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv=true},"
    "convert-to-llvm,reconcile-unrealized-casts";

/// LLVM has no f8, and f32 holds all of its values.
static Type getStoredType(Type element) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(element)
             ? Float32Type::get(element.getContext())
             : element;
}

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

static LogicalResult lowerToLLVM(ModuleOp module) {
  Builder types(module);
  for (FloatType narrow : {FloatType(types.getType<Float8E4M3FNType>()),
                           FloatType(types.getType<Float8E5M2Type>())})
    changeFloatType(module, narrow, types.getF32Type());
  // Upstream has no lowering for it.
  IRRewriter rewriter(module.getContext());
  module.walk([&](math::IsInfOp test) {
    rewriter.setInsertionPoint(test);
    Value infinity = arith::ConstantOp::create(
        rewriter, test.getLoc(),
        rewriter.getFloatAttr(test.getOperand().getType(), INFINITY));
    rewriter.replaceOpWithNewOp<arith::CmpFOp>(
        test, arith::CmpFPredicate::OEQ,
        math::AbsFOp::create(rewriter, test.getLoc(), test.getOperand()),
        infinity);
  });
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

/// The compiled code frees nothing, so its buffers live here until it is done.
static thread_local std::vector<std::unique_ptr<char, decltype(&std::free)>>
    allocations;

static void *allocate(size_t bytes) {
  return allocations
      .emplace_back(static_cast<char *>(std::calloc(bytes, 1)), &std::free)
      .get();
}

/// LLVM calls the roundings on a CPU without bf16, and GCC's runtime has them
/// only from 13 on.
static llvm::orc::SymbolMap
getRuntimeSymbols(llvm::orc::MangleAndInterner intern) {
  using llvm::orc::ExecutorSymbolDef;
  return {
      {intern("_mlir_memref_to_llvm_alloc"),
       ExecutorSymbolDef::fromPtr(&allocate)},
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

static LogicalResult refuse(Location loc, const Twine &reason) {
  return emitError(loc, "upstream MLIR cannot run the reference: " + reason);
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
    if (auto loops = dyn_cast<linalg::LinalgOp>(op);
        loops && !loops.hasDynamicShape())
      reference.work += llvm::product_of(loops.getStaticLoopRanges(), 1.0);
  });

  auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
  auto entry =
      func::FuncOp::create(builder, kEntry, builder.getFunctionType({}, {}));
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
  if (failed(lowerToLLVM(*module)))
    return refuse(loc, "its lowering to LLVM failed");

  auto optimize = makeOptimizingTransformer(/*optLevel=*/1, /*sizeLevel=*/0,
                                            /*targetMachine=*/nullptr);
  auto engine = ExecutionEngine::create(
      *module, {.transformer = optimize,
                .enableGDBNotificationListener = false,
                .enablePerfNotificationListener = false});
  if (engine)
    (*engine)->registerSymbols(getRuntimeSymbols);
  if (llvm::Error error = engine ? (*engine)->lookupPacked(kEntry).takeError()
                                 : engine.takeError())
    return refuse(loc, llvm::toString(std::move(error)));
  reference.engine = std::move(*engine);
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
  auto addresses = llvm::map_to_vector(
      arrays, [](Array &array) -> void * { return array.bytes.data(); });
  auto packed = llvm::map_to_vector(
      addresses, [](void *&address) { return static_cast<void *>(&address); });
  auto entry = llvm::cantFail(engine->lookupPacked(kEntry));
  bool survived = runSafely([&] { entry(packed.data()); });
  allocations.clear();
  if (!survived)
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
