add_ascend_library(AscendPasses
  CostModel.cpp
  Diagnose.cpp
  Estimate.cpp
  FunctionTimer.cpp
  LatencyAnalysis.cpp
  LoweringPasses.cpp
  Parse.cpp
  ProblemDemand.cpp
  Profiler.cpp
  ReportFiles.cpp
  SourceOps.cpp
  TilePasses.cpp
  TryChanges.cpp
  LINK AscendConversion AscendReport)
