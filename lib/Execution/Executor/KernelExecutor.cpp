// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs one launch: every instruction of every core, on bytes.

#include "KernelExecutor.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Execution/Data/Elements.h"
#include "Instructions.h"
#include "Sim/Interleaver.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

Poison PoisonTags::getTag(Reader reader) {
  auto *found = llvm::find(readers, reader);
  if (found != readers.end())
    return found - readers.begin() + 1;
  if (readers.size() + 1 == kUnwritten)
    return kUnwritten;
  readers.push_back(reader);
  return readers.size();
}

namespace {
class KernelExecutor : public sim::Visitor {
public:
  KernelExecutor(const KernelProgram &kernel, const Chip &chip,
                 ArrayRef<Placement> globals, PoisonTags &tags)
      : kernel(kernel), chip(chip), globals(globals), tags(tags) {}

  llvm::Error visit(int core, const sim::Issued &issued) override;

private:
  Placement locate(int core, const sim::Issued &issued,
                   const sim::Window &window);
  /// The window's elements. Strips count as the matrix at the other end of the
  /// move.
  std::pair<sim::ElementMap, SmallVector<int64_t, 4>>
  getElements(const sim::Issued &issued, const sim::Window &window) const;
  Operands loadOperands(int core, const sim::Issued &issued);
  llvm::Expected<Tile> gather(int core, const sim::Issued &issued,
                              const Operands &operands);
  void zeroRowEnds(const sim::Window &target, Memory &memory) const;

  const KernelProgram &kernel;
  const Chip &chip;
  ArrayRef<Placement> globals;
  PoisonTags &tags;
  std::map<sim::StorageKey, Memory> memories;
};
} // namespace

Placement KernelExecutor::locate(int core, const sim::Issued &issued,
                                 const sim::Window &window) {
  const sim::Buffer &buffer = *window.buffer;
  if (buffer.space == MemorySpace::GM)
    return globals[buffer.id];
  int64_t size = buffer.space == MemorySpace::Reg
                     ? buffer.bytes
                     : chip.getCapacity(buffer.space);
  return {
      &memories
           .try_emplace(
               sim::getStorageKey(kernel.program, core, issued, window), size)
           .first->second};
}

std::pair<sim::ElementMap, SmallVector<int64_t, 4>>
KernelExecutor::getElements(const sim::Issued &issued,
                            const sim::Window &window) const {
  const sim::Window &other = &window == &issued.windows.back()
                                 ? issued.windows.front()
                                 : issued.windows.back();
  if (window.sizes.size() != 3 || !isFractal(other.buffer->space))
    return {sim::getElementMap(chip, window), window.sizes};
  int64_t element = getByteSize(window.buffer->element),
          width = window.sizes[2];
  sim::ElementMap map{sim::getStridedOffsets(
      window.offset * element, other.sizes[0], window.strides[1] * element)};
  for (int64_t column = 0; column < other.sizes[1]; ++column)
    map.columns.push_back((column / width * window.strides[0] +
                           column % width * window.strides[2]) *
                          element);
  return {std::move(map), other.sizes};
}

Operands KernelExecutor::loadOperands(int core, const sim::Issued &issued) {
  const KernelProgram::Source &source =
      kernel.sources[issued.instruction->origin];
  Operands operands;
  size_t windows = 0, integers = 0, floats = 0;
  for (Type type : source.op->getOperandTypes()) {
    std::optional<Tile> &tile = operands.tiles.emplace_back();
    if (!isa<MemRefType>(type)) {
      Tile &scalar =
          tile.emplace(ArrayRef<int64_t>(),
                       findElementKind(type).value_or(ElementKind::I64));
      if (isa<FloatType>(type))
        storeReal(scalar.element, scalar.at(0),
                  source.floats[floats++].getValueAsDouble());
      else
        storeInteger(scalar.element, scalar.at(0), issued.scalars[integers++]);
      continue;
    }
    const sim::Window &window = issued.windows[windows];
    const sim::Operand &operand = issued.instruction->operands[windows++];
    const Work &work = issued.getWork();
    bool isTable = work.kind == WorkKind::Gather && windows == 1;
    bool isOverwritten =
        work.kind == WorkKind::Mmad && operand.writes && issued.scalars[0];
    if (!operand.reads || isTable || isOverwritten)
      continue;
    auto [map, shape] = getElements(issued, window);
    Placement place = locate(core, issued, window);
    tile = Tile::load(
        *place.memory, place.base, map, shape, window.buffer->element,
        [&] { return tags.getTag({source.op, window.buffer->space}); });
  }
  return operands;
}

