// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds attention: two products with a softmax between them.

#include "Attention.h"
#include "Analysis/TensorOps.h"
#include "Bands.h"
#include "Conversion/Common/Origins.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Import/Widening.h"
#include "Softmax.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

using enum NodeKind;

static constexpr size_t kMaxOpsBetween = 256;

/// The ops that lead from an earlier product of the same size to `output`'s
/// left operand, if nothing else uses what they compute.
static bool findChain(AttentionCandidate &candidate) {
  Value weights = candidate.output.getLhs();
  SetVector<Operation *> sources;
  if (Operation *op = weights.getDefiningOp())
    sources.insert(op);
  for (size_t index = 0; index < std::min(sources.size(), kMaxOpsBetween);
       ++index) {
    Operation *op = sources[index];
    if (auto matmul = dyn_cast<MatmulOp>(op);
        matmul && !candidate.scores &&
        std::ranges::is_permutation(matmul.getType().getShape(),
                                    getShape(weights)) &&
        matmul.getBatch() == candidate.output.getBatch())
      candidate.scores = matmul;
    if (isa<linalg::LinalgOp>(op) || isReshape(op))
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getBlock() == op->getBlock())
          sources.insert(source);
  }
  if (!candidate.scores ||
      candidate.scores->getBlock() != candidate.output->getBlock())
    return false;
  SetVector<Operation *> chain(llvm::from_range, candidate.scores->getUsers());
  for (size_t index = 0; index < chain.size(); ++index) {
    Operation *op = chain[index];
    if (op == candidate.output)
      continue;
    if (!sources.contains(op) || isCubeOp(op) ||
        op->getBlock() != candidate.output->getBlock())
      return false;
    chain.insert_range(op->getUsers());
    candidate.between.push_back(op);
  }
  llvm::sort(candidate.between,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return !chain.contains(candidate.output.getRhs().getDefiningOp());
}

/// Keys or values that are weights have been blocked by now.
static Value getPlainRhs(MatmulOp matmul) {
  auto blocking = matmul.getRhs().getDefiningOp<ConvertLayoutOp>();
  return matmul.getFractalB() && blocking ? blocking->getOperand(0)
                                          : Value(matmul.getRhs());
}

/// The value whose softmax the second product takes; null if it takes none.
/// `keepsInfinity` is as for computesSoftmax.
static Value findSoftmaxInput(const AttentionCandidate &candidate,
                              bool &keepsInfinity) {
  MatmulOp scores = candidate.scores, output = candidate.output;
  Type element = getElementTypeOrSelf(scores.getLhs());
  auto isPlain = [](MatmulOp op) {
    return !op.getTransposeA() && !op.getTransposeB() &&
           getShape(op.getLhs()).size() == getShape(getPlainRhs(op)).size();
  };
  ArrayRef<Operation *> between = candidate.between;
  const auto *reduction = llvm::find_if(between, [](Operation *op) {
    return isa<linalg::LinalgOp>(op) &&
           cast<linalg::LinalgOp>(op).getNumReductionLoops();
  });
  if (reduction == between.end() || !isPlain(scores) || !isPlain(output) ||
      !isa<FloatType>(element) ||
      !isa<FloatType>(getElementTypeOrSelf(output.getLhs())) ||
      element.getIntOrFloatBitWidth() < 16)
    return nullptr;
  Value x = (*reduction)->getOperand(0);
  while (llvm::is_contained(between, x.getDefiningOp()) &&
         isReshape(x.getDefiningOp()))
    x = x.getDefiningOp()->getOperand(0);
  auto softmax = llvm::filter_to_vector(between, [&](Operation *op) {
    return x.getDefiningOp() && x.getDefiningOp()->isBeforeInBlock(op);
  });
  if (!computesSoftmax(softmax, x, output.getLhs(), keepsInfinity) ||
      computeProduct(getShape(x)) != scores.getType().getNumElements())
    return nullptr;
  return x;
}

static Type getElement(const Peeled &operand) {
  return getElementTypeOrSelf(operand.value);
}

/// The query, the key and the value, from before they were widened or scaled.
static std::array<Peeled, 3> peelOperands(MatmulOp scores, MatmulOp output) {
  std::array<Peeled, 3> operands = {
      peel(scores.getLhs(), /*takesScales=*/true),
      peel(getPlainRhs(scores), /*takesScales=*/true),
      peel(getPlainRhs(output), /*takesScales=*/false)};
  if (llvm::all_equal(llvm::map_range(operands, getElement)) &&
      getElement(operands[0]).getIntOrFloatBitWidth() >= 16)
    return operands;
  return {{{scores.getLhs()}, {getPlainRhs(scores)}, {getPlainRhs(output)}}};
}

