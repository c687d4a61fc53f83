// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// L2's contents, followed by hand.

#include "Sim/Cost/L2Cache.h"
#include "gtest/gtest.h"

using namespace mlir::ascend;
using namespace mlir::ascend::sim;

namespace {
struct L2CacheTest : testing::Test {
  /// Two matrices of 100 rows of 100 bytes.
  Program program{.buffers = {{.bytes = 10000, .id = 7, .rowPitch = 100},
                              {.bytes = 10000, .id = 8, .rowPitch = 100}}};
  L2State empty;

  static Region getTile(uint32_t buffer, int64_t row, int64_t column,
                        int64_t rows, int64_t columns) {
    return {buffer, row * 100 + column, columns, {{rows, 100}}};
  }
};
} // namespace

static const AccessMode kRead({}, {.reads = true}),
    kWrite({}, {.writes = true});

static Chip withL2(int64_t bytes) {
  Chip chip;
  chip.l2.bytes = bytes;
  return chip;
}

TEST_F(L2CacheTest, RandomEvictionKeepsAPartOfALargerSet) {
  auto getMisses = [&](double randomShare) {
    Chip chip = withL2(8000);
    chip.l2RandomShare = randomShare;
    L2Cache cache(program, chip, empty);
    double misses = 0;
    for (int pass = 0; pass < 20; ++pass) {
      misses = 0;
      for (int64_t row = 0; row < 100; ++row)
        misses += cache.access(getTile(0, row, 0, 1, 100), kRead).missBytes;
    }
    return misses / 10000;
  };
  EXPECT_EQ(getMisses(0), 1);
  // The share m that misses solves 1 - m = exp(-m * 10000 / 8000).
  EXPECT_NEAR(getMisses(1), 0.371, 0.02);
}

TEST_F(L2CacheTest, EarlierWorkIsWrittenBackOnce) {
  Chip chip = withL2(1500);
  chip.l2DirtyShare = 0.5;
  L2Cache cache(program, chip, empty);
  for (auto [row, written] : {std::pair(0, 500), {10, 250}, {20, 0}})
    EXPECT_EQ(cache.access(getTile(0, row, 0, 10, 100), kRead).writeBackBytes,
              written);
}

TEST_F(L2CacheTest, TilesHitWhereTheyOverlap) {
  L2Cache cache(program, withL2(20000), empty);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 20, 30), kRead).missBytes, 600);
  EXPECT_EQ(cache.access(getTile(0, 10, 20, 20, 30), kRead).missBytes,
            600 - 10 * 10);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 20, 30), kRead).missBytes, 600);
}

TEST_F(L2CacheTest, TheOldestGoesFirstAndIsWrittenBack) {
  L2Cache cache(program, withL2(2000), empty);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 10, 100), kWrite).missBytes, 0);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 10, 100), kRead).writeBackBytes, 0);
  EXPECT_EQ(cache.access(getTile(1, 10, 0, 10, 100), kRead).writeBackBytes,
            1000);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 10, 100), kRead).missBytes, 0);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 10, 100), kRead).missBytes, 1000);
}

TEST_F(L2CacheTest, ContentsCarryOverToTheNextKernel) {
  L2Cache first(program, withL2(4000), empty);
  first.access(getTile(0, 0, 0, 100, 100), kWrite);
  L2State state = first.getState();
  EXPECT_EQ(state, (L2State{{7, 0, 10000, 4000, 4000}}));
  Traffic traffic = L2Cache(program, withL2(4000), state)
                        .access(getTile(0, 0, 0, 10, 100), kRead);
  EXPECT_DOUBLE_EQ(traffic.missBytes, 600);
  EXPECT_DOUBLE_EQ(traffic.coldBytes, 600);
}
