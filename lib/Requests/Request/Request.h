// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a request asks, with its keys read and checked.

#ifndef ASCEND_REQUESTS_REQUEST_REQUEST_H
#define ASCEND_REQUESTS_REQUEST_REQUEST_H

#include "Fields.h"
#include "ascend/Kernels/Tiling.h"

namespace mlir::ascend::request {

using Shape = SmallVector<int64_t>;

/// Bounds each size, and the elements of a tensor, so that nothing overflows.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;
/// Bounds strides, paddings and the like.
inline constexpr int64_t kMaxParameter = 1 << 20;

/// Such as "[2, 3]".
std::string describe(ArrayRef<int64_t> shape);
/// Fails if a tensor of `shape` would be too large.
bool checkSize(ArrayRef<int64_t> shape, const Twine &field, Problems &problems);

struct Operand {
  /// Such as "input_shapes[1]".
  std::string field;
  Shape shape;
  /// Null for an optional operand that is left out.
  Type element;
  Layout format = Layout::ND;
  bool isResident = false;
  /// An output may have a type and no shape.
  bool hasShape = true;
  /// Among the request's inputs; those that only a flag asks for come last.
  size_t position = SIZE_MAX;
  /// The result of the operator before, if that is what it is.
  Value given;

  int64_t getRank() const { return std::ssize(shape); }
  int64_t countElements() const;
};

struct Request {
  Request(const llvm::json::Value &json, const Settings &settings,
          MLIRContext &context, Problems &problems);

  Fields keys, parameters;
  std::string op, accelerator;
  /// Only collectives read it.
  std::string topology;
  Mode mode = Mode::Eng;
  SmallVector<Operand, 4> inputs, outputs;
  /// Zero where the request does not say.
  int64_t cores = 0, cubeCores = 0, vectorCores = 0;
  double clockMHz = 0;
  SearchOptions search;
  bool isExact = false, wantsLibraryTilings = true;
  /// The lowering is to run f32 products in hf32.
  bool usesHF32 = false;
  /// Shapes are as stored, and attributes have to be inferred from them.
  bool isFromProfile = false;
  std::vector<Tiling> candidates;
};

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_REQUEST_REQUEST_H