/// Whether a select's fill hides a score, so that a far lower one may be added
/// in its place.
static bool hidesScores(double fill, Type element, bool keepsInfinity) {
  constexpr double usualFill = -1e9;
  return (keepsInfinity && std::isinf(fill)) ||
         (fill <= usualFill && !element.isF16());
}

/// The masks that are bands become one. Of the others, attention takes one to
/// add.
static bool readMasks(const Nest &nest, const Logits &logits,
                      ConstantTensors &constants, ArrayRef<int64_t> shape,
                      AttentionOp::Band &band,
                      std::optional<Logits::Mask> &added) {
  int64_t queries = shape[1], keys = shape[2];
  for (const Logits::Mask &mask : logits.masks) {
    MaskedBand found = findBand(nest, mask, constants);
    // A row that is hidden by finite values takes all its keys alike, so none
    // of those may be skipped.
    bool leavesKeys =
        found.band.first <= std::min<int64_t>(found.band.last, 0) &&
        found.band.last >= queries - keys;
    if (found.isInfinite
            ? found.band.first > found.band.last
            : !found.isExact || !leavesKeys || logits.masks.size() > 1)
      found = {.isExact = false};
    band = {std::max(band.first, found.band.first),
            std::min(band.last, found.band.last)};
    if (!found.isExact && std::exchange(added, mask))
      return false;
  }
  band = {band.first > 1 - keys ? band.first : AttentionOp::Band().first,
          band.last < queries - 1 ? band.last : AttentionOp::Band().last};
  return band.first <= band.last;
}

static bool createAttention(AttentionCandidate &candidate, const Chip &chip,
                            ConstantTensors &constants) {
  MatmulOp scores = candidate.scores, output = candidate.output;
  ArrayRef<Operation *> between = candidate.between;
  bool keepsInfinity = false;
  Value x = findSoftmaxInput(candidate, keepsInfinity);
  if (!x)
    return false;
  int64_t batch = scores.getBatch(), queries = output.getM(),
          keys = output.getK();
  auto nest = llvm::expectedToStdOptional(
      buildValueNest(makeGroup(between, x), x, {batch, queries, keys}));
  std::optional<Logits> logits =
      nest ? Logits::match(*nest, nest->stores.front().node, scores)
           : std::nullopt;
  if (!nest || !logits)
    return false;
  std::array<Peeled, 3> operands = peelOperands(scores, output);
  Type element = getElement(operands[0]);
  if (element != getElement(operands[2]))
    return false;

  TensorBuilder builder(output);
  AttentionOp::Band band;
  std::optional<Logits::Mask> added;
  if ((logits->isTransposed ? keys : queries) != scores.getM() ||
      !readMasks(*nest, *logits, constants, {batch, queries, keys}, band,
                 added))
    return false;
  Value mask;
  if (added) {
    if ((added->fill && !hidesScores(*added->fill, element, keepsInfinity)) ||
        !(mask = createMask(builder, *nest, *added, element, keepsInfinity)))
      return false;
    mask = builder.reshape(mask, {batch, queries, keys});
  }
  Value query =
      builder.reshape(operands[0].value, {batch, scores.getM(), scores.getK()});
  Value key = builder.transpose(
      builder.reshape(operands[1].value, {batch, scores.getK(), scores.getN()}),
      {0, 2, 1});
  if (logits->isTransposed)
    std::swap(query, key);
  Value value =
      builder.reshape(operands[2].value, {batch, keys, output.getN()});
  // The op stands for all that it replaces, each by its work.
  SetVector<Operation *> replaced;
  replaced.insert(scores);
  replaced.insert_range(between);
  replaced.insert(output);
  candidate.attention = AttentionOp::create(
      builder, getLaunchLocation({replaced}, chip),
      RankedTensorType::get({batch, queries, output.getN()}, element), query,
      key, value, mask,
      APFloat(static_cast<float>(logits->scale * operands[0].scale *
                                 operands[1].scale)),
      false, scores.getHf32() && element.isF32(), nullptr, nullptr, nullptr,
      nullptr);
  candidate.attention.setBand(band);
  candidate.replacement = builder.convert(
      builder.reshape(candidate.attention, output.getType().getShape()),
      output.getType().getElementType());
  return true;
}

SmallVector<AttentionCandidate> createAttentionCandidates(func::FuncOp function,
                                                          const Chip &chip) {
  SmallVector<AttentionCandidate> candidates;
  ConstantTensors constants;
  function.walk([&](MatmulOp output) {
    AttentionCandidate candidate{.output = output};
    if (!isa<KernelOp>(output->getParentOp()) &&
        !output->hasAttr(AscendDialect::kSetupAttr) && findChain(candidate) &&
        createAttention(candidate, chip, constants))
      candidates.push_back(std::move(candidate));
  });
  return candidates;
}

} // namespace mlir::ascend
