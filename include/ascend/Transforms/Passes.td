// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes that finish and check tile programs.

#ifndef ASCEND_TRANSFORMS_PASSES_TD
#define ASCEND_TRANSFORMS_PASSES_TD

include "ascend/Target/Options.td"

class Ascend_TilePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let options = [Ascend_Soc];
  let dependentDialects = ["::mlir::ascend::AscendDialect", "::mlir::scf::SCFDialect"];
}

def AscendExpandInstructionsPass : Ascend_TilePass<"ascend-expand-instructions"> {
  let summary = "Rewrite tile programs into the instructions that the chip has";
  let description = [{
    A kernel that has its flags keeps its order. The lowering, the estimate, the
    checker, `ascend-run` and `ascend-translate` all do this first by themselves.
  }];
}

def AscendMultiBufferPass : Ascend_TilePass<"ascend-multi-buffer"> {
  let summary = "Rotate the buffers of sequential tile kernels";
  let description = [{
    A buffer that two pipes use, and that is refilled in each iteration of a
    loop, gets `depth` copies if they fit. `buffers` on an `ascend.alloc`
    overrides that.
  }];
  let options = [Ascend_Soc, Option<"depth", "depth", "unsigned", "2", "Copies of each buffer, 1 to 8. Default: 2">];
}

def AscendPlanMemoryPass : Ascend_TilePass<"ascend-plan-memory"> {
  let summary = "Give on-chip buffers their addresses";
  let description = [{
    Buffers whose lives do not overlap share space, but only if they must, since
    that makes pipes wait for each other.
  }];
}

def AscendInsertSyncPass : Ascend_TilePass<"ascend-insert-sync"> {
  let summary = "Add the flags and barriers that a sequential tile kernel needs";
  let description = [{
    Each core then behaves as if it ran in program order, while its pipes overlap.
    Buffers without an address are planned first. Flags between cores are the
    author's, and a part that has flags already is left alone.
  }];
}

def AscendVerifySchedulePass : Ascend_TilePass<"ascend-verify-schedule"> {
  let summary = "Check tile programs for overflows, misalignment, races and deadlocks";
  let description = [{
    Follows every instruction of every core. Two accesses race unless flags and
    barriers order them, whatever the timing.
  }];
  let options = [Ascend_Soc, Ascend_Values];
}

#endif // ASCEND_TRANSFORMS_PASSES_TD
