add_ascend_executable(ascend-opt ascend-opt.cpp LINK AscendPasses)
add_ascend_executable(ascend-run ascend-run.cpp LINK AscendExecution AscendPasses)
add_ascend_executable(ascend-model ascend-model.cpp LINK AscendRequests)
