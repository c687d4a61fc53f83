// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Sizes a language model from its Hugging Face configuration.

#include "Llm/Sizing.h"
#include "Program.h"
#include "Report/Profile.h"
#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Support/Spelling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace mlir::ascend;
using namespace mlir::ascend::llm;
using namespace llvm;
using report::toPrintable;

static constexpr size_t kMaxDeployments = 1024;
static constexpr int64_t kMaxCount = 1 << 24;
static constexpr StringLiteral kUsualTokens = "1024";

namespace {
struct CommandLine {
  cl::OptionCategory own{"ascend-llm options; those marked , take lists"};
  /// A list is read here, so that its errors are ours.
  struct Text : cl::opt<std::string> {
    Text(StringRef name, StringRef value, StringRef help,
         cl::OptionCategory &own)
        : cl::opt<std::string>(name, cl::value_desc(value), cl::desc(help),
                               cl::cat(own)) {}
    StringRef valueOr(StringRef fallback) const {
      return getNumOccurrences() ? StringRef(getValue()) : fallback;
    }
  };

  cl::opt<std::string> config{cl::Positional, cl::desc("CONFIG.json"),
                              cl::cat(own)};
  Text soc{"soc-type", "SOC,", "The chip, or the path of a chip file", own},
      batch{"batch", "N,", "The sequences of one data-parallel replica", own},
      prompt{"prompt", "N,", "Time a prefill of so many tokens a sequence",
             own},
      context{"context", "N,", "Time a decode step with so many tokens cached",
              own},
      tp{"tp", "N,", "The cards that share each matrix", own},
      dp{"dp", "N,", "The replicas; by default as many as --ep needs", own},
      ep{"ep", "N,", "The cards that share the experts", own},
      quant{"quant", "Q,", "none, w8a8, w8a16 or w4a16", own},
      kvType{"kv-dtype", "T,", "auto, which is the model's type, or int8", own},
      type{"dtype", "T", "bf16, f16 or f32, in place of the model's type", own},
      sampling{"sampling", "S", "greedy, temperature (the default) or top-p",
               own},
      topology{"topology", "NAME",
               "The links between cards, or the path of a topology file", own},
      output{"output", "OUT", "Where the JSON goes; a name in .csv gives CSV",
             own},
      profileDir{"profile-dir", "DIR",
                 "Write report.html and sizing.csv into this folder", own};
  cl::opt<double> capacity{
      "capacity",
      cl::desc("The room for a card's expert rows, over an even share"),
      cl::value_desc("X"), cl::init(1), cl::cat(own)};
  cl::opt<bool> emitIR{"emit-mlir",
                       cl::desc("Write the programs instead of their times"),
                       cl::cat(own)};
  cl::opt<unsigned> jobs{
      "jobs", cl::desc("Threads to use; by default one for each core"),
      cl::value_desc("N"), cl::cat(own)};
  cl::alias s{"s", cl::desc("--soc-type"), cl::aliasopt(soc), cl::NotHidden},
      o{"o", cl::desc("--output"), cl::aliasopt(output), cl::NotHidden};
};

using Setter = std::function<Error(Sizing &, StringRef)>;
} // namespace

static Expected<size_t> parseChoice(StringRef option, StringRef text,
                                    ArrayRef<StringRef> choices) {
  const auto *found = find(choices, text.lower());
  if (found == choices.end())
    return makeError("--{0} is '{1}', but must be one of {2}", option, text,
                     join(choices, ", "));
  return found - choices.begin();
}

template <typename Member>
static Setter setCount(StringRef option, Member Deployment::*member,
                       int64_t least = 1) {
  return [=](Sizing &sizing, StringRef text) -> Error {
    int64_t count = 0;
    if (text.getAsInteger(10, count) || count < least || count > kMaxCount)
      return makeError(
          "--{0} has '{1}', but takes whole numbers from {2} to {3}", option,
          text, least, kMaxCount);
    sizing.deployment.*member = count;
    return Error::success();
  };
}

template <typename Member>
static Setter setChoice(StringRef option, Member Deployment::*member,
                        ArrayRef<StringRef> choices) {
  return [=](Sizing &sizing, StringRef text) -> Error {
    Expected<size_t> choice = parseChoice(option, text, choices);
    if (choice)
      sizing.deployment.*member = static_cast<Member>(*choice);
    return choice.takeError();
  };
}

static Error setChip(Sizing &sizing, StringRef name) {
  sizing.deployment.soc = name;
  return Chip::load(name).moveInto(sizing.chip);
}

