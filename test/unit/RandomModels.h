// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes random models, as text, for each kind of kernel and fusion.

#ifndef ASCEND_TEST_UNIT_RANDOMMODELS_H
#define ASCEND_TEST_UNIT_RANDOMMODELS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include <random>
#include <string>

namespace mlir::ascend {

struct Model {
  std::string text;
  /// The options of these names.
  std::string tiling, precision;
};

class RandomModel {
public:
  explicit RandomModel(uint64_t seed) : random(seed) {}

  Model matmul();
  Model matmulWithEpilogue();
  Model quantizedMatmul();
  Model elementwise();
  Model reduction();
  Model normalization();
  Model movement();
  Model convolution();
  Model windows();
  Model attention();

private:
  using Shape = llvm::SmallVector<int64_t>;
  struct Tensor {
    std::string name;
    Shape shape;
    std::string element;

    std::string getType() const;
  };
  /// A tensor, and the results of its indexing map, such as "d0, d1".
  using Input = std::pair<Tensor, std::string>;

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }
  bool flip() { return random() & 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }
  /// Often 1 or a multiple of 16, where special cases hide.
  int64_t pickSize(int64_t most);
  Shape pickShape(int64_t rank, int64_t elements);
  Shape pickOrder(size_t rank);
  std::string pickFloat() { return pick({"f16", "bf16", "f32"}); }

  Tensor argument(Shape shape, const std::string &element,
                  bool isWeight = false);
  Tensor define(Shape shape, const std::string &element, const std::string &op);
  /// `body` reads %a, %b, %c and %out, and defines %r. "$" stands for the
  /// element type.
  Tensor generic(llvm::ArrayRef<Input> inputs, size_t loops, Shape shape,
                 const std::string &map, const std::string &element,
                 const std::string &body, const std::string &init = "0.0");
  Tensor map(llvm::ArrayRef<Tensor> inputs, const std::string &body,
             std::string element = "");
  Tensor reduce(const Tensor &x, uint32_t dims, bool isMaximum);
  Tensor transpose(const Tensor &x, const Shape &order);
  Tensor pad(const Tensor &x, const Shape &low, const Shape &high,
             const std::string &value);
  Tensor softmax(const Tensor &x);
  Tensor multiply(const Tensor &a, const Tensor &b, const std::string &element);
  Tensor convolve(const Tensor &image, bool isNCHW, const std::string &element);
  Model finish(llvm::ArrayRef<Tensor> results, std::string tiling = "",
               std::string precision = "");

  std::mt19937_64 random;
  std::vector<std::string> arguments;
  std::string code;
  int values = 0;
};

} // namespace mlir::ascend

#endif // ASCEND_TEST_UNIT_RANDOMMODELS_H
