find_package(ICU REQUIRED COMPONENTS uc i18n)

add_ascend_library(AscendSupport NO_MLIR
  Crash.cpp
  OutputFile.cpp
  Paths.cpp
  Progress.cpp
  TextFile.cpp
  LINK ICU::uc ICU::i18n)
