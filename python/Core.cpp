// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The extension module `ascend_mlir._core`. ascend_mlir/_core.pyi describes it.

#include "ascend-c/Ascend.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/Diagnostics.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <mutex>

namespace nb = nanobind;
using namespace nb::literals;

namespace {
/// Text from a user's file, which need not be UTF-8.
struct Text {
  std::string bytes;
};
} // namespace

template <>
struct nb::detail::type_caster<Text> {
  NB_TYPE_CASTER(Text, const_name("str"))
  // NOLINTNEXTLINE(readability-identifier-naming): nanobind's name.
  static handle from_cpp(const Text &text, rv_policy, cleanup_list *) noexcept {
    return PyUnicode_DecodeUTF8(text.bytes.data(), text.bytes.size(),
                                "replace");
  }
};

namespace {
using Options = std::map<std::string, std::string>;
/// Severity, location and message.
using Diagnostics = std::vector<std::tuple<std::string, Text, Text>>;

struct Failure {
  Diagnostics diagnostics;
};

MlirStringRef toRef(const std::string &text) {
  return {text.data(), text.size()};
}
MlirStringRef toRef(const nb::bytes &data) {
  return {data.c_str(), data.size()};
}

void append(MlirStringRef piece, void *text) {
  static_cast<Text *>(text)->bytes.append(piece.data, piece.length);
}

/// Calls a function of the C API whose last parameters are a callback and its
/// data.
template <typename Function, typename... Args>
Text print(Function function, Args... args) {
  Text text;
  function(args..., append, &text);
  return text;
}

/// The same for one that gives the callback its error.
template <typename Function, typename... Args>
Text printOrFail(Function function, Args... args) {
  Text text;
  if (mlirLogicalResultIsFailure(function(args..., append, &text)))
    throw Failure{{{"error", {}, text}}};
  return text;
}

std::vector<AscendOption> toList(const Options &options) {
  std::vector<AscendOption> list;
  for (const auto &[key, value] : options)
    list.push_back({toRef(key), toRef(value)});
  return list;
}

/// Such as "model.mlir:3:8"; empty for a whole file.
Text describe(MlirLocation location) {
  if (mlirLocationIsAName(location) &&
      !mlirLocationEqual(
          mlirLocationNameGetChildLoc(location),
          mlirLocationUnknownGet(mlirLocationGetContext(location))))
    return describe(mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location))
    return describe(mlirLocationCallSiteGetCallee(location));
  Text text = print(mlirLocationPrint, location);
  // Printed as loc("file":3:8), also where it only stands for such a location.
  if (size_t quote = text.bytes.rfind("\":");
      mlirLocationIsAFileLineColRange(location)) {
    MlirStringRef file =
        mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    text.bytes = std::string(file.data, file.length) +
                 text.bytes.substr(quote + 1, text.bytes.size() - quote - 2);
  } else if (text.bytes.starts_with("loc(\"") &&
             text.bytes.find('"', 5) == quote) {
    text.bytes = text.bytes.substr(5, quote - 5) +
                 text.bytes.substr(quote + 1, text.bytes.size() - quote - 2);
  }
  if (text.bytes.ends_with(":0:0") || text.bytes == "loc(unknown)")
    return {};
  return text;
}

/// A context of its own, so that calls from several threads share nothing.
class Context {
public:
  Context() {
    MlirDialectRegistry registry = mlirDialectRegistryCreate();
    ascendRegisterAllDialects(registry);
    context =
        mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/true);
    mlirDialectRegistryDestroy(registry);
    // Their ops are reported as not modelled.
    mlirContextSetAllowUnregisteredDialects(context, true);
    mlirContextAttachDiagnosticHandler(context, collect, &diagnostics, nullptr);
  }
  Context(const Context &) = delete;
  ~Context() {
    if (!mlirModuleIsNull(module))
      mlirModuleDestroy(module);
    mlirContextDestroy(context);
  }

  void parse(MlirStringRef source, const std::string &name) {
    module = ascendModuleParse(context, source, toRef(name));
    check(!mlirModuleIsNull(module));
  }
  void check(bool succeeded) const {
    if (!succeeded)
      throw Failure{diagnostics};
  }
  Text printModule() const {
    return print(mlirOperationPrint, mlirModuleGetOperation(module));
  }

  MlirModule module = {nullptr};
  Diagnostics diagnostics;

