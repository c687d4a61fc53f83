// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Translates a launch into the program that is timed, checked and executed.

#include "KernelProgram.h"
#include "LoadedValues.h"
#include "ascend/Analysis/KernelWalk.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using sim::Reg;

/// Calls are inlined, so a small kernel can stand for a huge program.
static constexpr size_t kMaxOps = 1'000'000;
static constexpr int64_t kMaxBufferBytes = int64_t{1} << 50;

char Unmodelled::ID = 0;

void KernelProgram::emit(const sim::Fault &fault,
                         DiagnosticSeverity severity) const {
  Location loc = getOp(fault.origin)->getLoc();
  InFlightDiagnostic diagnostic =
      loc.getContext()->getDiagEngine().emit(loc, severity)
      << (isa<ReinterpretOp>(getOp(fault.origin))
              ? "the window does not start and end at whole elements of the "
                "new type"
              : fault.text);
  for (Operation *call : llvm::reverse(sources[fault.origin].calls))
    diagnostic.attachNote(call->getLoc()) << "called from here";
  for (const sim::Fault::Note &note : fault.notes)
    diagnostic.attachNote(getOp(note.origin)->getLoc()) << note.text;
}

LogicalResult KernelProgram::emit(llvm::Error error) const {
  llvm::handleAllErrors(
      std::move(error),
      [&](const sim::Fault &fault) { emit(fault, DiagnosticSeverity::Error); },
      [](const Unmodelled &unmodelled) {
        emitError(unmodelled.op->getLoc(), unmodelled.reason);
      });
  return failure();
}

namespace {
class Translator {
public:
  Translator(LaunchOp launch, const MemoryPlan &plan, const ValueLowering &host,
             const Chip &chip, Purpose purpose)
      : launch(launch), plan(plan), chip(chip), purpose(purpose),
        loaded(launch, host, purpose != Purpose::Timing), values(&host),
        builder(values.builder) {}
  llvm::Expected<KernelProgram> run();

private:
  void translate(Block &block);
  void translate(Operation *op);
  void translatePart(Operation *part);
  void translateBlock(Operation *part, Reg index);
  void translateAccess(Operation *op, Value memref, ValueRange indices,
                       sim::Origin origin);
  void translateCompute(Operation *op, sim::Origin origin);
  void translateAlloc(AllocOp alloc, sim::Origin origin);
  void translateLoop(scf::ForOp loop, sim::Origin origin);
  void translateBranch(scf::IfOp branch);
  void translateCall(func::CallOp call);
  void translateInstruction(InstructionOpInterface op, sim::Origin origin);
  void issueUnitFlag(WorkKind kind, Pipe from, sim::Origin origin);
  void issueWithUnitFlag(sim::Instruction instruction, Operation *op);
  void addOperand(sim::Instruction &instruction, Operation *op,
                  const BufferUse &use);
  void addScalar(sim::Instruction &instruction, Operation *op, Value value);

  /// Variables for those of `results` that are integers, or follow from data.
  struct Variables {
    SmallVector<Reg> regs;
    SmallVector<size_t> positions;
  };
  Variables createVariables(ValueRange results);
  void assign(Operation *op, const Variables &variables, ValueRange sources);
  void bind(const Variables &variables, ValueRange targets);

  Reg require(Operation *user, Value value, StringRef role);
  void giveUp(Operation *op, const Twine &reason) {
    if (!obstacle)
      obstacle.emplace(op, reason.str());
  }

  LaunchOp launch;
  const MemoryPlan &plan;
  const Chip &chip;
  Purpose purpose;
  LoadedValues loaded;
  ValueLowering values;
  sim::ProgramBuilder &builder;
  std::vector<KernelProgram::Source> sources;
  SmallVector<Operation *, 1> calls;
  DenseMap<Operation *, View> allocations;
  std::optional<std::pair<Operation *, std::string>> obstacle;
  std::optional<CoreKind> core;
  int64_t blocks = 0;
  bool inFunction = false, chained = false;
};
} // namespace

Reg Translator::require(Operation *user, Value value, StringRef role) {
  if (std::optional<Reg> reg = values.getInteger(value))
    return *reg;
  if (FloatAttr real = values.getFloat(value))
    return builder.getConstant(real.getValue().bitcastToAPInt().getSExtValue());
  giveUp(user, "its " + role +
                   " is not known at compile time; compute it from constants, "
                   "loop indices and the core's index");
  return builder.getConstant(1);
}

Translator::Variables Translator::createVariables(ValueRange results) {
  Variables variables;
  for (auto [position, result] : llvm::enumerate(results)) {
    values.forget(result);
    if (result.getType().isIntOrIndex() || loaded.isOpaque(result)) {
      variables.regs.push_back(builder.createVariable());
      variables.positions.push_back(position);
    }
  }
  return variables;
}

