// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks the sizes and the alignment of operands, as they are at run time.

#include "ScheduleChecker.h"
#include "Sim/Program/Storage.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

using sim::Window;
using Complaint = std::optional<std::string>;

static Complaint expectShape(ArrayRef<int64_t> actual,
                             ArrayRef<int64_t> expected) {
  if (actual == expected)
    return std::nullopt;
  return llvm::formatv(
      "an operand is [{0}], but the others need it to be [{1}]",
      llvm::make_range(actual.begin(), actual.end()),
      llvm::make_range(expected.begin(), expected.end()));
}

static Complaint expectBroadcast(const Window &small, const Window &large) {
  auto expected = large.sizes;
  for (auto [size, actual] : llvm::zip_equal(expected, small.sizes))
    size = actual == 1 ? 1 : size;
  return expectShape(small.sizes, expected);
}

/// The two ends of a move are equal, or one is the other as [strips, rows,
/// width].
static Complaint expectSameMatrix(const Window &a, const Window &b) {
  if (a.sizes.size() == b.sizes.size())
    return expectShape(b.sizes, a.sizes);
  const Window &strips = a.sizes.size() == 3 ? a : b,
               &matrix = a.sizes.size() == 3 ? b : a;
  int64_t width = std::max<int64_t>(strips.sizes[2], 1);
  return expectShape(strips.sizes,
                     {ceilDiv(matrix.sizes[1], width), matrix.sizes[0], width});
}

static Complaint checkCopyShapes(CopyOp copy, const sim::Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  if (copy.getTranspose())
    return expectShape(target.sizes, {source.sizes[1], source.sizes[0]});
  if (!copy.getPad())
    return expectSameMatrix(source, target);
  for (auto [low, size, room] :
       llvm::zip(issued.scalars, source.sizes, target.sizes))
    if (source.getNumElements() && !sim::isInBounds(low, size, room))
      return llvm::formatv(
          "{0} elements at offset {1} do not fit in a target dimension of {2}",
          size, low, room);
  return std::nullopt;
}

static Complaint checkExpansion(Img2colOp expand, const sim::Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  int64_t width = expand.getWidthAttr().getInt(),
          c0 = getC0(source.buffer->element);
  int64_t columns = roundUp(source.sizes[1], c0) * expand.getWindow()[0] *
                    expand.getWindow()[1];
  if (source.sizes[0] % width)
    return llvm::formatv(
        "the source has {0} pixels, which are not whole rows of {1}",
        source.sizes[0], width);
  if (issued.scalars[0] < 0 || issued.scalars[1] % c0 ||
      !sim::isInBounds(issued.scalars[1], target.sizes[1], columns))
    return llvm::formatv(
        "{0} columns from ({1}, {2}) do not start a block of {3} within "
        "the {4} of the expanded matrix",
        target.sizes[1], issued.scalars[0], issued.scalars[1], c0, columns);
  return std::nullopt;
}

static Complaint checkShapes(Operation *op, const sim::Issued &issued) {
  ArrayRef<Window> windows = issued.windows;
  const Window &source = windows.front(), &target = windows.back();
  auto checkRow = [&](size_t index, int64_t columns) -> Complaint {
    return index + 1 < windows.size()
               ? expectShape(windows[index].sizes, {1, columns})
               : std::nullopt;
  };
  auto either = [](Complaint a, Complaint b) {
    return a ? std::move(a) : std::move(b);
  };
  return TypeSwitch<Operation *, Complaint>(op)
      .Case([&](CopyOp copy) { return checkCopyShapes(copy, issued); })
      .Case([&](FixpipeOp) {
        return either(expectSameMatrix(source, target),
                      checkRow(1, source.sizes[1]));
      })
      .Case([&](MmadOp) {
        return either(either(expectShape(source.sizes,
                                         {target.sizes[0], source.sizes[1]}),
                             expectShape(windows[1].sizes,
                                         {source.sizes[1], target.sizes[1]})),
                      checkRow(2, target.sizes[1]));
      })
      .Case([&](Img2colOp expand) { return checkExpansion(expand, issued); })
      .Case([&](GatherOp) {
        auto expected = target.sizes;
        if (!expected.empty() && windows[1].getColumns() == 1)
          expected.back() = 1;
        return expectShape(windows[1].sizes, expected);
      })
      .Case([&](VReduceOp) { return expectBroadcast(target, source); })
      .Case([&](VTransposeOp transpose) {
        return expectShape(target.sizes,
                           applyPermutation(ArrayRef(source.sizes),
                                            transpose.getPermutation()));
      })
      .Default([&](Operation *) -> Complaint {
        for (const Window &window : windows.drop_back())
          if (Complaint complaint = expectBroadcast(window, target))
            return complaint;
        return std::nullopt;
      });
}

/// How many leading dimensions the instruction has to step through, because not
/// all operands are contiguous across them.
static size_t countSteppedDims(ArrayRef<Window> windows, size_t rank) {
  int64_t run = 1;
  for (size_t dim = rank; dim > 0; --dim) {
    int64_t size =
        windows.back().sizes.size() == rank ? windows.back().sizes[dim - 1] : 0;
    for (const Window &window : windows) {
      if (window.getNumElements() == 1)
        continue;
      if (window.sizes.size() != rank || window.sizes[dim - 1] != size ||
          (size > 1 && window.strides[dim - 1] != run))
        return std::min(dim, rank - 1);
    }
    run *= size;
  }
  return 0;
}

