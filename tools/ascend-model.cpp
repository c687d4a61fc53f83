// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates operator requests in msOpModeling's format, and profiles.

#include "Program.h"
#include "Report/Profile.h"
#include "Requests/Profiles/Profile.h"
#include "Support/OutputFile.h"
#include "Support/Spelling.h"
#include "Support/TextFile.h"
#include "Target/ChipParameters.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::ascend;
using namespace mlir::ascend::request;
using llvm::Error;
using llvm::Expected;
using llvm::WithColor;
using report::toPrintable;
namespace cl = llvm::cl;

namespace {
struct CommandLine {
  cl::OptionCategory own{"ascend-model options"};
  cl::list<std::string> words{cl::Positional,
                              cl::desc("[theo|eng] [list|chip]"), cl::cat(own)};
  cl::opt<std::string> input{
      "input", cl::desc("Requests in JSON, or a profiler's CSV; - is stdin"),
      cl::value_desc("IN"), cl::cat(own)};
  cl::opt<std::string> soc{"soc-type",
                           cl::desc("The chip, or the path of a chip file"),
                           cl::value_desc("SOC"), cl::cat(own)};
  cl::opt<std::string> output{
      "output",
      cl::desc(
          "Where the result goes; for a profile, a name in .csv gives CSV"),
      cl::value_desc("OUT"), cl::init("-"), cl::cat(own)};
  cl::opt<bool> verbose{"verbose", cl::desc("Say more on stderr"),
                        cl::cat(own)};
  cl::alias i{"i", cl::desc("--input"), cl::aliasopt(input), cl::NotHidden},
      s{"s", cl::desc("--soc-type"), cl::aliasopt(soc), cl::NotHidden},
      o{"o", cl::desc("--output"), cl::aliasopt(output), cl::NotHidden},
      v{"v", cl::desc("--verbose"), cl::aliasopt(verbose), cl::NotHidden};
  cl::opt<bool> emitIR{
      "emit-mlir", cl::desc("Write each request's IR instead of its result"),
      cl::cat(own)};
  cl::opt<std::string> profileDir{
      "profile-dir",
      cl::desc("Write traces, profiler files and report.html into this folder"),
      cl::value_desc("DIR"), cl::cat(own)};
  cl::opt<std::string> topology{
      "topology",
      cl::desc("The links between cards, or the path of a topology file"),
      cl::value_desc("NAME"), cl::cat(own)};
  cl::opt<unsigned> kvLength{
      "kv-len",
      cl::desc("The KV length of a profile's attention, which the file lacks"),
      cl::value_desc("N"), cl::cat(own)};
  cl::opt<unsigned> ranks{
      "ranks",
      cl::desc("The cards of a profile's all-reduces, which the file lacks"),
      cl::value_desc("N"), cl::cat(own)};
  cl::opt<unsigned> jobs{
      "jobs", cl::desc("Threads to use; by default one for each core"),
      cl::value_desc("N"), cl::cat(own)};
};

} // namespace

static Error write(StringRef path, function_ref<void(raw_ostream &)> writer) {
  Error error = writeOutputFile(path, writer);
  return error ? makeError("cannot write the result to {0}",
                           toString(std::move(error)))
               : Error::success();
}

static void writeIR(ArrayRef<std::pair<std::string, const Answer *>> answers,
                    raw_ostream &os) {
  llvm::ListSeparator separator("// -----\n");
  for (const auto &[name, answer] : answers)
    if (answer->error.empty())
      os << separator << "// " << toPrintable(name) << '\n' << answer->ir;
}

/// Returns whether all requests were answered.
static Expected<bool> runRequests(StringRef text, const CommandLine &line,
                                  Settings settings) {
  Expected<std::vector<llvm::json::Value>> requests =
      parseRequests(text, line.input);
  if (!requests)
    return requests.takeError();
  if (line.kvLength)
    WithColor::warning()
        << "--kv-len is for profiles; a request takes extra_param.kv_len\n";
  settings.prepareProfileFolder(line.profileDir, requests->size());
  std::vector<Answer> answers = answerAll(*requests, settings);
  std::vector<std::pair<std::string, const Answer *>> named;
  for (auto [index, answer] : llvm::enumerate(answers)) {
    std::string name = llvm::formatv(
        "OP_{0}{1}", index,
        answer.op.empty() ? "" : " (" + answer.op.substr(0, 100) + ")");
    named.emplace_back(name, &answer);
    for (const std::string &warning :
         llvm::concat<std::string>(answer.warnings, answer.guesses))
      WithColor::warning() << toPrintable(name + ": " + warning) << '\n';
    for (const std::string &note :
         line.verbose ? answer.notes : std::vector<std::string>())
      WithColor::note() << toPrintable(name + ": " + note) << '\n';
    if (!answer.error.empty())
      WithColor::error() << toPrintable(answer.error =
                                            name + ": " + answer.error)
                         << '\n';
    else if (line.verbose)
      report::writeTable({answer.soc, {answer.function}, answer.topology},
                         llvm::errs() << name << ' ');
  }
  if (Error error = write(line.output, [&](raw_ostream &os) {
        line.emitIR ? writeIR(named, os) : writeAnswers(answers, os);
      }))
    return error;
  return llvm::all_of(
      answers, [](const Answer &answer) { return answer.error.empty(); });
}

