// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shows on a terminal how far long work has come.

#include "Progress.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <condition_variable>
#include <thread>

namespace mlir::ascend {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

static constexpr llvm::StringLiteral kEraseLine = "\r\033[K";

namespace {
/// A thread of its own writes the line, so that no work has to stop for it.
struct Line {
  void refreshUntilDone();

  bool isEnabled = false;
  std::mutex mutex;
  std::condition_variable ended;
  std::vector<const Progress *> pieces;
  std::thread writer;
};
} // namespace

static Line &getLine() {
  // It is never destroyed, since a program may exit while the thread runs.
  static auto *line = new Line;
  return *line;
}

void Line::refreshUntilDone() {
  Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex);
  bool isShown = false;
  while (!ended.wait_for(lock, isShown ? 200ms : 1000ms,
                         [&] { return pieces.empty(); })) {
    std::string text = pieces.front()->describe();
    if (pieces.size() > 1)
      text += ", " + pieces.back()->describe();
    // The cursor goes back to the start, where a warning overwrites the line.
    llvm::errs() << llvm::formatv("{0}{1} ({2} s)\r", kEraseLine, text,
                                  (Clock::now() - start) / 1s)
                        .str();
    isShown = true;
  }
  if (isShown)
    llvm::errs() << kEraseLine;
}

void showProgressOnTerminal() {
  getLine().isEnabled = llvm::errs().is_displayed();
}

Progress::Progress(llvm::StringLiteral activity, size_t total)
    : activity(activity), total(total) {
  Line &line = getLine();
  if (!line.isEnabled)
    return;
  std::lock_guard lock(line.mutex);
  line.pieces.push_back(this);
  if (!line.writer.joinable())
    line.writer = std::thread(&Line::refreshUntilDone, &line);
}

Progress::~Progress() {
  Line &line = getLine();
  if (!line.isEnabled)
    return;
  std::unique_lock lock(line.mutex);
  llvm::erase(line.pieces, this);
  if (!line.pieces.empty())
    return;
  std::thread writer = std::move(line.writer);
  lock.unlock();
  line.ended.notify_all();
  writer.join();
}

std::string Progress::describe() const {
  if (total)
    return llvm::formatv("{0}: {1} of {2}", activity, done.load(), total);
  return done ? llvm::formatv("{0}: {1}", activity, done.load()).str()
              : activity.str();
}

} // namespace mlir::ascend
