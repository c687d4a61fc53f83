// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operators that move elements without computing on them.

#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

/// The output's shape, for an operator that has no other way to know it.
static const Shape *requireOutputShape(OperatorBuilder &op,
                                       std::optional<size_t> rank) {
  const Shape *shape = op.findOutputShape();
  if (!shape)
    op.fail("output_shapes", "it is missing, and {0} needs it", op.request.op);
  else if (rank)
    op.checkRank(op.request.outputs[0], *rank, *rank);
  return op.hasFailed() ? nullptr : shape;
}

/// An order that gives `to`; of equal sizes, those that change places.
static Shape inferPermutation(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Shape order;
  for (int64_t size : to) {
    auto dims = llvm::seq(std::ssize(from));
    auto found = llvm::find_if(dims, [&](int64_t dim) {
      return from[dim] == size && !llvm::is_contained(order, dim);
    });
    order.push_back(found == dims.end() ? 0 : *found);
  }
  // It would not be called to change nothing.
  if (order.size() > 1 && llvm::is_sorted(order))
    for (size_t dim = order.size() - 1; dim > 0; --dim)
      if (auto *twin = llvm::find(to.take_front(dim), to[dim]);
          twin != to.begin() + dim)
        return std::swap(order[twin - to.begin()], order[dim]), order;
  return order;
}

static Results buildTranspose(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  Field field = op.parameters.get("perm");
  Shape order = llvm::map_to_vector(field.getEntries(), [&](const Field &axis) {
    return op.getAxis(axis, input.getRank(), 0);
  });
  if (!field && op.findOutputShape()) {
    order = inferPermutation(input.shape, *op.findOutputShape());
    if (std::set(input.shape.begin(), input.shape.end()).size() <
            input.shape.size() &&
        input.getRank() > 2)
      op.problems.guess("perm is taken to be {0}", describe(order));
  } else if (!field) {
    order = llvm::to_vector(llvm::reverse(llvm::seq(input.getRank())));
  }
  if (order.size() != input.shape.size() || !isPermutationVector(order))
    return op.fail(field ? field.name : "output_shapes[0]",
                   "it must list each dimension of {0} once",
                   describe(input.shape));
  Value x = op.take(input);
  return {x ? op.transpose(x, order) : x};
}

static Results buildConcat(OperatorBuilder &op) {
  const Operand &first = op.inputs[0];
  if (!op.checkRank(first, 1))
    return {};
  // Without the attribute: where the output, or else another input, differs.
  const Shape *output = op.findOutputShape();
  const Shape &other = output ? *output : op.inputs.back().shape;
  int64_t differing =
      llvm::mismatch(first.shape, other).first - first.shape.begin();
  int64_t axis = op.getAxis(op.parameters.get({"concat_dim", "axis", "dim"}),
                            first.getRank(), differing % first.getRank());
  SmallVector<Value> pieces;
  Shape whole = first.shape;
  whole[axis] = 0;
  for (const Operand &input : op.inputs) {
    // A profile lists the axis as a last, scalar input.
    if (!input.element ||
        (op.request.isFromProfile && input.getRank() != first.getRank()))
      continue;
    Shape expected = first.shape;
    if (input.getRank() == first.getRank())
      whole[axis] += expected[axis] = input.shape[axis];
    if (input.shape != expected || input.element != first.element)
      return op.fail(input.field,
                     "it is {0}, but must have the type of the first input, "
                     "and its sizes {1} but for axis {2}",
                     describe(input.shape), describe(first.shape), axis);
    pieces.push_back(op.take(input));
  }
  if (op.hasFailed() || !checkSize(whole, "input_shapes", op.problems))
    return {};
  return {tensor::ConcatOp::create(op, axis, pieces)};
}

