add_ascend_library(AscendPasses
  Estimate.cpp
  FunctionTimer.cpp
  LoweringPasses.cpp
  TilePasses.cpp
  LINK AscendConversion AscendReport)
