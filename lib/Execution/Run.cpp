// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lowers a module, gives it its arguments and runs it.

#include "Run.h"
#include "Conversion/Common/Marks.h"
#include "Conversion/Common/Origins.h"
#include "Conversion/Import/Import.h"
#include "Conversion/Loops/Tensorize.h"
#include "Conversion/Sharding/Sharding.h"
#include "Execution/Data/Shards.h"
#include "Execution/Executor/Executor.h"
#include "Runner.h"
#include "Support/Progress.h"
#include "Transforms/TileTransforms.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

namespace mlir::ascend {

static constexpr int64_t kMostRanks = 256;

FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> all, candidates;
  module.walk([&](func::FuncOp function) {
    if (!function.isExternal())
      all.push_back(function);
  });
  for (func::FuncOp function : all)
    if (name.empty() ? isEntryPoint(function) && (function.getNumArguments() ||
                                                  function.getNumResults())
                     : function.getName() == name)
      candidates.push_back(function);
  // Inlining leaves private functions behind that nothing calls any more.
  if (llvm::any_of(candidates,
                   [](func::FuncOp function) { return function.isPublic(); }))
    llvm::erase_if(candidates,
                   [](func::FuncOp function) { return !function.isPublic(); });
  if (name.empty() && all.size() == 1)
    candidates = all;
  if (candidates.size() == 1 && !candidates[0].getBody().hasOneBlock())
    return emitError(
        candidates[0].getLoc(),
        "the function has several blocks; raise them with --lift-cf-to-scf");
  if (candidates.size() == 1)
    return candidates.front();
  auto names = llvm::map_to_vector(
      all, [](func::FuncOp function) { return function.getName(); });
  return emitError(module.getLoc())
         << (name.empty() ? "choose a function with --entry"
                          : "there is no function " + name.str())
         << "; the file has "
         << (names.empty() ? "none" : llvm::join(names, ", "));
}

/// What a function leaves in a global is one of its outputs.
static void returnStoredGlobals(func::FuncOp function) {
  llvm::MapVector<SymbolRefAttr, Type> stored;
  function.walk([&](ml_program::GlobalStoreOp store) {
    stored[store.getGlobal()] = store.getValue().getType();
  });
  Operation *exit = function.front().getTerminator();
  OpBuilder builder(exit);
  for (auto [name, type] : stored) {
    Value last =
        ml_program::GlobalLoadOp::create(builder, exit->getLoc(), type, name);
    exit->insertOperands(exit->getNumOperands(), last);
    std::ignore =
        function.insertResult(function.getNumResults(), type, nullptr);
  }
}

/// Makes a copy of `module` that holds just what its entry needs, inlined.
static FailureOr<func::FuncOp> prepare(OwningOpRef<ModuleOp> &copy,
                                       ModuleOp module,
                                       const RunOptions &options,
                                       StringRef name) {
  copy = module.clone();
  FailureOr<func::FuncOp> entry = findEntry(*copy, name);
  if (failed(entry))
    return failure();
  inlineCalls(*entry);
  returnStoredGlobals(*entry);
  SetVector<Operation *> needed;
  walkWithCallees(*entry, [&](Operation *op) { needed.insert(op); });
  copy->walk([&](func::FuncOp function) {
    if (!function.isExternal() && !needed.contains(function))
      function.erase();
  });
  if (failed(applyArgumentOptions(*copy, options.lowering)))
    return failure();
  return entry;
}

static ArrayRef<int64_t> getSizes(Type type) {
  auto shaped = dyn_cast<ShapedType>(getArrayType(type));
  return shaped && shaped.hasRank() ? shaped.getShape() : ArrayRef<int64_t>();
}

std::optional<llvm::Expected<Array>> Runner::readInput(size_t number,
                                                       Type type) const {
  auto read = [&](Type as) {
    return number < options.inputs.size()
               ? readNpy(options.inputs[number], as)
               : parseNpy(options.inputData[number - options.inputs.size()],
                          as);
  };
  if (number >= options.inputs.size() + options.inputData.size())
    return std::nullopt;
  // A leading dimension may give each rank values of its own.
  type = getArrayType(type);
  if (arguments.size() > 1 && !options.compare) {
    SmallVector<int64_t> stacked = {std::ssize(arguments)};
    llvm::append_range(stacked, getSizes(type));
    if (std::optional<Array> array = llvm::expectedToStdOptional(
            read(RankedTensorType::get(stacked, getElementTypeOrSelf(type)))))
      return std::move(*array);
  }
  return read(type);
}

