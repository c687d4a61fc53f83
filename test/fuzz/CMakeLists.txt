# Only ./dev fuzz builds it, since libFuzzer needs the sanitizer build's counters.
add_ascend_executable(ascend-fuzz Fuzzer.cpp Mutator.cpp LINK AscendExecution AscendLlm AscendTranslate)
set_target_properties(ascend-fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_options(ascend-fuzz PRIVATE -fsanitize=fuzzer)
