add_ascend_library(AscendAnalysis
  Check/FieldLimits.cpp
  Check/HappensBefore.cpp
  Check/OperandChecks.cpp
  Check/ScheduleChecker.cpp
  ElementLoops.cpp
  KernelWalk.cpp
  Memory/ChipFit.cpp
  Memory/MemoryPlan.cpp
  ResolveChip.cpp
  TensorOps.cpp
  Translate/HostWalker.cpp
  Translate/KernelProgram.cpp
  Translate/LoadedValues.cpp
  Translate/ScalarLowering.cpp
  Translate/ViewLowering.cpp
  LINK AscendDialect AscendSim)
