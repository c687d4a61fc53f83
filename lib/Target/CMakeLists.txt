add_ascend_embedded_files(BuiltinChips.inc ${PROJECT_SOURCE_DIR}/chips/*.json)
add_ascend_embedded_files(BuiltinTopologies.inc ${PROJECT_SOURCE_DIR}/topologies/*.json)

add_ascend_library(AscendTarget NO_MLIR
  BuiltinChips.inc
  BuiltinTopologies.inc
  Chip.cpp
  ChipFields.cpp
  ChipFile.cpp
  Hardware.cpp
  Instructions.cpp
  Topology.cpp
  TopologyFile.cpp
  LINK AscendSupport)
target_include_directories(AscendTarget SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
