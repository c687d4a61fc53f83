// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises a running sum where a front end has written it as a sum for each
// element.

#include "Import.h"
#include "InlinedSum.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ascend {

/// The loop whose index `value` is, if it is one.
static std::optional<unsigned> findCounter(const InlinedSum &sum, Value value) {
  while (isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp>(
             value.getDefiningOp()) &&
         !value.getType().isInteger(8) && !value.getType().isInteger(16))
    value = value.getDefiningOp()->getOperand(0);
  const InlinedSum::Access *access = sum.findAccess(value);
  if (!access || access->tensor ||
      !llvm::has_single_bit(access->indices[0].getMask()))
    return std::nullopt;
  unsigned loop = llvm::countr_zero(access->indices[0].getMask());
  return access->indices[0] == Nest{sum.loops}.getCounter(loop)
             ? std::optional(loop)
             : std::nullopt;
}

namespace {
/// The terms, along the sum's loop, and the loop that says how far each sum
/// goes.
struct Running {
  IndexedTensor terms;
  unsigned last;
};
} // namespace

/// A sum of `j <= i ? x[j] : 0`.
static std::optional<Running> matchMask(InlinedSum &sum, TensorBuilder &builder,
                                        unsigned along) {
  auto select = skipCasts(sum.term).getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || !(matchPattern(select.getFalseValue(), m_AnyZeroFloat()) ||
                 matchPattern(select.getFalseValue(), m_Zero())))
    return std::nullopt;
  std::optional<unsigned> earlier = findCounter(sum, test.getLhs()),
                          last = findCounter(sum, test.getRhs());
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({sge, uge}, test.getPredicate()))
    std::swap(earlier, last);
  if (!llvm::is_contained({sle, ule, sge, uge}, test.getPredicate()) ||
      earlier != along || !last || *last == along ||
      sum.loops[*last].size != sum.loops[along].size ||
      sum.getMask(select.getTrueValue()) >> *last & 1)
    return std::nullopt;
  IndexedTensor terms = sum.materialize(
      builder, select.getTrueValue(), select.getType(),
      [](ImplicitLocOpBuilder &, ValueRange values) { return values[0]; });
  return terms.tensor && terms.isWhole() ? std::optional(Running{terms, *last})
                                         : std::nullopt;
}

/// A window as long as the row, over a row with that many zeros before it.
static std::optional<Running>
matchWindow(InlinedSum &sum, TensorBuilder &builder, unsigned along) {
  const InlinedSum::Access *access = sum.findAccess(skipCasts(sum.term));
  auto pad = access && access->tensor
                 ? access->tensor.getDefiningOp<tensor::PadOp>()
                 : nullptr;
  if (!pad || pad->getNumOperands() > 1 || !pad.getConstantPaddingValue() ||
      !isZeroSplat(pad.getConstantPaddingValue()) || !pad.hasZeroHighPad())
    return std::nullopt;
  InlinedSum::Access inside{pad.getSource(), access->indices};
  Nest loops{sum.loops};
  int64_t length = sum.loops[along].size;
  std::optional<unsigned> last;
  for (auto [index, low] :
       llvm::zip_equal(inside.indices, pad.getStaticLow())) {
    if (!low && !index.coefficients[along])
      continue;
    unsigned other = llvm::countr_zero(index.getMask() & ~(1U << along));
    if (last || other >= sum.loops.size() || low != length - 1 ||
        sum.loops[other].size != length ||
        index != loops.getCounter(along).add(loops.getCounter(other)))
      return std::nullopt;
    last = other;
    index = loops.getCounter(along);
  }
  if (!last)
    return std::nullopt;
  IndexedTensor terms = sum.view(builder, inside);
  return terms.isWhole() && !terms.map.isFunctionOfDim(*last)
             ? std::optional(Running{terms, *last})
             : std::nullopt;
}

bool matchRunningSum(InlinedSum &sum) {
  if (!llvm::has_single_bit(sum.getReductionMask()))
    return false;
  TensorBuilder builder(sum.op);
  unsigned along = llvm::countr_zero(sum.getReductionMask());
  std::optional<Running> found = matchMask(sum, builder, along);
  if (!found)
    found = matchWindow(sum, builder, along);
  if (!found)
    return false;
  SmallVector<unsigned> order = sum.getResultLoops();
  auto *place = llvm::find(order, found->last);
  *place = along;
  Value terms = builder.convert(sum.arrange(builder, found->terms, order),
                                sum.term.getType());
  sum.replace(builder, CumsumOp::create(builder, terms.getType(), terms,
                                        place - order.begin()));
  return true;
}

} // namespace mlir::ascend