private:
  static MlirLogicalResult collect(MlirDiagnostic diagnostic, void *list) {
    // In the order of MlirDiagnosticSeverity.
    constexpr const char *severities[] = {"error", "warning", "note", "remark"};
    static_cast<Diagnostics *>(list)->emplace_back(
        severities[mlirDiagnosticGetSeverity(diagnostic)],
        describe(mlirDiagnosticGetLocation(diagnostic)),
        print(mlirDiagnosticPrint, diagnostic));
    for (intptr_t index = 0; index < mlirDiagnosticGetNumNotes(diagnostic);
         ++index)
      collect(mlirDiagnosticGetNote(diagnostic, index), list);
    return mlirLogicalResultSuccess();
  }

  MlirContext context;
};

class Estimate {
public:
  Estimate(MlirStringRef source, const std::string &name,
           const Options &options) {
    context.parse(source, name);
    std::vector<AscendOption> list = toList(options);
    estimate =
        ascendEstimateCreate(context.module, std::ssize(list), list.data());
    context.check(!ascendEstimateIsNull(estimate));
    ascendEstimateAnnotate(estimate);
    diagnostics = std::exchange(context.diagnostics, {});
  }
  ~Estimate() { ascendEstimateDestroy(estimate); }

  template <AscendFormat Format>
  Text format() const {
    return print(ascendEstimatePrint, estimate, Format);
  }
  Text getAnnotated() const { return context.printModule(); }

  void writeProfile(const std::string &folder) {
    std::lock_guard lock(mutex);
    context.diagnostics.clear();
    context.check(mlirLogicalResultIsSuccess(
        ascendEstimateWriteProfile(estimate, toRef(folder))));
  }

  auto getOps() const {
    std::vector<
        std::tuple<Text, Text, Text, double, double, Text, int64_t, Text>>
        ops;
    auto toText = [](MlirStringRef text) {
      return Text{{text.data, text.length}};
    };
    auto getName = [&](MlirOperation op) {
      return toText(mlirIdentifierStr(mlirOperationGetName(op)));
    };
    for (intptr_t index = 0; index < ascendEstimateGetNumOps(estimate);
         ++index) {
      AscendLatency latency = ascendEstimateGetOp(estimate, index);
      MlirOperation function = latency.op;
      while (getName(function).bytes != "func.func")
        function = mlirOperationGetParentOperation(function);
      MlirLocation location = mlirOperationGetLocation(latency.op);
      Text place = describe(location);
      ops.emplace_back(
          toText(mlirStringAttrGetValue(mlirOperationGetAttributeByName(
              function, mlirStringRefCreateFromCString("sym_name")))),
          getName(latency.op), place.bytes.empty() ? Text{"unknown"} : place,
          latency.pipelineUs, latency.rooflineUs, toText(latency.bound),
          latency.kernel, print(mlirLocationPrint, location));
    }
    return ops;
  }

  Diagnostics diagnostics;

private:
  Context context;
  AscendEstimate estimate;
  std::mutex mutex;
};

std::unique_ptr<Estimate> estimate(const nb::bytes &source,
                                   const std::string &name,
                                   const Options &options) {
  MlirStringRef data = toRef(source);
  nb::gil_scoped_release release;
  return std::make_unique<Estimate>(data, name, options);
}

std::pair<Text, Diagnostics> lower(const nb::bytes &source,
                                   const std::string &name,
                                   const Options &options) {
  MlirStringRef data = toRef(source);
  nb::gil_scoped_release release;
  Context context;
  context.parse(data, name);
  std::vector<AscendOption> list = toList(options);
  context.check(mlirLogicalResultIsSuccess(
      ascendLower(context.module, std::ssize(list), list.data())));
  return {context.printModule(), context.diagnostics};
}