/// `model` is the reference's argument for `argument`.
static bool takesSameData(Value model, Value argument, bool isSharded) {
  Type own = getArrayType(argument.getType());
  if (auto shaped = dyn_cast<ShapedType>(own); shaped && model != argument)
    own = RankedTensorType::get(
        getSizes((isSharded ? model : argument).getType()),
        shaped.getElementType());
  return getArrayType(model.getType()) == own;
}

LogicalResult Runner::createArguments(SeededData &data) {
  int64_t ranks = countRanks(lowered);
  if (ranks > kMostRanks)
    return emitError(source.getLoc())
           << "@" << source.getName() << " runs on " << ranks << " ranks, and "
           << kMostRanks << " is the most that are run on the CPU";
  arguments.assign(ranks, {});
  inputs.clear();
  FailureOr<SmallVector<ArgumentUse>> uses = getArgumentUses(lowered, chip);
  if (failed(uses))
    return failure();
  if (isOnBuffers &&
      (!options.compare || reference.getNumArguments() == uses->size()))
    llvm::replace(*uses, ArgumentUse::Output, ArgumentUse::Both);
  size_t count = uses->size() - llvm::count(*uses, ArgumentUse::Output),
         given = options.inputs.size() + options.inputData.size();
  if (given > count)
    return emitError(source.getLoc())
           << "there are " << given
           << (options.inputData.empty() ? " --input files" : " inputs")
           << ", but @" << source.getName() << " reads " << count
           << " arguments";
  if (options.compare && reference.getNumArguments() != count)
    return emitError(reference.getLoc())
           << "the reference takes " << reference.getNumArguments()
           << " arguments, but @" << source.getName() << " reads " << count;

  for (auto [argument, local, use] :
       llvm::zip_equal(source.getArguments(), lowered.getArguments(), *uses)) {
    for (auto &own : arguments)
      own.emplace_back();
    if (use == ArgumentUse::Output)
      continue;
    size_t number = inputs.size();
    Value model = options.compare ? reference.getArgument(number) : argument;
    if (!takesSameData(model, argument, /*isSharded=*/ranks > 1))
      return emitError(model.getLoc())
             << "the reference takes " << model.getType() << " where @"
             << source.getName() << " reads " << argument.getType();
    std::optional<llvm::Expected<Array>> read =
        readInput(number, model.getType());
    hasMadeUpInputs |= !read;
    llvm::Expected<Array> values =
        read ? std::move(*read) : data.generate(model);
    llvm::Expected<Shards> shards =
        values ? Shards::get(values->getShape(), getSizes(local.getType()),
                             lowered.getArgAttr(local.getArgNumber(),
                                                AscendDialect::kShardAttr),
                             ranks)
               : values.takeError();
    if (!shards)
      return emitError(argument.getLoc(), llvm::toString(shards.takeError()));
    for (auto [rank, own] : llvm::enumerate(arguments))
      own.back() = shards->cut(*values, rank);
    inputs.push_back(std::move(*values));
  }
  return success();
}

/// Outputs that differ among ranks, and are not known as parts of a whole, are
/// stacked.
LogicalResult Runner::joinOutputs(ArrayRef<SmallVector<Array, 1>> results) {
  int64_t ranks = std::ssize(results);
  if (ranks == 1) {
    outputs = results.front();
    return success();
  }
  for (auto [number, first] : llvm::enumerate(results.front())) {
    if (llvm::any_of(results, [&](ArrayRef<Array> own) {
          return own.size() != results.front().size();
        }))
      return emitError(source.getLoc(), "the ranks write different arguments");
    auto parts = llvm::map_to_vector(
        results, [&](ArrayRef<Array> own) { return &own[number]; });
    Attribute stated =
        number < lowered.getNumResults()
            ? lowered.getResultAttr(number, AscendDialect::kShardAttr)
            : nullptr;
    SmallVector<int64_t> whole(first.getShape());
    if (stated)
      whole = Shards::getWholeShape(whole, stated, ranks);
    else if (options.compare && number < reference.getNumResults() &&
             ShapedType::isStaticShape(
                 getSizes(reference.getResultTypes()[number])))
      whole.assign(getSizes(reference.getResultTypes()[number]));
    else if (llvm::any_of(parts, [&](const Array *part) {
               return part->bytes != first.bytes;
             }))
      whole.insert(whole.begin(), ranks);
    llvm::Expected<Shards> shards =
        Shards::get(whole, first.getShape(), stated, ranks);
    llvm::Expected<Array> joined =
        shards ? shards->join(parts) : shards.takeError();
    if (!joined)
      return emitError(source.getLoc()) << "output " << number << ": "
                                        << llvm::toString(joined.takeError());
    outputs.push_back(std::move(*joined));
  }
  return success();
}

