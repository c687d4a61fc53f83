add_ascend_library(AscendPasses
  CostModel.cpp
  Diagnose.cpp
  Estimate.cpp
  FunctionTimer.cpp
  LatencyAnalysis.cpp
  LoweringPasses.cpp
  Parse.cpp
  Profiler.cpp
  SourceOps.cpp
  TilePasses.cpp
  TryChanges.cpp
  LINK AscendConversion AscendReport)
