add_ascend_embedded_files(PtoText.inc ${CMAKE_CURRENT_SOURCE_DIR}/PTO/Text/*.in)

add_ascend_library(AscendTranslate
  PtoText.inc
  HIVM/ArgumentSizes.cpp
  HIVM/Buffers.cpp
  HIVM/Dump.cpp
  HIVM/HIVM.cpp
  HIVM/MmadL1.cpp
  HIVM/Moves.cpp
  HIVM/PartImporter.cpp
  HIVM/VectorOps.cpp
  HIVM/Windows.cpp
  PTO/Code.cpp
  PTO/FunctionWriter.cpp
  PTO/HostMain.cpp
  PTO/InstructionWriter.cpp
  PTO/PTO.cpp
  PTO/PartWriter.cpp
  PTO/Rearrangements.cpp
  PTO/Transfers.cpp
  PTO/VectorCalls.cpp
  LINK AscendExecution AscendPasses)
target_include_directories(AscendTranslate SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
