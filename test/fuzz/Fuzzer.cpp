// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What libFuzzer calls. `--target=NAME` says which kind of input it makes up.

#include "Analysis/Check/ScheduleChecker.h"
#include "Execution/Data/Array.h"
#include "Llm/Sizing.h"
#include "Passes/Parse.h"
#include "Report/Compare.h"
#include "Report/Profile.h"
#include "Requests/Profiles/Profile.h"
#include "Support/OutputFile.h"
#include "Support/TextFile.h"
#include "Translate/HIVM/HIVM.h"
#include "ascend/Conversion/Lowering.h"
#include "ascend/Passes/Estimate.h"
#include "ascend/Passes/Passes.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::ascend;
using llvm::expectedToStdOptional;

static constexpr StringLiteral kModel = R"(
func.func @model(%a: tensor<?x96xf32>, %b: tensor<96x80xf32>) -> tensor<48x80xf32> {
  %zero = arith.constant dense<0.0> : tensor<48x80xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x96xf32>, tensor<96x80xf32>)
                     outs(%zero : tensor<48x80xf32>) -> tensor<48x80xf32>
  %e = math.exp %c : tensor<48x80xf32>
  return %e : tensor<48x80xf32>
})";

static constexpr StringLiteral kCollectives = R"(
func.func @cards(%x: tensor<64x64xf16>) -> tensor<4x64xf16> {
  %y = ascend.reduce_scatter add %x axis 0 ranks 16 : tensor<64x64xf16> -> tensor<4x64xf16>
  return %y : tensor<4x64xf16>
})";

static void require(bool holds, const char *what) {
  if (!holds)
    llvm::report_fatal_error(Twine("expected: ") + what);
}

namespace {
/// A fresh context, since one keeps every type that it has seen.
struct Session {
  Session() {
    static const DialectRegistry registry = [] {
      DialectRegistry all;
      registerDialects(all);
      return all;
    }();
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([](Diagnostic &) {});
  }
  OwningOpRef<ModuleOp> parse(StringRef text) {
    return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text), context);
  }
  MLIRContext context{MLIRContext::Threading::DISABLED};
};

/// For the readers that take a path.
struct ScratchFile {
  explicit ScratchFile(StringRef text) {
    require(!llvm::sys::fs::createTemporaryFile("ascend-fuzz", "json", path),
            "a scratch file");
    remover.setFile(path);
    llvm::cantFail(writeOutputFile(path, [&](raw_ostream &os) { os << text; }));
  }
  SmallString<64> path;
  llvm::FileRemover remover;
};
} // namespace

/// Both generations get their turn, and an input always the same one.
static Chip chooseChip(StringRef text) {
  static const Chip chips[] = {llvm::cantFail(Chip::load("910B1")),
                               llvm::cantFail(Chip::load("950PR"))};
  return chips[text.size() % 2];
}

static void requireJson(function_ref<void(raw_ostream &)> write) {
  std::string text;
  llvm::raw_string_ostream os(text);
  write(os);
  require(!llvm::errorToBool(llvm::json::parse(text).takeError()),
          "valid JSON, with no NaN");
}

static void estimate(ModuleOp module, const Chip &chip,
                     const LoweringOptions &options,
                     const TimingOptions &timing) {
  loadLoweringDialects(*module.getContext());
  FailureOr<Estimate> result = estimateLatency(module, chip, options, timing);
  if (failed(result))
    return;
  annotate(module, *result);
  for (const report::Function &function : result->report.functions)
    require(std::isfinite(function.getPipelineUs()) &&
                function.getRooflineUs() >= 0 &&
                function.getRooflineUs() <=
                    function.getPipelineUs() * (1 + 1e-9),
            "a finite time, with the Roofline below it");
  requireJson([&](raw_ostream &os) { writeJson(result->report, os); });
  requireJson([&](raw_ostream &os) { writeTrace(result->report, os); });
  writeTable(result->report, llvm::nulls());
}

static void fuzzRequests(StringRef text) {
  if (auto requests =
          expectedToStdOptional(request::parseRequests(text, "input"))) {
    std::vector<request::Answer> answers =
        request::answerAll(*requests, {.threads = 1});
    requireJson([&](raw_ostream &os) { writeAnswers(answers, os); });
  }
}

static void fuzzProfile(StringRef bytes) {
  std::string text =
      llvm::cantFail(readTextFile(ScratchFile(bytes).path, /*maxMebibytes=*/1));
  if (auto profile = expectedToStdOptional(
          request::parseProfile(text, "input", /*kvLength=*/0, /*ranks=*/0))) {
    estimateProfile(*profile, {.threads = 1});
    requireJson([&](raw_ostream &os) { writeProfileJson(*profile, os); });
    writeProfileCsv(*profile, llvm::nulls());
    writeProfileTable(*profile, llvm::nulls());
  }
}