void Translator::assign(Operation *op, const Variables &variables,
                        ValueRange from) {
  builder.assign(variables.regs,
                 llvm::map_to_vector(variables.positions, [&](size_t position) {
                   return require(op, from[position], "carried value");
                 }));
}

void Translator::bind(const Variables &variables, ValueRange targets) {
  for (auto [reg, position] :
       llvm::zip_equal(variables.regs, variables.positions))
    values.bind(targets[position], reg);
}

void Translator::translateLoop(scf::ForOp loop, sim::Origin origin) {
  Variables carried = createVariables(loop.getResults());
  assign(loop, carried, loop.getInitArgs());
  bind(carried, loop.getRegionIterArgs());
  Reg lower = require(loop, loop.getLowerBound(), "lower bound"),
      upper = require(loop, loop.getUpperBound(), "upper bound");
  if (loop.getUnsignedCmp() &&
      std::min(builder.getValue(lower).value_or(0),
               builder.getValue(upper).value_or(0)) < 0)
    return giveUp(
        loop, "its unsigned bounds need the sign bit; count with a wider type");
  builder.createLoop(lower, upper, require(loop, loop.getStep(), "step"),
                     carried.regs, origin, [&](Reg index) {
                       values.bind(loop.getInductionVar(), index);
                       translate(*loop.getBody());
                       assign(loop, carried, loop.getYieldedValues());
                     });
  bind(carried, loop.getResults());
}

void Translator::translateBranch(scf::IfOp branch) {
  Variables results = createVariables(branch.getResults());
  auto translateSide = [&](Block *side) {
    if (!side)
      return;
    translate(*side);
    assign(branch, results, side->getTerminator()->getOperands());
  };
  builder.createBranch(
      require(branch, branch.getCondition(), "condition"),
      [&] { translateSide(branch.thenBlock()); },
      [&] { translateSide(branch.elseBlock()); });
  bind(results, branch.getResults());
}

void Translator::translateCall(func::CallOp call) {
  func::FuncOp callee = getCallee(call);
  if (!callee)
    return giveUp(call, "the callee has no body of one block");
  if (llvm::is_contained(calls, call.getOperation()))
    return giveUp(call, "the call is recursive");
  calls.push_back(call);
  values.forward(callee.getArguments(), call.getOperands());
  translate(callee.front());
  values.forward(call.getResults(),
                 callee.front().getTerminator()->getOperands());
  calls.pop_back();
}

void Translator::translateAlloc(AllocOp alloc, sim::Origin origin) {
  if (getSpace(alloc.getType()) == MemorySpace::GM)
    return giveUp(alloc, "a kernel cannot allocate GM");
  auto [entry, isNew] = allocations.try_emplace(alloc);
  if (isNew)
    entry->second =
        values.addBuffer(alloc.getType(), origin, plan.lookup(alloc));
  values.bind(alloc, entry->second);
}

void Translator::addOperand(sim::Instruction &instruction, Operation *op,
                            const BufferUse &use) {
  std::optional<View> view = values.getView(use.memref);
  if (!view)
    return giveUp(
        op, "an operand is not a view of one known buffer with known sizes; "
            "allocate on-chip buffers with ascend.alloc, take parts with "
            "memref.subview or ascend.view, and rotate them with ascend.slot");
  sim::Buffer &buffer = values.program.buffers[view->window.buffer];
  if (buffer.bytes > kMaxBufferBytes)
    return giveUp(op, "an operand is larger than 2^50 bytes");
  sim::Operand &window = view->window;
  if (isFractal(buffer.space) &&
      (builder.getValue(window.strides[0]) != buffer.shape.back() ||
       builder.getValue(window.strides[1]) != 1))
    return giveUp(op, "a view of a fractal buffer must keep its rows and "
                      "columns, without steps");
  if (buffer.space == MemorySpace::GM && buffer.rowPitch == 1) {
    // Rows matter to L2 where the window leaves gaps between them.
    std::optional<int64_t> run = 1;
    for (auto [size, stride] :
         llvm::reverse(llvm::zip_equal(window.sizes, window.strides))) {
      std::optional<int64_t> count = builder.getValue(size),
                             step = builder.getValue(stride);
      // A matrix that is too wide for one instruction comes row by row.
      if (auto copy = dyn_cast<CopyOp>(op);
          count == 1 &&
          !(copy && copy.getNd2nz() && step > chip.limits.nd2nzPitch))
        continue;
      if (step != run) {
        buffer.rowPitch =
            std::max<int64_t>(1, getByteSize(values.program.getElement(window),
                                             step.value_or(0)));
        break;
      }
      run = count && run ? std::optional(*count * *run) : std::nullopt;
    }
  }
  window.reads = use.reads;
  window.writes = use.writes;
  instruction.operands.push_back(std::move(window));
}

