// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where the elements of a window lie, in the hardware's own layouts.

#include "Storage.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::ascend::sim {

FractalShape getFractalShape(MemorySpace space, ElementKind element) {
  if (space == MemorySpace::L0C)
    return {kFractalRows, kFractalRows};
  // MX scales lie in pairs.
  if (element == ElementKind::F8E8M0)
    return {kFractalRows, 2};
  if (space == MemorySpace::L0B)
    return {getC0(element), kFractalRows};
  return {kFractalRows, getC0(element)};
}

int64_t getStorageBytes(MemorySpace space, ElementKind element,
                        llvm::ArrayRef<int64_t> shape) {
  constexpr uint64_t limit = uint64_t{1} << 56;
  uint64_t elements = 1;
  FractalShape fractal = getFractalShape(space, element);
  for (auto [fromEnd, size] : llvm::enumerate(llvm::reverse(shape))) {
    int64_t multiple = 1;
    if (isFractal(space) && fromEnd < 2)
      multiple = fromEnd ? fractal.rows : fractal.columns;
    elements =
        llvm::SaturatingMultiply(elements, llvm::alignTo(size, multiple));
  }
  return std::min<int64_t>(getByteSize(element, std::min(elements, 2 * limit)),
                           limit);
}

FractalShape getWindowStart(const Window &window) {
  llvm::ArrayRef<int64_t> matrix =
      llvm::ArrayRef(window.buffer->shape).take_back(2);
  return {window.offset / matrix[1] % matrix[0], window.offset % matrix[1]};
}

StorageKey getStorageKey(const Program &program, int core, const Issued &issued,
                         const Window &window) {
  MemorySpace space = window.buffer->space;
  if (space == MemorySpace::GM || space == MemorySpace::Reg)
    return {space, window.buffer->id};
  int64_t group = program.getGroup(core);
  if (space != MemorySpace::UB)
    return {space, group};
  return {space, program.getKind(core) == CoreKind::Vector
                     ? program.getIndex(core)
                     : group * kVectorsPerGroup + issued.vectorCore};
}

namespace {
/// One axis of a fractal matrix: the bits between blocks and within one.
struct BlockedAxis {
  int64_t start, block, blockStride, innerStride;

  int64_t getOffset(int64_t index) const {
    return (start + index) / block * blockStride +
           (start + index) % block * innerStride;
  }
};

struct FractalLayout {
  int64_t base;
  BlockedAxis rows, columns;
};
} // namespace

static FractalLayout getFractalLayout(const Chip &chip, const Window &window) {
  const Buffer &buffer = *window.buffer;
  llvm::ArrayRef<int64_t> matrix = llvm::ArrayRef(buffer.shape).take_back(2);
  auto [height, width] = getFractalShape(buffer.space, buffer.element);
  auto [row, column] = getWindowStart(window);
  int64_t element = getBitSize(buffer.element),
          fractal = height * width * element;
  int64_t down = ceilDiv(matrix[0], height), across = ceilDiv(matrix[1], width);
  int64_t base = buffer.address * CHAR_BIT + window.offset /
                                                 (matrix[0] * matrix[1]) *
                                                 down * across * fractal;
  // Zn: fractals by rows, elements by columns.
  if (buffer.space == MemorySpace::L0B)
    return {base,
            {row, height, across * fractal, element},
            {column, width, fractal, height * element}};
  // Zz: fractals by rows, elements by rows.
  if (buffer.space == MemorySpace::L0A && !chip.cube.l0aIsNz)
    return {base,
            {row, height, across * fractal, width * element},
            {column, width, fractal, element}};
  // Nz: fractals by columns, elements by rows.
  return {base,
          {row, height, fractal, width * element},
          {column, width, down * fractal, element}};
}

