add_ascend_library(AscendAnalysis
  ChipFit.cpp
  HappensBefore.cpp
  HostWalker.cpp
  KernelProgram.cpp
  KernelWalk.cpp
  MemoryPlan.cpp
  OperandChecks.cpp
  ResolveChip.cpp
  ScalarLowering.cpp
  ScheduleChecker.cpp
  TensorOps.cpp
  ViewLowering.cpp
  LINK AscendDialect AscendSim)
