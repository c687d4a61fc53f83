// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs one launch: every instruction of every core, on bytes.

#include "KernelExecutor.h"
#include "Analysis/Check/ScheduleChecker.h"
#include "Execution/Data/Elements.h"
#include "Instructions.h"
#include "Sim/Interleaver.h"
#include "Support/Spelling.h"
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
      : kernel(kernel), chip(chip), globals(globals), tags(tags) {
    for (const sim::Buffer &buffer : kernel.program.buffers) {
      int64_t &size = sizes[static_cast<unsigned>(buffer.space)];
      size = std::max({size, chip.getCapacity(buffer.space),
                       buffer.address + buffer.bytes});
    }
  }
  ArrayRef<int64_t> getLoaded() const override { return loaded; }

  llvm::Error visit(int core, const sim::Issued &issued) override;

private:
  Placement locate(int core, const sim::Issued &issued,
                   const sim::Window &window);
  /// The window's elements. Strips count as the matrix at the other end of the
  /// move.
  std::pair<sim::ElementMap, SmallVector<int64_t, 4>>
  getElements(const sim::Issued &issued, const sim::Window &window) const;
  Operands loadOperands(int core, const sim::Issued &issued);
  Tile load(int core, const sim::Issued &issued, const sim::Window &window,
            const sim::ElementMap &map, ArrayRef<int64_t> shape);
  llvm::Expected<Tile> compute(int core, const sim::Issued &issued,
                               Operands &operands, sim::ElementMap &map);
  llvm::Error runScalar(int core, const sim::Issued &issued);
  llvm::Error run(int core, const sim::Issued &issued);
  void zeroRowEnds(const sim::Window &target, Memory &memory) const;
  void forgetBuffers(int core);

  const KernelProgram &kernel;
  const Chip &chip;
  ArrayRef<Placement> globals;
  PoisonTags &tags;
  std::map<sim::StorageKey, Memory> memories;
  std::array<int64_t, kNumSpaces> sizes = {};
  std::vector<int64_t> loaded;
};
} // namespace

Placement KernelExecutor::locate(int core, const sim::Issued &issued,
                                 const sim::Window &window) {
  const sim::Buffer &buffer = *window.buffer;
  if (buffer.space == MemorySpace::GM)
    return globals[buffer.id];
  int64_t size = buffer.space == MemorySpace::Reg
                     ? buffer.bytes
                     : sizes[static_cast<unsigned>(buffer.space)];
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
  int64_t element = getBitSize(window.getElement()), width = window.sizes[2];
  sim::ElementMap map{sim::getStridedOffsets(
      window.offset * element, other.sizes[0], window.strides[1] * element)};
  for (int64_t column = 0; column < other.sizes[1]; ++column)
    map.columns.push_back((column / width * window.strides[0] +
                           column % width * window.strides[2]) *
                          element);
  return {std::move(map), other.sizes};
}

Tile KernelExecutor::load(int core, const sim::Issued &issued,
                          const sim::Window &window, const sim::ElementMap &map,
                          ArrayRef<int64_t> shape) {
  Placement place = locate(core, issued, window);
  return Tile::load(
      *place.memory, place.base, map, shape, window.getElement(), [&] {
        return tags.getTag(
            {kernel.getOp(issued.instruction->origin), window.buffer->space});
      });
}

static Tile fromBits(ElementKind element, int64_t bits) {
  Tile scalar({}, element);
  bits &= element == ElementKind::I1 ? 1 : -1;
  std::memcpy(scalar.at(0), &bits, scalar.elementBytes);
  return scalar;
}

