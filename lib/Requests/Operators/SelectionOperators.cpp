// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operators that go by the order of values, or by indices: sorts, running sums,
// and gathers and scatters of elements.

#include "Analysis/TensorOps.h"
#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

/// The first input's axis; nothing after an error. Unless one is given, ops on
/// numbers take the last, and others the first.
static std::optional<int64_t> readAxis(OperatorBuilder &op,
                                       bool needsNumbers = true) {
  if (!op.checkRank(op.inputs[0], 1))
    return std::nullopt;
  if (op.inputs[0].element.isInteger(4) ||
      (needsNumbers && op.inputs[0].element.isInteger(1)))
    op.fail("input_precision[0]", "{0} takes numbers of 8 bits or more",
            op.request.op);
  const Shape &shape = op.inputs[0].shape, *output = op.findOutputShape();
  int64_t rank = std::ssize(shape), usual = needsNumbers ? rank - 1 : 0;
  // An output that lacks the axis, or is shorter along it, shows which it is.
  if (needsNumbers && output && *output != shape)
    usual = std::min<int64_t>(
        std::ranges::mismatch(shape, *output).in1 - shape.begin(), usual);
  int64_t axis =
      op.getAxis(op.parameters.get({"axis", "dim", "dimension"}), rank, usual);
  return op.hasFailed() ? std::nullopt : std::optional(axis);
}

static Type getPlaceType(OperatorBuilder &op, size_t output) {
  return op.getOutputType(op.getI32Type(), output).isInteger(64)
             ? op.getI64Type()
             : op.getI32Type();
}

/// The first place of the extreme, as TOSA writes it.
static Operator argExtreme(StringRef names, Reduction kind) {
  return {
      names, 1, [=](OperatorBuilder &op) -> Results {
        std::optional<int64_t> axis = readAxis(op);
        Value x = axis ? op.take(0) : nullptr;
        if (!x)
          return {};
        (void)op.parameters.get("keep_dims");
        Type element = op.inputs[0].element, place = getPlaceType(op, 0);
        Shape shape = op.inputs[0].shape;
        SmallVector<utils::IteratorType> iterators(
            shape.size(), utils::IteratorType::parallel);
        iterators[*axis] = utils::IteratorType::reduction;
        AffineMap all = op.getMultiDimIdentityMap(shape.size()),
                  kept = all.dropResult(*axis);
        shape.erase(shape.begin() + *axis);
        SmallVector<Value> starts = {
            op.fill(shape, op.getZeroAttr(place)),
            op.fill(shape,
                    arith::getIdentityValueAttr(getCombinerKind(kind, element),
                                                element, op, op.getLoc()))};
        auto write = [&](OpBuilder &at, Location loc, ValueRange values) {
          ImplicitLocOpBuilder inner(loc, at);
          Scalar term(values[0], inner), best(values[2], inner),
              wins = kind == Reduction::Max ? best < term : term < best;
          Scalar here(arith::IndexCastOp::create(
                          inner, place, linalg::IndexOp::create(inner, *axis)),
                      inner);
          linalg::YieldOp::create(
              inner, ValueRange{select(wins, here, {values[1], inner}).value,
                                select(wins, term, best).value});
        };
        return {linalg::GenericOp::create(op, ValueRange(starts).getTypes(), x,
                                          starts, {all, kept, kept}, iterators,
                                          write)
                    .getResult(0)};
      }};
}

/// `k` is the attribute, or else the output's size, or else `fallback`.
static Results takeTop(OperatorBuilder &op, Value x, int64_t axis,
                       int64_t fallback, bool isSmallest) {
  if (op.hasFailed())
    return {};
  Shape shape(getShape(x));
  const Shape *output = op.findOutputShape();
  Field k = op.parameters.get("k");
  shape[axis] = k.getInteger(1, shape[axis],
                             output && output->size() == shape.size()
                                 ? std::min(shape[axis], (*output)[axis])
                                 : fallback);
  if (!shape[axis])
    return op.fail(k.name, "it is missing; give it, or output_shapes");
  // Other axes and types need kernels around the sort.
  op.isOneKernel = false;
  auto top = TopKOp::create(
      op, RankedTensorType::get(shape, getElementTypeOrSelf(x)),
      RankedTensorType::get(shape, getPlaceType(op, 1)), x, axis, isSmallest);
  return {top.getValues(), top.getPlaces()};
}

