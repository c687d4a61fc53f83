add_ascend_library(AscendSupport NO_MLIR
  OutputFile.cpp
  Paths.cpp
  TextFile.cpp)
