add_ascend_library(AscendTransforms
  AssignAddresses.cpp
  Hazards.cpp
  InlineCalls.cpp
  InsertSync.cpp
  LoopFacts.cpp
  MultiBuffer.cpp
  Passes.cpp
  SyncPlan.cpp
  LINK AscendAnalysis)
