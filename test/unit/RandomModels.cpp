// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes random models, as text, for each kind of kernel and fusion.

#include "RandomModels.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::ArrayRef;
using llvm::formatv;
using std::string;

namespace mlir::ascend {

static string list(ArrayRef<int64_t> numbers, const char *prefix = "") {
  return llvm::join(llvm::map_range(numbers,
                                    [&](int64_t number) {
                                      return prefix + std::to_string(number);
                                    }),
                    ", ");
}

static string getDims(size_t rank) {
  return list(llvm::to_vector(llvm::seq<int64_t>(static_cast<int64_t>(rank))),
              "d");
}

string RandomModel::Tensor::getType() const {
  string type = "tensor<";
  for (int64_t size : shape)
    type += std::to_string(size) + "x";
  return type + element + ">";
}

int64_t RandomModel::pickSize(int64_t most) {
  int64_t size = between(1, most);
  return pick<int64_t>({1, size, size, size,
                        std::max(size / 16 * 16, std::min<int64_t>(most, 16))});
}

RandomModel::Shape RandomModel::pickShape(int64_t rank, int64_t elements) {
  Shape shape;
  for (int64_t dim = 0; dim < rank; ++dim) {
    shape.push_back(
        pickSize(dim + 1 == rank ? elements : std::min<int64_t>(elements, 40)));
    elements /= shape.back();
  }
  return llvm::map_to_vector(pickOrder(rank),
                             [&](int64_t dim) { return shape[dim]; });
}

RandomModel::Shape RandomModel::pickOrder(size_t rank) {
  Shape order;
  for (int64_t dim = 0; dim < static_cast<int64_t>(rank); ++dim)
    order.insert(order.begin() + between(0, dim), dim);
  return order;
}

RandomModel::Tensor RandomModel::argument(Shape shape, const string &element,
                                          bool isWeight) {
  Tensor tensor{formatv("%arg{0}", arguments.size()), std::move(shape),
                element};
  arguments.push_back(tensor.name + ": " + tensor.getType() +
                      (isWeight ? " {ascend.weight}" : ""));
  return tensor;
}

RandomModel::Tensor RandomModel::define(Shape shape, const string &element,
                                        const string &op) {
  Tensor tensor{formatv("%v{0}", values++), std::move(shape), element};
  code += "  " + tensor.name + " = " + op + tensor.getType() + "\n";
  return tensor;
}

RandomModel::Tensor RandomModel::generic(ArrayRef<Input> inputs, size_t loops,
                                         Shape shape, const string &map,
                                         const string &element,
                                         const string &body,
                                         const string &init) {
  Tensor out = define(shape, element,
                      "arith.constant dense<" +
                          (element[0] == 'i' ? "0" : init) + "> : ");
  std::vector<string> maps, names, types, scalars, iterators;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    maps.push_back(
        formatv("affine_map<({0}) -> ({1})>, ", getDims(loops), input.second));
    names.push_back(input.first.name);
    types.push_back(input.first.getType());
    scalars.push_back(formatv("%{0}: {1}, ", static_cast<char>('a' + index),
                              input.first.element));
  }
  for (size_t loop = 0; loop < loops; ++loop)
    iterators.emplace_back(map.find(formatv("d{0}", loop)) == string::npos
                               ? "\"reduction\""
                               : "\"parallel\"");
  return define(std::move(shape), element,
                formatv("linalg.generic {{indexing_maps = [{0}affine_map<({1}) "
                        "-> ({2})>], iterator_types = [{3}]} ins({4} : {5}) "
                        "outs({6} : {7}) {{\n  ^bb0({8}%out: {9}):\n    {10}\n "
                        "   linalg.yield %r : {9}\n  } -> ",
                        llvm::join(maps, ""), getDims(loops), map,
                        llvm::join(iterators, ", "), llvm::join(names, ", "),
                        llvm::join(types, ", "), out.name, out.getType(),
                        llvm::join(scalars, ""), element,
                        llvm::join(llvm::split(body, '$'), element)));
}

/// Broadcasts dimensions of size 1. The first input gives the shape.
RandomModel::Tensor RandomModel::map(ArrayRef<Tensor> tensors,
                                     const string &body, string element) {
  const Tensor &first = tensors.front();
  std::vector<Input> inputs;
  for (const Tensor &tensor : tensors) {
    std::vector<string> results;
    for (auto [dim, size] : llvm::enumerate(tensor.shape))
      results.push_back(size == first.shape[dim] ? formatv("d{0}", dim).str()
                                                 : "0");
    inputs.emplace_back(tensor, llvm::join(results, ", "));
  }
  return generic(inputs, first.shape.size(), first.shape,
                 getDims(first.shape.size()),
                 element.empty() ? first.element : element, body);
}

