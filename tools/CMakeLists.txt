add_ascend_executable(ascend-opt ascend-opt.cpp LINK AscendPasses)