std::vector<int64_t> getStridedOffsets(int64_t start,
                                       llvm::ArrayRef<int64_t> sizes,
                                       llvm::ArrayRef<int64_t> strides) {
  std::vector<int64_t> offsets = {start};
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    std::vector<int64_t> expanded;
    expanded.reserve(offsets.size() * size);
    for (int64_t offset : offsets)
      for (int64_t index = 0; index < size; ++index)
        expanded.push_back(offset + index * stride);
    offsets = std::move(expanded);
  }
  return offsets;
}

/// The addresses, in bits, of all positions in the first `dims` dimensions.
static std::vector<int64_t> getAddresses(const Window &window, size_t dims) {
  std::vector<int64_t> addresses = getStridedOffsets(
      window.offset, llvm::ArrayRef(window.sizes).take_front(dims),
      llvm::ArrayRef(window.strides).take_front(dims));
  for (int64_t &address : addresses)
    address = window.buffer->address * CHAR_BIT +
              address * getBitSize(window.getElement());
  return addresses;
}

ElementMap getElementMap(const Chip &chip, const Window &window) {
  ElementMap map;
  if (window.getNumElements() == 0)
    return map;
  if (isFractal(window.buffer->space)) {
    FractalLayout layout = getFractalLayout(chip, window);
    for (int64_t row = 0; row < window.getRows(); ++row)
      map.rows.push_back(layout.base + layout.rows.getOffset(row));
    for (int64_t column = 0; column < window.getColumns(); ++column)
      map.columns.push_back(layout.columns.getOffset(column));
    return map;
  }
  bool isScalar = window.sizes.empty();
  map.rows = getAddresses(window, isScalar ? 0 : window.sizes.size() - 1);
  int64_t stride =
      isScalar ? 0 : window.strides.back() * getBitSize(window.getElement());
  for (int64_t column = 0; column < window.getColumns(); ++column)
    map.columns.push_back(column * stride);
  return map;
}

/// The offsets at which the blocks of `axis` start, over `size` positions.
static llvm::SmallVector<int64_t> getBlockOffsets(const BlockedAxis &axis,
                                                  int64_t size) {
  llvm::SmallVector<int64_t> offsets;
  for (int64_t block = axis.start / axis.block;
       block * axis.block < axis.start + size; ++block)
    offsets.push_back(block * axis.blockStride);
  return offsets;
}

void forEachByteRange(const Chip &chip, const Window &window,
                      llvm::function_ref<void(int64_t, int64_t)> visit) {
  if (window.getNumElements() == 0)
    return;
  int64_t begin = 0, end = 0;
  auto add = [&](int64_t firstBit, int64_t bits) {
    if (int64_t offset = firstBit / CHAR_BIT; offset != end) {
      if (begin != end)
        visit(begin, end);
      begin = offset;
    }
    end = ceilDiv(firstBit + bits, CHAR_BIT);
  };

  if (!isFractal(window.buffer->space)) {
    size_t dims = window.sizes.size();
    int64_t run = 1;
    while (dims &&
           (window.sizes[dims - 1] == 1 || window.strides[dims - 1] == run))
      run *= window.sizes[--dims];
    for (int64_t offset : getAddresses(window, dims))
      add(offset, run * getBitSize(window.getElement()));
    return visit(begin, end);
  }

  FractalLayout layout = getFractalLayout(chip, window);
  const BlockedAxis &rows = layout.rows, &columns = layout.columns;
  if (rows.blockStride == rows.block * rows.innerStride) {
    // A strip of columns is contiguous, so rows need not start a fractal.
    for (int64_t strip : getBlockOffsets(columns, window.getColumns()))
      add(layout.base + strip + rows.getOffset(0),
          window.getRows() * rows.innerStride);
  } else {
    llvm::SmallVector<int64_t> across =
        getBlockOffsets(columns, window.getColumns());
    for (int64_t band : getBlockOffsets(rows, window.getRows()))
      add(layout.base + band + across.front(),
          across.size() * columns.blockStride);
  }
  visit(begin, end);
}

} // namespace mlir::ascend::sim
