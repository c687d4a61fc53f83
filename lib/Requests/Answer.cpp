// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes requests down the same road as any model.

#include "Requests/Request/Answer.h"
#include "Analysis/TensorOps.h"
#include "Report/Profile.h"
#include "Requests/Operators/Operators.h"
#include "Support/Progress.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/ThreadPool.h"

namespace mlir::ascend::request {

static constexpr size_t kMaxThreads = 256;

namespace {
/// Answers one request.
class Job {
public:
  Job(const llvm::json::Value &json, const Settings &settings,
      MLIRContext &context, llvm::StringMap<Chip> &chips)
      : settings(settings), context(context), chips(chips), problems(answer),
        request(json, settings, context, problems) {}
  Answer run(StringRef profileFolder) &&;

private:
  void build();
  void buildNext(const Field &field, func::FuncOp function);
  void chooseChip();
  void limitCores();
  void setParameter(StringRef key, TypedAttr value, StringRef field);

  /// Returns the first error, or nothing.
  std::string capture(function_ref<LogicalResult()> action);
  llvm::Expected<report::Report> estimate(bool profiles = false);
  void writeProfile(StringRef folder);
  void tryCandidates();
  void printIR();

  const Settings &settings;
  MLIRContext &context;
  /// Those that earlier requests have named.
  llvm::StringMap<Chip> &chips;
  Answer answer;
  Problems problems;
  Request request;
  Chip chip;
  LoweringOptions options;
  OwningOpRef<ModuleOp> module;
  /// Choices for the main kernel that follow from the request's cores.
  Tiling fixed;
};
} // namespace

/// Null if the request lacks it, or its inputs.
static const Operator *findOperator(Request &request, Problems &problems) {
  const Operator *op = findOperator(request.op, problems);
  if (!op)
    return nullptr;
  request.op = op->getName();
  for (size_t input : llvm::seq(op->inputs))
    if (input >= request.inputs.size() || !request.inputs[input].element)
      problems.fail("input_shapes",
                    "{0} takes {1} inputs at least, but has {2}", request.op,
                    op->inputs, input);
  return problems.hasFailed() ? nullptr : op;
}

/// The operator that `field` asks for takes the function's first result, and
/// the lowering groups the ops of both.
void Job::buildNext(const Field &field, func::FuncOp function) {
  Request next(*field.getJson(), settings, context, problems);
  const Operator *op = findOperator(next, problems);
  Operation *end = function.front().getTerminator();
  auto result = end->getNumOperands()
                    ? cast<ShapedType>(end->getOperand(0).getType())
                    : nullptr;
  auto *input = llvm::find_if(next.inputs, [&](const Operand &operand) {
    return result && operand.element == result.getElementType() &&
           operand.countElements() == result.getNumElements();
  });
  if (!op || input == next.inputs.end())
    return field.fail(
        "none of its inputs has the size and type of {0}'s result", request.op);
  input->given = end->getOperand(0);
  end->eraseOperand(0);
  OperatorBuilder body(function, next, problems);
  Results results = op->build(body);
  body.isOneKernel = false;
  body.finish(results, op->outputs);
}

void Job::build() {
  const Operator *op = findOperator(request, problems);
  answer.op = request.op;
  if (!op)
    return;
  func::FuncOp function = createFunction(request.op, &context);
  module = ModuleOp::create(function.getLoc());
  module->push_back(function);
  OperatorBuilder body(function, request, problems);
  Field next = request.parameters.get("then");
  Results results = op->build(body);
  body.isOneKernel &= !next;
  body.finish(results, op->outputs);
  if (next && !problems.hasFailed())
    buildNext(next, function);
  if (problems.hasFailed())
    return;
  request.keys.warnUnused("a request");
  request.parameters.warnUnused(request.op);
  answer.error = capture([&] { return verify(*module); });
}

void Job::setParameter(StringRef key, TypedAttr value, StringRef field) {
  auto real = dyn_cast<FloatAttr>(value);
  if (llvm::Error error = chip.setParameter(
          key,
          real ? real.getValueAsDouble() : cast<IntegerAttr>(value).getInt(),
          field))
    answer.error = llvm::toString(std::move(error));
  NamedAttrList figures(
      (*module)->getAttrOfType<DictionaryAttr>(AscendDialect::kFiguresAttr));
  figures.set(key, value);
  (*module)->setAttr(AscendDialect::kFiguresAttr,
                     figures.getDictionary(&context));
}

void Job::limitCores() {
  bool onCube =
      module
          ->walk([](Operation *op) {
            return isCubeOp(op) || isa<linalg::ConvolutionOpInterface>(op)
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          })
          .wasInterrupted();
  CoreKind kind = onCube ? CoreKind::Cube : CoreKind::Vector;
  int64_t cores = onCube ? request.cubeCores : request.vectorCores;
  StringRef field = !cores   ? "core_num"
                    : onCube ? "aic_core_num"
                             : "aiv_core_num";
  cores = cores ? cores : request.cores;
  if (cores > chip.getCores(kind))
    problems.warn(field,
                  "it is {0}, but {1} has {2} {3} cores, all of which are used",
                  cores, chip.name, chip.getCores(kind), getName(kind));
  if (!cores || cores >= chip.getCores(kind))
    return;
  setParameter("cube_cores",
               Builder(&context).getI64IntegerAttr(
                   onCube ? cores : ceilDiv(cores, kVectorsPerGroup)),
               field);
  // A chip has its Vector cores in pairs.
  if (!onCube && cores % kVectorsPerGroup)
    fixed["cores"] = cores;
}

void Job::chooseChip() {
  std::string soc = settings.chip                 ? settings.soc
                    : request.accelerator.empty() ? Chip::kDefaultName.str()
                                                  : request.accelerator;
  if (!settings.chip && !chips.contains(soc)) {
    if (llvm::Error error = Chip::load(soc).moveInto(chip))
      return problems.fail("accelerator", "{0}",
                           llvm::toString(std::move(error)));
    chips[soc] = chip;
  }
  chip = settings.chip ? *settings.chip : chips[soc];
  answer.soc = chip.name;
  Builder builder(&context);
  (*module)->setAttr(AscendDialect::kFormatAttr,
                     builder.getI64IntegerAttr(AscendDialect::kFormatVersion));
  (*module)->setAttr(AscendDialect::kTargetAttr, builder.getStringAttr(soc));
  if (StringRef topology =
          settings.topology.empty() ? request.topology : settings.topology;
      !topology.empty())
    (*module)->setAttr(AscendDialect::kTopologyAttr,
                       builder.getStringAttr(topology));
  if (request.clockMHz)
    setParameter("clock_mhz", builder.getF64FloatAttr(request.clockMHz),
                 "extra_param");
  limitCores();
}

std::string Job::capture(function_ref<LogicalResult()> action) {
  std::string error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error && error.empty())
      error = diagnostic.str();
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
             !llvm::is_contained(answer.warnings, diagnostic.str()))
      answer.warnings.push_back(diagnostic.str());
  });
  return succeeded(action()) ? "" : error;
}

