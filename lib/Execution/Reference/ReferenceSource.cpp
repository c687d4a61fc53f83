// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings a function into the few upstream ops that the reference follows.

#include "ReferenceSource.h"
#include "Conversion/Import/Import.h"
#include "Jit.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ascend {

static constexpr StringLiteral kFromTosa =
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor,"
    "tosa-to-arith{include-apply-rescale=true})";
static constexpr StringLiteral kToGenerics =
    "func.func(convert-elementwise-to-linalg,linalg-generalize-named-ops)";

/// Gives each load of a global what was last stored, or else its first value.
static void forwardGlobals(func::FuncOp copy, Operation *scope) {
  DenseMap<Attribute, Value> stored;
  copy.walk([&](Operation *op) {
    auto name = op->getAttrOfType<SymbolRefAttr>("global");
    auto global =
        name ? SymbolTable::lookupNearestSymbolFrom<ml_program::GlobalOp>(scope,
                                                                          name)
             : nullptr;
    // A store in a loop stays, and upstream's lowering then refuses it.
    if (!global || !global.getValueAttr() ||
        (op->getNumOperands() && op->getParentOp() != copy))
      return;
    OpBuilder builder(op);
    if (op->getNumOperands())
      stored[name] = op->getOperand(0);
    else if (stored.contains(name))
      op->getResult(0).replaceAllUsesWith(stored[name]);
    else
      op->replaceAllUsesWith(arith::ConstantOp::create(
          builder, op->getLoc(), cast<TypedAttr>(global.getValueAttr())));
    op->erase();
  });
}

/// Takes apart the ops that upstream's pipeline has no pass for.
static void decompose(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  TypeSwitch<Operation *>(op)
      .Case([&](linalg::SoftmaxOp softmax) {
        if (FailureOr<SmallVector<Value>> results =
                softmax.decomposeOperation(rewriter);
            succeeded(results))
          rewriter.replaceOp(op, *results);
      })
      .Case(
          [&](linalg::PackOp pack) { (void)linalg::lowerPack(rewriter, pack); })
      .Case([&](linalg::UnPackOp unpack) {
        (void)linalg::lowerUnPack(rewriter, unpack);
      })
      .Case([&](linalg::LinalgOp loops) {
        if (loops.hasPureTensorSemantics() &&
            llvm::is_contained(loops.getStaticLoopRanges(), 0))
          rewriter.replaceOp(op, loops.getDpsInits());
      })
      .Case([&](tensor::BitcastOp bitcast) {
        rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, bitcast.getType(),
                                                      bitcast.getSource());
      })
      .Case([&](math::FmaOp fma) {
        rewriter.replaceOpWithNewOp<arith::AddFOp>(
            op, fma.getC(),
            arith::MulFOp::create(rewriter, op->getLoc(), fma.getA(),
                                  fma.getB()));
      })
      .Case([&](math::ClampFOp clamp) {
        // Upstream's expansion swaps the bounds.
        rewriter.replaceOpWithNewOp<arith::MinimumFOp>(
            op,
            arith::MaximumFOp::create(rewriter, op->getLoc(), clamp.getValue(),
                                      clamp.getMin()),
            clamp.getMax());
      })
      // A failing one would abort the process.
      .Case([&](cf::AssertOp) { rewriter.eraseOp(op); });
}

OwningOpRef<ModuleOp> prepareReference(func::FuncOp function, ValueRange wanted,
                                       const Leeway &leeway) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  IRRewriter rewriter(function.getContext());
  rewriter.setInsertionPointToStart(module->getBody());
  for (auto global : function->getBlock()->getOps<memref::GlobalOp>())
    rewriter.clone(*global);
  IRMapping mapping;
  auto copy = cast<func::FuncOp>(rewriter.clone(*function, mapping));
  copy.front().getTerminator()->setOperands(
      llvm::map_to_vector(wanted, [&](Value v) { return mapping.lookup(v); }));
  copy.removeResAttrsAttr();
  copy.setType(
      rewriter.getFunctionType(copy.getArgumentTypes(), wanted.getTypes()));
  copy.setPublic();
  forwardGlobals(copy, function);
  decomposeTosa(copy);
  if (failed(runPasses(*module, kFromTosa)))
    return nullptr;
  convertIndexedOps(copy);
  expandGraphOps(copy);
  dropIntegerSigns(*module);
  // Upstream takes a pack apart only if its tiles are static.
  if (copy.walk([](linalg::PackOp pack) {
            return WalkResult(success(pack.getInnerTiles().empty()));
          })
          .wasInterrupted() &&
      failed(resolveAllSizes(copy)))
    return nullptr;
  copy.walk([&](Operation *op) { decompose(rewriter, op); });
  auto rewriteAsLinalg = [&](auto op) {
    rewriter.setInsertionPoint(op);
    (void)linalg::rewriteInDestinationPassingStyle(rewriter, op);
  };
  copy.walk([&](tensor::GenerateOp op) { rewriteAsLinalg(op); });
  if (failed(runPasses(*module, kToGenerics)))
    return nullptr;
  flattenBranches(copy);
  expandScalings(copy);
  splitComplexValues(copy);
  // Upstream's rewrite of a pad fails on a dynamic size that it can fold.
  SmallVector<Operation *> pads;
  copy.walk([&](tensor::PadOp op) { pads.push_back(op); });
  RewritePatternSet patterns(copy.getContext());
  tensor::PadOp::getCanonicalizationPatterns(patterns, copy.getContext());
  (void)applyOpPatternsGreedily(
      pads, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
  // Nor can it fill with a complex number, so it comes this late.
  copy.walk([&](tensor::PadOp op) { rewriteAsLinalg(op); });
  if (failed(runPasses(*module, kToGenerics)))
    return nullptr;
  changeFloatType(*module, rewriter.getF64Type(), rewriter.getF32Type());
  if (leeway.f32)
    changeFloatType(*module, rewriter.getF32Type(), leeway.f32);
  return module;
}

} // namespace mlir::ascend