static Results buildSlice(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  Field start = op.parameters.get({"offsets", "begin"}),
        size = op.parameters.get("size");
  Shape offsets =
      start ? start.getIntegers(0, kMaxElements) : Shape(input.shape.size());
  Shape sizes = size.getIntegers(1, kMaxElements);
  if (const Shape *output =
          size ? nullptr : requireOutputShape(op, input.shape.size()))
    sizes = *output;
  if (offsets.size() != input.shape.size() ||
      sizes.size() != input.shape.size() ||
      !llvm::all_of(llvm::seq(sizes.size()), [&](size_t dim) {
        return offsets[dim] + sizes[dim] <= input.shape[dim];
      }))
    return op.fail(size ? size.name : "output_shapes[0]",
                   "{0} from {1} on does not lie within {2}", describe(sizes),
                   describe(offsets), describe(input.shape));
  Value x = op.take(input);
  return {x ? op.slice(x, offsets, sizes) : x};
}

/// The outputs' shapes give the axis and the sizes, unless attributes do.
static Results buildSplit(OperatorBuilder &op) {
  // Split has the axis as its first input, and SplitV as its last.
  const Operand &input =
      op.inputs[op.has(1) && op.inputs[0].countElements() == 1 &&
                op.inputs[1].countElements() > 1];
  if (!op.checkRank(input, 1))
    return {};
  const Shape *output = op.findOutputShape();
  int64_t differing =
      output ? llvm::mismatch(input.shape, *output).first - input.shape.begin()
             : 0;
  int64_t axis = op.getAxis(op.parameters.get({"split_dim", "axis", "dim"}),
                            input.getRank(), differing % input.getRank());
  Field field = op.parameters.get("size_splits");
  Shape lengths = field.getIntegers(1, kMaxElements);
  for (const Operand &piece : op.request.outputs)
    if (!field && piece.getRank() == input.getRank())
      lengths.push_back(piece.shape[axis]);
  if (llvm::sum_of(lengths) != input.shape[axis])
    return op.fail(field ? field.name : "output_shapes",
                   "the pieces must add up to the {0} of axis {1}; give their "
                   "shapes, or extra_param.size_splits",
                   input.shape[axis], axis);
  Value x = op.take(input);
  if (!x)
    return {};
  (void)op.parameters.get("num_split");
  Results pieces;
  Shape offsets(input.shape.size()), sizes = input.shape;
  for (int64_t length : lengths) {
    sizes[axis] = length;
    pieces.push_back(op.slice(x, offsets, sizes));
    offsets[axis] += length;
  }
  return pieces;
}

static Results buildPad(OperatorBuilder &op) {
  const Operand &input = op.inputs[0];
  Field field = op.parameters.get({"paddings", "pads"});
  Shape sides, low, high, padded;
  for (const Field &entry : field.getEntries())
    sides.append(entry.getIntegers(0, kMaxElements));
  if (const Shape *output =
          field ? nullptr : requireOutputShape(op, input.shape.size()))
    for (auto [size, whole] : llvm::zip_equal(input.shape, *output))
      sides.append({0, std::max<int64_t>(whole - size, 0)});
  if (sides.size() != 2 * input.shape.size())
    return op.fail(
        field.name,
        "it must give the padding before and after each dimension of {0}",
        describe(input.shape));
  for (auto [dim, size] : llvm::enumerate(input.shape)) {
    low.push_back(sides[2 * dim]);
    high.push_back(sides[2 * dim + 1]);
    padded.push_back(low.back() + size + high.back());
  }
  checkSize(padded, field.name, op.problems);
  Value x = op.take(input);
  return {x ? op.pad(x, low, high) : x};
}

static Results buildGather(OperatorBuilder &op) {
  Operand &table = op.inputs[0], &indices = op.inputs[1];
  if (!op.checkRank(table, 1))
    return {};
  if (!indices.element.isInteger())
    return op.fail("input_precision[1]", "the indices must be integers");
  auto getResultShape = [&](int64_t axis) {
    return llvm::to_vector(llvm::concat<const int64_t>(
        ArrayRef(table.shape).take_front(axis), indices.shape,
        ArrayRef(table.shape).drop_front(axis + 1)));
  };
  int64_t fitting = 0;
  for (int64_t axis = table.getRank() - 1; axis >= 0; --axis)
    fitting =
        op.findOutputShape() && *op.findOutputShape() == getResultShape(axis)
            ? axis
            : fitting;
  int64_t axis =
      op.getAxis(op.parameters.get({"axis", "dim"}), table.getRank(), fitting);
  Shape shape = getResultShape(axis);
  checkSize(shape, "input_shapes", op.problems);
  op.markStored(table);
  Value source = op.take(table), positions = op.take(indices);
  if (op.hasFailed())
    return {};
  AffineMap read = op.getMultiDimIdentityMap(shape.size())
                       .getSliceMap(axis, indices.shape.size());
  return {
      op.map(positions, read, shape, table.element,
             [&](ImplicitLocOpBuilder &inner, ValueRange values) -> Value {
               SmallVector<Value> place;
               for (int64_t dim : llvm::seq(table.getRank())) {
                 if (dim == axis)
                   place.push_back(arith::IndexCastOp::create(
                       inner, inner.getIndexType(), values[0]));
                 else
                   place.push_back(linalg::IndexOp::create(
                       inner, dim < axis ? dim : dim - 1 + indices.getRank()));
               }
               return tensor::ExtractOp::create(inner, source, place);
             })};
}

