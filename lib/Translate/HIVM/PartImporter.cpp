// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Imports control flow and synchronisation, and hands the other ops on.

#include "Translate/HIVM/PartImporter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ascend::hivm {

PartImporter::PartImporter(const Dump &dump, func::FuncOp function,
                           Operation *part, ArrayRef<Value> arguments,
                           const Chip &chip)
    : dump(dump), function(function), part(part), chip(chip),
      builder(ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                               &part->getRegion(0).front())),
      buffers(builder, chip) {
  bindSymbols(builder.getContext(), s0, s1, s2);
  for (auto [own, given] :
       llvm::zip_equal(function.getArguments(), arguments)) {
    if (auto type = dyn_cast<MemRefType>(own.getType()); type && given)
      windows[own] = {{given},
                      type.getElementType(),
                      builder.getIndexAttr(0),
                      builder.getIndexAttr(0),
                      {builder.getIndexAttr(0)},
                      {builder.getIndexAttr(1)}};
    else if (given)
      scalars.map(own, given);
  }
}

const PartImporter::Rule *PartImporter::findRule(StringRef mnemonic) {
  using P = PartImporter;
  static constexpr Rule rules[] = {
      {"scf.for", "", &P::importLoop},
      {"scf.if", "", &P::importBranch},
      {"arith.select", "", &P::importSelect},
      {"get_block_idx", "", &P::importBlockIndex},
      {"get_block_num", "", &P::importBlockIndex},
      {"get_sub_block_idx", "", &P::importBlockIndex},
      {"get_sub_block_num", "", &P::importBlockIndex},
      {"set_flag", "", &P::importFlag},
      {"wait_flag", "", &P::importFlag},
      {"pipe_barrier", "", &P::importBarrier},
      {"sync_block_set", "", &P::importCrossCore},
      {"sync_block_wait", "", &P::importCrossCore},
      // These set up registers that our instructions do not have.
      {"set_mask_norm", "", &P::ignore},
      {"set_ffts_base_addr", "", &P::ignore},
      {"set_ctrl", "", &P::ignore},
      {"annotation.mark", "", &P::ignore},
      {"pointer_cast", "", &P::importPointerCast},
      {"memref_ext.alloc_workspace", "g", &P::importWorkspace},
      {"memref.cast", "m", &P::importView},
      {"memref.subview", "m", &P::importView},
      {"memref.reinterpret_cast", "m", &P::importView},
      {"memref.collapse_shape", "m", &P::importView},
      {"memref.expand_shape", "m", &P::importView},
      {"memref.view", "m", &P::importView},
      {"bitcast", "m", &P::importView},
      {"memref.dim", "m", &P::importDim},
      {"load", "gu", &P::importLoad},
      {"store", "ug", &P::importStore},
      {"set_atomic", "", &P::importAtomicMode},
      {"copy", "uu", &P::importCopy},
      {"nd2nz", "gl", &P::importNd2nz},
      {"fixpipe", "cm", &P::importFixpipe},
      {"memref.load", "m", &P::importElementLoad},
      {"memref.store", "sm", &P::importElementStore},
      {"mmadL1", "llssssc", &P::importMmad},
      {"vabs", "uu", &P::importElementwise},
      {"vexp", "uu", &P::importElementwise},
      {"vln", "uu", &P::importElementwise},
      {"vsqrt", "uu", &P::importElementwise},
      {"vrsqrt", "uu", &P::importElementwise},
      {"vrec", "uu", &P::importElementwise},
      {"vnot", "uu", &P::importElementwise},
      {"vrelu", "uu", &P::importElementwise},
      {"vadd", "vvu", &P::importElementwise},
      {"vsub", "vvu", &P::importElementwise},
      {"vmul", "vvu", &P::importElementwise},
      {"vdiv", "vvu", &P::importElementwise},
      {"vmax", "vvu", &P::importElementwise},
      {"vmin", "vvu", &P::importElementwise},
      {"vand", "vvu", &P::importElementwise},
      {"vor", "vvu", &P::importElementwise},
      {"vxor", "vvu", &P::importElementwise},
      {"vshl", "uvu", &P::importElementwise},
      {"vshr", "uvu", &P::importElementwise},
      {"vcmp", "uvu", &P::importElementwise},
      {"vsel", "uvvu", &P::importElementwise},
      {"vbrc", "vm", &P::importBroadcast},
      {"vcast", "uu", &P::importCast},
      {"vreduce", "uu", &P::importReduction},
      {"varange", "u", &P::importRange},
      {"vtranspose", "uu", &P::importTranspose},
      {"vgather", "uuu", &P::importGather},
      {"vinterleave", "uuu", &P::importInterleave},
      {"vdeinterleave", "uu", &P::importInterleave},
      {"vflip", "uu", &P::importFlip},
      {"vcumsum", "uu", &P::importRunningSum},
      {"vcumprod", "uu", &P::importRunningSum}};
  const Rule *found = llvm::find_if(
      rules, [&](const Rule &rule) { return rule.mnemonic == mnemonic; });
  return found == std::end(rules) ? nullptr : found;
}