RandomModel::Tensor RandomModel::reduce(const Tensor &x, uint32_t dims,
                                        bool isMaximum) {
  Shape shape = x.shape;
  std::vector<string> results;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    results.push_back((dims >> dim) & 1 ? "0" : formatv("d{0}", dim).str());
    size = (dims >> dim) & 1 ? 1 : size;
  }
  return generic({{x, getDims(shape.size())}}, shape.size(), shape,
                 llvm::join(results, ", "), x.element,
                 isMaximum ? "%r = arith.maximumf %a, %out : $"
                           : "%r = arith.addf %a, %out : $",
                 isMaximum ? "-65504.0" : "0.0");
}

RandomModel::Tensor RandomModel::transpose(const Tensor &x,
                                           const Shape &order) {
  return generic(
      {{x, getDims(order.size())}}, order.size(),
      llvm::map_to_vector(order, [&](int64_t dim) { return x.shape[dim]; }),
      list(order, "d"), x.element, "%r = arith.bitcast %a : $ to $");
}

RandomModel::Tensor RandomModel::pad(const Tensor &x, const Shape &low,
                                     const Shape &high, const string &value) {
  Shape shape = x.shape;
  std::vector<string> indices;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    size += low[dim] + high[dim];
    indices.push_back(formatv("%i{0}: index", dim));
  }
  return define(
      shape, x.element,
      formatv(
          "tensor.pad {0} low[{1}] high[{2}] {{\n  ^bb0({3}):\n    %p = "
          "arith.constant {4} : {5}\n    tensor.yield %p : {5}\n  } : {6} to ",
          x.name, list(low), list(high), llvm::join(indices, ", "),
          x.element[0] == 'i' ? "0" : value, x.element, x.getType()));
}

RandomModel::Tensor RandomModel::softmax(const Tensor &x) {
  uint32_t last = 1U << (x.shape.size() - 1);
  Tensor power = map({x, reduce(x, last, true)},
                     "%d = arith.subf %a, %b : $ %r = math.exp %d : $");
  return map({power, reduce(power, last, false)}, "%r = arith.divf %a, %b : $");
}

static string getProductBody(const string &input, const string &result) {
  if (input == "i8")
    return "%x = arith.extsi %a : i8 to $ %y = arith.extsi %b : i8 to $ %p = "
           "arith.muli %x, %y : $ %r = arith.addi %out, %p : $";
  if (input == result)
    return "%p = arith.mulf %a, %b : $ %r = arith.addf %out, %p : $";
  return formatv("%x = arith.extf %a : {0} to $ %y = arith.extf %b : {0} to $ "
                 "%p = arith.mulf %x, %y : $ %r = arith.addf %out, %p : $",
                 input);
}

/// A batch matmul. `b` may lack the batch.
RandomModel::Tensor RandomModel::multiply(const Tensor &a, const Tensor &b,
                                          const string &element) {
  return generic(
      {{a, "d0, d1, d3"}, {b, b.shape.size() == 3 ? "d0, d3, d2" : "d3, d2"}},
      4, {a.shape[0], a.shape[1], b.shape.back()}, "d0, d1, d2", element,
      getProductBody(a.element, element));
}

Model RandomModel::finish(ArrayRef<Tensor> results, string tiling,
                          string precision) {
  string names =
      llvm::join(llvm::map_range(
                     results, [](const Tensor &result) { return result.name; }),
                 ", ");
  string types = llvm::join(
      llvm::map_range(results,
                      [](const Tensor &result) { return result.getType(); }),
      ", ");
  return {
      formatv("func.func @model({0}) -> ({1}) {{\n{2}  return {3} : {1}\n}\n",
              llvm::join(arguments, ", "), types, code, names),
      std::move(tiling), std::move(precision)};
}