void Translator::addScalar(sim::Instruction &instruction, Operation *op,
                           Value value) {
  KernelProgram::Source &source = sources[instruction.origin];
  if (isa<FloatType>(value.getType())) {
    source.floats.push_back(values.getFloat(value));
    if (source.floats.back())
      return;
  }
  if (instruction.work.isSync()) {
    instruction.scalars.push_back(require(op, value, "flag id"));
  } else {
    std::optional<Reg> reg = values.getInteger(value);
    source.lacksData |= !reg;
    instruction.scalars.push_back(reg.value_or(sim::Program::kZero));
  }
}

void Translator::translateAccess(Operation *op, Value memref,
                                 ValueRange indices, sim::Origin origin) {
  auto load = dyn_cast<LoadOp>(op);
  if (!calls.empty() && load)
    return giveUp(op, "a load must be in the launch itself, or in a call that "
                      "can be inlined");
  sim::Instruction instruction{
      .work = cast<InstructionOpInterface>(op).getWork(), .origin = origin};
  addOperand(instruction, op, {memref, /*reads=*/!!load, /*writes=*/!load});
  std::optional<View> element =
      obstacle ? std::nullopt
               : values.getElement({instruction.operands[0]}, indices, origin);
  if (!element)
    return giveUp(op, "an index is not known at compile time");
  sim::Operand &window = instruction.operands[0];
  window.offset = element->window.offset;
  window.sizes = window.strides = {};
  if (!load)
    addScalar(instruction, op, cast<StoreOp>(op).getValue());
  else if (loaded.isOpaque(load))
    values.bind(load, instruction.result = builder.createVariable());
  else if (ArrayRef<int64_t> table = loaded.getTable(load); !table.empty())
    values.bind(load, builder.lookUp(table, window.offset));
  else
    values.forward(load.getResult(), load.getAssumed());
  builder.issue(std::move(instruction));
}

/// Whoever has the data computes the op, exactly as its types say.
void Translator::translateCompute(Operation *op, sim::Origin origin) {
  if (op->getNumResults() != 1)
    return giveUp(op, "arithmetic on loaded values must have one result");
  // C++ computes indices as the registers do.
  if (purpose == Purpose::Emitting && op->getResult(0).getType().isIndex() &&
      values.lower(op, origin) && values.getInteger(op->getResult(0)))
    return;
  sim::Instruction instruction{.work = {WorkKind::ScalarCompute},
                               .origin = origin,
                               .result = builder.createVariable()};
  for (Value operand : op->getOperands())
    instruction.scalars.push_back(require(op, operand, "operand"));
  values.bind(op->getResult(0), instruction.result);
  builder.issue(std::move(instruction));
}

void Translator::translateInstruction(InstructionOpInterface op,
                                      sim::Origin origin) {
  sim::Instruction instruction{
      .work = op.getWork(), .chained = chained, .origin = origin};
  const Work &work = instruction.work;
  if (!core || !hasPipe(*core, work.pipe) || !hasPipe(*core, work.from) ||
      !hasPipe(*core, work.to))
    return giveUp(op, "it is called on a kind of core that lacks its pipe");
  chained = inFunction;
  for (const BufferUse &use : getBufferUses(op))
    addOperand(instruction, op, use);
  for (Value operand : op->getOperands())
    if (!isa<MemRefType>(operand.getType()))
      addScalar(instruction, op, operand);
  Value vectorCore = TypeSwitch<Operation *, Value>(op)
                         .Case<CopyOp, FixpipeOp>(
                             [](auto move) { return move.getVectorCore(); })
                         .Default(nullptr);
  if (vectorCore)
    instruction.vectorCore = require(op, vectorCore, "vector_core");
  if (hasUnitFlag(op))
    issueWithUnitFlag(std::move(instruction), op);
  else
    builder.issue(std::move(instruction));
}

/// The unit flag orders the two pipes as a flag each way would, so that is how
/// the simulator, the checker and the executor get it.
void Translator::issueUnitFlag(WorkKind kind, Pipe from, sim::Origin origin) {
  Pipe to = from == Pipe::Cube ? Pipe::Fixpipe : Pipe::Cube;
  builder.issue({.work = {kind, kind == WorkKind::SetFlag ? from : to, from, to,
                          /*isUnit=*/true},
                 .scalars = {sim::Program::kZero},
                 .origin = origin});
}

void Translator::issueWithUnitFlag(sim::Instruction instruction,
                                   Operation *op) {
  auto mmad = dyn_cast<MmadOp>(op);
  auto issueIf = [&, origin = instruction.origin](Value condition,
                                                  WorkKind kind, Pipe from) {
    auto issue = [&] { issueUnitFlag(kind, from, origin); };
    condition ? builder.createBranch(require(op, condition, "unit flag"), issue,
                                     [] {})
              : issue();
  };
  issueIf(mmad ? mmad.getInit() : Value(), WorkKind::WaitFlag,
          mmad ? Pipe::Fixpipe : Pipe::Cube);
  builder.issue(std::move(instruction));
  issueIf(mmad ? mmad.getUnitFlag() : Value(), WorkKind::SetFlag,
          mmad ? Pipe::Cube : Pipe::Fixpipe);
}

