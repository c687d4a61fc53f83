add_ascend_library(AscendAnalysis
  KernelWalk.cpp
  ResolveChip.cpp
  TensorOps.cpp
  Check/HappensBefore.cpp
  Check/OperandChecks.cpp
  Check/ScheduleChecker.cpp
  Memory/ChipFit.cpp
  Memory/MemoryPlan.cpp
  Translate/HostWalker.cpp
  Translate/KernelProgram.cpp
  Translate/ScalarLowering.cpp
  Translate/ViewLowering.cpp
  LINK AscendDialect AscendSim)
