add_ascend_library(AscendSim NO_MLIR
  Interleaver.cpp
  Collectives/Collective.cpp
  Collectives/Streams.cpp
  Cost/Cost.cpp
  Cost/L2Cache.cpp
  Cost/Region.cpp
  Folding/Blocks.cpp
  Folding/CostTable.cpp
  Folding/LoopFolder.cpp
  Folding/Recorders.cpp
  Folding/Rounds.cpp
  Folding/Slopes.cpp
  Folding/StepRecorder.cpp
  Folding/TaskRecorder.cpp
  Folding/TaskShape.cpp
  Folding/Trace.cpp
  Program/Flags.cpp
  Program/Program.cpp
  Program/ProgramBuilder.cpp
  Program/Storage.cpp
  Program/Walker.cpp
  Timing/Events.cpp
  Timing/KnownTimings.cpp
  Timing/Simulator.cpp
  Timing/Timeline.cpp
  Timing/Timing.cpp
  LINK AscendTarget)