Model RandomModel::matmul() {
  string input = pick({"f16", "bf16", "f32", "i8"}), result = input == "i8"
                                                                  ? "i32"
                                                              : flip() ? "f32"
                                                                       : input;
  int64_t batch = pick({1, 1, 3}), m = pickSize(200), n = pickSize(200),
          k = pickSize(400);
  Tensor a = flip() ? argument({batch, m, k}, input)
                    : transpose(argument({batch, k, m}, input), {0, 2, 1});
  Tensor b = flip()   ? argument({k, n}, input, flip())
             : flip() ? argument({batch, k, n}, input)
                      : transpose(argument({batch, n, k}, input), {0, 2, 1});
  int64_t unit = input == "i8" ? 32 : 16;
  string tiling =
      formatv("tm:{0},tn:{1},tk1:{2},tk0:{3},cores:{4},swizzle:{5}",
              16 * between(1, 8), unit * between(1, 4), unit * between(1, 8),
              unit * between(1, 4), between(1, 6), between(1, 4));
  return finish(multiply(a, b, result),
                pick<string>({tiling, tiling, "best", "vendor"}),
                input == "f32" && flip() ? "hf32" : "");
}

Model RandomModel::matmulWithEpilogue() {
  string type = pickFloat();
  int64_t batch = pick({1, 2}), m = pickSize(150), n = pickSize(150),
          k = pickSize(100);
  Tensor a = argument({batch, m, k}, type),
         y = multiply(a, argument({batch, k, n}, type), type);
  if (flip())
    y = map({y, argument({1, 1, n}, type, true)}, "%r = arith.addf %a, %b : $");
  if (flip())
    y = map(y, "%z = arith.constant 0.0 : $ %r = arith.maximumf %a, %z : $");
  std::vector<Tensor> results(between(0, 3) == 0, y);
  if (flip())
    y = map({y, argument({batch, m, pick<int64_t>({1, n})}, type)},
            "%t = math.tanh %a : $ %r = arith.mulf %t, %b : $");
  results.push_back(between(0, 2) ? map(y, "%r = arith.negf %a : $")
                                  : transpose(y, pickOrder(3)));
  return finish(results, flip()
                             ? "best"
                             : formatv("tm:{0},tn:{1},cores:2",
                                       16 * between(1, 4), 16 * between(1, 4))
                                   .str());
}

Model RandomModel::quantizedMatmul() {
  int64_t m = pickSize(100), n = pickSize(100), k = pickSize(200);
  Tensor a = argument({1, m, k}, "i8"), b = argument({k, n}, "i8", true);
  Tensor y = generic(
      {{a, "d0, d1, d3"}, {b, "d3, d2"}}, 4, {1, m, n}, "d0, d1, d2", "i32",
      formatv("%za = arith.constant {0} : $ %zb = arith.constant {1} : $ %x = "
              "arith.extsi %a : i8 to $ %y = arith.extsi %b : i8 to $ "
              "%u = arith.subi %x, %za : $ %w = arith.subi %y, %zb : $ %p = "
              "arith.muli %u, %w : $ %r = arith.addi %out, %p : $",
              pick({0, 0, -7}), pick({0, 0, 3})));
  y = map({y, argument({1, 1, n}, "f32", true)},
          "%x = arith.sitofp %a : i32 to $ %r = arith.mulf %x, %b : $", "f32");
  if (flip())
    y = map({y, argument({1, m, 1}, "f32")}, "%r = arith.mulf %a, %b : $");
  if (flip())
    return finish(map(y, "%r = arith.truncf %a : f32 to $", "bf16"));
  return finish(map(y,
                    "%lo = arith.constant -128.0 : f32 %hi = arith.constant "
                    "127.0 : f32 %w = math.roundeven %a : f32 "
                    "%u = arith.maximumf %w, %lo : f32 %v = arith.minimumf %u, "
                    "%hi : f32 %r = arith.fptosi %v : f32 to $",
                    "i8"));
}

Model RandomModel::elementwise() {
  string type = pick({"f16", "bf16", "f32", "i32", "i8"});
  Tensor y = argument(pickShape(between(0, 4), 200000), type);
  std::vector<Tensor> results;
  for (int64_t step = between(1, 4); step > 0; --step) {
    Shape shape = llvm::map_to_vector(
        y.shape, [&](int64_t size) { return between(0, 2) ? size : 1; });
    string op = type[0] == 'i' ? pick({"addi", "muli", "maxsi", "xori"})
                               : pick({"addf", "subf", "mulf", "minimumf"});
    y = map({y, argument(shape, type)}, "%r = arith." + op + " %a, %b : $");
    if (step == 1 || between(0, 3) == 0)
      results.push_back(y);
    if (between(0, 3) == 0)
      y = transpose(y, pickOrder(y.shape.size()));
  }
  return finish(results);
}

