add_ascend_library(AscendPasses
  Advice/Diagnose.cpp
  Advice/SourceOps.cpp
  Advice/TryChanges.cpp
  Estimate/CostModel.cpp
  Estimate/Estimate.cpp
  Estimate/EstimatePass.cpp
  Estimate/Evidence.cpp
  Estimate/FunctionTimer.cpp
  Estimate/LatencyAnalysis.cpp
  Estimate/ProblemDemand.cpp
  Estimate/Profiler.cpp
  Estimate/ReportFiles.cpp
  Estimate/SlowKernels.cpp
  Parse.cpp
  Pipelines.cpp
  LINK AscendConversion AscendReport)
