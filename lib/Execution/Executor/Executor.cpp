// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a function of tile programs on the CPU.

#include "Executor.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Analysis/Translate/HostWalker.h"
#include "Analysis/Translate/LoadedValues.h"
#include "KernelExecutor.h"
#include "Network.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include <deque>

namespace mlir::ascend {

/// Each byte of GM takes two on the host.
static constexpr int64_t kMaxGlobalBytes = int64_t{4} << 30;

namespace {
/// Finds the GM buffers that launches write, and those that they read before
/// that.
class UseFinder : public HostWalker {
public:
  using HostWalker::HostWalker;

  /// The buffer of an argument, if it has one.
  std::optional<uint32_t> findId(Value value) {
    std::optional<View> view = values.getView(value);
    return view ? std::optional(view->window.buffer) : std::nullopt;
  }
  DenseSet<uint32_t> read, written;

protected:
  Purpose getPurpose() const override { return Purpose::Running; }
  LogicalResult visitLaunch(LaunchOp, const KernelProgram &kernel,
                            int64_t) override {
    for (const sim::Instruction &instruction : kernel.program.instructions)
      for (const sim::Operand &operand : instruction.operands)
        if (const sim::Buffer &buffer = kernel.program.getBuffer(operand);
            buffer.space == MemorySpace::GM && !written.contains(buffer.id)) {
          // What is added to, or written only in places, has to be there
          // before.
          if (operand.reads || instruction.work.kind == WorkKind::Scatter)
            read.insert(buffer.id);
          if (operand.writes)
            written.insert(buffer.id);
        }
    return success();
  }
  LogicalResult visitCollective(CollectiveOpInterface op, int64_t) override {
    if (Value input = op.getRead(); input && !written.contains(*findId(input)))
      read.insert(*findId(input));
    if (Value output = op.getWritten())
      written.insert(*findId(output));
    return success();
  }
  LogicalResult visitLoad(memref::LoadOp load) override {
    if (uint32_t id = *findId(load.getMemRef()); !written.contains(id))
      read.insert(id);
    return success();
  }
  /// What depends on the value of an argument cannot be followed yet, but its
  /// ops say what they touch.
  LogicalResult visitUnmodelled(Operation *op, StringRef) override {
    auto launch = op->getParentOfType<LaunchOp>();
    (launch ? launch : op)->walk([&](InstructionOpInterface instruction) {
      for (Value operand : instruction->getOperands())
        if (std::optional<uint32_t> id = findId(getRootBuffer(operand));
            id && !written.contains(*id))
          (hasEffect<MemoryEffects::Write>(instruction, operand) ? written
                                                                 : read)
              .insert(*id);
    });
    return success();
  }
};

class FunctionExecutor : public UseFinder {
public:
  /// The ranks share `network`, and `totalBytes`, which counts their memory.
  FunctionExecutor(const Chip &chip, const ExecutionOptions &options,
                   int64_t own, Network &network, int64_t &totalBytes)
      : UseFinder(chip), options(options), network(network),
        totalBytes(totalBytes) {
    rank = own;
  }
  FailureOr<SmallVector<Array, 1>>
  run(func::FuncOp function, ArrayRef<std::optional<Array>> arguments);

private:
  LogicalResult visitLaunch(LaunchOp launch, const KernelProgram &kernel,
                            int64_t repeats) override;
  LogicalResult visitUnmodelled(Operation *op, StringRef reason) override {
    return emitError(op->getLoc())
           << "cannot run " << op->getName() << ": " << reason;
  }
  LogicalResult visitUnknownBranch(scf::IfOp branch,
                                   function_ref<LogicalResult(bool)>) override {
    return visitUnmodelled(branch, "its condition depends on data");
  }
  LogicalResult visitCollective(CollectiveOpInterface op,
                                int64_t repeats) override;
  LogicalResult visitBuffer(Value value, uint32_t id) override;
  LogicalResult visitLoad(memref::LoadOp load) override;
  bool mayFoldLoops() const override { return false; }