Operands KernelExecutor::loadOperands(int core, const sim::Issued &issued) {
  const KernelProgram::Source &source =
      kernel.sources[issued.instruction->origin];
  Operands operands;
  size_t windows = 0, integers = 0, floats = 0;
  for (Type type : source.op->getOperandTypes()) {
    std::optional<Tile> &tile = operands.tiles.emplace_back();
    if (!isa<MemRefType>(type)) {
      FloatAttr real = isa<FloatType>(type) ? source.floats[floats++] : nullptr;
      tile = fromBits(findElementKind(type).value_or(ElementKind::I64),
                      real ? real.getValue().bitcastToAPInt().getSExtValue()
                           : issued.scalars[integers++]);
      continue;
    }
    const sim::Window &window = issued.windows[windows];
    const sim::Operand &operand = issued.instruction->operands[windows++];
    const Work &work = issued.getWork();
    bool isTable =
        work.isIndirect() && windows == (work.kind == WorkKind::Gather ? 1 : 3);
    bool isOverwritten =
        work.kind == WorkKind::Mmad && operand.writes && issued.scalars[0];
    if (!operand.reads || isTable || isOverwritten)
      continue;
    auto [map, shape] = getElements(issued, window);
    tile = load(core, issued, window, map, shape);
  }
  return operands;
}

/// The rows of `table` that start at `offsets`.
static sim::ElementMap getRows(const sim::Window &table,
                               ArrayRef<int64_t> offsets, int64_t length) {
  int64_t element = getBitSize(table.getElement()),
          step = table.strides[0] * element;
  sim::ElementMap map{{}, sim::getStridedOffsets(0, length, step)};
  for (int64_t offset : offsets)
    map.rows.push_back(table.offset * element + offset * step);
  return map;
}

/// Gives what the instruction stores, and in `map` where.
llvm::Expected<Tile> KernelExecutor::compute(int core,
                                             const sim::Issued &issued,
                                             Operands &operands,
                                             sim::ElementMap &map) {
  const Work &work = issued.getWork();
  const sim::Window &source = issued.windows.front(),
                    &target = issued.windows.back();
  Operation *op = kernel.getOp(issued.instruction->origin);
  operands.element = target.getElement();
  if (work.kind != WorkKind::Scatter)
    std::tie(map, operands.shape) = getElements(issued, target);
  if (isa<VGatherOp, VScatterOp, VSortOp, VMergeOp>(op))
    return runPermutingOp(op, operands);
  if (!work.isIndirect())
    return work.kind == WorkKind::Vector ? runVectorOp(op, operands)
                                         : runCubeOp(op, operands);

  bool gathers = work.kind == WorkKind::Gather;
  const sim::Window &table = gathers ? source : target;
  int64_t length =
      (gathers ? target : source).getNumElements() / operands.get(1).size();
  if (llvm::Error error = readOffsets(operands.get(1), length, table.sizes[0],
                                      !gathers && !work.isAtomic)
                              .moveInto(loaded))
    return error;
  if (gathers)
    return load(core, issued, table, getRows(table, loaded, length),
                operands.shape);
  map = getRows(table, loaded, length);
  return operands.get(0);
}

/// Adds one element at a time, since two may have the same place.
static void addAtomically(const Tile &terms, Placement place,
                          const sim::ElementMap &map,
                          function_ref<Poison()> tag) {
  ElementKind kind = terms.element;
  int64_t index = 0;
  sim::ElementMap one{{0}, {0}};
  for (int64_t row : map.rows) {
    for (int64_t column : map.columns) {
      one.rows[0] = row + column;
      Tile sum = Tile::load(*place.memory, place.base, one, {}, kind, tag);
      if (isFloat(kind))
        storeReal(kind, sum.at(0),
                  loadReal(kind, sum.at(0)) + loadReal(kind, terms.at(index)));
      else
        storeInteger(kind, sum.at(0),
                     loadInteger(kind, sum.at(0)) +
                         loadInteger(kind, terms.at(index)));
      sum.poison[0] = std::max(sum.poison[0], terms.poison[index++]);
      sum.store(*place.memory, place.base, one);
    }
  }
}

