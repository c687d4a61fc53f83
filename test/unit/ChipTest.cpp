// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The built-in chips against the vendor's figures.

#include "ascend/Target/Chip.h"
#include "gtest/gtest.h"

using namespace mlir::ascend;
using llvm::cantFail;

TEST(Chip, PeakRatesFollowFromCoresAndClock) {
  for (auto [name, teraflops] : {std::pair("910B1", 363.7),
                                 {"910B2C", 353.9},
                                 {"910B3", 294.9},
                                 {"910B4-1", 270.3},
                                 {"910_9382", 353.9},
                                 {"950PR", 378.5},
                                 {"950DT_9591", 530.8}}) {
    Chip chip = cantFail(Chip::load(name));
    EXPECT_NEAR(2 * chip.getMacsPerCycle(CubeMode::F16) * chip.cubeCores *
                    chip.clockMHz / 1e6,
                teraflops, 0.05)
        << name;
  }
}

TEST(Chip, OnlyThe950sJoinTheirCoresDirectly) {
  ASSERT_EQ(Chip::getBuiltins().size(), 48U);
  for (const Chip &chip : Chip::getBuiltins()) {
    bool is950 = chip.name.starts_with("950");
    EXPECT_EQ(chip.hasPath(MemorySpace::L0C, MemorySpace::UB), is950)
        << chip.name;
    EXPECT_EQ(chip.hasPath(MemorySpace::L1, MemorySpace::GM), !is950)
        << chip.name;
    EXPECT_EQ(chip.getCapacity(MemorySpace::UB), (is950 ? 256 : 192) * 1024)
        << chip.name;
  }
}

TEST(Chip, NamesIgnoreCaseAndPrefix) {
  EXPECT_EQ(cantFail(Chip::load("ASCEND950pr")).name, "950PR_9579");
}
