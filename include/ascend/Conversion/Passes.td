// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of the lowering, in the order in which they run.

#ifndef ASCEND_CONVERSION_PASSES_TD
#define ASCEND_CONVERSION_PASSES_TD

include "ascend/Conversion/Options.td"

class Ascend_Step<string name> : PassBase<name, "::mlir::ascend::LoweringStep">;

def AscendBeginLoweringPass : Ascend_ConfiguredPass<"ascend-begin-lowering"> {
  let summary = "Check the options of a pipeline, and record its chip";
  let description = [{
    Also drops the estimates, which the lowering makes stale.
  }];
  let options = Ascend_LoweringOptions;
}

def AscendApplyArgumentsPass : Ascend_Step<"ascend-apply-arguments"> {
  let summary = "Give arguments their sizes and mark the weights";
  let description = [{
    An argument of an entry point that stays dynamic is an error.
  }];
  let options = [Ascend_Shapes, Ascend_Weights];
}

def AscendResolveGridsPass : Ascend_Step<"ascend-resolve-grids"> {
  let summary = "Give each shard.grid its shape";
  let description = [{
    Records the number of cards as the module's `ascend.ranks`.
  }];
  let options = [Ascend_Ranks];
}

def AscendInlinePass : Ascend_Step<"ascend-inline"> {
  let summary = "Inline the calls of functions on tensors";
  let description = [{
    Unlike upstream's pass it simplifies nothing, so equal constants stay apart.
    Warns of work whose result is never used.
  }];
}

def AscendSerializeLoopsPass : Ascend_Step<"ascend-serialize-loops"> {
  let summary = "Write scf.forall, scf.parallel and affine.for as scf.for";
  let description = [{
    Parallel loops get `ascend.parallel`. Loops over single elements or vectors
    are marked as unmodelled instead.
  }];
}

def AscendTensorizePass : Ascend_Step<"ascend-tensorize"> {
  let summary = "Rewrite linalg on memrefs as linalg on tensors";
  let description = [{
    Each argument that is written gets a result with `ascend.destination`.
  }];
}

def AscendPartitionPass : Ascend_Step<"ascend-partition"> {
  let summary = "Cut a function with sharding annotations down to one card";
  let description = [{
    Runs upstream's propagation and partitioner.
  }];
}

def AscendConvertToLinalgPass : Ascend_Step<"ascend-convert-to-linalg"> {
  let summary = "Convert TOSA, elementwise ops, softmax and packs to linalg";
  let description = [{
    Also turns the branches in linalg bodies into selects.
  }];
}

def AscendResolveSizesPass : Ascend_Step<"ascend-resolve-sizes"> {
  let summary = "Make sizes static, and canonicalize";
  let description = [{
    Sizes that contradict each other are an error.
  }];
}

def AscendUntilePass : Ascend_Step<"ascend-untile"> {
  let summary = "Replace each nest of tile loops by the whole ops that it computes";
  let description = [{
    Their locations keep the nest's tiles, so that they become one kernel with
    those tiles.
  }];
}

def AscendSimplifyPass : Ascend_Step<"ascend-simplify"> {
  let summary = "Bring linalg ops and copies into the forms that kernels take";
  let description = [{
    Folds splats, drops empty and dead work, widens indices that need 64 bits, and
    rewrites an "any", an "all" and an argmax as maxima and minima.
  }];
}

def AscendLowerShardOpsPass : Ascend_Step<"ascend-lower-shard-ops"> {
  let summary = "Rewrite the ops of the shard dialect as collectives";
  let description = [{
    The results are `ascend` ops.
  }];
}

def AscendExpandTypesPass : Ascend_Step<"ascend-expand-types"> {
  let summary = "Make integers signless, and split complex values";
  let description = [{
    A complex argument or result gets a last dimension of size 2.
  }];
}

def AscendSetPrecisionPass : Ascend_Step<"ascend-set-precision"> {
  let summary = "Replace f64 by f32, and f32 by the type of `precision`";
  let description = [{
    Constants are converted too.
  }];
  let options = [Ascend_Precision];
}

def AscendExposeProductsPass : Ascend_Step<"ascend-expose-products"> {
  let summary = "Bring sums of products into the form of plain contractions";
  let description = [{
    Joins a sum with the multiplication or the product before it, takes scales
    out of the body, and looks through widened operands. Blocks with scales
    become `ascend.scaled_matmul`. Transposed convolutions lose their inserted zeros.
  }];
}

