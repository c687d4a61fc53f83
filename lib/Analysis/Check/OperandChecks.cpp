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
          c0 = getC0(source.getElement());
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

static Complaint checkProduct(MmadOp mmad, ArrayRef<Window> windows) {
  int64_t m = windows.back().sizes[0], n = windows.back().sizes[1],
          k = windows.front().sizes[1];
  if (mmad.hasScales() && k % (2 * kMXGroup))
    return llvm::formatv("k is {0}, but must be a multiple of {1} with scales",
                         k, 2 * kMXGroup);
  SmallVector<std::array<int64_t, 2>, 5> expected = {{m, k}, {k, n}, {1, n}};
  if (mmad.hasScales())
    expected = {{m, k}, {m, k / kMXGroup}, {k, n}, {n, k / kMXGroup}, {1, n}};
  for (auto [window, shape] : llvm::zip(windows.drop_back(), expected))
    if (Complaint complaint = expectShape(window.sizes, shape))
      return complaint;
  return std::nullopt;
}

static Complaint checkOffsets(const Window &offsets, const Window &rows) {
  if (rows.buffer->space == MemorySpace::L1) {
    if (rows.getNumElements() &&
        (!offsets.getRows() || rows.getRows() % offsets.getRows()))
      return llvm::formatv("{0} offsets cannot share {1} rows equally",
                           offsets.getRows(), rows.getRows());
    return expectShape(offsets.sizes, {offsets.getRows(), 1});
  }
  auto expected = rows.sizes;
  if (!expected.empty() && offsets.getColumns() == 1)
    expected.back() = 1;
  return expectShape(offsets.sizes, expected);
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
      .Case([&](MmadOp mmad) { return checkProduct(mmad, windows); })
      .Case([&](Img2colOp expand) { return checkExpansion(expand, issued); })
      .Case([&](GatherOp) { return checkOffsets(windows[1], target); })
      .Case([&](ScatterOp) { return checkOffsets(windows[1], source); })
      .Case([&](VGatherOp) {
        return expectShape(windows[1].sizes, target.sizes);
      })
      .Case<VScatterOp, VSortOp>([&](auto) {
        return either(expectShape(windows[1].sizes, source.sizes),
                      isa<VSortOp>(op) ? expectShape(target.sizes, source.sizes)
                                       : std::nullopt);
      })
      .Case([&](VMergeOp) {
        int64_t total = 0;
        for (const Window &list : windows.drop_back())
          total += list.getNumElements();
        return expectShape(target.sizes, total);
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
  int64_t alignment = getAddressAlignment(buffer.space);
  const Work &work = issued.getWork();
  // The unit reads and writes single values, one for each row, at any address.
  bool isColumn = work.kind == WorkKind::Vector && window.getColumns() == 1 &&
                  (work.vectorClass == VectorClass::Transpose ||
                   llvm::any_of(issued.windows, [](const Window &other) {
                     return other.getColumns() > 1;
                   }));
  if (isColumn || work.isScalar() ||
      (work.kind == WorkKind::Vector &&
       work.vectorClass == VectorClass::Gather))
    return std::nullopt;
  auto complain = [&](StringRef what, int64_t bytes) {
    return llvm::formatv(
               "{0} {1} bytes, which breaks the {2}-byte alignment rule of "
               "{3}; pad each row to a multiple of {4} elements",
               what, bytes, alignment, getName(buffer.space),
               countElements(window.getElement(), alignment))
        .str();
  };
  if (int64_t address = buffer.address + window.toBytes(window.offset);
      address % alignment)
    return complain("an operand starts at", address);
  size_t rank = window.sizes.size();
  size_t stepped = work.vectorClass == VectorClass::Transpose && rank
                       ? rank - 1
                       : countSteppedDims(issued.windows, rank);
  for (size_t dim = 0; dim < stepped; ++dim)
    if (window.sizes[dim] > 1 &&
        window.toBytes(window.strides[dim]) % alignment)
      return complain("rows that are handled separately lie apart by",
                      window.toBytes(window.strides[dim]));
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
  int64_t last = window.offset;
  for (auto [size, stride] : llvm::zip_equal(window.sizes, window.strides))
    last += (size - 1) * stride;
  return {window.buffer->address + window.toBytes(window.offset),
          window.buffer->address + window.toBytes(last + 1)};
}

/// The vector unit reads and writes as it goes, so it can work in place only
/// element by element.
static Complaint checkInPlace(const sim::Issued &issued) {
  const Window &target = issued.windows.back();
  if (issued.getWork().kind != WorkKind::Vector ||
      target.buffer->space != MemorySpace::UB || !target.getNumElements())
    return std::nullopt;
  // Windows of different types are compared in units of the wider.
  auto getElements = [](const Window &window, int64_t unit) {
    std::vector<int64_t> offsets =
        sim::getStridedOffsets(window.offset, window.sizes, window.strides);
    for (int64_t &offset : offsets)
      offset = offset * getBitSize(window.getElement()) / unit;
    return offsets;
  };
  bool permutes = llvm::is_contained(
      {VectorClass::Transpose, VectorClass::Gather, VectorClass::Sort},
      issued.getWork().vectorClass);
  for (const Window &source : ArrayRef(issued.windows).drop_back()) {
    int64_t sourceBits = getBitSize(source.getElement()),
            targetBits = getBitSize(target.getElement()),
            unit = std::max(sourceBits, targetBits);
    bool isSame = sourceBits == targetBits && source.offset == target.offset &&
                  source.sizes == target.sizes &&
                  source.strides == target.strides;
    // What a narrower target overwrites has been read already.
    bool trails =
        sourceBits > targetBits &&
        source.toBytes(source.offset) == target.toBytes(target.offset) &&
        source.sizes == target.sizes && source.strides == target.strides;
    if (source.buffer != target.buffer || ((isSame || trails) && !permutes) ||
        getByteSpan(source).second <= getByteSpan(target).first ||
        getByteSpan(target).second <= getByteSpan(source).first)
      continue;
    DenseSet<int64_t> written(llvm::from_range, getElements(target, unit));
    if (llvm::any_of(getElements(source, unit), [&](int64_t element) {
          return written.contains(element);
        }))
      return "the target overlaps a source without being the same elements in "
             "the same order; use another buffer";
  }
  return std::nullopt;
}

static Complaint checkWholeBytes(const Window &window) {
  // L0B packs its columns, and a load fills whole fractals.
  if (!isSubByte(window.getElement()) ||
      window.buffer->space == MemorySpace::L0B)
    return std::nullopt;
  int64_t counts = window.offset | window.getColumns();
  for (size_t dim = 1; dim < window.sizes.size(); ++dim)
    counts |= window.sizes[dim - 1] > 1 ? window.strides[dim - 1] : 0;
  if (counts % 2 || window.strides.back() != 1)
    return "each row of 4-bit elements must be whole bytes, side by side";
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
    if (!complaint && window.getNumElements())
      complaint = checkWholeBytes(window);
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
