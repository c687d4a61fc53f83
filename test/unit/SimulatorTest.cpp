// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Small programs against times worked out by hand.

#include "Sim/Timing/Simulator.h"
#include "Sim/Program/ProgramBuilder.h"
#include "gtest/gtest.h"

using namespace mlir::ascend;
using namespace mlir::ascend::sim;
using MemorySpace::GM, MemorySpace::L1, MemorySpace::L0A, MemorySpace::L0B,
    MemorySpace::L0C, MemorySpace::UB;

namespace {
/// A chip with round figures and a clock of 1 MHz, so a cycle is a microsecond.
/// Every overhead is zero until a test sets it.
class SimulatorTest : public testing::Test {
protected:
  SimulatorTest()
      : chip(llvm::cantFail(Chip::load("910B1"))), builder(program) {
    chip.clockMHz = 1;
    for (auto &row : chip.paths)
      row.fill({{}, 128});
    chip.memory = chip.l2 = {1 << 30, 1e6, 1};
    chip.dma = {128, 512, 0, 0};
    chip.cube.startupCycles = chip.cube.latencyCycles =
        chip.vector.startupCycles = chip.vector.latencyCycles = 0;
    chip.scalar = {.queueDepth = 32};
    chip.sync.flagCycles = chip.sync.barrierCycles = chip.sync.crossCoreCycles =
        0;
    chip.launch = {};
    chip.l2DirtyShare = 0;
    for (MemorySpace space : {GM, L1, L0A, L0B, L0C, UB})
      program.buffers.push_back({.space = space,
                                 .element = ElementKind::F16,
                                 .bytes = int64_t{1} << 60,
                                 .shape = {1024, 1024}});
  }

  Reg number(int64_t value) { return builder.getConstant(value); }
  Path &getPath(MemorySpace from, MemorySpace to) {
    return chip.paths[static_cast<unsigned>(from)][static_cast<unsigned>(to)];
  }
  Operand getWindow(MemorySpace space, int64_t rows, int64_t columns,
                    bool writes, Reg offset = 0, int64_t pitch = 0) {
    return {static_cast<uint32_t>(space),
            offset,
            {number(rows), number(columns)},
            {number(pitch ? pitch : columns), number(1)},
            !writes,
            writes};
  }
  void issue(Work work, llvm::SmallVector<Operand, 3> operands,
             llvm::SmallVector<Reg, 2> scalars = {}) {
    builder.issue({.work = work,
                   .operands = std::move(operands),
                   .scalars = std::move(scalars),
                   .origin = ++origin});
  }
  /// Each of these holds its pipe for `cycles`.
  void load(int64_t cycles, Reg offset = 0) {
    issue({WorkKind::Move, Pipe::MTE2},
          {getWindow(GM, 1, 64 * cycles, false, offset),
           getWindow(UB, 1, 64 * cycles, true)});
  }
  void compute(int64_t cycles) {
    issue({WorkKind::Vector, Pipe::Vec},
          {getWindow(UB, 1, 128 * cycles, true)});
  }
  void mmad(int64_t m, int64_t k, int64_t n) {
    issue({WorkKind::Mmad, Pipe::Cube},
          {getWindow(L0A, m, k, false), getWindow(L0B, k, n, false),
           getWindow(L0C, m, n, true)});
  }
  void set(Pipe from, Pipe to, Reg id = 0) {
    issue({WorkKind::SetFlag, from, from, to}, {}, {id});
  }
  void wait(Pipe from, Pipe to, Reg id = 0) {
    issue({WorkKind::WaitFlag, to, from, to}, {}, {id});
  }
  void crossSet(SyncScope scope, Pipe pipe) {
    issue({.kind = WorkKind::CrossCoreSet, .pipe = pipe, .scope = scope}, {},
          {0});
  }
  void crossWait(SyncScope scope) {
    issue({.kind = WorkKind::CrossCoreWait, .scope = scope}, {}, {0});
  }
  void repeat(int64_t trips, llvm::function_ref<void(Reg)> body) {
    builder.createLoop(0, number(trips), number(1), {}, 0, body);
  }