def AscendMatchExpertsPass : Ascend_Step<"ascend-match-experts"> {
  let summary = "Rewrite products with gathered weights as ascend.grouped_matmul";
  let description = [{
    The rows are sorted by their expert before it, and put back after it.
  }];
  let options = [Ascend_Precision, Ascend_Routing];
}

def AscendPrepareOrderedOpsPass : Ascend_Step<"ascend-prepare-ordered-ops"> {
  let summary = "Bring sorts and running sums into the forms that their kernels take";
}

def AscendMatchProductsPass : Ascend_Step<"ascend-match-products"> {
  let summary = "Rewrite contractions as ascend.matmul";
  let description = [{
    They are recognised by their maps and bodies.
  }];
  let options = [Ascend_Precision];
}

def AscendMarkSetupPass : Ascend_Step<"ascend-mark-setup"> {
  let summary = "Mark the work on weights alone with ascend.setup";
  let description = [{
    That work is done once, and is not timed.
  }];
}

def AscendBlockActivationsPass : Ascend_Step<"ascend-block-activations"> {
  let summary = "Rewrite convolutions as ascend.conv2d on NC1HWC0";
  let description = [{
    Folds batch norms, and lets the layout flow through the vector ops between
    convolutions. What conversions remain are `ascend.convert_layout`s.
  }];
  let options = [Ascend_Soc, Ascend_Precision];
}

def AscendBlockWeightsPass : Ascend_Step<"ascend-block-weights"> {
  let summary = "Put the weights of matmuls into FRACTAL_NZ";
  let description = [{
    Equal conversions of weights are shared, and moved out of loops.
  }];
}

def AscendFuseAttentionPass : Ascend_Step<"ascend-fuse-attention"> {
  let summary = "Rewrite two products around a softmax as ascend.attention";
  let description = [{
    Only where the simulator finds that faster, unless `fuse` is `vendor`.
  }];
  let options = [Ascend_Soc, Ascend_Tiling, Ascend_L2, Ascend_Direct, Ascend_Fuse];
}

def AscendMarkInPlacePass : Ascend_Step<"ascend-mark-in-place"> {
  let summary = "Mark the insertions that may overwrite their destination";
  let description = [{
    A loop that updates a tensor which is read afterwards gets a copy first.
  }];
}

def AscendFormKernelsPass : Ascend_Step<"ascend-form-kernels"> {
  let summary = "Group ops into ascend.kernel";
  let description = [{
    Merges two kernels wherever the simulator finds one faster. Each decision is
    a remark in the category `ascend-fuse`.
  }];
  let options = [Ascend_Soc, Ascend_Tiling, Ascend_L2, Ascend_Direct, Ascend_Fuse];
}

def AscendOrderKernelsPass : Ascend_Step<"ascend-order-kernels"> {
  let summary = "Move kernels ahead of the collectives that they do not need";
  let description = [{
    They then run while the collective does.
  }];
  let options = [Ascend_Soc, Ascend_Direct];
}

def AscendPlaceOutputsPass : Ascend_Step<"ascend-place-outputs"> {
  let summary = "Make each result with a destination fit to be written there";
  let description = [{
    Adds a copy where the argument is still read after the result is made.
  }];
}

def AscendChooseTilingsPass : Ascend_Step<"ascend-choose-tilings"> {
  let summary = "Choose the tiling of each kernel";
  let description = [{
    Keeps the values that a kernel's `tiling` has, and fills in the rest.
  }];
  let options = [Ascend_Soc, Ascend_Tiling, Ascend_L2, Ascend_Direct];
}

def AscendEmitKernelsPass : Ascend_Step<"ascend-emit-kernels"> {
  let summary = "Replace tiled kernels by launches, and tensors by buffers";
  let description = [{
    The launches have their addresses and flags.
  }];
  let options = [Ascend_Soc, Ascend_Direct];
}

def AscendPlanWorkspacePass : Ascend_Step<"ascend-plan-workspace"> {
  let summary = "Give the buffers between launches addresses in one workspace";
  let description = [{
    A buffer's space is reused after its last use.
  }];
}

def AscendMarkUnmodelledPass : Ascend_Step<"ascend-mark-unmodelled"> {
  let summary = "Give each op on tensors that is left its reason";
  let description = [{
    The reason is in `ascend.unmodelled`.
  }];
}

def AscendEndLoweringPass : Ascend_ConfiguredPass<"ascend-end-lowering"> {
  let summary = "Record the format, and warn of each op that is not lowered";
  let description = [{
    Also drops `ascend.lowering`, with which the steps mark the functions that they
    work on.
  }];
}

#endif // ASCEND_CONVERSION_PASSES_TD
