// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The C API, in the manner of MLIR's. docs/embedding.md describes it.
//
// A function that takes a module reports through the diagnostic handlers of its
// context. Text comes in pieces through a callback, and need not end in a zero.

#ifndef ASCEND_C_ASCEND_H
#define ASCEND_C_ASCEND_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Ascend, ascend);

/// Adds this dialect and all of upstream's, with their extensions.
MLIR_CAPI_EXPORTED void ascendRegisterAllDialects(MlirDialectRegistry registry);
/// Makes `estimate-latency` and the other passes known to pass pipelines.
MLIR_CAPI_EXPORTED void ascendRegisterPasses(void);
MLIR_CAPI_EXPORTED MlirStringRef ascendGetVersion(void);
/// Calls `callback` once with the name of each built-in chip.
MLIR_CAPI_EXPORTED void ascendListChips(MlirStringCallback callback,
                                        void *userData);

/// Parses text or bytecode, whose locations get the file name `name`. Gives a
/// null module on an error.
MLIR_CAPI_EXPORTED MlirModule ascendModuleParse(MlirContext context,
                                                MlirStringRef source,
                                                MlirStringRef name);

/// An option of `--estimate-latency`, with its value as it is typed there. One
/// that a function does not take is an error.
typedef struct {
  MlirStringRef key, value;
} AscendOption;

/// Lowers `module` in place. The option `stage` may end that early: at
/// `import`, `assign-layouts`, `fuse` or `tile`.
MLIR_CAPI_EXPORTED MlirLogicalResult ascendLower(MlirModule module,
                                                 intptr_t numOptions,
                                                 const AscendOption *options);

//===----------------------------------------------------------------------===//
// Estimates
//===----------------------------------------------------------------------===//

/// It refers to the ops of its module, which must outlive it and stay as they
/// are.
typedef struct {
  void *ptr;
} AscendEstimate;

/// What an op costs in one call of its function, or a function's totals.
typedef struct {
  MlirOperation op;
  double pipelineUs, rooflineUs;
  /// The name of a pipe. It is never freed.
  MlirStringRef bound;
  /// Of an op: its kernel's place in its function's report.
  int64_t kernel;
  /// Of a function: the ops that its totals leave out.
  intptr_t numUnmodelled;
} AscendLatency;

typedef enum {
  AscendFormatJson,
  AscendFormatTable,
  AscendFormatHtml,
  AscendFormatTrace
} AscendFormat;

/// Changes nothing in `module`, and gives a null estimate on an error. With
/// `profile` set to `true`, it records the timelines and the cores' figures of
/// a profile.
MLIR_CAPI_EXPORTED AscendEstimate ascendEstimateCreate(
    MlirModule module, intptr_t numOptions, const AscendOption *options);
MLIR_CAPI_EXPORTED void ascendEstimateDestroy(AscendEstimate estimate);
static inline bool ascendEstimateIsNull(AscendEstimate estimate) {
  return !estimate.ptr;
}

MLIR_CAPI_EXPORTED intptr_t
ascendEstimateGetNumFunctions(AscendEstimate estimate);
MLIR_CAPI_EXPORTED AscendLatency
ascendEstimateGetFunction(AscendEstimate estimate, intptr_t position);
/// The ops that cost something.
MLIR_CAPI_EXPORTED intptr_t ascendEstimateGetNumOps(AscendEstimate estimate);
MLIR_CAPI_EXPORTED AscendLatency ascendEstimateGetOp(AscendEstimate estimate,
                                                     intptr_t position);

/// Sets the `ascend.latency` attributes in the module.
MLIR_CAPI_EXPORTED void ascendEstimateAnnotate(AscendEstimate estimate);
MLIR_CAPI_EXPORTED void ascendEstimatePrint(AscendEstimate estimate,
                                            AscendFormat format,
                                            MlirStringCallback callback,
                                            void *userData);
/// Writes what `profile-dir` does. The estimate must have been made with
/// `profile`.
MLIR_CAPI_EXPORTED MlirLogicalResult
ascendEstimateWriteProfile(AscendEstimate estimate, MlirStringRef folder);

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

/// Does what `ascend-run` does, and takes its options too. Each input holds the
/// bytes of an `.npy` file. `onOutput` gets those of each output in one piece,
/// and `onText` what the program would print.
MLIR_CAPI_EXPORTED MlirLogicalResult ascendRun(
    MlirModule module, intptr_t numOptions, const AscendOption *options,
    intptr_t numInputs, const MlirStringRef *inputs,
    MlirStringCallback onOutput, MlirStringCallback onText, void *userData);

//===----------------------------------------------------------------------===//
// Functions without a context. If one fails, `callback` gets the error instead.
//===----------------------------------------------------------------------===//

/// Any number of threads may ask one at once.
typedef struct {
  void *ptr;
} AscendCostModel;

/// Gives a null model on an error.
MLIR_CAPI_EXPORTED AscendCostModel
ascendCostModelCreate(intptr_t numOptions, const AscendOption *options,
                      MlirStringCallback callback, void *userData);
MLIR_CAPI_EXPORTED void ascendCostModelDestroy(AscendCostModel model);
static inline bool ascendCostModelIsNull(AscendCostModel model) {
  return !model.ptr;
}

/// One choice of a tiling, such as `tm`.
typedef struct {
  MlirStringRef key;
  int64_t value;
} AscendTilingChoice;

/// What `op` would cost by itself, at a tiling that keeps `choices`.
MLIR_CAPI_EXPORTED MlirLogicalResult ascendCostModelQuery(
    AscendCostModel model, MlirOperation op, intptr_t numChoices,
    const AscendTilingChoice *choices, AscendLatency *latency,
    MlirStringCallback callback, void *userData);

/// Does what `ascend-model` does, from JSON to JSON. Takes `soc`, `topology`,
/// `jobs` and `profile-dir`.
MLIR_CAPI_EXPORTED MlirLogicalResult ascendAnswerRequests(
    MlirStringRef requests, intptr_t numOptions, const AscendOption *options,
    MlirStringCallback callback, void *userData);

/// Does what `ascend-compare` does, on the text of two reports.
MLIR_CAPI_EXPORTED MlirLogicalResult
ascendCompareReports(MlirStringRef before, MlirStringRef after, bool asJson,
                     MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // ASCEND_C_ASCEND_H
