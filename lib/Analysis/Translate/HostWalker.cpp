// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Follows a function's host code from launch to launch.

#include "HostWalker.h"
#include "Analysis/ElementLoops.h"
#include "Analysis/Memory/ChipFit.h"
#include "Analysis/SharedLaunches.h"
#include "LoadedValues.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ascend {

static constexpr int64_t kMaxLaunches = 100'000;
static constexpr int64_t kMaxOps = 10'000'000;
static constexpr size_t kMaxCallDepth = 1'000;
/// Iterations of a folded loop that run first, while L2 settles.
static constexpr int64_t kLeadingIterations = 2;
/// The most iterations of a loop that cannot be folded.
static constexpr int64_t kMaxIterations = 10'000;

static std::string describeLaunchLimit() {
  return "the function has more than " + withCommas(kMaxLaunches) +
         " launches to follow one by one";
}

HostWalker::HostWalker(const Chip &chip)
    : chip(chip), launchesLeft(kMaxLaunches), opsLeft(kMaxOps) {
  // Host arithmetic folds; only a check that fails leaves code behind.
  values.builder.startStream(CoreKind::Cube, 1);
}

/// What a buffer of integers is sure, or said, to hold.
static Attribute findContents(Value buffer) {
  if (!getElementTypeOrSelf(buffer).isInteger())
    return nullptr;
  if (auto argument = dyn_cast<BlockArgument>(buffer)) {
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function ? function.getArgAttr(argument.getArgNumber(),
                                          AscendDialect::kValuesAttr)
                    : nullptr;
  }
  auto global = buffer.getDefiningOp<memref::GetGlobalOp>();
  bool isConstant =
      global ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                   global, global.getNameAttr())
                   .getConstant()
             : matchPattern(buffer, m_Constant());
  return isConstant ? getInitialContents(buffer) : nullptr;
}

LogicalResult HostWalker::allocate(Value value) {
  values.forget(value);
  auto shaped = dyn_cast<ShapedType>(value.getType());
  if (!shaped || !shaped.hasStaticShape() ||
      !isa<TensorType, MemRefType>(shaped) ||
      !shaped.getElementType().isIntOrIndexOrFloat())
    return success();
  auto type = dyn_cast<MemRefType>(shaped);
  if (!type)
    type = MemRefType::get(shaped.getShape(), shaped.getElementType());
  if (getSpace(type) != MemorySpace::GM)
    return success();
  auto alloc = value.getDefiningOp<AllocOp>();
  View view =
      values.addBuffer(type, 0, alloc ? alloc.getAddress().value_or(0) : 0);
  values.bind(value, view);
  if (Attribute contents = findContents(value))
    values.contents[view.window.buffer] = contents;
  return visitBuffer(value, view.window.buffer);
}

LogicalResult HostWalker::allocate(ValueRange all) {
  return success(llvm::all_of(
      all, [&](Value value) { return succeeded(allocate(value)); }));
}

LogicalResult HostWalker::bindArguments(func::FuncOp function) {
  return allocate(ValueRange(function.getArguments()));
}

LogicalResult HostWalker::skip(Operation *op, const Twine &reason) {
  if (failed(visitUnmodelled(op, reason.str())))
    return failure();
  return allocate(ValueRange(op->getResults()));
}

LogicalResult HostWalker::handleFault(const KernelProgram &kernel,
                                      llvm::Error fault) {
  LogicalResult result = success();
  fault = llvm::handleErrors(
      std::move(fault), [&](std::unique_ptr<sim::Fault> found) -> llvm::Error {
        if (!found->isLimit)
          return llvm::Error(std::move(found));
        result = visitUnmodelled(kernel.getOp(found->origin), found->text);
        return llvm::Error::success();
      });
  return fault ? kernel.emit(std::move(fault)) : result;
}