LogicalResult Runner::executeOnce(bool verify) {
  Progress progress("running the tile programs");
  FailureOr<std::vector<SmallVector<Array, 1>>> results =
      executeOnRanks(lowered, chip, arguments, {.verify = verify});
  outputs.clear();
  if (failed(results) || failed(joinOutputs(*results)))
    return failure();
  // The lowering drops the signs of integers.
  for (auto [array, type] : llvm::zip(outputs, source.getResultTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      array = array.convertTo(getElementTypeOrSelf(type));
  return success();
}

/// Gives the function the plain loops and the tensors that the reference
/// follows.
static void bringToTensors(func::FuncOp function) {
  serializeLoops(function);
  tensorize(function);
  // An argument that is written and returned is one output.
  Operation *exit = function.front().getTerminator();
  for (unsigned result = function.getNumResults(); result-- > 0;) {
    auto isSame = [&](unsigned other) {
      return exit->getOperand(other) == exit->getOperand(result) &&
             !function.getResultAttr(other, AscendDialect::kDestinationAttr);
    };
    if (function.getResultAttr(result, AscendDialect::kDestinationAttr) &&
        llvm::any_of(llvm::seq(result), isSame)) {
      exit->eraseOperand(result);
      std::ignore = function.eraseResult(result);
    }
  }
}

LogicalResult Runner::checkReference() {
  Progress progress("running the reference");
  auto holds = [&](function_ref<bool(Operation *)> test) {
    return reference
        .walk([&](Operation *op) {
          return test(op) ? WalkResult::interrupt() : WalkResult::advance();
        })
        .wasInterrupted();
  };
  // Lowered ops lead back to the source's, which therefore have to stay.
  auto detach = [&] {
    if (reference != source)
      return;
    IRMapping mapping;
    referenceModule = cast<ModuleOp>((*sourceModule)->clone(mapping));
    reference = cast<func::FuncOp>(mapping.lookup(source.getOperation()));
  };
  if (holds([](Operation *op) {
        return isWorkOnBuffers(op) ||
               (isa<LoopLikeOpInterface>(op) && !isa<scf::ForOp>(op));
      })) {
    detach();
    bringToTensors(reference);
  }
  bool isFit = !holds([](Operation *op) {
    return isa<LaunchOp, InstructionOpInterface, AllocOp>(op) ||
           isa_and_nonnull<shard::ShardDialect>(op->getDialect());
  }) && llvm::none_of(reference.getArgumentTypes(),
                      llvm::IsaPred<BaseMemRefType>);
  if (isFit && holds(llvm::IsaPred<CollectiveOpInterface, RankOp>)) {
    int64_t ranks = countRanks(reference);
    detach();
    isFit = ranks > kMostRanks || succeeded(unrollRanks(reference, ranks));
  }
  if (isFit)
    return success();
  return emitError(reference.getLoc(),
                   "--compare needs the same function on tensors, with "
                   "collectives only as ascend ops outside of loops and "
                   "branches; give it with --reference FILE");
}

LogicalResult Runner::run(ModuleOp module) {
  FailureOr<func::FuncOp> entry =
      prepare(sourceModule, module, options, options.entry);
  if (failed(entry))
    return failure();
  reference = source = *entry;
  SeededData data(*sourceModule, options.seed);
  if (failed(data.fillElidedWeights()))
    return failure();
  if (options.reference) {
    entry =
        prepare(referenceModule, options.reference, options,
                SymbolTable::lookupSymbolIn(options.reference, source.getName())
                    ? source.getName()
                    : "");
    if (failed(entry) ||
        failed(SeededData(*referenceModule, options.seed).fillElidedWeights()))
      return failure();
    reference = *entry;
  }
  loweredModule = sourceModule->clone();
  markOrigins(*sourceModule, *loweredModule);
  // Without its annotations, a sharded function is its own reference. They stay
  // alive, since lowered ops lead back to them.
  Block annotations;
  removeSharding(reference, annotations);
  source.walk([&](Operation *op) { isOnBuffers |= isWorkOnBuffers(op); });
  if (options.compare && failed(checkReference()))
    return failure();
  if (failed(lowerModule(*loweredModule, chip, options.lowering)) ||
      failed(verify(*loweredModule)))
    return failure();
  loweredModule->walk([&](func::FuncOp function) {
    lowered = findOrigin(function.getLoc()) == source ? function : lowered;
  });
  if (failed(createArguments(data)) || failed(executeOnce(options.verify)) ||
      failed(writeOutputs()))
    return failure();
  return options.compare ? compare(data) : success();
}

LogicalResult runModule(ModuleOp module, const Chip &chip,
                        const RunOptions &options, raw_ostream &os) {
  loadLoweringDialects(*module.getContext());
  return Runner(chip, options, os).run(module);
}

} // namespace mlir::ascend