static void fuzzLlm(StringRef text) {
  auto model = expectedToStdOptional(llm::Model::load(ScratchFile(text).path));
  if (!model)
    return;
  Chip chip = chooseChip(text);
  llm::Sizing sizing{{.soc = chip.name,
                      .batch = 2,
                      .context = 5,
                      .tp = 1 + std::ssize(text) / 2 % 2},
                     chip};
  llm::size(*model, sizing, {.threads = 1});
  requireJson([&](raw_ostream &os) { writeJson(*model, sizing, os); });
  writeCsv(sizing, llvm::nulls());
  writeHtml(*model, sizing, llvm::nulls());
}

static void fuzzHivm(StringRef text) {
  Session session;
  OwningOpRef<ModuleOp> module =
      importHivm(*llvm::MemoryBuffer::getMemBufferCopy(text), {.grid = "4"},
                 session.context);
  if (!module)
    return;
  require(succeeded(verify(*module)), "what is imported verifies");
  estimate(*module, chooseChip(""), {}, {});
}

static void fuzzChip(StringRef text) {
  if (auto chip = expectedToStdOptional(Chip::load(ScratchFile(text).path)))
    estimate(*Session().parse(kModel), *chip, {.shapes = {{0, {48, 96}}}},
             {.advice = true});
}

static void fuzzTopology(StringRef text) {
  ScratchFile file(text);
  estimate(*Session().parse(kCollectives), chooseChip(text), {},
           {.topology = std::string(file.path)});
}

/// One option on each line, in the order of LoweringOptions::Text.
static void fuzzOptions(StringRef text) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  lines.resize(6);
  LoweringOptions options;
  if (!llvm::errorToBool(options.parse(
          {lines[0], lines[1], lines[2], lines[3], lines[4], lines[5]})) &&
      !lines[3].contains("exhaustive"))
    estimate(*Session().parse(kModel), chooseChip(text), options, {});
}

static void fuzzNpy(StringRef bytes) {
  static Session session;
  Builder types(&session.context);
  for (Type element : {Type(types.getF16Type()), Type(types.getI1Type()),
                       Type(types.getI8Type()), Type(types.getI64Type())})
    for (const SmallVector<int64_t> &shape :
         {SmallVector<int64_t>{2, 3}, {}, {0}})
      if (auto array = expectedToStdOptional(
              parseNpy(bytes, RankedTensorType::get(shape, element))))
        printNpy(*array, llvm::nulls());
}

static void fuzzReport(StringRef text) {
  auto [before, after] = text.split("\n---\n");
  if (!llvm::errorToBool(
          report::compareReports({"before", before}, {"after", after},
                                 /*asJson=*/false, llvm::nulls())))
    requireJson([&, before = before, after = after](raw_ostream &os) {
      llvm::cantFail(report::compareReports(
          {"before", before}, {"after", after}, /*asJson=*/true, os));
    });
}

static void fuzzSyntax(StringRef text) {
  Session session;
  OwningOpRef<ModuleOp> module = session.parse(text);
  if (!module)
    return;
  std::string printed;
  llvm::raw_string_ostream os(printed);
  module->print(os);
  require(static_cast<bool>(session.parse(printed)), "what is printed parses");
}

/// Whatever verifies is a program that the passes have to take.
static void fuzzPasses(StringRef text) {
  Session session;
  OwningOpRef<ModuleOp> module = session.parse(text);
  if (!module)
    return;
  Chip chip = chooseChip(text);
  estimate(*module, chip, {},
           {.advice = true, .profile = text.size() % 3 == 0});
  PassManager passes(&session.context);
  passes.addPass(createAscendMultiBufferPass({chip.name}));
  passes.addPass(createAscendPlanMemoryPass({chip.name}));
  passes.addPass(createAscendInsertSyncPass({chip.name}));
  passes.addPass(createAscendVerifySchedulePass({chip.name}));
  std::ignore = passes.run(*module);
}

static constexpr std::pair<StringLiteral, void (*)(StringRef)> kTargets[] = {
    {"requests", fuzzRequests}, {"profile", fuzzProfile},
    {"chip", fuzzChip},         {"topology", fuzzTopology},
    {"options", fuzzOptions},   {"npy", fuzzNpy},
    {"report", fuzzReport},     {"syntax", fuzzSyntax},
    {"passes", fuzzPasses},     {"llm", fuzzLlm},
    {"hivm", fuzzHivm}};
static void (*target)(StringRef);

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef argument : ArrayRef(*argv, *argc))
    for (auto [name, function] : kTargets)
      target = argument == "--target=" + name.str() ? function : target;
  if (target)
    return 0;
  llvm::errs() << "give --target=NAME, with one of: "
               << llvm::join(llvm::make_first_range(kTargets), " ") << '\n';
  std::exit(2);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  target(llvm::toStringRef(ArrayRef(data, size)));
  return 0;
}
