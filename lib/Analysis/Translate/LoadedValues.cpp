// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which values of a kernel follow from data, and what is known of that data.

#include "LoadedValues.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend {

ElementsAttr getInitialContents(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  Attribute contents;
  if (!op || matchPattern(op, m_Constant(&contents)))
    return dyn_cast_or_null<ElementsAttr>(contents);
  for (StringRef name : {"name", "global"})
    if (auto symbol = op->getAttrOfType<SymbolRefAttr>(name))
      if (Operation *global = SymbolTable::lookupNearestSymbolFrom(op, symbol))
        contents = global->getAttr(
            isa<memref::GlobalOp>(global) ? "initial_value" : "value");
  return dyn_cast_or_null<ElementsAttr>(contents);
}

namespace {
/// The buffer in GM that a load's elements come from.
struct Provenance {
  Value buffer;
  /// They are at the same offsets there.
  bool keepsOffsets = true;
};
} // namespace

/// A buffer in UB leads to GM if only copies from one buffer fill it.
static Provenance findSource(LoadOp load) {
  Value root = getRootBuffer(load.getMemref());
  if (getSpace(root.getType()) == MemorySpace::GM)
    return {root};
  SetVector<Value> sources;
  bool keepsOffsets = true;
  load->getParentOfType<LaunchOp>().walk([&](InstructionOpInterface op) {
    for (const BufferUse &use : getBufferUses(op)) {
      if (!use.writes || getRootBuffer(use.memref) != root)
        continue;
      auto copy = dyn_cast<CopyOp>(*op);
      Value source = copy && !copy.getPad() ? copy.getSource() : Value();
      sources.insert(source ? getRootBuffer(source) : source);
      keepsOffsets &= use.memref == root && sources.contains(source);
    }
  });
  return {sources.size() == 1 ? sources[0] : Value(), keepsOffsets};
}

/// Nothing if the load may see other values than the buffer starts with.
static Provenance findProvenance(LoadOp load) {
  Provenance found = findSource(load);
  bool holds =
      found.buffer && getElementTypeOrSelf(found.buffer) == load.getType();
  load->getParentOfType<LaunchOp>().walk([&](InstructionOpInterface op) {
    for (const BufferUse &use : getBufferUses(op))
      holds &= !use.writes || getRootBuffer(use.memref) != found.buffer;
  });
  return holds ? found : Provenance();
}

static std::string describeRemedy(LoadOp load) {
  Provenance provenance = findProvenance(load);
  auto argument = dyn_cast_or_null<BlockArgument>(provenance.buffer);
  std::string own =
      llvm::formatv("write `assume(%value : {0})` on the load", load.getType());
  if (!argument || !load.getType().isInteger())
    return own;
  return llvm::formatv(
      "give it with the option values=arg{0}:N{1}, or {2}",
      argument.getArgNumber(),
      provenance.keepsOffsets
          ? llvm::formatv(" (or arg{0}:N/N/... for each element)",
                          argument.getArgNumber())
                .str()
          : "",
      own);
}

/// Whether the instruction only computes with `use`.
static bool isPlainData(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<CopyOp, FillOp>(op))
    return !use.get().getType().isIndex();
  if (isa<StoreOp, FixpipeOp>(op))
    return use.getOperandNumber() == (isa<StoreOp>(op) ? 0 : 1);
  auto instruction = dyn_cast<InstructionOpInterface>(op);
  return instruction && instruction.getWork().kind == WorkKind::Vector;
}

/// The values that `use` is passed on to; none if it decides something instead.
static SmallVector<Value, 2> getFollowers(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<scf::YieldOp>(op)) {
    SmallVector<Value, 2> followers = {
        op->getParentOp()->getResult(use.getOperandNumber())};
    if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp()))
      followers.push_back(loop.getRegionIterArg(use.getOperandNumber()));
    return followers;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && loop.getTiedLoopResult(&use))
    return {loop.getTiedLoopResult(&use), loop.getTiedLoopRegionIterArg(&use)};
  if (auto load = dyn_cast<LoadOp>(op); load && load.getAssumed() == use.get())
    return {load};
  if (op->getNumRegions() || !isMemoryEffectFree(op) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
    return {};
  return op->getResults();
}

void LoadedValues::spread(LoadOp load, bool hasData) {
  SmallVector<Value> pending = {load};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!opaque.insert(value).second)
      continue;
    for (OpOperand &use : value.getUses()) {
      SmallVector<Value, 2> followers = getFollowers(use);
      if (followers.empty() && !hasData && !missing && !isPlainData(use))
        missing.emplace(load,
                        "the time depends on the value that this loads; " +
                            describeRemedy(load));
      llvm::append_range(pending, followers);
    }
  }
}

LoadedValues::LoadedValues(LaunchOp launch, const ValueLowering &host,
                           bool hasData) {
  launch.walk([&](LoadOp load) {
    if (hasData)
      return spread(load, hasData);
    auto [buffer, keepsOffsets] = findProvenance(load);
    SmallVector<int64_t> table;
    if (buffer && load.getType().isInteger())
      table = host.getContents(buffer);
    if (!table.empty() && llvm::all_equal(table))
      table.truncate(1);
    if (table.size() == 1 || (!table.empty() && keepsOffsets))
      tables[load] = std::move(table);
    else if (!load.getAssumed())
      spread(load, hasData);
  });
}

ArrayRef<int64_t> LoadedValues::getTable(LoadOp load) const {
  auto found = tables.find(load);
  return found == tables.end() ? ArrayRef<int64_t>() : found->second;
}

LogicalResult applyValuesOption(ModuleOp module, StringRef text) {
  if (text.empty())
    return success();
  for (StringRef entry : llvm::split(text, ',')) {
    auto [name, list] = entry.split(':');
    unsigned number = 0;
    SmallVector<int64_t> values;
    if (!name.consume_front("arg") || name.getAsInteger(10, number) ||
        llvm::any_of(llvm::split(list, '/'), [&](StringRef value) {
          return value.getAsInteger(10, values.emplace_back());
        }))
      return emitError(module.getLoc())
             << "values has '" << entry
             << "', but takes integers, as in arg1:128,arg2:3/5/8";
    bool isUsed = false, fits = true;
    module.walk([&](func::FuncOp function) {
      if (number >= function.getNumArguments())
        return;
      auto type = dyn_cast<MemRefType>(function.getArgumentTypes()[number]);
      if (!type || !type.getElementType().isInteger())
        return;
      function.setArgAttr(number, AscendDialect::kValuesAttr,
                          DenseI64ArrayAttr::get(module.getContext(), values));
      isUsed = true;
      unsigned bits = type.getElementTypeBitWidth();
      fits &= llvm::all_of(values, [&](int64_t value) {
        return llvm::isIntN(bits, value) || llvm::isUIntN(bits, value);
      });
    });
    if (!fits)
      return emitError(module.getLoc())
             << "values has '" << entry
             << "', which does not fit the type of that argument's elements";
    if (!isUsed)
      return emitError(module.getLoc())
             << "values names arg" << number
             << ", but no function has a memref of integers there";
  }
  return success();
}

} // namespace mlir::ascend
