// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the outputs of a run, and compares them with the reference.

#include "Conversion/Common/Origins.h"
#include "Execution/Executor/Executor.h"
#include "Execution/Reference/Reference.h"
#include "Runner.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace mlir::ascend {

static std::string describe(const Array &array) {
  return llvm::formatv(
      "{0}", RankedTensorType::get(array.getShape(), array.getElementType()));
}

LogicalResult Runner::writeOutputs() {
  if (options.outputs.size() > outputs.size())
    return emitError(source.getLoc())
           << "there are " << options.outputs.size() << " --output files, but @"
           << source.getName() << " has " << outputs.size() << " outputs";
  if (options.savedInputs.size() > inputs.size())
    return emitError(source.getLoc())
           << "there are " << options.savedInputs.size()
           << " --save-input files, but @" << source.getName() << " reads "
           << inputs.size() << " arguments";
  llvm::StringSet<> paths;
  for (StringRef given :
       llvm::concat<const std::string>(options.outputs, options.savedInputs)) {
    SmallString<128> path = given;
    std::ignore = llvm::sys::fs::make_absolute(path);
    llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    if (!paths.insert(path).second && !path.starts_with("/dev/"))
      return emitError(source.getLoc())
             << "two outputs would go to " << given << "; give each a name";
  }
  for (auto [path, array] : llvm::zip(options.outputs, outputs))
    if (llvm::Error error = writeNpy(path, array))
      return emitError(source.getLoc(), "cannot write an output: " +
                                            llvm::toString(std::move(error)));
  for (auto [path, array] : llvm::zip(options.savedInputs, inputs))
    if (llvm::Error error = writeNpy(path, array))
      return emitError(source.getLoc(), "cannot save an input: " +
                                            llvm::toString(std::move(error)));
  if (options.takeOutput)
    llvm::for_each(outputs, options.takeOutput);
  if (options.compare)
    return success();
  constexpr int64_t shown = 6;
  for (auto [number, array] : llvm::enumerate(outputs)) {
    os << "output " << number << ": " << describe(array) << " [";
    llvm::interleaveComma(llvm::seq(std::min(shown, array.size())), os,
                          [&](int64_t index) {
                            if (isa<FloatType>(array.getElementType()))
                              os << llvm::format("%.6g", array.get(index));
                            else
                              os << array.getInteger(index);
                          });
    os << (array.size() > shown ? ", ...]\n" : "]\n");
  }
  return success();
}