Model RandomModel::reduction() {
  int64_t rank = between(1, 4);
  Tensor x = map(argument(pickShape(rank, 300000), pickFloat()),
                 "%r = math.absf %a : $");
  return finish(reduce(x, between(1, (1 << rank) - 1), flip()));
}

Model RandomModel::normalization() {
  int64_t rank = between(1, 3);
  Tensor x = argument(pickShape(rank, 200000), pick({"bf16", "f32"}));
  if (flip())
    return finish(softmax(x));
  uint32_t dims = between(1, (1 << rank) - 1);
  Tensor sum =
      map({x, argument(x.shape, x.element)}, "%r = arith.addf %a, %b : $");
  Tensor squares = reduce(map(sum, "%r = arith.mulf %a, %a : $"), dims, false);
  return finish(
      {sum, map({sum, squares},
                "%e = arith.constant 0.5 : $ %s = arith.addf %b, %e : $ %q = "
                "math.rsqrt %s : $ %r = arith.mulf %a, %q : $")});
}

Model RandomModel::movement() {
  int64_t rank = between(1, 3);
  Tensor y =
      argument(pickShape(rank, 30000), pick({"f16", "f32", "i8", "i32"}));
  for (int64_t step = between(1, 3); step > 0; --step) {
    Shape a, b, c;
    int64_t dim = between(0, rank - 1);
    switch (between(0, 4)) {
    case 0:
      y = transpose(y, pickOrder(rank));
      break;
    case 1:
      for (int64_t size : y.shape) {
        a.push_back(between(0, size / 2));
        c.push_back(between(1, 2));
        b.push_back(between(1, (size - a.back() - 1) / c.back() + 1));
      }
      y = define(b, y.element,
                 formatv("tensor.extract_slice {0}[{1}] [{2}] [{3}] : {4} to ",
                         y.name, list(a), list(b), list(c), y.getType()));
      break;
    case 2:
      for (int64_t count = 0; count < rank; ++count) {
        a.push_back(between(0, 2));
        b.push_back(between(0, 3));
      }
      y = pad(y, a, b, "2.5");
      break;
    case 3: {
      a = b = y.shape;
      b[dim] += a[dim] = pickSize(20);
      Tensor other = argument(a, y.element);
      y = define(b, y.element,
                 formatv("tensor.concat dim({0}) {1}, {2} : ({3}, {4}) -> ",
                         dim, y.name, other.name, y.getType(),
                         other.getType()));
      break;
    }
    default: {
      a = y.shape;
      a[dim] = pickSize(30);
      string body;
      std::vector<string> indices;
      for (int64_t loop = 0; loop < rank; ++loop) {
        indices.push_back(formatv("%i{0}", loop));
        body +=
            indices.back() +
            (loop == dim ? " = arith.index_cast %a : i32 to index "
                         : formatv(" = linalg.index {0} : index ", loop).str());
      }
      y = generic({{argument({a[dim]}, "i32"), formatv("d{0}", dim)}}, rank, a,
                  getDims(rank), y.element,
                  formatv("{0}%r = tensor.extract {1}[{2}] : {3}", body, y.name,
                          llvm::join(indices, ", "), y.getType()));
    }
    }
  }
  return finish(y);
}

RandomModel::Tensor RandomModel::convolve(const Tensor &given, bool isNCHW,
                                          const string &element) {
  int64_t row = isNCHW ? 2 : 1, channel = isNCHW ? 1 : 3,
          channels = given.shape[channel], filters = pickSize(50);
  Shape low(4), high(4), window, shape = given.shape;
  std::vector<string> slides;
  for (int64_t axis : {0, 1}) {
    int64_t size = given.shape[row + axis] + (low[row + axis] = between(0, 2)) +
                   (high[row + axis] = between(0, 2));
    int64_t stride = pick({1, 1, 2, 3}), dilation = pick({1, 1, 2});
    window.push_back(
        between(1, std::min<int64_t>(4, (size - 1) / dilation + 1)));
    shape[row + axis] =
        (size - (window.back() - 1) * dilation - 1) / stride + 1;
    slides.push_back(formatv("d{0} * {1} + d{2} * {3}", 2 + axis, stride,
                             5 + axis, dilation));
  }
  shape[channel] = filters;
  Tensor image = pad(given, low, high, pick({"0.0", "0.0", "0.25"}));
  return generic(
      {{image, formatv(isNCHW ? "d0, d4, {0}, {1}" : "d0, {0}, {1}, d4",
                       slides[0], slides[1])},
       {argument({filters, channels, window[0], window[1]}, image.element,
                 between(0, 3) > 0),
        "d1, d4, d5, d6"}},
      7, shape, isNCHW ? "d0, d1, d2, d3" : "d0, d2, d3, d1", element,
      getProductBody(image.element, element));
}