nb::tuple run(const nb::bytes &source, const std::string &name,
              const Options &options, const std::vector<nb::bytes> &inputs) {
  struct Results {
    std::vector<std::string> outputs;
    Text text;
    Diagnostics diagnostics;
  } results;
  MlirStringRef data = toRef(source);
  std::vector<MlirStringRef> files;
  for (const nb::bytes &input : inputs)
    files.push_back(toRef(input));
  {
    nb::gil_scoped_release release;
    Context context;
    context.parse(data, name);
    std::vector<AscendOption> list = toList(options);
    MlirLogicalResult result = ascendRun(
        context.module, std::ssize(list), list.data(), std::ssize(files),
        files.data(),
        [](MlirStringRef file, void *own) {
          static_cast<Results *>(own)->outputs.emplace_back(file.data,
                                                            file.length);
        },
        [](MlirStringRef piece, void *own) {
          append(piece, &static_cast<Results *>(own)->text);
        },
        &results);
    // A mismatch is told in the text.
    if (mlirLogicalResultIsFailure(result) && !results.text.bytes.empty())
      context.diagnostics.emplace_back("error", Text(), results.text);
    context.check(mlirLogicalResultIsSuccess(result));
    results.diagnostics = std::move(context.diagnostics);
  }
  nb::list outputs;
  for (const std::string &file : results.outputs)
    outputs.append(nb::bytes(file.data(), file.size()));
  return nb::make_tuple(outputs, results.text, results.diagnostics);
}

Text answer(const std::string &requests, const Options &options) {
  std::vector<AscendOption> list = toList(options);
  return printOrFail(ascendAnswerRequests, toRef(requests), std::ssize(list),
                     list.data());
}

std::vector<std::string> listChips() {
  std::vector<std::string> names;
  ascendListChips(
      [](MlirStringRef name, void *all) {
        static_cast<std::vector<std::string> *>(all)->emplace_back(name.data,
                                                                   name.length);
      },
      &names);
  return names;
}
} // namespace

NB_MODULE(_core, module) {
  PyObject *failure =
      PyErr_NewException("ascend_mlir._core.Failure", nullptr, nullptr);
  module.attr("Failure") = nb::steal(failure);
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Failure &caught) {
          PyErr_SetObject(static_cast<PyObject *>(type),
                          nb::cast(caught.diagnostics).ptr());
        }
      },
      failure);

  nb::call_guard<nb::gil_scoped_release> withoutGil;
  nb::class_<Estimate>(module, "Estimate")
      .def_ro("diagnostics", &Estimate::diagnostics)
      .def("json", &Estimate::format<AscendFormatJson>, withoutGil)
      .def("table", &Estimate::format<AscendFormatTable>, withoutGil)
      .def("html", &Estimate::format<AscendFormatHtml>, withoutGil)
      .def("write_profile", &Estimate::writeProfile, "folder"_a, withoutGil)
      .def("annotated", &Estimate::getAnnotated, withoutGil)
      .def("ops", &Estimate::getOps, withoutGil);

  module.def("version", [] {
    return std::string(ascendGetVersion().data, ascendGetVersion().length);
  });
  module.def("estimate", estimate, "source"_a, "name"_a, "options"_a);
  module.def("lower", lower, "source"_a, "name"_a, "options"_a);
  module.def("run", run, "source"_a, "name"_a, "options"_a, "inputs"_a);
  module.def("answer", answer, "requests"_a, "options"_a, withoutGil);
  module.def(
      "compare",
      [](const std::string &before, const std::string &after, bool asJson) {
        return printOrFail(ascendCompareReports, toRef(before), toRef(after),
                           asJson);
      },
      "before"_a, "after"_a, "as_json"_a, withoutGil);
  module.def("chips", listChips);
}