LogicalResult PartImporter::checkOperands(Operation *op, StringRef kinds) {
  for (OpOperand &operand : op->getOpOperands())
    if (!scalars.contains(operand.get()) && !windows.contains(operand.get()))
      return refuse(op)
             << "where its operand " << operand.getOperandNumber()
             << " is the lock of the blocks, or is not defined before it";
  if (op->getNumOperands() < kinds.size())
    return refuse(op) << "with fewer than " << kinds.size() << " operands";
  for (auto [number, kind] : llvm::enumerate(kinds)) {
    auto type = dyn_cast<MemRefType>(op->getOperand(number).getType());
    using enum MemorySpace;
    MemorySpace wanted = kind == 'g'   ? GM
                         : kind == 'l' ? L1
                         : kind == 'c' ? L0C
                                       : UB;
    if (type ? kind == 's' || (kind != 'm' && getSpace(type) != wanted)
             : kind != 's' && kind != 'v')
      return refuse(op) << "with an operand " << number << " of "
                        << op->getOperand(number).getType();
  }
  return success();
}

LogicalResult PartImporter::importOp(Operation *op) {
  builder.setLoc(op->getLoc());
  const Rule *rule = findRule(getMnemonic(op));
  if (rule && rule->handler == &PartImporter::ignore)
    return success();
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  bool isArithmetic =
      isa_and_nonnull<arith::ArithDialect, math::MathDialect,
                      affine::AffineDialect>(op->getDialect()) &&
      !op->getNumRegions() && llvm::all_of(op->getOperandTypes(), isScalar) &&
      llvm::all_of(op->getResultTypes(), isScalar);
  if (!rule && !isArithmetic)
    return emitError(op->getLoc())
           << op->getName() << " is not imported"
           << (isa<scf::WhileOp>(op) ? "; write the loop with `for`" : "");
  if (failed(checkOperands(op, rule ? rule->operands : StringLiteral(""))))
    return failure();
  if (!isArithmetic)
    return (this->*rule->handler)(op);
  builder.clone(*op, scalars)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  return success();
}

LogicalResult PartImporter::importBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(importOp(&op)))
      return failure();
  return checkOperands(block.getTerminator(), "");
}

/// The numbers of `window` that a memref of `type` leaves to run time.
static SmallVector<OpFoldResult *> getOpenNumbers(Window &window, Type type) {
  SmallVector<OpFoldResult *> open = {&window.base, &window.offset};
  for (auto [numbers, fixed] :
       {std::pair(&window.sizes,
                  llvm::to_vector(cast<MemRefType>(type).getShape())),
        {&window.strides, cast<MemRefType>(type).getStridesAndOffset().first}})
    for (auto [number, known] : llvm::zip_equal(*numbers, fixed))
      if (ShapedType::isDynamic(known))
        open.push_back(&number);
  return open;
}

SmallVector<Value> PartImporter::flatten(ValueRange values) {
  SmallVector<Value> flat;
  for (Value value : values) {
    if (scalars.contains(value))
      flat.push_back(scalars.lookup(value));
    else
      for (OpFoldResult *number :
           getOpenNumbers(windows[value], value.getType()))
        flat.push_back(getValue(*number));
  }
  return flat;
}