Model RandomModel::convolution() {
  bool isNCHW = flip();
  string type = pick({"f16", "bf16", "f32", "i8"});
  Shape shape = {between(1, 2), between(1, 24), between(1, 24)};
  shape.insert(shape.begin() + (isNCHW ? 1 : 3), pickSize(70));
  Tensor y =
      convolve(argument(shape, type), isNCHW, type == "i8" ? "i32" : type);
  if (type == "i8")
    return finish(y);
  Shape perChannel(4, 1);
  perChannel[isNCHW ? 1 : 3] = y.shape[isNCHW ? 1 : 3];
  if (flip())
    y = map(
        {y, argument(perChannel, type, true), argument(perChannel, type, true)},
        "%p = arith.mulf %a, %b : $ %r = arith.addf %p, %c : $");
  // The quotient is NaN in padded channels.
  if (flip())
    y = map({y, argument(y.shape, type)}, "%r = arith.divf %a, %b : $");
  return finish(flip() ? y : convolve(y, isNCHW, type));
}

Model RandomModel::windows() {
  bool isNCHW = flip();
  string type = pickFloat();
  int64_t size = between(1, 3), stride = between(1, 2), height = between(3, 30),
          width = between(3, 30), channels = pickSize(40),
          border = between(0, 1);
  Shape shape = {1, height, width}, sides = {0, border, border};
  Shape result = {1, (height + 2 * border - size) / stride + 1,
                  (width + 2 * border - size) / stride + 1};
  for (auto [dims, value] :
       {std::pair(&shape, channels), {&sides, 0}, {&result, channels}})
    dims->insert(dims->begin() + (isNCHW ? 1 : 3), value);
  Input image = {pad(argument(shape, type), sides, sides, "-3.0"),
                 formatv(isNCHW ? "d0, d1, d2 * {0} + d4, d3 * {0} + d5"
                                : "d0, d2 * {0} + d4, d3 * {0} + d5, d1",
                         stride)};
  string written = isNCHW ? "d0, d1, d2, d3" : "d0, d2, d3, d1";
  if (flip())
    return finish(generic(
        {image, {argument({channels, size, size}, type, true), "d1, d4, d5"}},
        6, result, written, type, getProductBody(type, type)));
  return finish(generic({image, {argument({size, size}, type), "d4, d5"}}, 6,
                        result, written, type,
                        flip() ? "%r = arith.maximumf %a, %out : $"
                               : "%r = arith.addf %a, %out : $",
                        "-4.0"));
}

Model RandomModel::attention() {
  string type = pickFloat();
  int64_t heads = between(1, 6), queries = pickSize(150),
          keys = queries + pick<int64_t>({0, 1, between(2, 600)}),
          depth = pick({8, 20, 64});
  Tensor query = argument({heads, queries, depth}, type),
         key = transpose(argument({heads, keys, depth}, type), {0, 2, 1});
  Tensor scores =
      map(multiply(query, key, type),
          "%s = arith.constant 0.25 : $ %r = arith.mulf %a, %s : $");
  if (flip())
    scores = map(
        scores,
        formatv("%i = linalg.index 1 : index %j = linalg.index 2 : index %l = "
                "arith.constant {0} : index %e = arith.addi %i, %l : index "
                "%s = arith.cmpi sle, %j, %e : index %h = arith.constant "
                "-60000.0 : $ %r = arith.select %s, %a, %h : $",
                keys - queries));
  else if (flip())
    scores =
        map({scores, argument({1, pick<int64_t>({1, queries}), keys}, type)},
            "%r = arith.addf %a, %b : $");
  Tensor weights = softmax(scores),
         y = multiply(weights,
                      argument({heads, keys, pick<int64_t>({depth, 40})}, type),
                      type);
  return finish(flip() ? y : transpose(y, {1, 0, 2}));
}

} // namespace mlir::ascend