llvm::Expected<Tile> KernelExecutor::gather(int core, const sim::Issued &issued,
                                            const Operands &operands) {
  const sim::Window &table = issued.windows.front();
  const Tile &offsets = operands.get(1);
  int64_t length = issued.windows.back().getNumElements() / offsets.size(),
          step = table.strides[0] * getByteSize(operands.element);
  sim::ElementMap map{{}, sim::getStridedOffsets(0, length, step)};
  for (int64_t index = 0; index < offsets.size(); ++index) {
    int64_t offset = loadInteger(offsets.element, offsets.at(index));
    if (offsets.poison[index] ||
        !sim::isInBounds(offset, length, table.sizes[0]))
      return llvm::make_error<sim::Fault>(
          issued.instruction->origin,
          offsets.poison[index]
              ? std::string(
                    "an offset comes from memory that was never written")
              : llvm::formatv(
                    "{0} elements at offset {1} lie outside a table of {2}",
                    length, offset, table.sizes[0])
                    .str());
    map.rows.push_back(table.offset * getByteSize(operands.element) +
                       offset * step);
  }
  Placement place = locate(core, issued, table);
  return Tile::load(
      *place.memory, place.base, map, operands.shape, operands.element, [&] {
        return tags.getTag(
            {kernel.getOp(issued.instruction->origin), MemorySpace::GM});
      });
}

/// ND-to-NZ fills the last block of each row with zeros.
void KernelExecutor::zeroRowEnds(const sim::Window &target,
                                 Memory &memory) const {
  sim::Window rest = target;
  rest.sizes[1] = roundUp(target.sizes[1], getC0(target.buffer->element));
  sim::ElementMap map = sim::getElementMap(chip, rest);
  map.columns.erase(map.columns.begin(), map.columns.begin() + target.sizes[1]);
  Tile({target.sizes[0], std::ssize(map.columns)}, target.buffer->element)
      .store(memory, 0, map);
}

llvm::Error KernelExecutor::visit(int core, const sim::Issued &issued) {
  if (llvm::Error error = checkOperands(kernel, core, issued))
    return error;
  if (issued.windows.empty() || issued.windows.back().getNumElements() == 0)
    return llvm::Error::success();
  sim::Origin origin = issued.instruction->origin;
  if (kernel.sources[origin].lacksData)
    return llvm::make_error<sim::Fault>(
        origin, "a scalar operand has no known value; compute floats outside "
                "the kernel, or with vector ops");

  Operation *op = kernel.getOp(origin);
  const sim::Window &target = issued.windows.back();
  Operands operands = loadOperands(core, issued);
  sim::ElementMap map;
  std::tie(map, operands.shape) = getElements(issued, target);
  operands.element = target.buffer->element;
  WorkKind kind = issued.getWork().kind;
  llvm::Expected<Tile> result =
      kind == WorkKind::Gather   ? gather(core, issued, operands)
      : kind == WorkKind::Vector ? runVectorOp(op, operands)
                                 : runCubeOp(op, operands);
  if (!result)
    return result.takeError();
  Placement place = locate(core, issued, target);
  result->store(*place.memory, place.base, map);
  if (auto copy = dyn_cast<CopyOp>(op); copy && copy.getNd2nz())
    zeroRowEnds(target, *place.memory);
  return llvm::Error::success();
}

llvm::Error executeKernel(const KernelProgram &kernel, const Chip &chip,
                          ArrayRef<Placement> globals, PoisonTags &tags) {
  KernelExecutor executor(kernel, chip, globals, tags);
  return sim::interleave(kernel.program, chip, executor);
}

} // namespace mlir::ascend