static Results buildTopK(OperatorBuilder &op) {
  std::optional<int64_t> axis = readAxis(op);
  (void)op.parameters.get("sorted");
  bool isSmallest = op.parameters.get("smallest")
                        .getFlag(!op.parameters.get("largest").getFlag(true));
  return axis ? takeTop(op, op.take(0), *axis, 0, isSmallest) : Results();
}

static Results buildSort(OperatorBuilder &op) {
  std::optional<int64_t> axis = readAxis(op);
  (void)op.parameters.get("stable");
  return axis ? takeTop(op, op.take(0), *axis, op.inputs[0].shape[*axis],
                        !op.parameters.get("descending").getFlag())
              : Results();
}

/// A finished row goes to an expert beyond the last. The third result numbers
/// the picks column by column.
static Results buildGating(OperatorBuilder &op) {
  const Operand &scores = op.inputs[0];
  if (!op.checkRank(scores, 2))
    return {};
  int64_t experts = scores.shape.back(),
          rows = scores.countElements() / experts, last = scores.getRank() - 1;
  Value x = op.take(scores);
  // The order is that of the exact probabilities.
  Results results = takeTop(op, op.softmax(x, last, op.getF32Type()), last, 0,
                            /*isSmallest=*/false);
  if (op.hasFailed())
    return {};
  results[0] = op.cast(results[0], op.getOutputType(scores.element));
  Shape shape(getShape(results[1])), column = shape;
  column.back() = 1;
  if (op.has(1))
    results[1] = op.compute({results[1], op.takeAs(op.inputs[1], column)},
                            getElementTypeOrSelf(results[1]), [&](Scalars v) {
                              return select(v[1].to(op.getI1Type()),
                                            static_cast<double>(experts), v[0]);
                            });
  Value numbers = op.map(
      {}, {}, {rows, shape.back()}, op.getI32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange) {
        Scalar row = getLoopIndex(inner, 0);
        return (getLoopIndex(inner, 1) * static_cast<double>(rows) + row).value;
      });
  results.push_back(op.reshape(numbers, shape));
  return results;
}

/// Zeroes all but the scores of the `kept` groups whose two best are highest.
static Value keepBestGroups(OperatorBuilder &op, Value scores, int64_t groups,
                            int64_t kept) {
  if (op.hasFailed() || kept == groups)
    return scores;
  auto takeBest = [&](Value x, int64_t count) {
    Shape shape(getShape(x));
    shape.back() = count;
    return TopKOp::create(op, RankedTensorType::get(shape, op.getF32Type()),
                          RankedTensorType::get(shape, op.getI32Type()), x,
                          shape.size() - 1, /*smallest=*/false)
        .getValues();
  };
  int64_t rows = getShape(scores)[0];
  Value grouped =
            op.reshape(scores, {rows, groups, getShape(scores)[1] / groups}),
        merits = op.reduce(takeBest(grouped, 2), 2, Reduction::Add);
  Value least = op.slice(takeBest(op.reshape(merits, {rows, groups}), kept),
                         {0, kept - 1}, {rows, 1});
  return op.reshape(
      op.computeF32({grouped, merits, op.reshape(least, {rows, 1, 1})},
                    [](Scalars v) { return select(v[2] <= v[1], v[0], 0); }),
      getShape(scores));
}

