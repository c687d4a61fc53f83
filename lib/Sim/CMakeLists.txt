add_ascend_library(AscendSim NO_MLIR
  Cost.cpp
  Flags.cpp
  Interleaver.cpp
  L2Cache.cpp
  LoopFolder.cpp
  Program.cpp
  ProgramBuilder.cpp
  Simulator.cpp
  Slopes.cpp
  Storage.cpp
  Timeline.cpp
  Trace.cpp
  Walker.cpp
  LINK AscendTarget)