  /// Loads for 32 cycles and computes for 50, through `buffers` buffers.
  void stream(int64_t trips, int64_t buffers) {
    builder.startStream(CoreKind::Vector, 1);
    for (int64_t slot = 0; slot < buffers; ++slot)
      set(Pipe::Vec, Pipe::MTE2, number(slot));
    repeat(trips, [&](Reg index) {
      Reg slot = builder.compute(Opcode::Mod, index, number(buffers));
      wait(Pipe::Vec, Pipe::MTE2, slot);
      load(32, builder.compute(Opcode::Mul, index, number(int64_t{64} * 32)));
      set(Pipe::MTE2, Pipe::Vec, slot);
      wait(Pipe::MTE2, Pipe::Vec, slot);
      compute(50);
      set(Pipe::Vec, Pipe::MTE2, slot);
    });
  }

  Timing run(bool exact = false) {
    L2State l2;
    return llvm::cantFail(simulate(program, chip, l2, exact));
  }
  /// The time, which must be the same with and without folding.
  double getTime() {
    EXPECT_NEAR(run(true).totalUs, run().totalUs, 1e-6);
    return run().totalUs;
  }

  Chip chip;
  Program program;
  ProgramBuilder builder;
  Origin origin = 0;
};
} // namespace

TEST_F(SimulatorTest, PipesOverlapWithoutFlags) {
  builder.startStream(CoreKind::Vector, 1);
  load(32);
  compute(50);
  EXPECT_DOUBLE_EQ(getTime(), 50);
  EXPECT_DOUBLE_EQ(run().laneUs[static_cast<unsigned>(Lane::VectorMTE2)], 32);
}

TEST_F(SimulatorTest, LatenciesOfOnePipeOverlapAndAFlagWaitsForTheLast) {
  getPath(GM, UB) = {{5, 100}, 128};
  chip.sync.flagCycles = 7;
  builder.startStream(CoreKind::Vector, 1);
  load(32);
  load(32);
  set(Pipe::MTE2, Pipe::Vec);
  wait(Pipe::MTE2, Pipe::Vec);
  compute(50);
  EXPECT_DOUBLE_EQ(getTime(), 2 * 37 + 100 + 7 + 50);
}

TEST_F(SimulatorTest, OneBufferTakesTurns) {
  stream(100, 1);
  EXPECT_DOUBLE_EQ(getTime(), 100 * (32 + 50));
}

TEST_F(SimulatorTest, TwoBuffersHideAllLoadsButTheFirst) {
  stream(100, 2);
  EXPECT_DOUBLE_EQ(getTime(), 32 + 100 * 50);
}

TEST_F(SimulatorTest, CostFollowsTheProgramNotItsTrips) {
  stream(1'000'000'000'000, 2);
  Timing timing = run();
  EXPECT_DOUBLE_EQ(timing.totalUs, 32 + 50e12);
  EXPECT_DOUBLE_EQ(
      timing.bytes[static_cast<unsigned>(GM)][static_cast<unsigned>(UB)],
      128 * 32e12);
  EXPECT_LT(timing.simulated, 6000);
}

TEST_F(SimulatorTest, FoldingStopsAtABranchThatChanges) {
  builder.startStream(CoreKind::Vector, 1);
  repeat(10000, [&](Reg index) {
    builder.createBranch(
        builder.compute(Opcode::Equal, index, number(7000)),
        [&] { compute(999); }, [&] { compute(2); });
  });
  EXPECT_DOUBLE_EQ(getTime(), 999 + 9999 * 2);
  EXPECT_LT(run().simulated, 500);
}

TEST_F(SimulatorTest, BarriersWaitForResults) {
  chip.vector.latencyCycles = 20;
  chip.sync.barrierCycles = 3;
  builder.startStream(CoreKind::Vector, 1);
  compute(10);
  issue({WorkKind::PipeBarrier, Pipe::Vec}, {});
  compute(10);
  issue({WorkKind::FullBarrier}, {});
  load(32);
  EXPECT_DOUBLE_EQ(getTime(), (10 + 20 + 3) + (10 + 20 + 3) + 32);
}

TEST_F(SimulatorTest, TheScalarUnitCanBeTheBound) {
  chip.scalar = {.opCycles = 1, .issueCycles = 9, .queueDepth = 32};
  builder.startStream(CoreKind::Vector, 1);
  repeat(200, [&](Reg) { compute(2); });
  // Each iteration takes a branch and an issue.
  EXPECT_DOUBLE_EQ(getTime(), 200 * 10 + 2);
  EXPECT_EQ(run().getBound(), Lane::Scalar);
}

