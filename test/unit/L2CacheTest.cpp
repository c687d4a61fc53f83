// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// L2's contents, followed by hand.

#include "Sim/Cost/L2Cache.h"
#include "gtest/gtest.h"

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

TEST_F(L2CacheTest, TilesHitWhereTheyOverlap) {
  L2Cache cache(program, 20000, empty);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 20, 30), kRead).missBytes, 600);
  EXPECT_EQ(cache.access(getTile(0, 10, 20, 20, 30), kRead).missBytes,
            600 - 10 * 10);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 20, 30), kRead).missBytes, 600);
}

TEST_F(L2CacheTest, TheOldestGoesFirstAndIsWrittenBack) {
  L2Cache cache(program, 2000, empty);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 10, 100), kWrite).missBytes, 0);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 10, 100), kRead).writeBackBytes, 0);
  EXPECT_EQ(cache.access(getTile(1, 10, 0, 10, 100), kRead).writeBackBytes,
            1000);
  EXPECT_EQ(cache.access(getTile(1, 0, 0, 10, 100), kRead).missBytes, 0);
  EXPECT_EQ(cache.access(getTile(0, 0, 0, 10, 100), kRead).missBytes, 1000);
}

TEST_F(L2CacheTest, ContentsCarryOverToTheNextKernel) {
  L2Cache first(program, 4000, empty);
  first.access(getTile(0, 0, 0, 100, 100), kWrite);
  L2State state = first.getState();
  EXPECT_EQ(state, (L2State{{7, 0, 10000, 4000, 4000}}));
  Traffic traffic =
      L2Cache(program, 4000, state).access(getTile(0, 0, 0, 10, 100), kRead);
  EXPECT_DOUBLE_EQ(traffic.missBytes, 600);
  EXPECT_DOUBLE_EQ(traffic.coldBytes, 600);
}
