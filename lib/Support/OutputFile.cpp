// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the files that users ask for.

#include "OutputFile.h"
#include "Paths.h"
#include "Spelling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace mlir::ascend {

using Writer = function_ref<void(raw_ostream &)>;

/// A stream that is destroyed with an error ends the process, so this takes the
/// error away.
static std::error_code writeAll(raw_fd_ostream &os, Writer write) {
  write(os);
  os.flush();
  std::error_code failure = os.error();
  os.clear_error();
  return failure;
}

static std::error_code writeInPlace(StringRef path, Writer write) {
  std::error_code failure;
  raw_fd_ostream os(path, failure, sys::fs::OF_Append);
  return failure ? failure : writeAll(os, write);
}

static std::error_code replace(StringRef path, Writer write) {
  SmallString<128> target;
  if (sys::fs::real_path(path, target))
    target = path;
  // Not a TempFile: that takes each % of the user's path for a wildcard, and
  // installs signal handlers.
  std::string scratch = formatv("{0}.{1}.tmp", target, get_threadid());
  int descriptor;
  std::error_code failure =
      sys::fs::openFileForWrite(scratch, descriptor, sys::fs::CD_CreateNew);
  if (failure)
    return failure;
  {
    raw_fd_ostream os(descriptor, /*shouldClose=*/false);
    failure = writeAll(os, write);
  }
  if (std::error_code closing =
          sys::Process::SafelyCloseFileDescriptor(descriptor);
      !failure)
    failure = closing ? closing : sys::fs::rename(scratch, target);
  if (failure)
    std::ignore = sys::fs::remove(scratch);
  return failure;
}

Error writeOutputFile(StringRef given, Writer write) {
  std::string expanded = expandHome(given);
  StringRef path = expanded;
  if (path != "-" && isInputFile(path))
    return makeError("{0}: it is also an input; choose another name", path);
  // These name a stream, even where that goes to a file.
  bool isStream = path == "/dev/stdout" || path == "/dev/stderr" ||
                  path.starts_with("/dev/fd/");
  sys::fs::file_status status;
  isStream |= !sys::fs::status(path, status) && sys::fs::is_other(status);
  std::error_code failure = path == "-" ? writeAll(outs(), write)
                            : isStream  ? writeInPlace(path, write)
                                        : replace(path, write);
  return failure ? makeError("{0}: {1}", path, failure.message())
                 : Error::success();
}

} // namespace mlir::ascend
