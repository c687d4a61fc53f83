// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The passes of ascend-opt.

#ifndef ASCEND_PASSES_PASSES_TD
#define ASCEND_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar Ascend_ChipOptions = [
  Option<"soc", "soc", "std::string", "",
         "The chip, or the path of a chip file. Default: the module's ascend.target, else 910B1">
];

defvar Ascend_LoweringOptions = Ascend_ChipOptions # [
  Option<"shapes", "shapes", "std::string", "", "Values for dynamic arguments, as in arg0:8x640,arg1:8">,
  Option<"weights", "weights", "std::string", "", "Arguments that are weights, as in arg1-arg290,arg295">,
  Option<"precision", "precision", "std::string", "", "Run an f32 model in f16, bf16 or hf32">,
  Option<"fuse", "fuse", "bool", "true", "False gives one kernel for each operator. Default: true">,
  Option<"tiling", "tiling", "std::string", "\"best\"",
         "best, vendor, exhaustive, or values for every matmul, as in tm:128,tn:128/256,tk1:256. Default: best">,
  Option<"l2", "l2", "std::string", "\"cold\"", "cold or warm: whether arguments and weights start in L2. Default: cold">,
  Option<"direct", "direct", "bool", "true",
         "False hands data between Cube and Vector cores through GM, even on a chip with direct paths. Default: true">,
  Option<"ranks", "ranks", "std::string", "", "The shape of the module's shard.grid, as in 8 or 2x4">
];

class Ascend_LoweringPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let options = Ascend_LoweringOptions;
}

class Ascend_TilePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let options = Ascend_ChipOptions;
  let dependentDialects = ["::mlir::ascend::AscendDialect", "::mlir::scf::SCFDialect"];
}

def EstimateLatencyPass : Pass<"estimate-latency", "::mlir::ModuleOp"> {
  let summary = "Annotate ops and functions with their latency on an Ascend NPU";
  let description = [{
    Works on upstream's tensor ops, on the graph level and on the tile level.
    Above tile level it lowers a private copy, and shares each kernel's time
    among the ops that it was made from. It changes nothing but the
    `ascend.latency` attributes.
  }];
  let options = Ascend_LoweringOptions # [
    Option<"exact", "exact", "bool", "false", "Simulate every instruction on every core. Default: false">,
    Option<"reportPath", "report", "std::string", "", "Write the JSON report to this file">,
    Option<"profileDir", "profile-dir", "std::string", "",
           "Write the trace, the profiler's CSV files and report.html into this folder">,
    Option<"advice", "advice", "bool", "true", "Give advice on each kernel; false saves its time. Default: true">,
    Option<"topology", "topology", "std::string", "",
           "The links between cards, or the path of a topology file. Default: the module's ascend.topology, else the chip's">,
    Option<"rank", "rank", "int64_t", "-1",
           "Which of the ranks to follow. Default: the slower side of each branch on the rank">,
    Option<"table", "table", "std::string", "\"auto\"",
           "Write a table to stderr: true, false, or auto for only on a terminal">
  ];
}

def AscendImportPass : Ascend_LoweringPass<"ascend-import"> {
  let summary = "Bring a model to linalg and ascend.matmul on static shapes";
  let description = [{
    Inlines calls, partitions what has sharding annotations, converts TOSA and the
    `shard` dialect, resolves sizes, applies `precision`, and marks
    work on weights alone with `ascend.setup`. Every later stage starts with this.
  }];
}

def AscendAssignLayoutsPass : Ascend_LoweringPass<"ascend-assign-layouts"> {
  let summary = "Put convolutions and weights into the Cube unit's layouts";
  let description = [{
    Activations around convolutions become NC1HWC0, filters FRACTAL_Z, and matmul
    weights FRACTAL_NZ. What conversions remain are `ascend.convert_layout`s.
  }];
}

def AscendFusePass : Ascend_LoweringPass<"ascend-fuse"> {
  let summary = "Group ops into kernels";
  let description = [{
    Merges two kernels wherever the simulator finds one faster. Each decision is
    a remark in the category `ascend-fuse`.
  }];
}

def AscendTilePass : Ascend_LoweringPass<"ascend-tile"> {
  let summary = "Choose the tiling of each kernel";
  let description = [{
    Keeps the values that a kernel's `tiling` has, and fills in the rest. An op
    that is in no kernel gets one of its own.
  }];
}

def AscendLowerPass : Ascend_LoweringPass<"ascend-lower"> {
  let summary = "Lower a model to tile programs";
  let description = [{
    Runs all stages. Tensors become buffers and kernels become launches, with
    addresses and flags. An op that cannot be lowered stays, with a warning.
  }];
}

def AscendMultiBufferPass : Ascend_TilePass<"ascend-multi-buffer"> {
  let summary = "Rotate the buffers of sequential tile kernels";
  let description = [{
    A buffer that two pipes use, and that is refilled in each iteration of a
    loop, gets `depth` copies if they fit. `buffers` on an `ascend.alloc`
    overrides that.
  }];
  let options = Ascend_ChipOptions # [Option<"depth", "depth", "unsigned", "2", "Copies of each buffer, 1 to 8. Default: 2">];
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
}

#endif // ASCEND_PASSES_PASSES_TD
