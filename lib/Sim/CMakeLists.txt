add_ascend_library(AscendSim NO_MLIR
  Blocks.cpp
  Collective.cpp
  Cost.cpp
  Events.cpp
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
  Streams.cpp
  TaskShape.cpp
  Tasks.cpp
  Timeline.cpp
  Trace.cpp
  Variants.cpp
  Walker.cpp
  LINK AscendTarget)