llvm::Expected<KernelProgram> HostWalker::translateShared(LaunchOp launch,
                                                          LaunchOp code) {
  ValueRange arguments = code->getBlock()->getArguments();
  values.forward(arguments, findSharedCall(launch).getOperands());
  std::vector<intptr_t> key;
  auto addPointer = [&](const void *pointer) {
    key.push_back(reinterpret_cast<intptr_t>(pointer));
  };
  addPointer(code.getOperation());
  SmallVector<uint32_t> buffers;
  for (Value argument : arguments) {
    std::optional<View> view = values.getView(argument);
    key.push_back(view.has_value());
    if (!view) {
      std::optional<int64_t> integer = values.getConstant(argument);
      llvm::append_values(key, integer.has_value(), integer.value_or(0));
      addPointer(values.getFloat(argument).getAsOpaquePointer());
      continue;
    }
    const sim::Operand &window = view->window;
    buffers.push_back(window.buffer);
    llvm::append_values(key,
                        llvm::find(buffers, window.buffer) - buffers.begin(),
                        getBuffer(window.buffer).bytes,
                        static_cast<int>(getBuffer(window.buffer).element));
    addPointer(values.contents.lookup(window.buffer).getAsOpaquePointer());
    for (sim::Reg reg : llvm::concat<const sim::Reg>(
             ArrayRef(view->base), ArrayRef(window.offset), window.sizes,
             window.strides))
      key.push_back(values.program.registers[reg]);
  }

  auto known = translations.find(key);
  if (known == translations.end()) {
    llvm::Expected<KernelProgram> kernel =
        translateLaunch(code, plans[code], values, chip, getPurpose());
    if (!kernel)
      return llvm::handleErrors(kernel.takeError(), [&](Unmodelled &found) {
        return llvm::make_error<Unmodelled>(launch, found.reason,
                                            found.isError);
      });
    known =
        translations.try_emplace(std::move(key), std::move(*kernel), buffers)
            .first;
  }
  KernelProgram kernel = known->second.kernel;
  kernel.sources[kernel.program.origin].op = launch;
  ArrayRef<uint32_t> earlier = known->second.buffers;
  for (sim::Buffer &buffer : kernel.program.buffers)
    if (buffer.space == MemorySpace::GM)
      buffer.id = buffers[llvm::find(earlier, buffer.id) - earlier.begin()];
  return kernel;
}

LogicalResult HostWalker::walkLaunch(LaunchOp launch) {
  if (--launchesLeft < 0)
    return skip(launch, describeLaunchLimit());
  LaunchOp code = getCode(launch);
  if (!plans.contains(code)) {
    FailureOr<MemoryPlan> plan = checkFit(code, chip);
    if (failed(plan))
      return failure();
    plans[code] = std::move(*plan);
  }
  // A generated kernel takes only offsets from the host, and any will do for
  // its time.
  SetVector<Value> offsets;
  if (launch.getOpsAttr() && mayFoldLoops())
    getUsedValuesDefinedAbove(launch->getRegions(), offsets);
  offsets.remove_if([&](Value value) {
    return !value.getType().isIndex() || values.getInteger(value);
  });
  for (Value offset : offsets)
    values.bind(offset, sim::Program::kZero);
  llvm::Expected<KernelProgram> kernel =
      code == launch
          ? translateLaunch(launch, plans[launch], values, chip, getPurpose())
          : translateShared(launch, code);
  llvm::scope_exit forgetOffsets([&] {
    for (Value offset : offsets)
      values.forget(offset);
  });
  if (kernel)
    return visitLaunch(launch, *kernel, repeats);
  LogicalResult result = success();
  llvm::handleAllErrors(kernel.takeError(), [&](const Unmodelled &found) {
    result = found.isError ? emitError(found.op->getLoc(), found.reason)
                           : visitUnmodelled(found.op, found.reason);
  });
  return result;
}

/// Whether iterations differ in nothing but where their views of GM start.
static bool differsOnlyInOffsets(scf::ForOp loop) {
  SetVector<Value> varying;
  varying.insert_range(
      llvm::make_filter_range(loop.getBody()->getArguments(), [](Value v) {
        return v.getType().isIntOrIndex();
      }));
  if (varying.size() > 1)
    return false;
  for (size_t index = 0; index < varying.size(); ++index) {
    Value value = varying[index];
    for (Operation *user : value.getUsers()) {
      if (isa<ViewOp>(user))
        continue;
      if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(user)) {
        if (llvm::is_contained(slice.getSizes(), value) ||
            llvm::is_contained(slice.getStrides(), value))
          return false;
      } else if (user->getNumRegions() ||
                 user->hasTrait<OpTrait::IsTerminator>() ||
                 !isMemoryEffectFree(user)) {
        return false;
      } else {
        varying.insert_range(user->getResults());
      }
    }
  }
  return true;
}