/// The scores are sigmoids, or with `norm_type` 0 a softmax. A bias counts for
/// the choice, and the chosen scores are scaled to a fixed sum.
static Results buildBiasedGating(OperatorBuilder &op) {
  const Operand &logits = op.inputs[0];
  if (!op.checkRank(logits, 2, 2))
    return {};
  Field groupField = op.parameters.get("group_count");
  int64_t experts = logits.shape.back(),
          groups = groupField.getInteger(1, ceilDiv(experts, 2), 1),
          kept = op.parameters.get("k_group").getInteger(1, groups, groups);
  if (experts % groups)
    groupField.fail("it is {0}, which does not divide the {1} experts", groups,
                    experts);
  if (!groupField && op.request.isFromProfile)
    op.problems.guess("the experts are timed as one group");
  double factor = op.parameters.get("routed_scaling_factor").getNumber(1);
  bool isSigmoid = op.parameters.get("norm_type").getInteger(0, 1, 1);
  Value x = op.take(logits);
  SmallVector<Value> terms = {
      isSigmoid
          ? op.computeF32(
                x, [](Scalars v) { return 1 / (1 + exp(0 - v[0].toF32())); })
          : op.softmax(x, 1, op.getF32Type())};
  if (op.has(1))
    terms.push_back(op.takeAs(op.inputs[1], logits.shape.back()));
  Value biased =
      op.has(1)
          ? op.computeF32(terms, [](Scalars v) { return v[0] + v[1].toF32(); })
          : terms[0];
  Results top = takeTop(op, keepBestGroups(op, biased, groups, kept), 1, 0,
                        /*isSmallest=*/false);
  if (op.hasFailed())
    return {};
  Value chosen = op.has(1) ? op.takeAlong(terms[0], top[1], 1) : top[0];
  return {op.compute({chosen, op.reduce(chosen, 1, Reduction::Add)},
                     op.getOutputType(logits.element),
                     [&](Scalars v) { return v[0] / v[1] * factor; }),
          top[1], terms[0]};
}

static Results buildCumsum(OperatorBuilder &op) {
  std::optional<int64_t> axis = readAxis(op);
  Value x = axis ? op.take(0) : nullptr;
  op.isOneKernel = false;
  if (!x)
    return {};
  x = op.cast(x, op.getOutputType(op.inputs[0].element));
  return {CumsumOp::create(op, x.getType(), x, *axis)};
}

/// Fails unless the second input holds integers, and unless they can index the
/// first along `axis`, if that is given.
static bool checkIndices(OperatorBuilder &op,
                         std::optional<int64_t> axis = std::nullopt) {
  const Operand &x = op.inputs[0], &indices = op.inputs[1];
  if (!indices.element.isInteger(32) && !indices.element.isInteger(64))
    op.fail("input_precision[1]", "the indices must be INT32 or INT64");
  else if (axis && (indices.getRank() != x.getRank() ||
                    llvm::any_of(llvm::seq(x.getRank()), [&](int64_t dim) {
                      return dim != axis && indices.shape[dim] > x.shape[dim];
                    })))
    op.fail(indices.field,
            "it is {0}, but must fit within {1} except along the axis",
            describe(indices.shape), describe(x.shape));
  return !op.hasFailed();
}

static Results buildGatherElements(OperatorBuilder &op) {
  std::optional<int64_t> axis = readAxis(op, /*needsNumbers=*/false);
  if (!axis || !checkIndices(op, axis))
    return {};
  Value x = op.take(0), places = op.take(1);
  return op.hasFailed() ? Results() : Results{op.takeAlong(x, places, *axis)};
}

static Value putRows(OperatorBuilder &op, Value x, Value rows, int64_t length,
                     bool adds) {
  if (op.hasFailed())
    return nullptr;
  int64_t count = computeProduct(getShape(rows));
  if (op.inputs[2].element != op.inputs[0].element)
    op.fail("input_precision[2]",
            "the updates must have the type of the first input");
  Value updates = op.takeAs(op.inputs[2], {count, length});
  if (op.hasFailed())
    return nullptr;
  Value matrix = op.reshape(x, {op.inputs[0].countElements() / length, length});
  return op.reshape(PutRowsOp::create(op, matrix.getType(), updates, matrix,
                                      op.reshape(rows, count), adds),
                    op.inputs[0].shape);
}

