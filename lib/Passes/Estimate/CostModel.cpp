// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Carries an op over into a context of our own, as text, and estimates it
// there.

#include "ascend/Passes/CostModel.h"
#include "Analysis/TensorOps.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Passes.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/RegionUtils.h"

#include <mutex>

namespace mlir::ascend {

namespace {
/// An op by itself. Builtin casts stand for its inputs and for its users.
struct Question {
  std::string text;
  /// For each input.
  std::vector<bool> isWeight;
  Tiling tiling;

  auto operator<=>(const Question &) const = default;
};

struct Answer {
  report::Function function;
  std::string error;
};
} // namespace

struct CostModel::State {
  Answer answer(const Question &question, MLIRContext &context) const;

  Chip chip;
  LoweringOptions options;
  DialectRegistry registry;
  std::mutex mutex;
  std::vector<std::unique_ptr<MLIRContext>> idleContexts;
  std::map<Question, Answer> answers;
};

CostModel::CostModel(Chip chip, LoweringOptions options)
    : state(std::make_unique<State>()) {
  state->chip = std::move(chip);
  state->options = std::move(options);
  registerDialects(state->registry);
}

CostModel::~CostModel() = default;

static bool isMarkedWeight(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = argument ? dyn_cast_or_null<FunctionOpInterface>(
                                 argument.getOwner()->getParentOp())
                           : nullptr;
  return function ? argument.getOwner()->isEntryBlock() &&
                        function.getArgAttr(argument.getArgNumber(),
                                            AscendDialect::kWeightAttr)
                  : matchPattern(value, m_Constant());
}

/// A splat or an empty destination changes the kernel, so it comes along. No
/// use is added to the caller's values.
static Operation *cloneAlone(Operation *op, OpBuilder &builder,
                             IRMapping &mapping, Question &question) {
  SetVector<Value> operands(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  for (Value operand : operands) {
    if (mapping.contains(operand))
      continue;
    Operation *source = operand.getDefiningOp();
    if (source && (isa<tensor::EmptyOp, linalg::FillOp>(source) ||
                   getSplatValue(operand))) {
      cloneAlone(source, builder, mapping, question);
      continue;
    }
    mapping.map(operand,
                UnrealizedConversionCastOp::create(
                    builder, op->getLoc(), operand.getType(), ValueRange())
                    .getResult(0));
    question.isWeight.push_back(isMarkedWeight(operand));
  }
  return builder.clone(*op, mapping);
}

static Question ask(Operation *op, const Tiling &tiling) {
  Question question{.tiling = tiling};
  OwningOpRef<ModuleOp> module = ModuleOp::create(op->getLoc());
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  IRMapping mapping;
  Operation *copy = cloneAlone(op, builder, mapping, question);
  UnrealizedConversionCastOp::create(builder, op->getLoc(), TypeRange(),
                                     copy->getResults());
  llvm::raw_string_ostream os(question.text);
  module->print(
      os,
      OpPrintingFlags().printGenericOpForm().useLocalScope().assumeVerified());
  return question;
}

/// Moves the module's ops into a function, whose arguments and results take the
/// place of the casts.
static void wrapInFunction(ModuleOp module, const std::vector<bool> &isWeight) {
  OpBuilder builder(module.getContext());
  auto function = func::FuncOp::create(builder, module.getLoc(), "query",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  body->getOperations().splice(body->end(), module.getBody()->getOperations());
  module.push_back(function);
  Operation *users = &body->back();
  builder.setInsertionPointToEnd(body);
  Operation *exit =
      func::ReturnOp::create(builder, module.getLoc(), users->getOperands());
  users->erase();
  for (auto input :
       llvm::make_early_inc_range(body->getOps<UnrealizedConversionCastOp>())) {
    if (input->getNumOperands() || input->getNumResults() != 1 ||
        body->getNumArguments() == isWeight.size())
      continue;
    input.getResult(0).replaceAllUsesWith(
        body->addArgument(input.getType(0), module.getLoc()));
    input.erase();
  }
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           exit->getOperandTypes()));
  for (auto [number, marked] : llvm::enumerate(isWeight))
    if (marked)
      function.setArgAttr(number, AscendDialect::kWeightAttr,
                          builder.getUnitAttr());
}

Answer CostModel::State::answer(const Question &question,
                                MLIRContext &context) const {
  Answer answer;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
        answer.error.empty())
      answer.error = diagnostic.str();
  });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      question.text, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module)
    return answer;
  wrapInFunction(*module, question.isWeight);
  if (failed(verify(*module)))
    return answer;
  if (!question.tiling.empty()) {
    LoweringOptions untimedSetup = options;
    untimedSetup.skipSetup = true;
    if (failed(lowerModule(*module, chip, untimedSetup, Stage::Fused)))
      return answer;
    if (KernelOp kernel = findMainKernel(*module))
      kernel.setTilingAttr(toAttribute(question.tiling, &context));
  }
  FailureOr<Estimate> estimate = estimateLatency(*module, chip, options);
  if (failed(estimate))
    return answer;
  answer.function = std::move(estimate->report.functions.front());
  if (!answer.function.unmodelled.empty())
    answer.error =
        "it is not modelled: " + answer.function.unmodelled.front().reason;
  return answer;
}

llvm::Expected<report::Function> CostModel::query(Operation *op,
                                                  const Tiling &tiling) const {
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return llvm::createStringError(
        op->getName().getStringRef() +
        " gives no tensor; ask about an op on tensors");
  Question question = ask(op, tiling);
  std::unique_lock lock(state->mutex);
  auto known = state->answers.find(question);
  if (known == state->answers.end()) {
    std::unique_ptr<MLIRContext> context;
    if (!state->idleContexts.empty()) {
      context = std::move(state->idleContexts.back());
      state->idleContexts.pop_back();
    }
    lock.unlock();
    if (!context) {
      context = std::make_unique<MLIRContext>(state->registry,
                                              MLIRContext::Threading::DISABLED);
      loadLoweringDialects(*context);
    }
    Answer answer = state->answer(question, *context);
    lock.lock();
    state->idleContexts.push_back(std::move(context));
    known = state->answers.try_emplace(std::move(question), std::move(answer))
                .first;
  }
  if (!known->second.error.empty())
    return llvm::createStringError(known->second.error);
  return known->second.function;
}

} // namespace mlir::ascend
