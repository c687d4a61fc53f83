// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds how much of its arguments an imported kernel reaches.

#include "Translate/HIVM/ArgumentSizes.h"

#include "Analysis/Memory/ChipFit.h"
#include "Analysis/Translate/KernelProgram.h"
#include "Analysis/Translate/ValueLowering.h"
#include "Sim/Folding/CostTable.h"
#include "Sim/Program/Walker.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ascend::hivm {

/// More than any chip's memory holds.
static constexpr int64_t kUnboundedElements = int64_t{1} << 44;
/// A few seconds of walking.
static constexpr int64_t kMaxTrips = 100'000'000;

namespace {
struct Reach {
  /// By buffer: the bytes up to the last that is touched.
  DenseMap<uint32_t, int64_t> bytes;
  /// By instruction: the furthest byte at which a window of no elements starts.
  llvm::MapVector<uint32_t, int64_t> emptyStarts;
};
} // namespace

static llvm::Expected<Reach> findReach(const sim::Program &program) {
  Reach reach;
  auto operands = llvm::map_to_vector(
      program.instructions, [&](const sim::Instruction &instruction) {
        return sim::findGlobalOperand(program, instruction);
      });
  int64_t fuel = kMaxTrips;
  for (int core = 0; core < program.getNumCores(); ++core) {
    sim::Walker walker(program, core, fuel);
    sim::Walker::Stop stop{};
    while ((stop = walker.advance(sim::NoObserver())) ==
           sim::Walker::Stop::Instruction) {
      const sim::Operand *operand = operands[walker.getInstructionIndex()];
      if (!operand)
        continue;
      sim::Window window = walker.getWindow(*operand);
      int64_t end = window.offset + 1;
      for (auto [size, stride] : llvm::zip_equal(window.sizes, window.strides))
        end += (size - 1) * stride;
      int64_t &furthest = window.getNumElements()
                              ? reach.bytes[window.buffer->id]
                              : reach.emptyStarts[walker.getInstructionIndex()];
      furthest = std::max(
          furthest,
          window.toBytes(window.getNumElements() ? end : window.offset));
    }
    if (stop == sim::Walker::Stop::Fault)
      return walker.getFault();
  }
  return reach;
}

static void setSize(BlockArgument argument, int64_t bytes) {
  auto type = cast<MemRefType>(argument.getType());
  // Each view of it in another type needs whole elements.
  for (Operation *user : argument.getUsers())
    if (auto view = dyn_cast<ReinterpretOp>(user))
      bytes = roundUp(bytes, getByteSize(getElementKind(view.getType())));
  type = MemRefType::get(
      std::max<int64_t>(countElements(getElementKind(type), bytes), 1),
      type.getElementType());
  argument.setType(type);
  for (Operation *user : argument.getUsers())
    if (auto view = dyn_cast<ReinterpretOp>(user))
      view.getResult().setType(
          ReinterpretOp::inferType(type, view.getType().getElementType()));
}

/// A mask may leave a window empty, and far beyond the last element.
static void keepWithin(Operation *instruction, int64_t startBytes) {
  for (const BufferUse &use : getBufferUses(instruction)) {
    auto cast = use.memref.getDefiningOp<memref::CastOp>();
    auto view = (cast ? cast.getSource() : use.memref)
                    .getDefiningOp<memref::ReinterpretCastOp>();
    if (!view || !isa<BlockArgument>(getRootBuffer(view)))
      continue;
    int64_t size = getShape(view.getSource()).front();
    if (getByteSize(getElementKind(view.getType()), size) >= startBytes)
      continue;
    ImplicitLocOpBuilder builder(view.getLoc(), view);
    Value offset = arith::MinSIOp::create(
        builder,
        getValueOrCreateConstantIndexOp(builder, view.getLoc(),
                                        view.getMixedOffsets()[0]),
        arith::ConstantIndexOp::create(builder, size));
    Value moved = memref::ReinterpretCastOp::create(
        builder, view.getSource(), offset, view.getMixedSizes(),
        view.getMixedStrides());
    view.replaceAllUsesWith(
        builder.createOrFold<memref::CastOp>(view.getType(), moved));
    view.erase();
  }
}

LogicalResult sizeArguments(func::FuncOp function, LaunchOp launch,
                            const Chip &chip, StringRef missing) {
  FailureOr<MemoryPlan> plan = planMemory(launch, chip);
  if (failed(plan))
    return failure();
  ValueLowering host;
  DenseMap<Value, uint32_t> ids;
  auto bindBuffer = [&](Value buffer) {
    View view = host.addBuffer(
        MemRefType::get(kUnboundedElements, getElementTypeOrSelf(buffer)), 0);
    host.bind(buffer, view);
    return ids[buffer] = view.window.buffer;
  };
  for (BlockArgument argument : function.getArguments())
    if (isa<MemRefType>(argument.getType()))
      host.contents[bindBuffer(argument)] = function.getArgAttr(
          argument.getArgNumber(), AscendDialect::kValuesAttr);
  for (Operation &op : function.front())
    if (isa<memref::AllocOp>(op))
      bindBuffer(op.getResult(0));
    else
      host.lower(&op, 0);

  auto leaveOpen = [&](Location loc, const Twine &reason) {
    emitWarning(loc,
                "the sizes of the arguments are left open, since " + reason);
    return success();
  };
  llvm::Expected<KernelProgram> kernel =
      translateLaunch(launch, *plan, host, chip);
  if (!kernel) {
    LogicalResult result = success();
    llvm::handleAllErrors(kernel.takeError(), [&](const Unmodelled &found) {
      if (found.isError)
        result = leaveOpen(found.op->getLoc(),
                           "the course of the kernel depends on what this "
                           "loads; give that, as in --args=arg4:3/5/8");
      else if (!missing.empty())
        result = emitError(function.getLoc())
                 << "the kernel needs the values of its scalars; give them as "
                    "in --args="
                 << missing;
      else
        result = emitError(found.op->getLoc(), found.reason);
    });
    return result;
  }
  llvm::Expected<Reach> reach = findReach(kernel->program);
  if (!reach) {
    llvm::Error fault = llvm::handleErrors(
        reach.takeError(),
        [](std::unique_ptr<sim::Fault> found) -> llvm::Error {
          return found->isLimit ? llvm::Error::success()
                                : llvm::Error(std::move(found));
        });
    return fault ? kernel->emit(std::move(fault))
                 : leaveOpen(function.getLoc(),
                             "the kernel's loops have more than " +
                                 withCommas(kMaxTrips) +
                                 " trips; give them with shapes=");
  }
  for (BlockArgument argument : function.getArguments())
    if (ids.contains(argument))
      setSize(argument, reach->bytes.lookup(ids[argument]));
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(), {}));
  for (auto [instruction, start] : reach->emptyStarts)
    keepWithin(kernel->getOp(kernel->program.instructions[instruction].origin),
               start);
  return success();
}

} // namespace mlir::ascend::hivm