static Operator scatterRows(StringRef names, bool adds) {
  return {names, 3, [=](OperatorBuilder &op) -> Results {
            if (!op.checkRank(op.inputs[0], 1) || !checkIndices(op))
              return {};
            if (Field axis = op.parameters.get({"axis", "dim"});
                op.getAxis(axis, op.inputs[0].getRank(), 0))
              return op.fail(axis.name, "only rows along axis 0 are modelled; "
                                        "use ScatterElements for another");
            Value x = op.take(0);
            op.isOneKernel = false;
            return {putRows(
                op, x, op.take(1),
                op.inputs[0].countElements() / op.inputs[0].shape[0], adds)};
          }};
}

/// Keys, values, their caches, and each token's slot.
static Results buildReshapeAndCache(OperatorBuilder &op) {
  int64_t tokens = op.inputs[4].countElements();
  Value slots = op.take(op.inputs[4], tokens);
  Results caches;
  for (size_t input : {0, 1})
    caches.push_back(op.putRows(
        op.inputs[input + 2],
        op.takeAs(op.inputs[input],
                  {tokens, ceilDiv(op.inputs[input].countElements(), tokens)}),
        slots));
  return caches;
}

/// Writes each batch entry's updates into a cache, from its own index along the
/// axis on.
static Results buildCacheScatter(OperatorBuilder &op) {
  Operand &cache = op.inputs[0];
  const Operand &updates = op.inputs[2];
  if (!op.checkRank(cache, 2) ||
      !op.checkRank(updates, cache.getRank(), cache.getRank()) ||
      !checkIndices(op))
    return {};
  (void)op.parameters.get("reduce").getChoice({"update", "none"}, 0);
  int64_t differing =
      llvm::mismatch(cache.shape, updates.shape).first - cache.shape.begin();
  int64_t axis = op.getAxis(op.parameters.get({"axis", "dim"}), cache.getRank(),
                            differing % cache.getRank()
                                ? differing
                                : std::max<int64_t>(1, cache.getRank() - 2));
  Shape expected = cache.shape;
  expected[axis] = std::min(expected[axis], updates.shape[axis]);
  if (!axis || updates.shape != expected)
    return op.fail(updates.field,
                   "it is {0}, but must be {1} or shorter along one axis, "
                   "which is not the first",
                   describe(updates.shape), describe(cache.shape));
  ArrayRef<int64_t> shape = updates.shape;
  Shape rows = {shape[0], computeProduct(shape.slice(1, axis - 1)),
                shape[axis]};
  Value starts = op.takeAs(op.inputs[1], shape[0]),
        values = op.take(updates, {computeProduct(rows),
                                   computeProduct(shape.drop_front(axis + 1))});
  if (op.hasFailed())
    return {};
  Value slots = op.map(
      starts, op.getMultiDimIdentityMap(3).getSubMap({0}), rows,
      op.getI32Type(), [&](ImplicitLocOpBuilder &inner, ValueRange start) {
        Scalar entry = getLoopIndex(inner, 0) * static_cast<double>(rows[1]);
        Scalar line = (entry + getLoopIndex(inner, 1)) *
                      static_cast<double>(cache.shape[axis]);
        Scalar place = line + getLoopIndex(inner, 2);
        return (place + Scalar(start[0], inner).to(inner.getI32Type())).value;
      });
  return {op.putRows(cache, values, op.reshape(slots, computeProduct(rows)))};
}