/// Each of `values` becomes like its counterpart, but for the numbers in
/// `flat`.
LogicalResult PartImporter::bindFlat(ValueRange values, ValueRange like,
                                     ValueRange flat) {
  auto next = flat.begin();
  for (auto [value, model] : llvm::zip_equal(values, like)) {
    if (scalars.contains(model)) {
      scalars.map(value, *next++);
      continue;
    }
    Window window = windows[model];
    if (windows.contains(value) && windows[value].storage != window.storage)
      return emitError(
          value.getLoc(),
          "a choice at run time between two pointers to GM is not imported");
    for (OpFoldResult *number : getOpenNumbers(window, value.getType()))
      *number = *next++;
    windows[value] = std::move(window);
  }
  return success();
}

LogicalResult PartImporter::importLoop(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  auto copy = scf::ForOp::create(
      builder, scalars.lookup(loop.getLowerBound()),
      scalars.lookup(loop.getUpperBound()), scalars.lookup(loop.getStep()),
      flatten(loop.getInitArgs()),
      [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(copy.getBody());
  scalars.map(loop.getInductionVar(), copy.getInductionVar());
  if (failed(bindFlat(loop.getRegionIterArgs(), loop.getInitArgs(),
                      copy.getRegionIterArgs())) ||
      failed(importBlock(*loop.getBody())))
    return failure();
  scf::YieldOp::create(builder, flatten(loop.getYieldedValues()));
  return success(succeeded(bindFlat(loop.getResults(), loop.getYieldedValues(),
                                    copy.getResults())) &&
                 succeeded(bindFlat(loop.getResults(), loop.getInitArgs(),
                                    copy.getResults())));
}

LogicalResult PartImporter::importBranch(Operation *op) {
  // The number of results shows only once a side is there.
  Value condition = scalars.lookup(op->getOperand(0));
  OwningOpRef<scf::IfOp> draft =
      scf::IfOp::create(builder, TypeRange(), condition, /*addThenBlock=*/false,
                        /*addElseBlock=*/false);
  for (auto [side, own] :
       llvm::zip_equal(op->getRegions(), (*draft)->getRegions())) {
    if (side.empty())
      continue;
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&own);
    if (failed(importBlock(side.front())))
      return failure();
    scf::YieldOp::create(builder,
                         flatten(side.front().getTerminator()->getOperands()));
  }
  auto copy = scf::IfOp::create(builder, draft->thenYield().getOperandTypes(),
                                condition, /*addThenBlock=*/false,
                                /*addElseBlock=*/false);
  for (auto [own, drafted] :
       llvm::zip_equal(copy->getRegions(), (*draft)->getRegions()))
    own.takeBody(drafted);
  return success(llvm::all_of(op->getRegions(), [&](Region &side) {
    return side.empty() ||
           succeeded(bindFlat(op->getResults(),
                              side.front().getTerminator()->getOperands(),
                              copy->getResults()));
  }));
}

LogicalResult PartImporter::importSelect(Operation *op) {
  auto select = cast<arith::SelectOp>(op);
  SmallVector<Value> chosen;
  for (auto [a, b] : llvm::zip_equal(flatten(select.getTrueValue()),
                                     flatten(select.getFalseValue())))
    chosen.push_back(builder.createOrFold<arith::SelectOp>(
        scalars.lookup(select.getCondition()), a, b));
  return success(
      succeeded(bindFlat(select.getResult(), select.getTrueValue(), chosen)) &&
      succeeded(bindFlat(select.getResult(), select.getFalseValue(), chosen)));
}

Value PartImporter::getBlockIndex() {
  Value core = part->getRegion(0).getArgument(0);
  return dump.cube && isa<VectorOp>(part)
             ? getValue(compute(s0.floorDiv(kVectorsPerGroup), {core}))
             : core;
}

LogicalResult PartImporter::importBlockIndex(Operation *op) {
  if (op->getNumResults() != 1 ||
      !op->getResult(0).getType().isSignlessInteger())
    return refuse(op) << "without one integer as its result";
  int64_t sides = dump.cube && isa<VectorOp>(part) ? kVectorsPerGroup : 1;
  StringRef name = getMnemonic(op);
  OpFoldResult index =
      name == "get_block_idx" ? OpFoldResult(getBlockIndex())
      : name == "get_sub_block_idx"
          ? compute(s0 % sides, {part->getRegion(0).getArgument(0)})
          : builder.getIndexAttr(name == "get_block_num"
                                     ? getBlockCount(part, chip) / sides
                                     : sides);
  scalars.map(op->getResult(0),
              builder.createOrFold<arith::IndexCastOp>(
                  op->getResult(0).getType(), getValue(index)));
  return success();
}

static FailureOr<Pipe> getPipe(Operation *op, StringRef attribute) {
  using enum Pipe;
  std::optional<Pipe> pipe =
      llvm::StringSwitch<std::optional<Pipe>>(getKeyword(op, attribute))
          .Case("PIPE_S", Scalar)
          .Case("PIPE_V", Vec)
          .Case("PIPE_M", Cube)
          .Case("PIPE_MTE1", MTE1)
          .Case("PIPE_MTE2", MTE2)
          .Case("PIPE_MTE3", MTE3)
          .Case("PIPE_FIX", Fixpipe)
          .Default(std::nullopt);
  if (pipe)
    return *pipe;
  return emitError(op->getLoc())
         << op->getName() << " has '" << getKeyword(op, attribute)
         << "' as its " << attribute << ", which is no pipe of a 910B";
}

void PartImporter::setAndWait(Pipe from, Pipe to, OpFoldResult id) {
  SetFlagOp::create(builder, from, to, getValue(id));
  WaitFlagOp::create(builder, from, to, getValue(id));
}

LogicalResult PartImporter::importFlag(Operation *op) {
  FailureOr<Pipe> from = getPipe(op, "set_pipe"),
                  to = failed(from) ? from : getPipe(op, "wait_pipe");
  if (failed(to))
    return failure();
  StringRef event = getKeyword(op, "static_event_id");
  int64_t number = 0;
  bool isStatic =
      event.consume_front("EVENT_ID") && !event.getAsInteger(10, number);
  if (!isStatic && failed(checkOperands(op, "s")))
    return failure();
  Value id = getValue(isStatic ? builder.getIndexAttr(number)
                               : getIndex(op->getOperand(0)));
  if (getMnemonic(op) == "set_flag")
    SetFlagOp::create(builder, *from, *to, id);
  else
    WaitFlagOp::create(builder, *from, *to, id);
  return success();
}

LogicalResult PartImporter::importBarrier(Operation *op) {
  if (getKeyword(op, "pipe") == "PIPE_ALL") {
    BarrierOp::create(builder, PipeAttr());
    return success();
  }
  FailureOr<Pipe> pipe = getPipe(op, "pipe");
  if (succeeded(pipe) && *pipe != Pipe::Scalar)
    BarrierOp::create(builder, PipeAttr::get(builder.getContext(), *pipe));
  return pipe;
}

/// A wait does not say whom it is for, so that is taken from the sets of its
/// flag.
static SyncScope findScope(Operation *op, func::FuncOp function) {
  SyncScope scope = SyncScope::Group;
  function.walk([&](Operation *set) {
    if (getMnemonic(op) == "sync_block_set"
            ? set != op
            : !op->hasAttr("static_flag_id") ||
                  set->getAttr("static_flag_id") !=
                      op->getAttr("static_flag_id"))
      return;
    scope = llvm::StringSwitch<SyncScope>(getKeyword(set, "tsync_instr_mode"))
                .Case("INTER_BLOCK_SYNCHRONIZATION", SyncScope::All)
                .Case("INTER_SUBBLOCK_SYNCHRONIZATION", SyncScope::Pair)
                .Default(scope);
  });
  return scope;
}

LogicalResult PartImporter::importCrossCore(Operation *op) {
  auto number = op->getAttrOfType<IntegerAttr>("static_flag_id");
  if (!number && failed(checkOperands(op, "s")))
    return failure();
  Value id =
      getValue(getIndex(number ? OpFoldResult(number) : op->getOperand(0)));
  if (getMnemonic(op) == "sync_block_wait") {
    CrossCoreWaitOp::create(builder, findScope(op, function), id);
    return success();
  }
  FailureOr<Pipe> pipe = getPipe(op, "tpipe");
  if (succeeded(pipe))
    CrossCoreSetOp::create(builder, findScope(op, function), id, *pipe);
  return pipe;
}

LogicalResult PartImporter::run() {
  return success(succeeded(buffers.allocate(function)) &&
                 succeeded(importBlock(function.front())));
}

} // namespace mlir::ascend::hivm