llvm::Expected<report::Report> Job::estimate(bool profiles) {
  FailureOr<Estimate> result;
  std::string error = capture([&] {
    return result = estimateLatency(
               *module, chip, options,
               TimingOptions{.exact = request.isExact,
                             .advice = profiles,
                             .profile = profiles,
                             .warnsOfSlowKernels = false,
                             .libraryTilings = request.wantsLibraryTilings &&
                                               request.mode == Mode::Eng});
  });
  if (failed(result))
    return llvm::createStringError(error);
  if (const report::Function &function = result->report.functions.front();
      !function.unmodelled.empty())
    return llvm::createStringError("it cannot be modelled: " +
                                   function.unmodelled.front().reason);
  answer.notes.clear();
  for (const report::Message &note : result->report.notes)
    answer.notes.push_back(note.text);
  for (const report::Kernel &kernel : result->report.functions.front().kernels)
    if (!kernel.slowCause.empty())
      answer.notes.push_back(kernel.name +
                             " is a slow kernel: " + kernel.slowCause);
  return std::move(result->report);
}

/// The module has the best candidate's tiling by now.
void Job::writeProfile(StringRef folder) {
  llvm::Expected<report::Report> profile = estimate(/*profiles=*/true);
  answer.error =
      llvm::toString(profile ? report::writeProfile(*profile, chip, folder)
                             : profile.takeError());
}

