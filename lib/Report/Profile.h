// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The files that show where the time goes. docs/analysis.md describes them.

#ifndef ASCEND_REPORT_PROFILE_H
#define ASCEND_REPORT_PROFILE_H

#include "ascend/Report/Report.h"

namespace mlir::ascend::report {

/// Chrome's trace format, laid out as the vendor's simulator does.
void writeTrace(const Report &report, llvm::raw_ostream &os);

/// One page that needs no network.
void writeHtml(const Report &report, const Chip &chip, llvm::raw_ostream &os);

enum class ProfilerFile : uint8_t {
  OpBasicInfo,
  PipeUtilization,
  Memory,
  L2Cache
};

/// One of the files of the vendor's `msprof op`.
void writeProfilerFile(ProfilerFile file,
                       llvm::ArrayRef<const Kernel *> kernels, const Chip &chip,
                       llvm::raw_ostream &os);

/// Writes all of these, and the JSON report, into `folder`, which is created if
/// need be. Each file appears whole or not at all.
llvm::Error writeProfile(const Report &report, const Chip &chip,
                         llvm::StringRef folder);

/// Removes the profiles in the subfolders that are named `prefix` and a number.
/// Other files stay.
void removeProfiles(llvm::StringRef folder, llvm::StringRef prefix);

} // namespace mlir::ascend::report

#endif // ASCEND_REPORT_PROFILE_H