LogicalResult HostWalker::walkLoop(scf::ForOp loop) {
  std::optional<int64_t> lower = values.getConstant(loop.getLowerBound()),
                         upper = values.getConstant(loop.getUpperBound()),
                         step = values.getConstant(loop.getStep());
  bool isUnsigned = loop.getUnsignedCmp();
  if (!lower || !upper || !step || (isUnsigned ? *step == 0 : *step <= 0))
    return skip(loop, "the loop's trip count is not known at compile time");
  Type type = loop.getStep().getType();
  unsigned width =
      type.isIndex() ? 64 : std::clamp(type.getIntOrFloatBitWidth(), 1U, 64U);
  auto widen = [&](int64_t bound) {
    return bound & llvm::maskTrailingOnes<uint64_t>(isUnsigned ? width : 64);
  };
  int64_t trips = 0;
  if (isUnsigned ? widen(*upper) > widen(*lower) : *upper > *lower)
    trips = std::min<uint64_t>(
        (widen(*upper) - widen(*lower) - 1) / widen(*step) + 1, INT64_MAX);
  bool folds = mayFoldLoops() && differsOnlyInOffsets(loop);
  if ((!folds && trips > kMaxIterations) ||
      (trips && repeats > INT64_MAX / trips))
    return skip(loop, "the loop has " + withCommas(trips) +
                          " iterations, too many to follow one by one");

  values.forward(loop.getResults(), loop.getInitArgs());
  for (int64_t trip = 0; trip < trips; ++trip) {
    if (launchesLeft < 0)
      return skip(loop, describeLaunchLimit());
    llvm::SaveAndRestore outer(repeats);
    int64_t times = folds && trip == kLeadingIterations ? trips - trip : 1;
    repeats *= times;
    trip += times - 1;
    values.bind(loop.getInductionVar(),
                values.builder.getConstant(llvm::SignExtend64(
                    widen(*lower) + trip * widen(*step), width)));
    values.forward(loop.getRegionIterArgs(), loop.getResults());
    auto walkBody = [&] { return walk(*loop.getBody()); };
    if (failed(times > 1 ? visitFoldedIteration(times, walkBody) : walkBody()))
      return failure();
    values.forward(loop.getResults(), loop.getYieldedValues());
  }
  return success();
}

LogicalResult
HostWalker::visitUnknownBranch(scf::IfOp,
                               function_ref<LogicalResult(bool)> walkSide) {
  return success(succeeded(walkSide(true)) && succeeded(walkSide(false)));
}

LogicalResult HostWalker::walkBranch(scf::IfOp branch) {
  auto walkSide = [&](bool taken) -> LogicalResult {
    Block *side = taken ? branch.thenBlock() : branch.elseBlock();
    if (!side)
      return success();
    if (failed(walk(*side)))
      return failure();
    values.forward(branch.getResults(), side->getTerminator()->getOperands());
    return success();
  };
  if (std::optional<int64_t> condition =
          values.getConstant(branch.getCondition()))
    return walkSide(*condition != 0);
  LogicalResult result = visitUnknownBranch(branch, walkSide);
  for (Value value : branch.getResults())
    if (!isa<ShapedType>(value.getType()))
      values.forget(value);
  return result;
}

LogicalResult HostWalker::walkCall(func::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (!callee || !callee.getBody().hasOneBlock())
    return skip(call,
                "it calls a function that is external, or has several blocks");
  if (activeCalls.contains(call))
    return skip(call, "the call is recursive");
  if (calls.size() >= kMaxCallDepth || launchesLeft < 0)
    return skip(call, launchesLeft < 0
                          ? describeLaunchLimit()
                          : "calls nest more than " +
                                withCommas(kMaxCallDepth) + " deep");
  calls.push_back(call);
  activeCalls.insert(call);
  values.forward(callee.getArguments(), call.getOperands());
  LogicalResult result = walk(callee.front());
  values.forward(call.getResults(),
                 callee.front().getTerminator()->getOperands());
  calls.pop_back();
  activeCalls.erase(call);
  return result;
}

