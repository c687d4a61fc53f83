// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Compiles a module on tensors for the CPU, and runs it.

#include "Jit.h"
#include "Conversion/Import/Import.h"
#include "Support/Crash.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

namespace mlir::ascend {

static constexpr StringLiteral kAllocate = "_mlir_memref_to_llvm_alloc";

static constexpr StringLiteral kToBuffers =
    "canonicalize,one-shot-bufferize{allow-return-allocs-from-loops=true "
    "buffer-alignment=0}";
static constexpr StringLiteral kToLLVM =
    "func.func(convert-bufferization-to-memref,convert-linalg-to-loops,math-"
    "expand-ops{ops=fpowi,rsqrt},"
    "math-extend-to-supported-types,arith-emulate-unsupported-floats{source-"
    "types=bf16,f16 target-type=f32},"
    "arith-expand{include-bf16=true},memref-expand),expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,"
    "convert-math-to-llvm{approximate-log1p=false},"
    "convert-math-to-libm,convert-vector-to-llvm,"
    "finalize-memref-to-llvm{use-generic-functions=true},"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv=true},"
    "convert-to-llvm,reconcile-unrealized-casts";

LogicalResult runPasses(ModuleOp module, StringRef pipeline) {
  PassManager manager(module.getContext());
  return success(succeeded(parsePassPipeline(pipeline, manager)) &&
                 succeeded(manager.run(module)));
}

Type getStoredType(Type element) {
  return isa<Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType,
             Float4E2M1FNType>(element)
             ? Float32Type::get(element.getContext())
             : element;
}

static LogicalResult lowerToLLVM(ModuleOp module) {
  Builder types(module);
  for (FloatType narrow : {FloatType(types.getType<Float8E4M3FNType>()),
                           FloatType(types.getType<Float8E5M2Type>()),
                           FloatType(types.getType<Float8E8M0FNUType>()),
                           FloatType(types.getType<Float4E2M1FNType>())})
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
  // Upstream's subtracts 1 from the exponential, which cancels near zero.
  module.walk([&](math::ExpM1Op op) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    auto get = [&](double number) -> Value {
      return arith::ConstantOp::create(
          builder, builder.getFloatAttr(op.getType(), number));
    };
    Value ratio = math::TanhOp::create(
        builder, arith::MulFOp::create(builder, op.getOperand(), get(0.5)));
    Value sum = arith::AddFOp::create(
        builder, math::ExpOp::create(builder, op.getOperand()), get(1));
    rewriter.replaceOp(op, arith::MulFOp::create(builder, ratio, sum));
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
      {intern(kAllocate), ExecutorSymbolDef::fromPtr(&allocate)},
      {intern("__truncsfbf2"), ExecutorSymbolDef::fromPtr(&roundToBF16<float>)},
      {intern("__truncdfbf2"),
       ExecutorSymbolDef::fromPtr(&roundToBF16<double>)}};
}

void initializeJit(MLIRContext &context) {
  [[maybe_unused]] static bool isDone = [] {
    registerAllPasses();
    return llvm::InitializeNativeTarget() ||
           llvm::InitializeNativeTargetAsmPrinter();
  }();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  loadLoweringDialects(context);
}

/// Moves each loop nest into a function of its own. In one function, LLVM's
/// loop passes take time by the square of their number.
static void outlineLoops(llvm::Function &entry) {
  llvm::DominatorTree dominators(entry);
  llvm::LoopInfo loops(dominators);
  llvm::CodeExtractorAnalysisCache cache(entry);
  for (llvm::Loop *loop : loops) {
    llvm::Function *nest =
        llvm::CodeExtractor(loop->getBlocks()).extractCodeRegion(cache);
    if (!nest)
      continue;
    nest->addFnAttr(llvm::Attribute::NoInline);
    // Whole buffers do not overlap, so LLVM can keep sums in registers.
    auto *call = cast<llvm::CallInst>(nest->user_back());
    if (llvm::all_of(call->args(), [](llvm::Value *argument) {
          return !argument->getType()->isPointerTy() ||
                 isa<llvm::CallInst, llvm::Argument>(argument);
        }))
      for (llvm::Argument &argument : nest->args())
        if (argument.getType()->isPointerTy())
          argument.addAttr(llvm::Attribute::NoAlias);
  }
}

static llvm::Error optimize(llvm::Module *module) {
  llvm::Function &entry = *module->getFunction(JitFunction::kName);
  // Takes the pointers out of the descriptors of memrefs.
  for (llvm::BasicBlock &block : entry)
    llvm::SimplifyInstructionsInBlock(&block);
  outlineLoops(entry);
  return makeOptimizingTransformer(/*optLevel=*/1, /*sizeLevel=*/0,
                                   /*targetMachine=*/nullptr)(module);
}

llvm::Expected<JitFunction> JitFunction::compile(ModuleOp module) {
  if (failed(lowerToLLVM(module)))
    return llvm::createStringError("its lowering to LLVM failed");
  auto engine = ExecutionEngine::create(
      module, {.transformer = optimize,
               .enableGDBNotificationListener = false,
               .enablePerfNotificationListener = false});
  if (!engine)
    return engine.takeError();
  (*engine)->registerSymbols(getRuntimeSymbols);
  if (llvm::Error error = (*engine)->lookupPacked(kName).takeError())
    return error;
  JitFunction function;
  function.engine = std::move(*engine);
  return function;
}

bool JitFunction::run(MutableArrayRef<Array> buffers) const {
  auto addresses = llvm::map_to_vector(
      buffers, [](Array &array) -> void * { return array.bytes.data(); });
  auto packed = llvm::map_to_vector(
      addresses, [](void *&address) { return static_cast<void *>(&address); });
  auto entry = llvm::cantFail(engine->lookupPacked(kName));
  bool survived = runSafely([&] { entry(packed.data()); });
  allocations.clear();
  return survived;
}

} // namespace mlir::ascend
