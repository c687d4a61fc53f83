// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the function that a request stands for.

#include "OperatorBuilder.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

std::optional<Shape> findBroadcastShape(ArrayRef<int64_t> a,
                                        ArrayRef<int64_t> b) {
  Shape both;
  return OpTrait::util::getBroadcastedShape(a, b, both) ? std::optional(both)
                                                        : std::nullopt;
}

func::FuncOp createFunction(StringRef name, MLIRContext *context) {
  OpBuilder builder(context);
  Location loc = NameLoc::get(builder.getStringAttr(name));
  auto function =
      func::FuncOp::create(loc, name, builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  func::ReturnOp::create(builder, loc);
  return function;
}

OperatorBuilder::OperatorBuilder(func::FuncOp function, Request &request,
                                 Problems &problems)
    : TensorBuilder(function.front().getTerminator()), request(request),
      problems(problems), inputs(request.inputs),
      parameters(request.parameters), function(function) {}

const Shape *OperatorBuilder::findOutputShape(size_t output) const {
  return output < request.outputs.size() && request.outputs[output].hasShape
             ? &request.outputs[output].shape
             : nullptr;
}

Type OperatorBuilder::getOutputType(Type fallback, size_t output) const {
  return output < request.outputs.size() && request.outputs[output].element
             ? request.outputs[output].element
             : fallback;
}

bool OperatorBuilder::checkRank(const Operand &operand, int64_t least,
                                int64_t most) {
  if (operand.getRank() < least || operand.getRank() > most)
    fail(operand.field, "it is {0}, but must have {1} {2} dimensions",
         describe(operand.shape),
         least == most               ? "exactly"
         : operand.getRank() < least ? "at least"
                                     : "at most",
         operand.getRank() < least ? least : most);
  return !hasFailed();
}

Value OperatorBuilder::take(const Operand &operand, ArrayRef<int64_t> shape) {
  if (hasFailed() || !checkSize(shape, operand.field, problems))
    return nullptr;
  if (operand.given &&
      computeProduct(shape) != computeProduct(getShape(operand.given)))
    return fail(operand.field, "it is not read whole"), nullptr;
  if (operand.given)
    return reshape(operand.given, shape);
  NamedAttrList attributes;
  if (operand.isResident)
    attributes.append(AscendDialect::kResidentAttr, getUnitAttr());
  unsigned number =
      llvm::upper_bound(positions, operand.position) - positions.begin();
  positions.insert(positions.begin() + number, operand.position);
  (void)function.insertArgument(
      number, RankedTensorType::get(shape, operand.element),
      attributes.getDictionary(getContext()), getLoc());
  return function.getArgument(number);
}

Value OperatorBuilder::takeAs(const Operand &operand, ArrayRef<int64_t> shape) {
  if (operand.countElements() != computeProduct(shape))
    fail(operand.field, "it is {0}, but the other inputs call for {1}",
         describe(operand.shape), describe(shape));
  return take(operand, shape);
}

AffineMap OperatorBuilder::getBroadcastMap(ArrayRef<int64_t> from,
                                           ArrayRef<int64_t> to) {
  SmallVector<AffineExpr> indices;
  for (size_t dim = to.size() - from.size(); int64_t size : from) {
    indices.push_back(size == to[dim] ? getAffineDimExpr(dim)
                                      : getAffineConstantExpr(0));
    ++dim;
  }
  return AffineMap::get(to.size(), 0, indices, getContext());
}

Value OperatorBuilder::compute(ArrayRef<Value> tensors, Type element,
                               Formula formula) {
  Shape shape;
  for (Value tensor : hasFailed() ? ArrayRef<Value>() : tensors) {
    std::optional<Shape> both = findBroadcastShape(shape, getShape(tensor));
    if (!both)
      fail("input_shapes",
           "{0} and {1} disagree: sizes must be equal or 1, counted from the "
           "end",
           describe(shape), describe(getShape(tensor)));
    shape = both.value_or(shape);
  }
  if (hasFailed() || !checkSize(shape, "input_shapes", problems))
    return nullptr;
  auto maps = llvm::map_to_vector(tensors, [&](Value tensor) {
    return getBroadcastMap(getShape(tensor), shape);
  });
  return map(tensors, maps, shape, element,
             [&](ImplicitLocOpBuilder &inner, ValueRange values) {
               auto scalars = llvm::map_to_vector(
                   values, [&](Value value) { return Scalar(value, inner); });
               return formula(scalars).to(element).value;
             });
}

Value OperatorBuilder::cast(Value tensor, Type element) {
  if (hasFailed() || getElementTypeOrSelf(tensor) == element)
    return tensor;
  return compute(tensor, element, [](Scalars x) { return x[0]; });
}

Value OperatorBuilder::broadcast(Value tensor, ArrayRef<int64_t> shape) {
  if (hasFailed() || getShape(tensor) == shape)
    return tensor;
  if (findBroadcastShape(getShape(tensor), shape) != Shape(shape))
    fail("input_shapes", "{0} does not broadcast to {1}",
         describe(getShape(tensor)), describe(shape));
  if (hasFailed() || !checkSize(shape, "input_shapes", problems))
    return nullptr;
  return copy(tensor, getBroadcastMap(getShape(tensor), shape), shape);
}

Value OperatorBuilder::reduce(Value tensor, ArrayRef<int64_t> dims,
                              Reduction kind) {
  if (hasFailed())
    return nullptr;
  Shape kept(getShape(tensor));
  for (int64_t dim : dims)
    kept[dim] = 1;
  ArrayRef<int64_t> shape = getShape(tensor);
  return kept == shape ? tensor
                       : fold(tensor, getMultiDimIdentityMap(shape.size()),
                              shape, getBroadcastMap(kept, shape), kept, kind);
}

Value OperatorBuilder::softmax(Value tensor, ArrayRef<int64_t> dims,
                               Type element) {
  Value x = cast(tensor, getF32Type());
  Value powers = computeF32({x, reduce(x, dims, Reduction::Max)},
                            [](Scalars v) { return exp(v[0] - v[1]); });
  return compute({powers, reduce(powers, dims, Reduction::Add)}, element,
                 [](Scalars v) { return v[0] / v[1]; });
}

Value OperatorBuilder::fold(Value tensor, AffineMap read,
                            ArrayRef<int64_t> loops, AffineMap write,
                            ArrayRef<int64_t> shape, Reduction kind) {
  Type element = getElementTypeOrSelf(tensor);
  arith::AtomicRMWKind combiner = getCombinerKind(kind, element);
  Value start =
      linalg::FillOp::create(
          *this, arith::getIdentityValue(combiner, element, *this, getLoc()),
          empty(shape, element))
          .getResult(0);
  // A window's loops appear only in sums, so an unread tensor gives their
  // sizes.
  SmallVector<Value> operands = {tensor};
  SmallVector<AffineMap> maps = {read};
  SmallVector<utils::IteratorType> iterators;
  SmallVector<unsigned> reduced;
  for (unsigned loop : llvm::seq<unsigned>(loops.size())) {
    iterators.push_back(write.isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
    if (!write.isFunctionOfDim(loop))
      reduced.push_back(loop);
  }
  if (!read.isIdentity()) {
    maps.push_back(AffineMap::getMultiDimMapWithTargets(loops.size(), reduced,
                                                        getContext()));
    operands.push_back(empty(maps.back().compose(loops), element));
  }
  maps.push_back(write);
  auto generic = linalg::GenericOp::create(
      *this, start.getType(), operands, start, maps, iterators,
      [&](OpBuilder &builder, Location loc, ValueRange values) {
        linalg::YieldOp::create(builder, loc,
                                arith::getReductionOp(combiner, builder, loc,
                                                      values.back(),
                                                      values.front()));
      });
  return generic.getResult(0);
}

Value OperatorBuilder::putRows(Operand &cache, Value rows, Value slots) {
  if (hasFailed())
    return nullptr;
  int64_t length = getShape(rows).back();
  if (cache.element != getElementTypeOrSelf(rows) ||
      cache.countElements() % length)
    fail(cache.field, "it must hold whole rows of {0} values of type {1}",
         length, getElementTypeOrSelf(rows));
  if (Type place = getElementTypeOrSelf(slots);
      !place.isInteger(32) && !place.isInteger(64))
    fail("input_precision", "the indices must be INT32 or INT64");
  markStored(cache);
  Value matrix = take(cache, {cache.countElements() / length, length});
  if (hasFailed())
    return nullptr;
  isOneKernel = false;
  return reshape(PutRowsOp::create(*this, matrix.getType(), rows, matrix, slots,
                                   /*adds=*/false),
                 cache.shape);
}

/// Sizes of 1 may be left out, and dimensions joined.
static bool agrees(ArrayRef<int64_t> stated, ArrayRef<int64_t> computed) {
  auto getCuts = [](ArrayRef<int64_t> shape) {
    std::set<int64_t> cuts = {1};
    for (int64_t size : shape)
      cuts.insert(*cuts.rbegin() * size);
    return cuts;
  };
  std::set<int64_t> a = getCuts(stated), b = getCuts(computed);
  return *a.rbegin() == *b.rbegin() &&
         (llvm::includes(a, b) || llvm::includes(b, a));
}

void OperatorBuilder::finish(Results results, size_t required) {
  if (hasFailed())
    return;
  // A profile lists outputs that a kernel leaves unwritten too.
  if (request.outputs.size() > results.size() && !request.isFromProfile)
    problems.warn("output_shapes",
                  "{0} has {1} outputs at most; the others are not timed",
                  request.op, results.size());
  results.truncate(
      std::min(results.size(), std::max(required, request.outputs.size())));
  for (auto [index, result] : llvm::enumerate(results)) {
    const Shape *stated = findOutputShape(index);
    if (stated && !agrees(*stated, getShape(result)))
      return (void)fail(request.outputs[index].field,
                        "it is {0}, but the inputs give {1}", describe(*stated),
                        describe(getShape(result)));
    result = cast(result, getOutputType(getElementTypeOrSelf(result), index));
  }
  Block &body = function.front();
  Operation *end = body.getTerminator();
  end->insertOperands(end->getNumOperands(), results);
  function.setType(
      getFunctionType(body.getArgumentTypes(), end->getOperandTypes()));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  if (isOneKernel)
    wrapInKernel();
}

void OperatorBuilder::wrapInKernel() {
  Block *body = &function.front();
  Operation *end = body->getTerminator();
  YieldOp::create(*this, end->getOperands());
  end->erase();
  Block *entry = createBlock(&function.getBody(), function.getBody().begin(),
                             function.getArgumentTypes(),
                             SmallVector(function.getNumArguments(), getLoc()));
  auto kernel =
      KernelOp::create(*this, function.getResultTypes(), function.getName(),
                       entry->getArguments(), nullptr, false, nullptr);
  body->moveBefore(&kernel.getBodyRegion(), kernel.getBodyRegion().end());
  func::ReturnOp::create(*this, kernel.getResults());
}

} // namespace mlir::ascend::request