static Results buildTriangle(OperatorBuilder &op, bool isUpper) {
  const Operand &input = op.inputs[0];
  double diagonal = op.parameters.get("diagonal")
                        .getInteger(-kMaxParameter, kMaxParameter, 0);
  if (!op.checkRank(input, 2))
    return {};
  return {op.compute(op.take(input), input.element, [&](Scalars x) {
    ImplicitLocOpBuilder &inner = *x[0].builder;
    Scalar row(linalg::IndexOp::create(inner, input.getRank() - 2), inner);
    Scalar column(linalg::IndexOp::create(inner, input.getRank() - 1), inner),
        edge = row + diagonal;
    return select(isUpper ? edge <= column : column <= edge, x[0], 0);
  })};
}

/// Repeats the whole input along each dimension.
static Results buildTile(OperatorBuilder &op) {
  const Shape *output = requireOutputShape(op, std::nullopt);
  if (!output)
    return {};
  Shape sizes = op.inputs[0].shape, spread, repeated;
  sizes.insert(sizes.begin(),
               std::max(output->size(), sizes.size()) - sizes.size(), 1);
  for (auto [size, whole] : llvm::zip(sizes, *output)) {
    spread.append({1, size});
    repeated.append({whole / size, size});
  }
  if (sizes.size() != output->size() ||
      computeProduct(repeated) != computeProduct(*output))
    return op.fail("output_shapes[0]", "{0} does not repeat {1}",
                   describe(*output), describe(op.inputs[0].shape));
  Value x = op.take(0);
  return {x ? op.reshape(op.broadcast(op.reshape(x, spread), repeated), *output)
            : x};
}

static Results buildFill(OperatorBuilder &op) {
  const Shape *output = op.has(0) && op.request.op == "ZerosLike"
                            ? &op.inputs[0].shape
                            : requireOutputShape(op, std::nullopt);
  if (!output)
    return {};
  Type type = op.getOutputType(op.has(0) ? op.inputs.back().element : nullptr);
  if (!type)
    return op.fail("output_precision", "it is missing, and {0} needs it",
                   op.request.op);
  return {op.fill(*output, op.getZeroAttr(type))};
}

static Results buildCopy(OperatorBuilder &op) {
  Value x = op.take(0);
  return {x ? linalg::CopyOp::create(
                  op, x, op.empty(getShape(x), op.inputs[0].element))
                  .getResult(0)
            : x};
}

Operators getMovementOperators() {
  return {
      {"Transpose TransposeD", 1, buildTranspose},
      {"ConcatD Concat ConcatV2D", 1, buildConcat},
      {"Slice SliceD", 1, buildSlice},
      {"SplitV SplitVD Split SplitD", 1, buildSplit, /*outputs=*/SIZE_MAX},
      {"PadV3 PadD", 1, buildPad},
      {"Gather GatherV2D", 2, buildGather},
      {"Triu", 1,
       [](OperatorBuilder &op) { return buildTriangle(op, /*isUpper=*/true); }},
      {"Tril", 1,
       [](OperatorBuilder &op) {
         return buildTriangle(op, /*isUpper=*/false);
       }},
      {"Tile TileD BroadcastTo", 1, buildTile},
      {"Fill", 0, buildFill},
      {"ZerosLike", 1, buildFill},
      {"TensorMove", 1, buildCopy}};
}

} // namespace mlir::ascend::request