static Expected<bool> runProfile(StringRef text, const CommandLine &line,
                                 Settings settings) {
  Expected<Profile> profile =
      parseProfile(text, line.input, line.kvLength, line.ranks);
  if (!profile)
    return profile.takeError();
  if (settings.mode == Mode::Theo)
    profile->warnings.emplace_back(
        "theo is for requests; a profile is always simulated, as with eng");
  if (!settings.chip)
    profile->warnings.push_back(llvm::formatv(
        "a profile does not name its chip, and -s names none, so {0} is taken",
        Chip::kDefaultName));

  if (!line.profileDir.empty()) {
    // Later on, this would only make each kernel unmodelled.
    std::string folder = expandHome(line.profileDir) + "/";
    if (std::error_code failure = llvm::sys::fs::create_directories(folder);
        failure || (failure = llvm::sys::fs::access(
                        folder, llvm::sys::fs::AccessMode::Write)))
      return makeError("cannot write {0}: {1}", folder, failure.message());
    report::removeProfiles(folder, "line_");
    settings.getProfileFolder = [&, folder](size_t index) {
      return folder + "line_" + std::to_string(profile->kernels[index].line);
    };
  }
  estimateProfile(*profile, settings);
  for (const std::string &warning : profile->warnings)
    WithColor::warning() << toPrintable(warning) << '\n';
  std::vector<std::pair<std::string, const Answer *>> named;
  for (const ProfiledKernel &kernel : profile->kernels)
    named.emplace_back(
        llvm::formatv("line {0} ({1})", kernel.line, kernel.type),
        &kernel.best);
  if (Error error = write(line.output, [&](raw_ostream &os) {
        if (line.emitIR)
          writeIR(named, os);
        else if (StringRef(line.output).ends_with_insensitive(".csv"))
          writeProfileCsv(*profile, os);
        else
          writeProfileJson(*profile, os);
      }))
    return error;
  llvm::outs().flush();
  writeProfileTable(*profile, llvm::errs());
  return true;
}

static Expected<bool> run(const CommandLine &line) {
  Settings settings{.soc = line.soc,
                    .keepsIR = line.emitIR,
                    .threads = line.jobs,
                    .topology = line.topology};
  bool lists = false, showsChip = false;
  for (StringRef word : line.words) {
    if (word.equals_insensitive("theo") || word.equals_insensitive("eng"))
      settings.mode = word.equals_insensitive("theo") ? Mode::Theo : Mode::Eng;
    else if (!(lists = word.equals_insensitive("list")) &&
             !(showsChip = word.equals_insensitive("chip")))
      return makeError(
          "'{0}' is not theo, eng, list or chip; name a file with -i", word);
  }
  if (!line.soc.empty())
    if (Error error = Chip::load(line.soc).moveInto(settings.chip))
      return error;
  if (showsChip) {
    writeParameters(
        settings.chip.value_or(llvm::cantFail(Chip::load(Chip::kDefaultName))),
        llvm::outs());
    return true;
  }
  if (lists) {
    for (ArrayRef<StringRef> names : listOperators())
      llvm::outs() << llvm::join(names, " ") << '\n';
    return true;
  }
  if (line.input.empty())
    return makeError(
        "name the requests or the profile, as in: ascend-model -i {0} -s 910B1",
        "in.json");
  Expected<std::string> text = readTextFile(line.input, /*maxMebibytes=*/1024);
  if (!text)
    return text.takeError();
  StringRef start = StringRef(*text).ltrim();
  bool isJson = start.starts_with('[') || start.starts_with('{') ||
                StringRef(line.input).ends_with_insensitive(".json");
  return isJson ? runRequests(*text, line, settings)
                : runProfile(*text, line, settings);
}

int main(int argc, char **argv) {
  mlir::ascend::Program program(argc, argv);
  CommandLine line;
  cl::HideUnrelatedOptions(line.own);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Estimates operators, and the kernels of a profile, on an Ascend NPU\n");
  return finish(run(line));
}
