// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operands and the tilings of the flash-attention kernel.

#include "AttentionEmitter.h"
#include "Plans.h"
#include "ascend/Target/Spelling.h"

namespace mlir::ascend {

namespace {
class AttentionKernel : public KernelPlan {
public:
  AttentionKernel(OpGroup group, const Chip &chip, AttentionProblem problem)
      : KernelPlan(Kind::Attention, std::move(group), chip),
        problem(std::move(problem)) {}

  ArrayRef<StringLiteral> getKeys() const override {
    static constexpr StringLiteral keys[] = {"tq", "tkv", "cores"};
    return keys;
  }
  llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const override;
  void printSignature(raw_ostream &os) const override {
    os << llvm::formatv("{0} {1} {2} {3} {4} {5} {6}", problem.batch,
                        problem.queries, problem.keys, problem.depth,
                        problem.valueDepth, problem.isCausal, problem.hf32);
    for (const MatrixView &view :
         {problem.query, problem.key, problem.value, problem.output})
      view.printSignature(os);
    if (problem.mask)
      problem.mask->printSignature(os);
  }
  std::optional<int64_t> getUsefulMacs() const override {
    if (!problem.isCausal)
      return std::nullopt;
    return problem.batch *
           (problem.queries * problem.keys -
            problem.queries * (problem.queries - 1) / 2) *
           (problem.depth + problem.valueDepth);
  }

private:
  void emit(TileBuilder &builder, const Tiling &tiling) const override {
    emitAttention(builder, problem, tiling.at("tq"), tiling.at("tkv"),
                  tiling.at("cores"));
  }

  AttentionProblem problem;
};
} // namespace

llvm::Expected<SmallVector<Tiling>>
AttentionKernel::getFinalists(const TilingRequest &request) const {
  for (auto [key, extent] :
       {std::pair("tq", problem.queries), {"tkv", problem.keys}})
    if (int64_t pin = getPin(request.pins, key, 0);
        pin < extent && pin % kFractalRows)
      return makeError("{0} is {1}, but must be a multiple of {2}", key, pin,
                       kFractalRows);
  int64_t bytes = getByteSize(getElementKind(problem.query.element));
  auto fit = [&](const char *key, int64_t size, int64_t extent) {
    return roundUp(std::min(getPin(request.pins, key, size), extent),
                   kFractalRows);
  };
  auto getL1Bytes = [&](int64_t tq, int64_t tkv) {
    return bytes * ((tq + tkv) * roundUp(problem.depth, kBlockBytes) +
                    tkv * (tq + roundUp(problem.valueDepth, kBlockBytes)));
  };

  SmallVector<Tiling> finalists;
  auto add = [&](int64_t tq, int64_t tkv) {
    // Half of UB may hold the running sums, and half of L1 one copy of the
    // operands.
    while (tq > kFractalRows &&
           4 * tq * problem.valueDepth > chip.getCapacity(MemorySpace::UB))
      tq /= 2;
    tq = fit("tq", tq, problem.queries);
    while (tkv > kFractalRows &&
           2 * getL1Bytes(tq, tkv) > chip.getCapacity(MemorySpace::L1))
      tkv /= 2;
    int64_t tasks = problem.countTasks(tq),
            most = std::min({tasks, chip.cubeCores,
                             getPin(request.pins, "cores", INT64_MAX)});
    Tiling tiling = {{"tq", tq},
                     {"tkv", fit("tkv", tkv, problem.keys)},
                     {"cores", request.pins.contains("cores")
                                   ? most
                                   : ceilDiv(tasks, ceilDiv(tasks, most))}};
    if (!llvm::is_contained(finalists, tiling))
      finalists.push_back(std::move(tiling));
  };
  add(128, 512);
  if (request.vendor)
    return finalists;
  add(128, 128);
  // Fewer rows in a task where cores would otherwise idle.
  int64_t tq = 64;
  while (tq > kFractalRows && problem.countTasks(tq / 2) <= chip.cubeCores)
    tq /= 2;
  add(tq, 512);
  return finalists;
}

/// Makes the `heads` consecutive matrices of one row each into one matrix.
static bool stackHeads(MatrixView &view, int64_t heads) {
  if (view.batchSizes.empty() || view.batchSizes.back() % heads ||
      view.isTransposed())
    return false;
  view.rowStride = view.batchStrides.back();
  view.batchSizes.back() /= heads;
  view.batchStrides.back() *= heads;
  return true;
}

/// In decoding, the heads that share their keys become the rows of one task.
static void stackDecodingHeads(AttentionProblem &problem) {
  auto countSharers = [](const MatrixView &view) {
    return !view.batchSizes.empty() && !view.batchStrides.back()
               ? view.batchSizes.back()
               : 1;
  };
  int64_t heads =
      std::gcd(countSharers(problem.key), countSharers(problem.value));
  if (problem.queries > 1 || heads == 1)
    return;
  AttentionProblem stacked = problem;
  if (!stackHeads(stacked.query, heads) || !stackHeads(stacked.output, heads) ||
      (stacked.mask && !stackHeads(*stacked.mask, heads)))
    return;
  stacked.key.batchSizes.back() /= heads;
  stacked.value.batchSizes.back() /= heads;
  stacked.batch /= heads;
  stacked.queries = heads;
  problem = std::move(stacked);
}

PlanOrError planAttentionKernel(OpGroup group, AttentionOp op,
                                const Chip &chip) {
  ArrayRef<int64_t> query = getShape(op.getQuery()),
                    value = getShape(op.getValue());
  AttentionProblem problem{query[0], query[1], value[1], query[2], value[2]};
  problem.scale = op.getScale().convertToDouble();
  problem.isCausal = op.getCausal() && problem.queries > 1;
  problem.hf32 = op.getHf32();
  SmallVector<MatrixView *> views = {&problem.query, &problem.key,
                                     &problem.value};
  if (op.getMask())
    views.push_back(&problem.mask.emplace());
  for (auto [view, operand] : llvm::zip_equal(views, op->getOperands()))
    if (llvm::Error error =
            MatrixView::find(group, operand, getShape(operand)).moveInto(*view))
      return error;
  if (problem.mask && problem.mask->isTransposed())
    return makeError("attention needs a mask whose rows are contiguous");
  if (int64_t sharers = query[0] / value[0]; sharers > 1) {
    for (MatrixView *view : {&problem.key, &problem.value}) {
      view->batchSizes.push_back(sharers);
      view->batchStrides.push_back(0);
    }
  }

  llvm::Expected<Nest> rest =
      buildEpilogueNest(group, op, op.getType().getShape());
  if (!rest)
    return rest.takeError();
  const Nest::Store &store = rest->stores.front();
  std::optional<MatrixView> output =
      MatrixView::get(*rest, store.form, store.target);
  if (rest->stores.size() > 1 ||
      (*rest)[store.node].kind != NodeKind::Product || !output ||
      output->isTransposed())
    return makeError("attention can only store its result, row by row");
  problem.output = *output;
  stackDecodingHeads(problem);
  return std::make_unique<AttentionKernel>(std::move(group), chip,
                                           std::move(problem));
}

} // namespace mlir::ascend
