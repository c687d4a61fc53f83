add_ascend_library(AscendSim NO_MLIR
  Blocks.cpp
  Cost.cpp
  Flags.cpp
  Interleaver.cpp
  L2Cache.cpp
  LoopFolder.cpp
  Program.cpp
  ProgramBuilder.cpp
  Region.cpp
  Rounds.cpp
  Simulator.cpp
  Slopes.cpp
  Storage.cpp
  TaskShape.cpp
  Tasks.cpp
  Timeline.cpp
  Trace.cpp
  Variants.cpp
  Walker.cpp
  LINK AscendTarget)
