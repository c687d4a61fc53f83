# Compiler settings, and the functions that declare the project's targets.

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)

# No fused multiply-add: estimates and executed results are the same on every host.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -ffp-contract=off $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Without the timestamp, ccache can reuse objects built on the precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()
# libstdc++ 12 deprecates a function that its own stable_sort calls.
add_compile_options(-Wno-deprecated-declarations)
if(EXISTS ${LLVM_TOOLS_BINARY_DIR}/ld.lld AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_link_options(-fuse-ld=lld)
endif()

# With these settings, another checkout or a wheel's build reuses the objects of this one.
find_program(ASCEND_CCACHE ccache)
if(ASCEND_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${ASCEND_CCACHE})
endif()

# Installed programs find our shared libraries beside them, and LLVM's where the build did.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
if(NOT SKBUILD)
  list(APPEND CMAKE_INSTALL_RPATH ${LLVM_LIBRARY_DIR})
endif()

if(ASCEND_SANITIZE STREQUAL "thread")
  add_compile_options(-O1 -gline-tables-only -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(ASCEND_SANITIZE)
  # The counters guide the fuzzer, and cost the tests little.
  add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=vptr
    -fno-sanitize-recover=all -fsanitize-coverage=inline-8bit-counters,pc-table)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Collects every TableGen output, so that one dependency orders all compiles.
add_custom_target(AscendGenerated)

# add_ascend_tablegen(<file.td> <output> <flag>[,<flag>...] [<output> <flags>]...)
function(add_ascend_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  set(pairs ${ARGN})
  while(pairs)
    list(POP_FRONT pairs output flags)
    string(REPLACE "," ";" flags ${flags})
    get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    mlir_tablegen(${output} ${flags})
  endwhile()
  string(MAKE_C_IDENTIFIER "Ascend_${source}" target)
  add_public_tablegen_target(${target})
  add_dependencies(AscendGenerated ${target})
endfunction()

# add_ascend_embedded_files(<output> <pattern>) writes a {name, text} initialiser for each file.
function(add_ascend_embedded_files output pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DPATTERN=${pattern} -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${script} VERBATIM)
endfunction()

include(Precompiled)

function(ascend_use_mlir target)
  add_dependencies(${target} AscendGenerated)
  target_link_libraries(${target} PUBLIC MLIR)
  target_precompile_headers(${target} REUSE_FROM AscendPrecompiled)
endfunction()

function(ascend_use_version source)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ASCEND_VERSION="${PROJECT_VERSION}")
endfunction()

# add_ascend_library(<name> [NO_MLIR] <sources>... [LINK <libraries>...])
function(add_ascend_library name)
  cmake_parse_arguments(ARG "NO_MLIR" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  add_dependencies(${name} AscendGenerated)
  target_link_libraries(${name} PUBLIC ${ARG_LINK} LLVM)
  set_property(GLOBAL APPEND PROPERTY ASCEND_LIBRARIES ${name})
  if(NOT ARG_NO_MLIR)
    ascend_use_mlir(${name})
  endif()
endfunction()

# add_ascend_executable(<name> [NO_MLIR] <sources>... [LINK <libraries>...])
function(add_ascend_executable name)
  cmake_parse_arguments(ARG "NO_MLIR" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(NOT ARG_NO_MLIR)
    # The precompiled header is built as position-independent library code.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
    ascend_use_mlir(${name})
  endif()
endfunction()
