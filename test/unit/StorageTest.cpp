// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The fractal layouts against their offset formulas.

#include "Sim/Program/Storage.h"
#include "gtest/gtest.h"

using namespace mlir::ascend;

/// The element offset of (row, column) in a 48 x 64 matrix.
static int64_t locate(const char *chip, MemorySpace space, ElementKind element,
                      int64_t row, int64_t column) {
  sim::Buffer buffer{.space = space, .element = element, .shape = {48, 64}};
  sim::ElementMap map =
      sim::getElementMap(llvm::cantFail(Chip::load(chip)),
                         {&buffer, row * 64 + column, {1, 1}, {64, 1}});
  return (map.rows[0] + map.columns[0]) / getBitSize(element);
}

TEST(Storage, EachSpaceHasItsOrder) {
  using enum MemorySpace;
  constexpr int64_t r = 21, c = 37;
  for (ElementKind element :
       {ElementKind::F32, ElementKind::F16, ElementKind::I8}) {
    int64_t c0 = getC0(element), nz = (c / c0 * 48 + r) * c0 + c % c0;
    EXPECT_EQ(locate("910B1", L1, element, r, c), nz);
    EXPECT_EQ(locate("950PR", L0A, element, r, c), nz);
    EXPECT_EQ(locate("910B1", L0A, element, r, c),
              ((r / 16 * (64 / c0) + c / c0) * 16 + r % 16) * c0 + c % c0);
    EXPECT_EQ(locate("910B1", L0B, element, r, c),
              (r / c0 * 64 + c) * c0 + r % c0);
  }
  EXPECT_EQ(locate("910B1", L0C, ElementKind::F32, r, c),
            (c / 16 * 48 + r) * 16 + c % 16);
  EXPECT_EQ(locate("910B1", UB, ElementKind::F32, r, c), r * 64 + c);
}

TEST(Storage, MatricesArePaddedToFractals) {
  EXPECT_EQ(sim::getStorageBytes(MemorySpace::L1, ElementKind::I8, {2, 17, 33}),
            2 * 32 * 64);
  EXPECT_EQ(sim::getStorageBytes(MemorySpace::L0B, ElementKind::I8, {17, 33}),
            32 * 48);
}
