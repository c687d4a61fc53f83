// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the outputs of a run, and compares them with the reference.

#include "Runner.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Execution/Executor.h"
#include "ascend/Execution/Reference.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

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

} // namespace mlir::ascend