/// Each part repeats the arithmetic that stands before it in the launch.
void Translator::translatePart(Operation *part) {
  core = getCoreKind(part);
  blocks = getBlockCount(part, chip);
  int64_t cores = purpose == Purpose::Emitting
                      ? blocks
                      : std::min(blocks, chip.getCores(*core));
  builder.startStream(*core, static_cast<int>(cores));
  for (Operation &op :
       llvm::make_range(part->getBlock()->begin(), part->getIterator()))
    if (!isa<CubeOp, VectorOp>(op))
      translate(&op);
  if (blocks == cores)
    return translateBlock(part, sim::Program::kCoreIndex);
  Reg step = builder.getConstant(cores);
  builder.createLoop(
      sim::Program::kCoreIndex, builder.getConstant(blocks), step, {}, 0,
      [&](Reg index) {
        builder.createBranch(
            builder.compute(sim::Opcode::Less, index, step), [] {},
            [&] {
              builder.issue({.work = {.kind = WorkKind::FullBarrier,
                                      .startsBlock = true}});
            });
        translateBlock(part, index);
      });
}

void Translator::translateBlock(Operation *part, Reg index) {
  Block &body = part->getRegion(0).front();
  values.bind(body.getArgument(0), index);
  // The accumulator is free at the start, and has to be at the end.
  bool usesUnitFlag = false;
  walkWithCallees(part,
                  [&](Operation *op) { usesUnitFlag |= hasUnitFlag(op); });
  if (usesUnitFlag)
    issueUnitFlag(WorkKind::SetFlag, Pipe::Fixpipe, 0);
  translate(body);
  if (usesUnitFlag)
    issueUnitFlag(WorkKind::WaitFlag, Pipe::Fixpipe, 0);
}

void Translator::translate(Operation *op) {
  if (sources.size() >= kMaxOps)
    return giveUp(
        op, "with its calls inlined, the kernel has more than a million ops");
  auto origin = static_cast<sim::Origin>(sources.size());
  sources.push_back({op, calls});
  TypeSwitch<Operation *>(op)
      .Case<LoadOp, StoreOp>([&](auto access) {
        translateAccess(op, access.getMemref(), access.getIndices(), origin);
      })
      .Case([&](BlockCountOp count) {
        values.bind(count, builder.getConstant(blocks));
      })
      .Case([&](InstructionOpInterface instruction) {
        translateInstruction(instruction, origin);
      })
      .Case([&](AllocOp alloc) { translateAlloc(alloc, origin); })
      .Case([&](scf::ForOp loop) { translateLoop(loop, origin); })
      .Case([&](scf::IfOp branch) { translateBranch(branch); })
      .Case([&](func::CallOp call) { translateCall(call); })
      .Case([&](VFuncOp function) {
        inFunction = true;
        translate(*function.getBody());
        inFunction = chained = false;
      })
      .Default([&](Operation *) {
        if (op->getNumResults() && !op->getNumRegions() &&
            loaded.isOpaque(op->getResult(0)))
          return translateCompute(op, origin);
        if (!op->hasTrait<OpTrait::IsTerminator>() && !values.lower(op, origin))
          giveUp(op, "a kernel holds tile ops, scf.for, scf.if, calls, views "
                     "and arithmetic only, and loads and stores of single "
                     "elements in UB or GM");
      });
}

void Translator::translate(Block &block) {
  for (Operation &op : block)
    if (!obstacle)
      translate(&op);
}

llvm::Expected<KernelProgram> Translator::run() {
  if (loaded.missing)
    return llvm::make_error<Unmodelled>(
        loaded.missing->first, loaded.missing->second, /*isError=*/true);
  sources.push_back({launch});
  for (CubeOp part : launch.getBody()->getOps<CubeOp>())
    translatePart(part);
  for (VectorOp part : launch.getBody()->getOps<VectorOp>())
    translatePart(part);
  if (obstacle)
    return llvm::make_error<Unmodelled>(obstacle->first, obstacle->second);
  if (auto kind = launch->getAttrOfType<StringAttr>(AscendDialect::kVendorAttr))
    values.program.vendorKind = findVendorKind(kind);
  return KernelProgram{std::move(values.program), std::move(sources)};
}

llvm::Expected<KernelProgram>
translateLaunch(LaunchOp launch, const MemoryPlan &plan,
                const ValueLowering &host, const Chip &chip, Purpose purpose) {
  return Translator(launch, plan, host, chip, purpose).run();
}

} // namespace mlir::ascend
