// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks the sizes of instructions, as they are at run time, against the chip's
// limits.

#include "ScheduleChecker.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

using sim::Window;

/// The rows of one instruction: the innermost dimension that has gaps at either
/// end.
static int64_t countCopiedRows(const Window &source, const Window &target) {
  int64_t run = 1;
  for (size_t dim = source.sizes.size(); dim-- > 0; run *= source.sizes[dim])
    if (source.sizes[dim] > 1 &&
        (source.strides[dim] != run || target.strides[dim] != run))
      return source.sizes[dim];
  return 1;
}

static bool padsMoreThanEdges(const sim::Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  if (source.sizes.empty())
    return false;
  int64_t before = issued.scalars[source.sizes.size() - 1],
          after = target.getColumns() - source.getColumns() - before;
  return ArrayRef(source.sizes).drop_back() !=
             ArrayRef(target.sizes).drop_back() ||
         target.toBytes(std::max(before, after)) > kBlockBytes;
}

static std::optional<std::string> findExcess(Operation *op, const Chip &chip,
                                             const sim::Issued &issued) {
  const Window &source = issued.windows.front(),
               &target = issued.windows.back();
  if (auto mmad = dyn_cast<MmadOp>(op); mmad && chip.cube.oneRowIsVector &&
                                        source.getRows() == 1 &&
                                        !mmad.getPadM())
    return "an Mmad on fractals with m = 1";
  auto copy = dyn_cast<CopyOp>(op);
  if (!copy)
    return std::nullopt;
  if (copy.getNd2nz() && source.getRows() > 1 &&
      source.strides[0] > chip.limits.nd2nzPitch)
    return llvm::formatv("an ND-to-NZ copy with a pitch of {0:N}",
                         source.strides[0]);
  if (copy.getNd2nz() && source.getRows() > chip.limits.nd2nzRows)
    return llvm::formatv("an ND-to-NZ copy of {0:N} rows", source.getRows());
  if (isFractal(source.buffer->space) || isFractal(target.buffer->space))
    return std::nullopt;
  if (copy.getPad() && padsMoreThanEdges(issued))
    return "a copy that pads more than the first and last 32 bytes of each row";
  if (int64_t rows = countCopiedRows(source, target);
      rows > chip.limits.copyRows)
    return llvm::formatv("a copy of {0:N} rows", rows);
  return std::nullopt;
}

llvm::Error checkFieldLimits(const KernelProgram &kernel, const Chip &chip,
                             const sim::Issued &issued) {
  if (issued.windows.empty() || !issued.windows.back().getNumElements())
    return llvm::Error::success();
  sim::Origin origin = issued.instruction->origin;
  if (std::optional<std::string> excess =
          findExcess(kernel.getOp(origin), chip, issued))
    return llvm::make_error<sim::Fault>(
        origin, *excess + " is no instruction of " + chip.name +
                    "; leave it to --ascend-expand-instructions");
  return llvm::Error::success();
}

} // namespace mlir::ascend
