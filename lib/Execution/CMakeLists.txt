add_ascend_library(AscendExecution
  Array.cpp
  Comparison.cpp
  CubeInstructions.cpp
  Elements.cpp
  Executor.cpp
  KernelExecutor.cpp
  Memory.cpp
  Npy.cpp
  Reference.cpp
  Run.cpp
  SeededData.cpp
  VectorInstructions.cpp
  LINK AscendConversion MLIRExecutionEngineShared)
