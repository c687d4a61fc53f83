add_ascend_library(AscendReport NO_MLIR
  Json.cpp
  Report.cpp
  Table.cpp
  LINK AscendSim)