llvm::Error KernelExecutor::runScalar(int core, const sim::Issued &issued) {
  const KernelProgram::Source &source =
      kernel.sources[issued.instruction->origin];
  if (issued.getWork().kind == WorkKind::ScalarCompute)
    return runScalarOp(source.op, issued.scalars)
        .moveInto(loaded.emplace_back());
  const sim::Window &window = issued.windows.front();
  sim::ElementMap map = sim::getElementMap(chip, window);
  if (issued.getWork().kind == WorkKind::ScalarStore) {
    Placement place = locate(core, issued, window);
    fromBits(window.getElement(),
             issued.scalars.empty()
                 ? source.floats[0].getValue().bitcastToAPInt().getSExtValue()
                 : issued.scalars[0])
        .store(*place.memory, place.base, map);
    return llvm::Error::success();
  }
  Tile value = load(core, issued, window, map, {});
  if (value.poison[0])
    return makeError(
        "this loads an element that comes from memory that was never written");
  int64_t bits = 0;
  std::memcpy(&bits, value.at(0), value.elementBytes);
  loaded.push_back(
      isFloat(value.element) ? bits : loadInteger(value.element, value.at(0)));
  return llvm::Error::success();
}

/// ND-to-NZ fills the last block of each row with zeros.
void KernelExecutor::zeroRowEnds(const sim::Window &target,
                                 Memory &memory) const {
  sim::Window rest = target;
  rest.sizes[1] = roundUp(
      target.sizes[1],
      sim::getFractalShape(MemorySpace::L1, target.getElement()).columns);
  sim::ElementMap map = sim::getElementMap(chip, rest);
  map.columns.erase(map.columns.begin(), map.columns.begin() + target.sizes[1]);
  Tile({target.sizes[0], std::ssize(map.columns)}, target.getElement())
      .store(memory, 0, map);
}

llvm::Error KernelExecutor::run(int core, const sim::Issued &issued) {
  const Work &work = issued.getWork();
  const KernelProgram::Source &source =
      kernel.sources[issued.instruction->origin];
  if (!work.isScalar() &&
      (issued.windows.empty() || !issued.windows.back().getNumElements() ||
       (work.kind == WorkKind::Scatter &&
        !issued.windows.front().getNumElements())))
    return llvm::Error::success();
  if (source.lacksData)
    return makeError(
        "a scalar operand has no known value; compute floats outside the "
        "kernel, from loaded values, or with vector ops");
  if (work.isScalar())
    return runScalar(core, issued);
  const sim::Window &target = issued.windows.back();
  Operands operands = loadOperands(core, issued);
  sim::ElementMap map;
  llvm::Expected<Tile> result = compute(core, issued, operands, map);
  if (!result)
    return result.takeError();
  Placement place = locate(core, issued, target);
  if (work.isAtomic)
    addAtomically(*result, place, map,
                  [&] { return tags.getTag({source.op, MemorySpace::GM}); });
  else
    result->store(*place.memory, place.base, map);
  auto copy = dyn_cast<CopyOp>(source.op);
  if (copy ? copy.getNd2nz()
           : work.isIndirect() && target.buffer->space == MemorySpace::L1)
    zeroRowEnds(target, *place.memory);
  return llvm::Error::success();
}

/// A block cannot know which one had its core before.
void KernelExecutor::forgetBuffers(int core) {
  bool isVector = kernel.program.getKind(core) == CoreKind::Vector;
  for (auto &[key, memory] : memories)
    if (key.first != MemorySpace::Reg &&
        (key.first == MemorySpace::UB) == isVector &&
        key.second == kernel.program.getIndex(core))
      llvm::fill(memory.poison, kUnwritten);
}

llvm::Error KernelExecutor::visit(int core, const sim::Issued &issued) {
  loaded.clear();
  if (issued.getWork().startsBlock)
    forgetBuffers(core);
  if (llvm::Error error = checkOperands(kernel, core, issued))
    return error;
  if (llvm::Error error = run(core, issued))
    return llvm::make_error<sim::Fault>(issued.instruction->origin,
                                        llvm::toString(std::move(error)));
  return llvm::Error::success();
}

std::unique_ptr<sim::Visitor> createKernelExecutor(const KernelProgram &kernel,
                                                   const Chip &chip,
                                                   ArrayRef<Placement> globals,
                                                   PoisonTags &tags) {
  return std::make_unique<KernelExecutor>(kernel, chip, globals, tags);
}

} // namespace mlir::ascend
