// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs the stages of the lowering on a module.

#include "Analysis/TensorOps.h"
#include "Conversion/Common/Stages.h"
#include "Conversion/Fusion/InPlace.h"
#include "Transforms/TileTransforms.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/IR/Remarks.h"

namespace mlir::ascend {

void registerLoweringDialects(DialectRegistry &registry) {
  registry.insert<AscendDialect, affine::AffineDialect, arith::ArithDialect,
                  bufferization::BufferizationDialect, cf::ControlFlowDialect,
                  func::FuncDialect, index::IndexDialect, linalg::LinalgDialect,
                  math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  shard::ShardDialect, tensor::TensorDialect>();
}

void loadLoweringDialects(MLIRContext &context) {
  DialectRegistry registry;
  registerLoweringDialects(registry);
  context.appendDialectRegistry(registry);
  for (StringRef name : registry.getDialectNames())
    context.getOrLoadDialect(name);
}

void markUnmodelled(Operation *op, const Twine &reason) {
  op->setAttr(AscendDialect::kUnmodelledAttr,
              StringAttr::get(op->getContext(), reason));
}

Value markStaging(Value copy, Value source) {
  if (Operation *op = copy.getDefiningOp();
      skipViews(copy) != skipViews(source))
    op->setAttr(AscendDialect::kStagingAttr, UnitAttr::get(op->getContext()));
  return copy;
}

static bool hasStaticShapes(Operation *reshape) {
  return cast<ShapedType>(reshape->getOperand(0).getType()).hasStaticShape() &&
         cast<ShapedType>(reshape->getResult(0).getType()).hasStaticShape();
}

/// Calls `visit` on the ops that work on tensors and have not been given up on.
static void forEachTensorOp(func::FuncOp function,
                            function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<LaunchOp>(op) || op->hasAttr(AscendDialect::kUnmodelledAttr) ||
        (op->hasAttr(AscendDialect::kSetupAttr) && !isa<KernelOp>(op)))
      return WalkResult::skip();
    bool isFree =
        op->hasTrait<OpTrait::ConstantLike>() ||
        (isReshape(op) && !isa<linalg::LinalgOp>(op) && !hasStaticShapes(op)) ||
        isa<bufferization::ToTensorOp, bufferization::ToBufferOp,
            tensor::CastOp, tensor::EmptyOp, scf::ForOp, scf::IfOp,
            ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(op);
    if (isFree ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return WalkResult::advance();
    visit(op);
    return WalkResult::skip();
  });
}

