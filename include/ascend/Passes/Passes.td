// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The estimate.

#ifndef ASCEND_PASSES_PASSES_TD
#define ASCEND_PASSES_PASSES_TD

include "ascend/Conversion/Options.td"

def EstimateLatencyPass : Ascend_ConfiguredPass<"estimate-latency"> {
  let summary = "Annotate ops and functions with their latency on an Ascend NPU";
  let description = [{
    Works on upstream's tensor ops, on the graph level and on the tile level.
    Above tile level it lowers a private copy, and shares each kernel's time
    among the ops that it was made from. It changes nothing but the
    `ascend.latency` attributes.
  }];
  let options = Ascend_LoweringOptions # [
    Ascend_Values,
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

#endif // ASCEND_PASSES_PASSES_TD
