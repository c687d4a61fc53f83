# A project of your own that uses the installed package:
#
#   cmake --install build --prefix PREFIX
#   cmake -S examples/outside -B outside -DCMAKE_PREFIX_PATH=PREFIX && cmake --build outside
#   outside/tile-by-cost examples/mlp.mlir --tile-by-cost
#   outside/estimate-from-c examples/mlp.mlir 910B4

cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES C CXX)
find_package(Ascend 0.2 REQUIRED CONFIG)

add_executable(tile-by-cost TileByCost.cpp)
target_link_libraries(tile-by-cost PRIVATE Ascend::Passes)

add_executable(estimate-from-c estimate.c)
target_link_libraries(estimate-from-c PRIVATE Ascend::C)