Leeway Runner::findLeeway() {
  Leeway leeway;
  Builder types(loweredModule.get());
  // The option leaves a tile program as it is.
  bool isOnTensors = llvm::none_of(source.getFunctionType().getInputs(),
                                   llvm::IsaPred<BaseMemRefType>);
  if (isOnTensors && options.lowering.precision == Precision::BF16)
    leeway.f32 = types.getBF16Type();
  if (isOnTensors && options.lowering.precision == Precision::F16)
    leeway.f32 = types.getF16Type();
  loweredModule.get().walk([&](Operation *op) {
    leeway.hf32 |= op->hasAttr("hf32");
    leeway.scalesInFixpipe |=
        isa<FixpipeOp>(op) && cast<FixpipeOp>(op).getScale();
  });
  return leeway;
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
            type && type.hasStaticShape() &&
            type.getElementType().isIntOrFloat()) {
          steps.erase(origin->getResult(0));
          steps[origin->getResult(0)] = {launch, llvm::to_vector<1>(buffers)};
        }
      }};
  if (failed(execute(lowered, chip, arguments.front(), watching)) ||
      steps.empty())
    return;
  auto values = llvm::to_vector(steps.keys());
  FailureOr<Reference> compiled = Reference::compile(
      reference, values, llvm::map_to_vector(values, getShape), findLeeway());
  FailureOr<Reference::Outcome> outcome;
  if (failed(compiled) || failed(outcome = compiled->run(inputs)))
    return;
  for (auto [number, entry] : llvm::enumerate(steps)) {
    const Expectation &expected = outcome->results[number];
    const Array &wanted = expected.values;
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

    if (candidates.empty() ||
        llvm::any_of(candidates, [&](const Array &actual) {
          return Difference::measure(actual, expected, options.tolerance)
              .passes();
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

LogicalResult Runner::checkOutputTypes() {
  ValueRange results = reference.front().getTerminator()->getOperands();
  if (results.size() != outputs.size())
    return emitError(reference.getLoc())
           << "the reference has " << results.size() << " results, but @"
           << source.getName() << " has " << outputs.size() << " outputs";
  for (auto [result, array] : llvm::zip_equal(results, outputs)) {
    Type type = getArrayType(result.getType());
    auto tensor = dyn_cast<TensorType>(type);
    if ((tensor ? tensor.hasRank() && failed(verifyCompatibleShape(
                                          tensor.getShape(), array.getShape()))
                : !array.getShape().empty()) ||
        isa<FloatType>(getElementTypeOrSelf(type)) !=
            isa<FloatType>(array.getElementType()))
      return emitError(reference.getLoc())
             << "the reference gives " << result.getType() << " where @"
             << source.getName() << " gives " << describe(array);
  }
  return success();
}

/// The share of an output's elements that is worth speaking of.
static constexpr double kLeastShare = 0.1;

bool Runner::judge(const Reference::Outcome &outcome, StringRef style,
                   BitVector &isDecided) {
  bool passes = true, isPlain = style.empty();
  for (auto [number, actual, expected] :
       llvm::enumerate(outputs, outcome.results)) {
    Difference difference =
        Difference::measure(actual, expected, options.tolerance);
    if (difference.undecided <= actual.size() * (1 - kLeastShare))
      isDecided.set(number);
    // Other styles leave the domain of some functions on purpose.
    int64_t nans = isPlain ? difference.referenceNaNs : 0;
    passes &= difference.passes() && !nans;
    if (!isPlain && difference.passes())
      continue;
    os << "output " << number << (isPlain ? "" : ", with ") << style << ": "
       << describe(actual)
       << llvm::format("  max abs error %.3g  max rel error %.3g  cosine %.6f  "
                       "tolerance %.3g\n",
                       difference.maxAbsolute, difference.maxRelative,
                       difference.cosine, difference.tolerance);
    if (nans)
      os << "  the reference has " << nans
         << " NaNs, so it proves nothing; give other data with --input or "
            "--seed\n";
    // A few ties are to be expected.
    else if (isPlain && difference.undecided > actual.size() * kLeastShare)
      os << "  " << difference.undecided << " of " << actual.size()
         << " elements are undecided: rounding, a tie or an undefined op could "
            "make them almost anything\n";
    if (difference.mismatches)
      os << "  " << difference.mismatches << " of " << actual.size()
         << " elements differ; element " << difference.first
         << llvm::format(" is %.9g, not %.9g within %.3g\n",
                         actual.get(difference.first), difference.firstExpected,
                         difference.firstTolerance);
    if (difference.bias)
      os << llvm::format("  the errors lean one way, by %.2g roundings on "
                         "average, which rounding does not explain\n",
                         *difference.bias);
  }
  return passes;
}

/// Fails if made-up data has left the body of a loop unchecked.
bool Runner::checkReach(const Reference &compiled, const BitVector &sides) {
  bool isEnough = true;
  int64_t oneSided = 0;
  FileLineColLoc first;
  for (auto [number, choice] : llvm::enumerate(compiled.choices)) {
    if (!hasMadeUpInputs || (sides[2 * number] && sides[2 * number + 1]))
      continue;
    isEnough &= !choice.isLoop;
    if (choice.isLoop)
      emitError(choice.loc, "no made-up data makes this loop run, so it is not "
                            "checked; give its bounds with --input");
    else if (!oneSided++)
      first = choice.loc->findInstanceOf<FileLineColLoc>();
  }
  if (oneSided)
    os << "the data takes only one side of " << oneSided << " of the "
       << compiled.choices.size() << " selects, minima and maxima"
       << (first ? ", first on line " + std::to_string(first.getLine()) : "")
       << '\n';
  return isEnough;
}

/// These are tried whatever the data has reached so far.
static SmallVector<DataStyle> getProbingStyles(const Reference &reference) {
  SmallVector<DataStyle> styles = {{"values of many magnitudes", 1, true, 3}};
  // These show the value that a maximum starts from, or is padded with.
  if (reference.picks)
    styles.append(
        {{.name = "negative values", .scale = 256, .count = 4, .sign = -1},
         {.name = "positive values", .scale = 256, .count = 5, .sign = 1}});
  if (reference.compares)
    styles.push_back(
        {.name = "many equal values", .count = 7, .isCoarse = true});
  // These show an epsilon.
  if (reference.divides)
    styles.push_back({.name = "tiny values", .scale = 0x1p-22});
  return styles;
}

/// These are tried while they may reach or decide more.
static const DataStyle kReachingStyles[] = {
    {"values up to 8", 8, false, 17},
    {"values up to 1/16", 0x1p-4, false, 2},
    {"values up to 256", 256, false, 130},
    {"values up to 1/1024", 0x1p-10, true, 5},
    {"values up to 32,768", 0x1p15, false, 9},
    {"very large values", 0x1p30, true, 33}};

LogicalResult Runner::compare(SeededData &data) {
  // What further runs of the reference may take together: a few seconds.
  constexpr double spareWork = 0x1p31;
  if (failed(checkOutputTypes()))
    return failure();
  FailureOr<Reference> compiled = Reference::compile(
      reference, reference.front().getTerminator()->getOperands(),
      llvm::map_to_vector(outputs,
                          [](const Array &array) { return array.getShape(); }),
      findLeeway());
  FailureOr<Reference::Outcome> outcome;
  if (failed(compiled) || failed(outcome = compiled->run(inputs)))
    return failure();
  BitVector isDecided(outputs.size()), sides = outcome->sides;
  bool passes = judge(*outcome, "", isDecided);
  SmallVector<DataStyle> styles = getProbingStyles(*compiled);
  size_t numProbing = styles.size();
  llvm::append_range(styles, kReachingStyles);
  // A tolerance that the user gives was chosen for the plain data.
  for (auto [number, style] : llvm::enumerate(styles)) {
    bool onlySidesAreOpen = number >= numProbing && isDecided.all();
    if (!passes || !hasMadeUpInputs || options.tolerance ||
        (number + 1) * compiled->work > spareWork ||
        (onlySidesAreOpen && sides.all()))
      break;
    data.style = style;
    if (failed(createArguments(data)) ||
        failed(outcome = compiled->run(inputs)))
      return failure();
    if (outcome->isOutOfBounds ||
        (onlySidesAreOpen && !outcome->sides.test(sides)))
      continue;
    sides |= outcome->sides;
    if (failed(executeOnce(/*verify=*/false)))
      return failure();
    passes = judge(*outcome, style.name, isDecided);
  }
  if (!passes) {
    if (reference == source && arguments.size() == 1)
      nameFirstDifference();
    os << "MISMATCH\n";
    return failure();
  }
  if (!checkReach(*compiled, sides) || !isDecided.all()) {
    os << "UNDECIDED\n";
    return failure();
  }
  os << "match\n";
  return success();
}

} // namespace mlir::ascend
