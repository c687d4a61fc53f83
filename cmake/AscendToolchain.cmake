# Defaults for whoever runs CMake without ./dev, as pip does: MLIR 22, and the clang beside it.

if(NOT MLIR_DIR)
  find_program(ASCEND_LLVM_CONFIG NAMES llvm-config-22 llvm-config HINTS /usr/lib/llvm-22/bin)
  if(ASCEND_LLVM_CONFIG)
    execute_process(COMMAND ${ASCEND_LLVM_CONFIG} --prefix
      OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(MLIR_DIR ${prefix}/lib/cmake/mlir CACHE PATH "The folder with MLIRConfig.cmake" FORCE)
  endif()
endif()

get_filename_component(llvm_bin "${MLIR_DIR}/../../../bin" ABSOLUTE)
if(NOT CMAKE_CXX_COMPILER AND EXISTS ${llvm_bin}/clang++)
  set(CMAKE_C_COMPILER ${llvm_bin}/clang CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${llvm_bin}/clang++ CACHE FILEPATH "")
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "")
