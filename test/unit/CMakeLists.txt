add_ascend_executable(SimTests NO_MLIR
  ChipTest.cpp
  L2CacheTest.cpp
  SimulatorTest.cpp
  StorageTest.cpp
  LINK AscendSim GTest::gtest_main)

add_ascend_executable(LoweringTests
  EmbeddingTest.cpp
  FlagMutationTest.cpp
  InstructionListTest.cpp
  PropertyTest.cpp
  RandomModels.cpp
  TilePropertyTest.cpp
  ValueMutationTest.cpp
  LINK AscendExecution AscendPasses GTest::gtest_main)

add_ascend_executable(CApiTests NO_MLIR CApiTest.cpp LINK AscendC GTest::gtest_main)

add_ascend_executable(PrintRandomModel PrintRandomModel.cpp RandomModels.cpp LINK AscendDialect)

include(GoogleTest)
gtest_discover_tests(CApiTests DISCOVERY_MODE PRE_TEST)
gtest_discover_tests(SimTests DISCOVERY_MODE PRE_TEST)
gtest_discover_tests(LoweringTests DISCOVERY_MODE PRE_TEST)