/// Every combination of the lists' values; the last list's change fastest.
static Expected<std::vector<Sizing>> combine(const CommandLine &line,
                                             const Model &model) {
  static constexpr StringRef kvTypes[] = {"auto", "int8"};
  Setter setCache = setChoice("kv-dtype", &Deployment::hasInt8Cache, kvTypes);
  bool hasBoth =
      !line.prompt.getNumOccurrences() && !line.context.getNumOccurrences();
  std::vector<std::pair<StringRef, Setter>> lists = {
      {line.soc.valueOr(Chip::kDefaultName), setChip},
      {line.quant.valueOr("none"),
       setChoice("quant", &Deployment::quantization, kQuantizationNames)},
      {line.kvType.valueOr("auto"),
       [&](Sizing &sizing, StringRef text) {
         return setCache(sizing, text == getName(model.element) ? "auto"
                                 : text == "i8"                 ? "int8"
                                                                : text);
       }},
      {line.sampling.valueOr("temperature"),
       setChoice("sampling", &Deployment::sampling, kSamplingNames)},
      {line.tp.valueOr("1"), setCount("tp", &Deployment::tp)},
      {line.dp.valueOr("1"), setCount("dp", &Deployment::dp)},
      {line.ep.valueOr("1"), setCount("ep", &Deployment::ep)}};
  if (hasBoth || line.prompt.getNumOccurrences())
    lists.emplace_back(line.prompt.valueOr(kUsualTokens),
                       setCount("prompt", &Deployment::prompt));
  if (hasBoth || line.context.getNumOccurrences())
    lists.emplace_back(line.context.valueOr(kUsualTokens),
                       setCount("context", &Deployment::context, 0));
  lists.emplace_back(line.batch.valueOr("1"),
                     setCount("batch", &Deployment::batch));
  if (StringRef(line.sampling).contains(','))
    return makeError("--sampling takes one value");

  std::vector<Sizing> sizings = {
      {{.capacity = line.capacity, .topology = line.topology}}};
  for (const auto &[list, set] : lists) {
    if (sizings.size() * (list.count(',') + 1) > kMaxDeployments)
      return makeError("the lists make more than {0} combinations",
                       kMaxDeployments);
    for (const Sizing &start : std::exchange(sizings, {}))
      for (StringRef item : split(list, ','))
        if (Error error = set(sizings.emplace_back(start), item.trim()))
          return error;
  }
  if (!line.dp.getNumOccurrences())
    for (Sizing &sizing : sizings)
      sizing.deployment.dp =
          ceilDiv(sizing.deployment.ep, sizing.deployment.tp);
  return sizings;
}

static Expected<Model> loadModel(const CommandLine &line) {
  if (line.config.empty())
    return makeError("name a model's config.json or its folder, as in: "
                     "ascend-llm {0} -s 910B1",
                     "config.json");
  Expected<Model> model = Model::load(line.config);
  if (!model)
    return model;
  if (!model->quantizationKey.empty() && !line.quant.getNumOccurrences())
    return makeError(
        "{0}: {1} is not read; say with --quant which of {2} is served",
        line.config.getValue(), model->quantizationKey,
        join(ArrayRef(kQuantizationNames), ", "));
  if (line.type.getNumOccurrences()) {
    Expected<size_t> choice =
        parseChoice("dtype", line.type, {"bf16", "f16", "f32"});
    if (!choice)
      return choice.takeError();
    model->element = Model::kElements[*choice];
  }
  return model;
}

static Error write(const Twine &path,
                   function_ref<void(raw_ostream &)> writer) {
  Error error = writeOutputFile(path.str(), writer);
  return error ? makeError("cannot write {0}", toString(std::move(error)))
               : Error::success();
}

static Error writeFolder(const Model &model, ArrayRef<Sizing> sizings,
                         const std::string &folder) {
  if (std::error_code failure = sys::fs::create_directories(folder))
    return makeError("cannot write {0}: {1}", folder, failure.message());
  for (const Step &step : sizings.front().steps)
    if (sizings.size() == 1)
      if (Error error = report::writeProfile(step.report, sizings.front().chip,
                                             folder + "/" + step.getName()))
        return error;
  if (Error error = write(folder + "/sizing.csv",
                          [&](raw_ostream &os) { writeCsv(sizings, os); }))
    return error;
  return write(folder + "/report.html",
               [&](raw_ostream &os) { writeHtml(model, sizings, os); });
}

static Error writeResults(const Model &model, ArrayRef<Sizing> sizings,
                          const CommandLine &line) {
  if (line.emitIR)
    return write(line.output.valueOr("-"), [&](raw_ostream &os) {
      ListSeparator separator("// -----\n");
      for (const Sizing &sizing : sizings)
        for (const Step &step : sizing.steps)
          if (sizing.error.empty())
            os << separator << step.ir;
    });
  if (!line.profileDir.empty())
    if (Error error = writeFolder(model, sizings, expandHome(line.profileDir)))
      return error;
  if (!line.output.empty())
    if (Error error = write(line.output, [&](raw_ostream &os) {
          StringRef(line.output).ends_with_insensitive(".csv")
              ? writeCsv(sizings, os)
              : writeJson(model, sizings, os);
        }))
      return error;
  writeTable(model, sizings, line.output == "-" ? errs() : outs());
  return Error::success();
}

/// Returns whether every deployment has its figures.
static Expected<bool> run(const CommandLine &line) {
  Expected<Model> model = loadModel(line);
  if (!model)
    return model.takeError();
  Expected<std::vector<Sizing>> sizings = combine(line, *model);
  if (!sizings)
    return sizings.takeError();
  size(*model, *sizings,
       {.onlyPrints = line.emitIR,
        .profiles = !line.profileDir.empty() && sizings->size() == 1,
        .threads = line.jobs});
  if (sizings->size() == 1 && !sizings->front().error.empty())
    return makeError("{0}", sizings->front().error);
  StringSet<> said;
  bool hasFailed = false;
  for (const Sizing &sizing : *sizings) {
    for (const std::string &warning : sizing.warnings)
      if (said.insert(warning).second)
        WithColor::warning() << toPrintable(warning) << '\n';
    if (!sizing.error.empty() && said.insert(sizing.error).second)
      WithColor::error() << toPrintable(sizing.error) << '\n';
    hasFailed |= !sizing.error.empty();
  }
  if (Error error = writeResults(*model, *sizings, line))
    return error;
  return !hasFailed;
}

int main(int argc, char **argv) {
  Program program(argc, argv);
  CommandLine line;
  cl::HideUnrelatedOptions(line.own);
  cl::ParseCommandLineOptions(argc, argv,
                              "Estimates a language model's prefill, decoding "
                              "and memory on Ascend NPUs\n");
  return finish(run(line));
}
