// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Every flag of a generated matmul is needed, and the checker notices its loss.

#include "Analysis/Check/ScheduleChecker.h"
#include "LoweringFixture.h"

using namespace mlir;
using namespace mlir::ascend;

/// With tails, and several tiles on each core.
static constexpr StringLiteral kMatmul = R"mlir(
  func.func @matmul(%a: tensor<200x400xf16>, %b: tensor<400x500xf16>) -> tensor<200x500xf32> {
    %zero = arith.constant dense<0.0> : tensor<200x500xf32>
    %c = linalg.matmul ins(%a, %b : tensor<200x400xf16>, tensor<400x500xf16>)
                       outs(%zero : tensor<200x500xf32>) -> tensor<200x500xf32>
    return %c : tensor<200x500xf32>
  })mlir";

static Work getWork(Operation *op) {
  return cast<InstructionOpInterface>(op).getWork();
}

/// The ids that a set or a wait may use: a constant, or a first id plus a slot.
static std::pair<int64_t, int64_t> getIds(Value id) {
  if (std::optional<int64_t> constant = getConstantIntValue(id))
    return {*constant, *constant + 1};
  int64_t operand =
      getConstantIntValue(id.getDefiningOp()->getOperand(1)).value_or(0);
  if (id.getDefiningOp<arith::RemUIOp>())
    return {0, operand};
  return {operand, operand + getIds(id.getDefiningOp()->getOperand(0)).second};
}

static bool runsOn(Operation *statement, Pipe pipe) {
  return statement
      ->walk([&](InstructionOpInterface op) {
        return !op.getWork().isSync() && op.getWork().pipe == pipe
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
class FlagMutation : public LoweringFixture {
protected:
  /// Applies `mutate` to each wait inside a loop, one at a time.
  void expectRaces(function_ref<void(WaitFlagOp)> mutate) {
    for (const char *soc : {"910B1", "950PR"}) {
      // Two buffers everywhere, and then one in L0B and L0C.
      for (const char *tiling :
           {"tm:64,tn:64,tk1:128,tk0:32,cores:3,unit_flag:0,depth:2",
            "tm:128,tn:256,tk1:256,tk0:128,cores:1,unit_flag:0,depth:2"}) {
        Chip chip = llvm::cantFail(Chip::load(soc));
        OwningOpRef<ModuleOp> module = parse(kMatmul);
        LoweringOptions options;
        llvm::cantFail(options.parse({.tiling = tiling}));
        ASSERT_TRUE(succeeded(lowerModule(*module, chip, options)) &&
                    succeeded(verifySchedules(*module, chip)))
            << messages;
        size_t count = getWaits(*module).size();
        // Each of L1, L0 and L0C is filled and freed.
        ASSERT_GE(count, 6U);
        for (size_t index = 0; index < count; ++index) {
          OwningOpRef<ModuleOp> mutant = module->clone();
          mutate(getWaits(*mutant)[index]);
          messages.clear();
          EXPECT_TRUE(failed(verifySchedules(*mutant, chip)) &&
                      StringRef(messages).contains("race: "))
              << soc << ' ' << tiling << ", wait " << index << ": " << messages;
        }
      }
    }
  }

private:
  static SmallVector<WaitFlagOp> getWaits(ModuleOp module) {
    SmallVector<WaitFlagOp> waits;
    module.walk([&](WaitFlagOp wait) {
      if (wait->getParentOfType<scf::ForOp>())
        waits.push_back(wait);
    });
    return waits;
  }
};
} // namespace

TEST_F(FlagMutation, RemovingASetWithItsWaitIsARace) {
  expectRaces([](WaitFlagOp wait) {
    Work work = getWork(wait);
    auto [first, end] = getIds(wait.getId());
    // The sets before the loop and the waits after it go too.
    wait->getParentOfType<CubeOp>().walk([&](Operation *op) {
      if (isa<SetFlagOp, WaitFlagOp>(op) && getWork(op).from == work.from &&
          getWork(op).to == work.to &&
          getIds(op->getOperand(0)).first >= first &&
          getIds(op->getOperand(0)).first < end)
        op->erase();
    });
  });
}

TEST_F(FlagMutation, MovingAWaitPastItsAccessIsARace) {
  expectRaces([](WaitFlagOp wait) {
    Operation *guarded = wait;
    while (!runsOn(guarded, wait.getTo()))
      guarded = guarded->getNextNode();
    wait->moveAfter(guarded);
  });
}
