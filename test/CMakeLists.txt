find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(ASCEND_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

add_subdirectory(unit)

add_test(NAME lit COMMAND ${ASCEND_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}
  -Dbin=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} -Dllvm=${LLVM_TOOLS_BINARY_DIR}
  -Dscratch=${CMAKE_CURRENT_BINARY_DIR} -Dpython=${Python3_EXECUTABLE})