/// The position of each of `places` along `axis`, in the whole of a tensor.
static Value flattenPlaces(OperatorBuilder &op, Value places, int64_t axis,
                           ArrayRef<int64_t> shape) {
  return op.map(
      places, {}, getShape(places), op.getI32Type(),
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Scalar element = 0.0;
        for (auto [dim, stride] : llvm::enumerate(computeStrides(shape))) {
          Scalar index(std::cmp_equal(dim, axis)
                           ? values[0]
                           : arith::IndexCastOp::create(
                                 inner, inner.getI32Type(),
                                 linalg::IndexOp::create(inner, dim)),
                       inner);
          element = index.to(inner.getI32Type()) * static_cast<double>(stride) +
                    element;
        }
        return element.value;
      });
}

/// Logits in ascending order, their places, p and k. Those outside the top k,
/// and then outside the top p of probability, become minus infinity, and all go
/// back to their places.
static Results buildTopKTopP(OperatorBuilder &op) {
  const Operand &sorted = op.inputs[0];
  if (!op.checkRank(sorted, 2, 2) || !checkIndices(op))
    return {};
  Shape column = {sorted.shape[0], 1};
  Value x = op.take(sorted), places = op.takeAs(op.inputs[1], sorted.shape);
  if (op.has(3))
    x = op.compute({x, op.takeAs(op.inputs[3], column)}, sorted.element,
                   [&](Scalars v) {
                     ImplicitLocOpBuilder &inner = *v[0].builder;
                     Scalar rank = getLoopIndex(inner, 1);
                     return select(rank + v[1].to(inner.getI32Type()) <
                                       static_cast<double>(sorted.shape[1]),
                                   -INFINITY, v[0]);
                   });
  if (Value shares = op.has(2) ? op.softmax(x, 1, op.getF32Type()) : nullptr)
    x = op.compute({x, CumsumOp::create(op, shares.getType(), shares, 1),
                    op.takeAs(op.inputs[2], column)},
                   sorted.element, [](Scalars v) {
                     return select(v[1] <= 1 - v[2].toF32(), -INFINITY, v[0]);
                   });
  if (op.hasFailed())
    return {};
  op.isOneKernel = false;
  int64_t count = sorted.countElements();
  Value all = op.empty({count, 1}, sorted.element);
  return {op.reshape(
      PutRowsOp::create(
          op, all.getType(), op.reshape(x, {count, 1}), all,
          op.reshape(flattenPlaces(op, places, 1, sorted.shape), count),
          /*adds=*/false),
      sorted.shape)};
}

static Results buildScatterElements(OperatorBuilder &op) {
  std::optional<int64_t> axis = readAxis(op, /*needsNumbers=*/false);
  bool adds =
      op.parameters.get({"reduction", "reduce"}).getChoice({"none", "add"}, 0);
  if (!axis || !checkIndices(op, axis))
    return {};
  Value x = op.take(0), places = op.take(1);
  if (op.hasFailed())
    return {};
  Value elements = flattenPlaces(op, places, *axis, op.inputs[0].shape);
  op.isOneKernel = false;
  return {putRows(op, x, elements, 1, adds)};
}

Operators getSelectionOperators() {
  return {
      argExtreme("ArgMaxV2 ArgMaxD", Reduction::Max),
      argExtreme("ArgMin ArgMinD", Reduction::Min),
      {"TopKV2 TopKD", 1, buildTopK, 2},
      {"Sort", 1, buildSort, 2},
      {"MoeGatingTopKSoftmax", 1, buildGating, 2},
      {"MoeGatingTopK", 1, buildBiasedGating, 2},
      {"ApplyTopKTopPWithSorted ApplyTopKTopPCustom", 2, buildTopKTopP},
      {"Scatter", 3, buildCacheScatter},
      {"ReshapeAndCache ReshapeAndCacheNdKernel", 5, buildReshapeAndCache, 2},
      {"Cumsum CumsumD", 1, buildCumsum},
      {"GatherElements", 2, buildGatherElements},
      {"ScatterElements", 3, buildScatterElements},
      scatterRows("ScatterUpdate", /*adds=*/false),
      scatterRows("ScatterAdd InplaceIndexAdd", /*adds=*/true)};
}

} // namespace mlir::ascend::request
