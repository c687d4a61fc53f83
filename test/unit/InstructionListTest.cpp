// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// No generated program asks more of a chip than its file lists, or takes what
// is reserved.

#include "Analysis/Check/ScheduleChecker.h"
#include "Analysis/Memory/MemoryPlan.h"
#include "LoweringFixture.h"
#include "RandomModels.h"

using namespace mlir;
using namespace mlir::ascend;

/// What `launch` asks for that generated code may not, as text.
static std::string findExcess(LaunchOp launch, const Chip &chip) {
  std::string excess;
  bool isMixed = !launch.getBody()->getOps<CubeOp>().empty() &&
                 !launch.getBody()->getOps<VectorOp>().empty();
  launch.walk([&](Operation *op) {
    if (std::optional<InstructionForm> form = getInstructionForm(op);
        form && !chip.instructions.has(*form))
      excess += form->describe() + "\n";
    if (isa<SetFlagOp>(op) &&
        getConstantIntValue(op->getOperand(0)) >= chip.getUsableEventIds())
      excess += "a reserved event id\n";
    auto alloc = dyn_cast<AllocOp>(op);
    if (alloc && alloc.getAddress() &&
        alloc.getAddressAttr().getInt() + getAllocatedBytes(alloc) >
            chip.getUsableBytes(getSpace(alloc.getType()), isMixed))
      excess += "reserved bytes\n";
  });
  return excess;
}

using InstructionLists = LoweringFixture;

TEST_F(InstructionLists, HoldOnEveryChip) {
  constexpr std::array kinds = {
      &RandomModel::matmul,          &RandomModel::matmulWithEpilogue,
      &RandomModel::quantizedMatmul, &RandomModel::elementwise,
      &RandomModel::reduction,       &RandomModel::normalization,
      &RandomModel::movement,        &RandomModel::convolution,
      &RandomModel::windows,         &RandomModel::attention};
  ArrayRef<Chip> chips = Chip::getBuiltins();
  for (auto [number, chip] : llvm::enumerate(chips)) {
    for (uint64_t turn : getPropertySeeds()) {
      uint64_t seed = turn * chips.size() + number;
      Model model = (RandomModel(seed).*kinds[turn % kinds.size()])();
      SCOPED_TRACE(
          llvm::formatv("seed {0}, soc={1} tiling={2} precision={3}\n{4}", seed,
                        chip.name, model.tiling, model.precision, model.text)
              .str());
      OwningOpRef<ModuleOp> module = parse(model.text);
      LoweringOptions options;
      llvm::cantFail(options.parse(
          {.precision = model.precision, .tiling = model.tiling}));
      ASSERT_TRUE(succeeded(lowerModule(*module, chip, options))) << messages;
      module->walk(
          [&](LaunchOp launch) { EXPECT_EQ(findExcess(launch, chip), ""); });
      // The checker has the limits of the fields, which depend on sizes at run
      // time.
      ASSERT_TRUE(succeeded(verifySchedules(*module, chip))) << messages;
    }
  }
}

TEST_F(InstructionLists, ShowWhatIsNotExpanded) {
  OwningOpRef<ModuleOp> module = parse(R"mlir(
    !tile = memref<64xi32, #ascend.mem<ub>>
    func.func @f() {
      %c7 = arith.constant 7 : index
      ascend.launch "k" {
        ascend.vector %core in 1 {
          %x = ascend.alloc at 196352 : !tile
          ascend.vdiv %x, %x into %x : !tile
          ascend.set_flag vec -> mte3 [%c7]
        }
      }
      return
    })mlir");
  std::string excess;
  module->walk([&](LaunchOp launch) {
    excess = findExcess(launch, llvm::cantFail(Chip::load("910B1")));
  });
  for (StringRef part : {"vdiv", "event id", "reserved bytes"})
    EXPECT_TRUE(StringRef(excess).contains(part)) << excess;
}
