add_library(AscendC SHARED Modules.cpp Options.cpp Queries.cpp Registration.cpp)
add_dependencies(AscendC AscendGenerated)
target_precompile_headers(AscendC REUSE_FROM AscendPrecompiled)
ascend_use_version(Registration.cpp)

# MLIR ships its own C API only as an archive, so this library brings that along. The archive is
# named by its file: its target would link MLIR's static libraries beside the shared one.
target_link_libraries(AscendC PRIVATE AscendExecution AscendRequests
  -Wl,--whole-archive $<TARGET_FILE:MLIRCAPIIR> -Wl,--no-whole-archive)