LogicalResult HostWalker::walkCollective(CollectiveOpInterface op) {
  if (--launchesLeft < 0)
    return skip(op, describeLaunchLimit());
  if (failed(allocate(ValueRange(op->getResults()))))
    return failure();
  for (Value value : {op.getRead(), op.getWritten()})
    if (value && !values.getView(value))
      return visitUnmodelled(op,
                             "an operand is not a view of one known buffer");
  if (std::optional<int64_t> peer =
          op.findPeer() ? values.getConstant(op.findPeer()) : std::nullopt;
      peer && static_cast<uint64_t>(*peer) >= op.getRanks())
    return emitError(op->getLoc())
           << "the peer is " << *peer << ", but the group has places 0 to "
           << op.getRanks() - 1;
  return visitCollective(op, repeats);
}

LogicalResult HostWalker::walkGlobal(Operation *op, SymbolRefAttr name) {
  Value loaded = op->getResult(0);
  if (std::optional<View> view = globals.lookup(name)) {
    values.bind(loaded, *view);
    return success();
  }
  LogicalResult result = allocate(loaded);
  globals[name] = values.getView(loaded);
  return result;
}

LogicalResult HostWalker::walkOther(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return success();
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      isa<TensorType>(op->getResult(0).getType()))
    return allocate(op->getResult(0));
  if (isa<InstructionOpInterface, VFuncOp>(op))
    return skip(op, "a tile op runs only inside an ascend.launch");
  if (!values.lower(op, 0))
    return skip(op, "there is no lowering for this op");
  if (std::exchange(values.program.cube.code, {}).empty())
    return success();
  return emitError(op->getLoc(),
                   "this view reaches out of bounds, or this division is "
                   "not by a positive number");
}

LogicalResult HostWalker::walk(Operation *op) {
  if (op->hasAttr(AscendDialect::kSetupAttr) && !runsSetup() &&
      !values.lower(op, 0))
    return allocate(ValueRange(op->getResults()));
  if (auto reason =
          op->getAttrOfType<StringAttr>(AscendDialect::kUnmodelledAttr))
    return skip(op, reason.getValue());
  if (StringRef reason = explainElementLoop(op); !reason.empty())
    return skip(op, reason);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LaunchOp launch) { return walkLaunch(launch); })
      .Case([&](scf::ForOp loop) { return walkLoop(loop); })
      .Case([&](scf::IfOp branch) { return walkBranch(branch); })
      .Case([&](func::CallOp call) { return walkCall(call); })
      .Case([&](CollectiveOpInterface collective) {
        return walkCollective(collective);
      })
      .Case([&](RankOp own) {
        if (rank)
          values.bind(own, values.builder.getConstant(*rank));
        return success();
      })
      .Case([&](memref::GetGlobalOp global) {
        return walkGlobal(op, global.getNameAttr());
      })
      .Case<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
          [&](auto load) { return walkGlobal(op, load.getGlobal()); })
      .Case([&](ml_program::GlobalStoreOp store) {
        globals[store.getGlobal()] = values.getView(store.getValue());
        return success();
      })
      .Case([&](memref::LoadOp load) {
        values.forget(load);
        return values.getView(load.getMemRef())
                   ? visitLoad(load)
                   : skip(op, "it does not read a known buffer in GM");
      })
      .Case<AllocOp, memref::AllocOp, memref::AllocaOp, tensor::EmptyOp,
            tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
          [&](auto) { return allocate(op->getResult(0)); })
      .Case<memref::DeallocOp, cf::AssertOp, tensor::DimOp>(
          [](auto) { return success(); })
      .Case<bufferization::ToBufferOp, bufferization::ToTensorOp,
            tensor::CastOp>([&](auto) {
        if (!values.getView(op->getOperand(0)))
          return allocate(op->getResult(0));
        values.forward(op->getResult(0), op->getOperand(0));
        return success();
      })
      .Default([&](Operation *) { return walkOther(op); });
}

LogicalResult HostWalker::walk(Block &block) {
  for (Operation &op : block) {
    if (--opsLeft < 0)
      return emitError(op.getLoc(), "the function runs more than " +
                                        withCommas(kMaxOps) +
                                        " host ops; shorten its loops");
    if (failed(walk(&op)))
      return failure();
  }
  return success();
}

LogicalResult HostWalker::walk(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return visitUnmodelled(
        function,
        "the function has several blocks; raise them with --lift-cf-to-scf");
  return walk(function.front());
}

} // namespace mlir::ascend
