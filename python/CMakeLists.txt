find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind needs exceptions. None passes through the C API.
add_compile_options(-fexceptions -frtti)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS Core.cpp)
target_link_libraries(_core PRIVATE AscendC)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)

if(NOT SKBUILD)
  # With build/python on PYTHONPATH, the package is as a wheel would have it.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/ascend_mlir)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ascend_mlir ascend_mlir/*)
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ascend_mlir/${source} ${package}/${source} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
  return()
endif()

# A wheel brings MLIR, LLVM and whatever those need beyond the C and C++ runtimes. LLVM's libraries
# look in ../lib, and the older kind of run path reaches the ones that do not.
install(TARGETS _core LIBRARY DESTINATION ascend_mlir)
install(TARGETS AscendC ${ASCEND_PROGRAMS}
  RUNTIME DESTINATION ascend_mlir/bin LIBRARY DESTINATION ascend_mlir/lib)
foreach(target IN LISTS ASCEND_PROGRAMS ITEMS AscendC)
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
endforeach()
install(CODE "set(LIBRARY [[$<TARGET_FILE:AscendC>]])")
install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/BundleLibraries.cmake)