void Job::tryCandidates() {
  bool areGiven = !request.candidates.empty() && request.mode == Mode::Eng;
  KernelOp kernel = findMainKernel(*module);
  if (!kernel && (areGiven || !fixed.empty())) {
    answer.error = capture(
        [&] { return lowerModule(*module, chip, options, Stage::Fused); });
    kernel = findMainKernel(*module);
  }
  DictionaryAttr best;
  decltype(answer.notes) bestNotes;
  for (const Tiling &given :
       areGiven ? request.candidates : std::vector<Tiling>(1)) {
    Tiling tiling = given;
    tiling.insert(fixed.begin(), fixed.end());
    if (kernel)
      kernel.setTilingAttr(tiling.empty() ? nullptr
                                          : toAttribute(tiling, &context));
    llvm::Expected<report::Report> estimated = estimate();
    Answer::Candidate &candidate =
        answer.candidates.emplace_back(Answer::Candidate{given});
    if (!estimated) {
      candidate.error = llvm::toString(estimated.takeError());
      continue;
    }
    candidate.us = estimated->functions.front().getPipelineUs();
    if (answer.function.name.empty() ||
        candidate.us < answer.function.getPipelineUs()) {
      answer.function = std::move(estimated->functions.front());
      answer.topology = estimated->topology;
      bestNotes = answer.notes;
      best = kernel ? kernel.getTilingAttr() : nullptr;
    }
  }
  answer.notes = std::move(bestNotes);
  if (kernel)
    kernel.setTilingAttr(best);
  if (answer.function.name.empty())
    answer.error =
        (areGiven ? "extra_param.tuning_candidates: none is legal; the first: "
                  : "") +
        answer.candidates.front().error;
  if (!areGiven)
    answer.candidates.clear();
}

void Job::printIR() {
  llvm::raw_string_ostream os(answer.ir);
  os << "// ascend-opt --estimate-latency=\"tiling="
     << options.search.describeModes() << (request.isExact ? " exact=true" : "")
     << (request.usesHF32 ? " precision=hf32" : "") << "\"\n"
     << *module.get() << '\n';
}

Answer Job::run(StringRef profileFolder) && {
  answer.op = request.op;
  answer.mode = request.mode;
  // The bound is the same at any tiling, so it is not worth a search.
  options.search = request.mode == Mode::Theo ? SearchOptions{.vendor = true}
                                              : request.search;
  for (auto step : {&Job::build, &Job::chooseChip, &Job::tryCandidates}) {
    options.precision =
        request.usesHF32 ? Precision::HF32 : Precision::AsWritten;
    if (!problems.hasFailed() || step == &Job::build)
      (this->*step)();
  }
  answer.clockMHz = chip.clockMHz;
  for (report::Kernel &kernel : answer.function.kernels) {
    sim::Roofline &roofline = answer.rooflines.emplace_back(kernel.roofline);
    // One core of the last pair is not to be used.
    if (fixed.contains("cores"))
      roofline.vectorUs *=
          static_cast<double>(chip.getCores(CoreKind::Vector)) / fixed["cores"];
    kernel.rooflineUs = roofline.getUs();
  }
  if (!profileFolder.empty() && !problems.hasFailed())
    writeProfile(profileFolder);
  if (settings.keepsIR && !problems.hasFailed())
    printIR();
  return std::move(answer);
}

void Settings::prepareProfileFolder(std::string folder, size_t requests) {
  if (folder.empty())
    return;
  report::removeProfiles(folder, "OP_");
  getProfileFolder = [folder = std::move(folder), requests](size_t index) {
    return requests == 1 ? folder : folder + "/OP_" + std::to_string(index);
  };
}

std::vector<Answer> answerAll(ArrayRef<llvm::json::Value> requests,
                              const Settings &settings) {
  DialectRegistry registry;
  registerDialects(registry);
  std::vector<Answer> answers(requests.size());
  std::atomic<size_t> next = 0;
  Progress progress("estimating", requests.size());
  // A context for each thread keeps their diagnostics apart, and needs no
  // locks.
  auto work = [&] {
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.printOpOnDiagnostic(false);
    loadLoweringDialects(context);
    llvm::StringMap<Chip> chips;
    for (size_t index = next++; index < requests.size(); index = next++) {
      answers[index] =
          Job(requests[index], settings, context, chips)
              .run(settings.getProfileFolder ? settings.getProfileFolder(index)
                                             : "");
      progress.advance();
    }
  };
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(std::min<size_t>(
      {settings.threads, std::max<size_t>(requests.size(), 1), kMaxThreads})));
  for (size_t count =
           std::min<size_t>(pool.getMaxConcurrency(), requests.size());
       count > 0; --count)
    pool.async(work);
  pool.wait();
  return answers;
}

} // namespace mlir::ascend::request
