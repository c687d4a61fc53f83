add_ascend_library(AscendExecution
  Array.cpp
  Comparison.cpp
  CubeInstructions.cpp
  Elements.cpp
  Executor.cpp
  KernelExecutor.cpp
  Memory.cpp
  Network.cpp
  Npy.cpp
  Reference.cpp
  Run.cpp
  SeededData.cpp
  Shards.cpp
  VectorInstructions.cpp
  Verdict.cpp
  LINK AscendConversion MLIRExecutionEngineShared)