  sim::ElementMap getElements(const View &view,
                              SmallVectorImpl<int64_t> &shape);
  void write(Value value, const Array &array);
  FailureOr<Array> load(const View &view, Type element, Location loc,
                        const Twine &name);
  FailureOr<Array> readResult(Value value, Location loc, const Twine &name);

  const ExecutionOptions &options;
  Network &network;
  int64_t &totalBytes;
  std::deque<Memory> memories;
  DenseMap<Operation *, Memory *> workspaces;
  std::vector<Placement> placements;
  PoisonTags tags;
  DenseSet<Operation *> warned;
};
} // namespace

/// An argument that was a tensor is no output, though its buffer is reused.
static bool isOverwrittenInput(func::FuncOp function, BlockArgument argument) {
  return function.getArgAttr(argument.getArgNumber(),
                             AscendDialect::kInPlaceAttr) != nullptr;
}

LogicalResult FunctionExecutor::visitBuffer(Value value, uint32_t id) {
  const sim::Buffer &buffer = getBuffer(id);
  placements.resize(id + 1);
  auto alloc = value.getDefiningOp<AllocOp>();
  Memory *own = nullptr;
  Memory *&memory = alloc && alloc.getAddress()
                        ? workspaces[alloc->getParentOfType<func::FuncOp>()]
                        : own;
  if (!memory)
    memory = &memories.emplace_back();
  int64_t size =
      std::max(std::ssize(memory->bytes),
               std::min(buffer.address, kMaxGlobalBytes) + buffer.bytes);
  totalBytes += size - std::ssize(memory->bytes);
  if (totalBytes > kMaxGlobalBytes)
    return emitError(value.getLoc(), "the buffers take more than 4 GiB, which "
                                     "is too much to run on the CPU");
  memory->bytes.resize(size);
  memory->poison.resize(size);
  std::fill_n(memory->poison.begin() + buffer.address, buffer.bytes,
              kUnwritten);
  placements[id] = {memory, buffer.address};

  if (ElementsAttr contents = getInitialContents(value)) {
    llvm::Expected<Array> array = Array::fromAttribute(contents);
    if (!array)
      return emitError(value.getLoc(), llvm::toString(array.takeError()));
    write(value, *array);
  }
  return success();
}

sim::ElementMap FunctionExecutor::getElements(const View &view,
                                              SmallVectorImpl<int64_t> &shape) {
  sim::Buffer buffer = getBuffer(view.window.buffer);
  buffer.address = 0;
  sim::Window window{&buffer, values.program.registers[view.window.offset]};
  for (auto [size, stride] :
       llvm::zip_equal(view.window.sizes, view.window.strides)) {
    window.sizes.push_back(values.program.registers[size]);
    window.strides.push_back(values.program.registers[stride]);
  }
  window.reinterpreted = view.window.reinterpreted;
  shape.assign(window.sizes);
  return sim::getElementMap(chip, window);
}

void FunctionExecutor::write(Value value, const Array &array) {
  std::optional<View> view = values.getView(value);
  if (!view)
    return values.bind(value, array.toScalar());
  SmallVector<int64_t> shape;
  sim::ElementMap map = getElements(*view, shape);
  Tile tile(shape, getBuffer(view->window.buffer).element);
  llvm::copy(array.bytes, tile.bytes.begin());
  tile.store(*placements[view->window.buffer].memory,
             placements[view->window.buffer].base, map);
}

FailureOr<Array> FunctionExecutor::load(const View &view, Type element,
                                        Location loc, const Twine &name) {
  SmallVector<int64_t> shape;
  sim::ElementMap map = getElements(view, shape);
  llvm::Expected<Array> array =
      Array::create(RankedTensorType::get(shape, element));
  if (!array)
    return emitError(loc, llvm::toString(array.takeError()));
  Placement place = placements[view.window.buffer];
  Tile tile = Tile::load(*place.memory, place.base, map, shape,
                         values.program.getElement(view.window),
                         [] { return kUnwritten; });
  auto bad =
      llvm::find_if(tile.poison, [](Poison poison) { return poison != 0; });
  if (bad == tile.poison.end()) {
    array->bytes = std::move(tile.bytes);
    return std::move(*array);
  }
  SmallVector<int64_t> index =
      shape.empty()
          ? shape
          : delinearize(bad - tile.poison.begin(), computeStrides(shape));
  std::string where =
      llvm::formatv("{0:N} of the {1:N} elements of {2}, first [{3}]",
                    tile.size() - llvm::count(tile.poison, 0), tile.size(),
                    name.str(), llvm::make_range(index.begin(), index.end()));
  auto [reader, space] = tags.getReader(*bad);
  if (!reader)
    return emitError(loc) << "nothing writes " << where;
  return emitError(reader->getLoc())
         << "this reads bytes of " << getName(space)
         << " that were never written, and they reach " << where;
}

FailureOr<Array> FunctionExecutor::readResult(Value value, Location loc,
                                              const Twine &name) {
  if (std::optional<View> view = values.getView(value))
    return load(*view, getElementTypeOrSelf(value), loc, name);
  std::optional<int64_t> integer = values.getConstant(value);
  FloatAttr real = values.getFloat(value);
  if (!integer && !real)
    return emitError(loc) << name
                          << " has no value that the tile programs computed";
  llvm::Expected<Array> array = Array::create(value.getType());
  if (!array)
    return emitError(loc, llvm::toString(array.takeError()));
  if (integer)
    array->setInteger(0, *integer);
  else
    array->set(0, real.getValueAsDouble());
  return std::move(*array);
}

LogicalResult FunctionExecutor::visitLoad(memref::LoadOp op) {
  sim::Operand window = values.getView(op.getMemRef())->window;
  int64_t offset = values.program.registers[window.offset];
  for (auto [index, size, stride] :
       llvm::zip_equal(op.getIndices(), window.sizes, window.strides)) {
    std::optional<int64_t> at = values.getConstant(index);
    if (!at || *at < 0 || *at >= values.program.registers[size])
      return emitError(op.getLoc(), "this reads an element out of bounds");
    offset += *at * values.program.registers[stride];
  }
  FailureOr<Array> element =
      load({{.buffer = window.buffer,
             .offset = values.builder.getConstant(offset),
             .reinterpreted = window.reinterpreted}},
           op.getType(), op.getLoc(), "what the host reads");
  if (failed(element))
    return failure();
  values.bind(op, element->toScalar());
  return UseFinder::visitLoad(op);
}

LogicalResult FunctionExecutor::visitLaunch(LaunchOp launch,
                                            const KernelProgram &kernel,
                                            int64_t repeats) {
  // The user can do nothing about a warning in a generated kernel.
  bool warns =
      !launch.getOpsAttr() && *rank == 0 && warned.insert(launch).second;
  std::unique_ptr<sim::Visitor> executor =
      createKernelExecutor(kernel, chip, placements, tags);
  bool runsWhileChecked = options.verify && kernel.program.dependsOnData();
  if (options.verify &&
      failed(reportSchedule(kernel, chip, warns,
                            runsWhileChecked ? executor.get() : nullptr)))
    return failure();
  if (!runsWhileChecked)
    if (llvm::Error fault = sim::interleave(kernel.program, chip, *executor))
      return kernel.emit(std::move(fault));
  DenseSet<uint32_t> earlier = std::exchange(written, {});
  (void)UseFinder::visitLaunch(launch, kernel, repeats);
  if (options.afterLaunch) {
    SmallVector<Array, 1> outputs;
    for (const sim::Buffer &buffer : kernel.program.buffers) {
      if (buffer.space != MemorySpace::GM || !written.contains(buffer.id))
        continue;
      Array &array = outputs.emplace_back(
          llvm::cantFail(Array::create(RankedTensorType::get(
              buffer.shape, getType(buffer.element, launch.getContext())))));
      std::copy_n(placements[buffer.id].memory->bytes.begin() +
                      placements[buffer.id].base,
                  array.bytes.size(), array.bytes.begin());
    }
    options.afterLaunch(launch, outputs);
  }
  written.insert_range(earlier);
  return success();
}

LogicalResult FunctionExecutor::visitCollective(CollectiveOpInterface op,
                                                int64_t repeats) {
  if (!findElementKind(
          (op.getRead() ? op.getRead() : op.getWritten()).getType()))
    return visitUnmodelled(op, "no chip has its element type");
  std::optional<int64_t> peer =
      op.findPeer() ? values.getConstant(op.findPeer()) : std::nullopt;
  if (op.findPeer() && !peer)
    return visitUnmodelled(op, "its peer depends on data");
  std::optional<Array> input;
  if (op.getRead() &&
      !(input = readResult(op.getRead(), op->getLoc(), "its input")))
    return failure();
  FailureOr<std::optional<Array>> output =
      network.communicate(op, *rank, input, peer);
  if (failed(output))
    return failure();
  if (*output)
    write(op.getWritten(), **output);
  return UseFinder::visitCollective(op, repeats);
}

FailureOr<SmallVector<Array, 1>>
FunctionExecutor::run(func::FuncOp function,
                      ArrayRef<std::optional<Array>> arguments) {
  if (failed(bindArguments(function)))
    return failure();
  for (auto [argument, array] :
       llvm::zip_equal(function.getArguments(), arguments)) {
    if (isa<ShapedType>(argument.getType()) &&
        (!findId(argument) || !findElementKind(argument.getType())))
      return emitError(argument.getLoc())
             << "cannot run with an argument of " << argument.getType();
    if (array)
      write(argument, array->convertTo(getElementTypeOrSelf(argument)));
  }
  if (failed(walk(function)))
    return failure();

  Operation *exit = function.front().getTerminator();
  SmallVector<std::pair<Value, std::string>> outputs;
  for (auto [number, result] : llvm::enumerate(exit->getOperands()))
    outputs.emplace_back(result, llvm::formatv("result {0}", number));
  for (BlockArgument argument : function.getArguments())
    if (std::optional<uint32_t> id = findId(argument);
        id && written.contains(*id) && !isOverwrittenInput(function, argument))
      outputs.emplace_back(argument,
                           llvm::formatv("arg{0}", argument.getArgNumber()));
  SmallVector<Array, 1> arrays;
  for (const auto &[value, name] : outputs) {
    FailureOr<Array> array = readResult(value, exit->getLoc(), name);
    if (failed(array))
      return failure();
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

FailureOr<SmallVector<ArgumentUse>> getArgumentUses(func::FuncOp function,
                                                    const Chip &chip) {
  UseFinder finder(chip);
  if (failed(finder.bindArguments(function)) || failed(finder.walk(function)))
    return failure();
  return llvm::map_to_vector(
      function.getArguments(), [&](BlockArgument argument) {
        std::optional<uint32_t> id = finder.findId(argument);
        if (!id || !finder.written.contains(*id) ||
            isOverwrittenInput(function, argument))
          return ArgumentUse::Input;
        return finder.read.contains(*id) ? ArgumentUse::Both
                                         : ArgumentUse::Output;
      });
}

FailureOr<SmallVector<Array, 1>>
execute(func::FuncOp function, const Chip &chip,
        ArrayRef<std::optional<Array>> arguments,
        const ExecutionOptions &options) {
  if (int64_t ranks = countRanks(function); ranks > 1)
    return emitError(function.getLoc())
           << "the function runs on " << ranks
           << " ranks, so it needs the arguments of each";

  FailureOr<std::vector<SmallVector<Array, 1>>> results =
      executeOnRanks(function, chip, llvm::to_vector<1>(arguments), options);
  if (failed(results))
    return failure();
  return std::move(results->front());
}

FailureOr<std::vector<SmallVector<Array, 1>>>
executeOnRanks(func::FuncOp function, const Chip &chip,
               ArrayRef<SmallVector<std::optional<Array>, 1>> arguments,
               const ExecutionOptions &options) {
  std::vector<SmallVector<Array, 1>> results(arguments.size());
  Network network(std::ssize(arguments));
  int64_t totalBytes = 0;
  if (failed(network.run([&](int64_t rank) {
        FailureOr<SmallVector<Array, 1>> own =
            FunctionExecutor(chip, options, rank, network, totalBytes)
                .run(function, arguments[rank]);
        if (succeeded(own))
          results[rank] = std::move(*own);
        return LogicalResult(own);
      })))
    return failure();
  return results;
}

} // namespace mlir::ascend