static Complaint checkRowAlignment(const sim::Issued &issued,
                                   const Window &window) {
  const sim::Buffer &buffer = *window.buffer;
  int64_t element = getByteSize(buffer.element),
          alignment = getAddressAlignment(buffer.space);
  const Work &work = issued.getWork();
  // The unit reads and writes single values, one for each row, at any address.
  bool isColumn = work.kind == WorkKind::Vector && window.getColumns() == 1 &&
                  llvm::any_of(issued.windows, [](const Window &other) {
                    return other.getColumns() > 1;
                  });
  if (isColumn || (work.kind == WorkKind::Vector &&
                   work.vectorClass == VectorClass::Gather))
    return std::nullopt;
  auto complain = [&](StringRef what, int64_t bytes) {
    return llvm::formatv(
               "{0} {1} bytes, which breaks the {2}-byte alignment rule of "
               "{3}; pad each row to a multiple of {4} elements",
               what, bytes, alignment, getName(buffer.space),
               alignment / element)
        .str();
  };
  if (int64_t address = buffer.address + window.offset * element;
      address % alignment)
    return complain("an operand starts at", address);
  size_t rank = window.sizes.size();
  size_t stepped = work.vectorClass == VectorClass::Transpose && rank
                       ? rank - 1
                       : countSteppedDims(issued.windows, rank);
  for (size_t dim = 0; dim < stepped; ++dim)
    if (window.sizes[dim] > 1 && window.strides[dim] * element % alignment)
      return complain("rows that are handled separately lie apart by",
                      window.strides[dim] * element);
  return std::nullopt;
}

static Complaint checkFractalAlignment(const sim::Issued &issued,
                                       const Window &window) {
  const sim::Buffer &buffer = *window.buffer;
  sim::FractalShape start = sim::getWindowStart(window),
                    fractal =
                        sim::getFractalShape(buffer.space, buffer.element);
  // Loads into L0 take whole fractals; everything else addresses L1 by row.
  if (buffer.space == MemorySpace::L1 &&
      (issued.getWork().kind != WorkKind::Move ||
       &window == &issued.windows.back() ||
       !isFractal(issued.windows.back().buffer->space)))
    fractal.rows = 1;
  if (start.rows % fractal.rows == 0 && start.columns % fractal.columns == 0)
    return std::nullopt;
  return llvm::formatv(
      "a window of {0} starts at row {1}, column {2}, but must start a "
      "fractal: at a multiple of {3} rows and {4} columns",
      getName(buffer.space), start.rows, start.columns, fractal.rows,
      fractal.columns);
}

/// An Mmad has no stride for its target, so it lays its columns of fractals
/// right after one another.
static Complaint checkAccumulator(const sim::Issued &issued) {
  const Window &target = issued.windows.back();
  if (issued.getWork().kind != WorkKind::Mmad || !target.getNumElements() ||
      target.getColumns() <= kFractalRows)
    return std::nullopt;
  if (int64_t row = sim::getWindowStart(target).rows)
    return llvm::formatv(
        "an Mmad writes from row {0} of a taller accumulator, but it has no "
        "stride for that; give each band of rows a buffer of its own",
        row);
  return std::nullopt;
}

/// The bytes from a window's first element to its last.
static std::pair<int64_t, int64_t> getByteSpan(const Window &window) {
  int64_t last = window.offset, element = getByteSize(window.buffer->element);
  for (auto [size, stride] : llvm::zip_equal(window.sizes, window.strides))
    last += (size - 1) * stride;
  return {window.buffer->address + window.offset * element,
          window.buffer->address + (last + 1) * element};
}

/// The vector unit reads and writes as it goes, so it can work in place only
/// element by element.
static Complaint checkInPlace(const sim::Issued &issued) {
  const Window &target = issued.windows.back();
  if (issued.getWork().kind != WorkKind::Vector ||
      target.buffer->space != MemorySpace::UB || !target.getNumElements())
    return std::nullopt;
  auto getElements = [](const Window &window) {
    return sim::getStridedOffsets(window.offset, window.sizes, window.strides);
  };
  bool permutes =
      llvm::is_contained({VectorClass::Transpose, VectorClass::Gather},
                         issued.getWork().vectorClass);
  for (const Window &source : ArrayRef(issued.windows).drop_back()) {
    bool isSame = source.offset == target.offset &&
                  source.sizes == target.sizes &&
                  source.strides == target.strides;
    if (source.buffer != target.buffer || (isSame && !permutes) ||
        getByteSpan(source).second <= getByteSpan(target).first ||
        getByteSpan(target).second <= getByteSpan(source).first)
      continue;
    DenseSet<int64_t> written(llvm::from_range, getElements(target));
    if (llvm::any_of(getElements(source), [&](int64_t element) {
          return written.contains(element);
        }))
      return "the target overlaps a source without being the same elements in "
             "the same order; use another buffer";
  }
  return std::nullopt;
}

llvm::Error checkOperands(const KernelProgram &kernel, int core,
                          const sim::Issued &issued) {
  if (issued.windows.empty())
    return llvm::Error::success();
  sim::Origin origin = issued.instruction->origin;
  Complaint complaint = checkShapes(kernel.getOp(origin), issued);
  if (issued.vectorCore < 0 || issued.vectorCore >= kVectorsPerGroup)
    complaint = llvm::formatv("vector_core is {0}, but must be 0 or 1",
                              issued.vectorCore);
  for (const Window &window : issued.windows) {
    MemorySpace space = window.buffer->space;
    if (!complaint && window.getNumElements() && space != MemorySpace::GM &&
        space != MemorySpace::Reg)
      complaint = isFractal(space) ? checkFractalAlignment(issued, window)
                                   : checkRowAlignment(issued, window);
  }
  if (!complaint)
    complaint = checkInPlace(issued);
  if (!complaint)
    complaint = checkAccumulator(issued);
  if (!complaint)
    return llvm::Error::success();
  return llvm::make_error<sim::Fault>(
      origin, "on " + kernel.program.describeCore(core) + ", " + *complaint);
}

} // namespace mlir::ascend
