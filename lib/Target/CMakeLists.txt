file(GLOB chip_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/chips/*.json)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedChips.cmake)
add_custom_command(OUTPUT BuiltinChips.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/chips -DOUTPUT=BuiltinChips.inc -P ${embed}
  DEPENDS ${chip_files} ${embed})

add_ascend_library(AscendTarget NO_MLIR
  BuiltinChips.inc
  Chip.cpp
  ChipFields.cpp
  ChipFile.cpp
  Hardware.cpp
  TextFile.cpp)
target_include_directories(AscendTarget SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
