find_package(GTest REQUIRED)
find_program(ASCEND_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

add_subdirectory(fuzz)
add_subdirectory(unit)

add_test(NAME lit COMMAND ${ASCEND_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}
  -Dbin=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} -Dllvm=${LLVM_TOOLS_BINARY_DIR}
  -Dscratch=${CMAKE_CURRENT_BINARY_DIR} -Dsanitize=${ASCEND_SANITIZE})

if(ASCEND_BUILD_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
    ${PROJECT_SOURCE_DIR}/python/tests --ignore ${PROJECT_SOURCE_DIR}/python/tests/torch)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# Gives the linter the example's flags. Embedding/package.test builds it as a user would.
add_library(OutsideExample OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/outside/TileByCost.cpp)
ascend_use_mlir(OutsideExample)