TEST_F(SimulatorTest, AFullQueueHoldsUpOtherPipes) {
  chip.scalar.queueDepth = 2;
  builder.startStream(CoreKind::Vector, 1);
  for (int count = 0; count < 5; ++count)
    compute(100);
  load(1000);
  // The fifth is issued when the third starts.
  EXPECT_DOUBLE_EQ(getTime(), 200 + 1000);
}

TEST_F(SimulatorTest, MmadCostsWholeFractals) {
  builder.startStream(CoreKind::Cube, 1);
  mmad(64, 72, 120);
  EXPECT_DOUBLE_EQ(getTime(), 4 * 5 * 8);
  EXPECT_DOUBLE_EQ(run().macs, 64 * 72 * 120);
}

TEST_F(SimulatorTest, ShortAndUnalignedRowsTakeWholeRequests) {
  builder.startStream(CoreKind::Vector, 1);
  issue({WorkKind::Move, Pipe::MTE2},
        {getWindow(GM, 10, 16, false, 0, 4096), getWindow(UB, 10, 16, true)});
  EXPECT_DOUBLE_EQ(getTime(), 10);
  // Rows of 512 bytes, 768 apart: every other one straddles two requests.
  issue({WorkKind::Move, Pipe::MTE2},
        {getWindow(GM, 10, 256, false, 0, 384), getWindow(UB, 10, 256, true)});
  EXPECT_DOUBLE_EQ(getTime(), 10 + 15 * 4);
}

TEST_F(SimulatorTest, CoresShareMemoryAndL2ServesTheSecondRead) {
  // 64 and 256 bytes a cycle.
  chip.memory.peakGBps = 0.064;
  chip.l2.peakGBps = 0.256;
  builder.startStream(CoreKind::Vector, 4);
  Reg own = builder.compute(Opcode::Mul, Program::kCoreIndex, number(6400));
  load(100, own);
  load(100, own);
  EXPECT_DOUBLE_EQ(getTime(), 4 * 12800.0 / 64 + 4 * 12800.0 / 256);
  EXPECT_DOUBLE_EQ(run().l2HitRate, 0.5);
  EXPECT_DOUBLE_EQ(getRoofline(chip, run().demand).getUs(), 4 * 12800.0 / 64);
}

TEST_F(SimulatorTest, ACoreThatFinishesLeavesItsBandwidthToTheOthers) {
  chip.l2.peakGBps = 0.064;
  builder.startStream(CoreKind::Vector, 2);
  builder.createBranch(
      Program::kCoreIndex, [&] { load(300); }, [&] { load(100); });
  EXPECT_DOUBLE_EQ(getTime(), (12800 + 38400) / 64.0);
}

TEST_F(SimulatorTest, ACubeCoreWaitsForBothOfItsVectorCores) {
  chip.sync.crossCoreCycles = 11;
  chip.launch = {1000, 20, 5};
  builder.startStream(CoreKind::Vector, 4);
  builder.createBranch(
      builder.compute(Opcode::Equal, Program::kCoreIndex, number(3)),
      [&] { compute(70); }, [&] { compute(10); });
  crossSet(SyncScope::Group, Pipe::Vec);
  builder.startStream(CoreKind::Cube, 2);
  crossWait(SyncScope::Group);
  mmad(32, 32, 32);
  EXPECT_DOUBLE_EQ(run().launchUs, 1000 + 2 * 20);
  EXPECT_DOUBLE_EQ(getTime(), 1040 + 70 + 11 + 8);
}

TEST_F(SimulatorTest, ADeadlockIsAFaultAtTheWait) {
  builder.startStream(CoreKind::Vector, 2);
  builder.createBranch(
      Program::kCoreIndex, [] {}, [&] { set(Pipe::MTE2, Pipe::Vec); });
  wait(Pipe::MTE2, Pipe::Vec);
  L2State l2;
  llvm::Expected<Timing> timing = simulate(program, chip, l2);
  ASSERT_FALSE(timing);
  llvm::handleAllErrors(timing.takeError(), [&](const Fault &fault) {
    EXPECT_EQ(fault.origin, origin);
    EXPECT_TRUE(fault.text.starts_with("deadlock: Vector core 1 waits"))
        << fault.text;
  });
}
