add_ascend_executable(ascend-opt ascend-opt.cpp LINK AscendPasses)
add_ascend_executable(ascend-run ascend-run.cpp LINK AscendExecution AscendPasses)
