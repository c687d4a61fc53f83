// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What ascend-run does, from a parsed module to a verdict.

#include "ascend/Execution/Run.h"
#include "Shards.h"
#include "ascend/Analysis/KernelWalk.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Execution/Executor.h"
#include "ascend/Execution/Reference.h"
#include "ascend/Execution/SeededData.h"
#include "ascend/Transforms/TileTransforms.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

static FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name) {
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

namespace {
class Runner {
public:
  Runner(const Chip &chip, const RunOptions &options, raw_ostream &os)
      : chip(chip), options(options), os(os) {}
  LogicalResult run(ModuleOp module);

private:
  LogicalResult createArguments(SeededData &data);
  /// The `number`th of the arrays that the user gives, if there are so many.
  std::optional<llvm::Expected<Array>> readInput(size_t number,
                                                 Type type) const;
  LogicalResult joinOutputs(ArrayRef<SmallVector<Array, 1>> results);
  LogicalResult writeOutputs();
  LogicalResult compare();
  void nameFirstDifference();
  Tolerance getTolerance(Type result) const;

  const Chip &chip;
  const RunOptions &options;
  raw_ostream &os;
  OwningOpRef<ModuleOp> sourceModule, loweredModule, referenceModule;
  func::FuncOp source, lowered, reference;
  /// Those of each rank.
  std::vector<SmallVector<std::optional<Array>, 1>> arguments;
  /// The arguments that are read, and what came out, as whole tensors.
  SmallVector<Array, 1> inputs, outputs;
};
} // namespace

static ArrayRef<int64_t> getSizes(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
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
  if (arguments.size() > 1 && !options.compare) {
    SmallVector<int64_t> stacked = {std::ssize(arguments)};
    llvm::append_range(stacked, getSizes(type));
    if (std::optional<Array> array = llvm::expectedToStdOptional(
            read(RankedTensorType::get(stacked, getElementTypeOrSelf(type)))))
      return std::move(*array);
  }
  return read(type);
}

LogicalResult Runner::createArguments(SeededData &data) {
  constexpr int64_t mostRanks = 256;
  int64_t ranks = countRanks(lowered);
  if (ranks > mostRanks)
    return emitError(source.getLoc())
           << "@" << source.getName() << " runs on " << ranks << " ranks, and "
           << mostRanks << " is the most that are run on the CPU";
  arguments.resize(ranks);
  FailureOr<SmallVector<ArgumentUse>> uses = getArgumentUses(lowered, chip);
  if (failed(uses))
    return failure();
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
    auto shaped = dyn_cast<ShapedType>(argument.getType());
    if (model.getType() !=
        (shaped && model != argument
             ? RankedTensorType::get(
                   getSizes((ranks > 1 ? model : argument).getType()),
                   shaped.getElementType())
             : argument.getType()))
      return emitError(model.getLoc())
             << "the reference takes " << model.getType() << " where @"
             << source.getName() << " reads " << argument.getType();
    std::optional<llvm::Expected<Array>> read =
        readInput(number, model.getType());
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

static std::string describe(const Array &array) {
  return llvm::formatv(
      "{0}", RankedTensorType::get(array.getShape(), array.getElementType()));
}

LogicalResult Runner::writeOutputs() {
  if (options.outputs.size() > outputs.size())
    return emitError(source.getLoc())
           << "there are " << options.outputs.size() << " --output files, but @"
           << source.getName() << " has " << outputs.size() << " outputs";
  for (auto [path, array] : llvm::zip(options.outputs, outputs))
    if (llvm::Error error = writeNpy(path, array))
      return emitError(source.getLoc(), "cannot write an output: " +
                                            llvm::toString(std::move(error)));
  if (options.takeOutput)
    llvm::for_each(outputs, options.takeOutput);
  if (options.compare)
    return success();
  constexpr int64_t shown = 6;
  for (auto [number, array] : llvm::enumerate(outputs)) {
    os << "output " << number << ": " << describe(array) << " [";
    llvm::interleaveComma(
        llvm::seq(std::min(shown, array.size())), os,
        [&](int64_t index) { os << llvm::format("%.6g", array.get(index)); });
    os << (array.size() > shown ? ", ...]\n" : "]\n");
  }
  return success();
}

Tolerance Runner::getTolerance(Type result) const {
  // hf32, and the scales of Fixpipe, have the mantissa of f16.
  Builder types(result.getContext());
  Type narrowest = options.lowering.precision == Precision::BF16
                       ? types.getBF16Type()
                       : Type();
  loweredModule.get().walk([&](Operation *op) {
    bool hasTenBits = op->hasAttr("hf32") ||
                      (isa<FixpipeOp>(op) && cast<FixpipeOp>(op).getScale());
    if (!narrowest &&
        (hasTenBits || options.lowering.precision == Precision::F16))
      narrowest = types.getF16Type();
  });
  return options.tolerance.value_or(
      Tolerance::get(reference, result, narrowest));
}

/// A blocked buffer as a plain tensor of `shape`, with its channels at `dim`.
static std::optional<Array> unblock(const Array &blocked,
                                    ArrayRef<int64_t> shape, size_t dim) {
  ArrayRef<int64_t> sizes = blocked.getShape();
  Layout layout = dim == 1 ? Layout::NCHW : Layout::NHWC;
  if (sizes.size() != 5 ||
      ConvertLayoutOp::getBlockedShape(shape, layout, Layout::NC1HWC0,
                                       sizes[4]) != llvm::to_vector(sizes))
    return std::nullopt;
  Array plain = llvm::cantFail(
      Array::create(RankedTensorType::get(shape, blocked.getElementType())));
  SmallVector<int64_t> from = computeStrides(sizes), to = computeStrides(shape);
  for (int64_t index = 0; index < plain.size(); ++index) {
    SmallVector<int64_t> at = delinearize(index, to);
    int64_t channel = at[dim];
    at.erase(at.begin() + dim);
    plain.set(index, blocked.get(linearize({at[0], channel / sizes[4], at[1],
                                            at[2], channel % sizes[4]},
                                           from)));
  }
  return plain;
}

/// Runs both sides again, keeping what each kernel and its last op give.
void Runner::nameFirstDifference() {
  struct Step {
    LaunchOp launch;
    SmallVector<Array, 1> buffers;
  };
  llvm::MapVector<Value, Step> steps;
  ExecutionOptions watching{
      .verify = false,
      .afterLaunch = [&](LaunchOp launch, ArrayRef<Array> buffers) {
        Operation *origin = findOrigin(launch.getLoc());
        if (launch->hasAttr(AscendDialect::kSetupAttr) || !origin ||
            origin->getParentOp() != reference || origin->getNumResults() == 0)
          return;
        if (auto type =
                dyn_cast<RankedTensorType>(origin->getResult(0).getType());
            type && type.hasStaticShape()) {
          steps.erase(origin->getResult(0));
          steps[origin->getResult(0)] = {launch, llvm::to_vector<1>(buffers)};
        }
      }};
  if (failed(execute(lowered, chip, arguments.front(), watching)) ||
      steps.empty())
    return;
  auto values = llvm::to_vector(steps.keys());
  FailureOr<SmallVector<Array, 1>> expected = runReference(
      reference, inputs, values, llvm::map_to_vector(values, getShape));
  if (failed(expected))
    return;
  for (auto [entry, wanted] : llvm::zip_equal(steps, *expected)) {
    SmallVector<Array, 1> candidates;
    for (const Array &buffer : entry.second.buffers) {
      for (size_t dim : {1, 3})
        if (std::optional<Array> plain =
                unblock(buffer, wanted.getShape(), dim))
          candidates.push_back(std::move(*plain));
      if (buffer.size() == wanted.size() &&
          isa<FloatType>(buffer.getElementType()) ==
              isa<FloatType>(wanted.getElementType()))
        candidates.push_back(buffer);
    }
    Tolerance tolerance = getTolerance(wanted.getElementType());
    if (candidates.empty() ||
        llvm::any_of(candidates, [&](const Array &actual) {
          return Difference::measure(actual, wanted, tolerance).passes();
        }))
      continue;
    os << "the first kernel that differs is " << entry.second.launch.getName()
       << '\n';
    emitError(entry.first.getLoc())
        << entry.second.launch.getName()
        << ", which ends in this op, is the first kernel that differs";
    return;
  }
}

LogicalResult Runner::compare() {
  ValueRange results = reference.front().getTerminator()->getOperands();
  if (results.size() != outputs.size())
    return emitError(reference.getLoc())
           << "the reference has " << results.size() << " results, but @"
           << source.getName() << " has " << outputs.size() << " outputs";
  for (auto [result, array] : llvm::zip_equal(results, outputs)) {
    auto tensor = dyn_cast<TensorType>(result.getType());
    if ((tensor ? tensor.hasRank() && failed(verifyCompatibleShape(
                                          tensor.getShape(), array.getShape()))
                : !array.getShape().empty()) ||
        isa<FloatType>(getElementTypeOrSelf(result)) !=
            isa<FloatType>(array.getElementType()))
      return emitError(reference.getLoc())
             << "the reference gives " << result.getType() << " where @"
             << source.getName() << " gives " << describe(array);
  }
  FailureOr<SmallVector<Array, 1>> expected =
      runReference(reference, inputs, results,
                   llvm::map_to_vector(outputs, [](const Array &array) {
                     return array.getShape();
                   }));
  if (failed(expected))
    return failure();

  bool passes = true;
  for (auto [number, actual, wanted] : llvm::enumerate(outputs, *expected)) {
    Tolerance tolerance = getTolerance(actual.getElementType());
    Difference difference = Difference::measure(actual, wanted, tolerance);
    os << "output " << number << ": " << describe(actual)
       << llvm::format("  max abs error %.3g  max rel error %.3g  cosine %.6f  "
                       "tolerance %.3g\n",
                       difference.maxAbsolute, difference.maxRelative,
                       difference.cosine,
                       std::max(tolerance.absolute, tolerance.relative));
    if (difference.referenceNaNs)
      os << "  the reference has " << difference.referenceNaNs
         << " NaNs, so it proves nothing; give other data with --input or "
            "--seed\n";
    if (!difference.passes())
      os << "  " << difference.mismatches << " of " << actual.size()
         << " elements differ; element " << difference.first
         << llvm::format(" is %.9g, not %.9g\n", actual.get(difference.first),
                         wanted.get(difference.first));
    passes &= difference.passes();
  }
  if (!passes && reference == source && arguments.size() == 1)
    nameFirstDifference();
  os << (passes ? "match\n" : "MISMATCH\n");
  return success(passes);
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
  if (options.compare &&
      (reference
           .walk([](Operation *op) {
             return isa_and_nonnull<AscendDialect, shard::ShardDialect>(
                        op->getDialect())
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           })
           .wasInterrupted() ||
       llvm::any_of(reference.getArgumentTypes(),
                    llvm::IsaPred<BaseMemRefType>)))
    return emitError(
        reference.getLoc(),
        "--compare needs the same function on tensors, in upstream's dialects "
        "and for one card; give it with --reference FILE");
  if (failed(lowerModule(*loweredModule, chip, options.lowering)) ||
      failed(verify(*loweredModule)))
    return failure();
  loweredModule->walk([&](func::FuncOp function) {
    lowered = findOrigin(function.getLoc()) == source ? function : lowered;
  });
  if (failed(createArguments(data)))
    return failure();
  FailureOr<std::vector<SmallVector<Array, 1>>> results =
      executeOnRanks(lowered, chip, arguments, {.verify = options.verify});
  if (failed(results) || failed(joinOutputs(*results)))
    return failure();
  return success(succeeded(writeOutputs()) &&
                 (!options.compare || succeeded(compare())));
}

LogicalResult runModule(ModuleOp module, const Chip &chip,
                        const RunOptions &options, raw_ostream &os) {
  loadLoweringDialects(*module.getContext());
  return Runner(chip, options, os).run(module);
}

} // namespace mlir::ascend