static bool usesElementType(Operation *root, function_ref<bool(Type)> matches) {
  return root
      ->walk([&](Operation *op) {
        return llvm::any_of(
                   op->getResultTypes(),
                   [&](Type type) {
                     return (isa<TensorType>(type) ||
                             (isa<linalg::LinalgOp>(op->getParentOp()) &&
                              op->getNumOperands())) &&
                            matches(getElementTypeOrSelf(type));
                   })
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
class ModuleLowering {
public:
  ModuleLowering(ModuleOp module, const Chip &chip,
                 const LoweringOptions &options)
      : module(module), chip(chip), options(options), search(options.search) {
    using enum MemorySpace;
    for (auto [from, to] : {std::pair(L0C, UB), {UB, L1}})
      if (!options.direct)
        this->chip
            .paths[static_cast<unsigned>(from)][static_cast<unsigned>(to)] = {};
  }
  LogicalResult run(Stage first, Stage last);

private:
  LogicalResult import();
  void noteLegalizedTypes(func::FuncOp function);
  void note(Location loc, StringRef legalization);

  ModuleOp module;
  /// Without the paths that are not to be used.
  Chip chip;
  const LoweringOptions &options;
  TilingSearch search;
  SmallVector<func::FuncOp> functions;
  SetVector<StringRef> legalizations;
  llvm::StringSet<> changesSaid;
};
} // namespace

void ModuleLowering::note(Location loc, StringRef legalization) {
  if (!legalizations.insert(legalization))
    return;
  std::string text =
      llvm::formatv("{0} lacks a type: {1}", chip.name, legalization);
  remark::analysis(loc,
                   remark::RemarkOpts::name("Types").category("ascend-types"))
      << remark::reason("{0}", text);
  if (options.onNote)
    options.onNote(loc, text);
}

void ModuleLowering::noteLegalizedTypes(func::FuncOp function) {
  function.walk([&](LaunchOp launch) {
    if (!launch.getOps() || launch->hasAttr(AscendDialect::kSetupAttr))
      return;
    launch.walk([&](InstructionOpInterface op) {
      if (op.getWork().kind != WorkKind::Vector)
        return;
      Type element = getElementTypeOrSelf(op->getOperand(0));
      if (element.isInteger(64))
        note(op->getLoc(), "i64 is computed by 32-bit instructions");
      if (element.isBF16() && isa<VCastOp>(op) && !chip.vector.hasBF16)
        note(op->getLoc(), "bf16 vector work goes through f32");
    });
  });
}

LogicalResult ModuleLowering::import() {
  if (failed(applyArgumentOptions(module, options)) ||
      failed(resolveGrids(module, options.ranks)))
    return failure();
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    bool hasWork =
        function
            .walk([](Operation *op) {
              return isa_and_nonnull<shard::ShardDialect>(op->getDialect()) ||
                             isa<tensor::ExtractOp>(op)
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            })
            .wasInterrupted();
    forEachTensorOp(function, [&](Operation *) { hasWork = true; });
    if (hasWork)
      functions.push_back(function);
  }
  if (double added = countInlinedOps(functions); added > kMaxInlinedOps)
    return emitError(module.getLoc())
           << llvm::formatv("inlining the calls would add {0:e1} ops, and the "
                            "limit is {1:N}; "
                            "put repeated calls into an scf.for, or estimate a "
                            "part of the model",
                            added, kMaxInlinedOps)
                  .str();
  for (func::FuncOp function : functions) {
    inlineCalls(function);
    warnOfDeadWork(function);
  }
  for (func::FuncOp function : functions)
    if (failed(partition(function)) || failed(normalize(function)) ||
        (lowerShardOps(function) && failed(normalize(function))))
      return failure();

  bool hadSigns = !functions.empty() && dropIntegerSigns(module);
  for (func::FuncOp function : functions)
    if ((splitComplexValues(function) || hadSigns) &&
        failed(normalize(function)))
      return failure();
  Builder types(module.getContext());
  for (func::FuncOp function : functions) {
    auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
    if (!usesElementType(function, isF64) &&
        llvm::none_of(function.getArgumentTypes(), isF64))
      continue;
    note(function.getLoc(), "f64 is computed as f32");
    changeFloatType(module, types.getF64Type(), types.getF32Type());
  }
  if (!functions.empty() && (options.precision == Precision::F16 ||
                             options.precision == Precision::BF16)) {
    if (module.walk([](LaunchOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return emitError(module.getLoc(), "precision cannot change the types of "
                                        "a module that holds tile programs");
    changeFloatType(module, types.getF32Type(),
                    options.precision == Precision::F16 ? types.getF16Type()
                                                        : types.getBF16Type());
  }
  for (func::FuncOp function : functions) {
    importContractions(function, options.precision == Precision::HF32);
    markSetup(function);
  }
  return success();
}

LogicalResult ModuleLowering::run(Stage first, Stage last) {
  if (failed(import()))
    return failure();
  auto runs = [&](Stage stage) { return first <= stage && stage <= last; };
  SymbolTable symbols(module);
  bool hasMatmul = false;
  for (func::FuncOp function : functions) {
    if (runs(Stage::LaidOut)) {
      assignLayouts(function, chip, options.precision == Precision::HF32);
      markSetup(function);
    }
    if (last >= Stage::Fused) {
      // Tiling needs kernels; where fusion has not made them, each op is one.
      LoweringOptions grouping = options;
      grouping.fuse &= runs(Stage::Fused);
      formKernels(function, chip, grouping, search);
      orderForOverlap(function);
      recheckInPlaceUpdates(function, chip);
      function.walk([&](MatmulOp) { hasMatmul = true; });
    }
    if (runs(Stage::Tiled) &&
        failed(chooseTilings(function, chip, search, changesSaid)))
      return failure();
    if (!runs(Stage::Lowered))
      continue;
    if (failed(emitKernels(function, chip, symbols)))
      return failure();
    planWorkspace(function);
    noteLegalizedTypes(function);
    forEachTensorOp(function, [](Operation *op) {
      auto isShape = [](OpOperand &use) {
        return isa<tensor::ReshapeOp>(use.getOwner()) &&
               use.getOperandNumber() == 1;
      };
      if (!op->use_empty() && llvm::all_of(op->getUses(), isShape))
        return op->setAttr(AscendDialect::kSetupAttr,
                           UnitAttr::get(op->getContext()));
      markUnmodelled(op,
                     isa<func::CallOp>(op)
                         ? "it calls a function that is external or recursive"
                     : llvm::any_of(op->getResultTypes(),
                                    llvm::IsaPred<UnrankedTensorType>)
                         ? "its result has no rank; give it a ranked type"
                         : "there is no lowering for this op");
    });
  }
  if (runs(Stage::Tiled) && !options.search.fixedForMatmuls.empty() &&
      !options.search.fixedForMatmuls.front().empty() && !hasMatmul)
    emitWarning(module.getLoc(),
                "the values in `tiling` are for matmuls, and there is none to "
                "tile; give other kernels a `tiling` attribute");
  return success();
}

KernelOp findMainKernel(ModuleOp module) {
  KernelOp main;
  module.walk([&](KernelOp kernel) {
    if (!kernel->hasAttr(AscendDialect::kSetupAttr) &&
        (!main || llvm::any_of(*kernel.getBody(),
                               [](Operation &op) { return isCubeOp(&op); })))
      main = kernel;
  });
  return main;
}

LogicalResult lowerModule(ModuleOp module, const Chip &chip,
                          const LoweringOptions &options, Stage last,
                          Stage first) {
  for (ModuleOp nested : module.getOps<ModuleOp>())
    if (failed(lowerModule(nested, chip, options, last, first)))
      return failure();
  if (module.getOps<func::FuncOp>().empty())
    return success();
  return ModuleLowering(module, chip, options).run(first, last);
}

} // namespace mlir::ascend
