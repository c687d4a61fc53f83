// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Schedules kernels on a compute stream and collectives on a second one.

#include "Streams.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend::sim {

static bool conflict(llvm::ArrayRef<Streams::Access> first,
                     llvm::ArrayRef<Streams::Access> second) {
  for (const Streams::Access &a : first)
    for (const Streams::Access &b : second)
      if ((a.writes || b.writes) && a.space == b.space && a.begin < b.end &&
          b.begin < a.end)
        return true;
  return false;
}

double Streams::add(Stream stream, double us, llvm::ArrayRef<Access> accesses) {
  std::deque<Task> &others = pending[1 - stream];
  auto latest = llvm::find_if(llvm::reverse(others), [&](const Task &task) {
    return conflict(task.accesses, accesses);
  });
  double start =
      std::max(ends[stream], latest == others.rend() ? 0 : latest->end);
  ends[stream] = start + us;
  while (!others.empty() && others.front().end <= ends[stream])
    others.pop_front();
  pending[stream].push_back({ends[stream], llvm::to_vector<4>(accesses)});
  return start;
}

void Streams::repeat(Ends before, double times) {
  for (auto [end, start, tasks] : llvm::zip_equal(ends, before, pending)) {
    double delay = (end - start) * times;
    for (auto task = tasks.rbegin(); task != tasks.rend() && task->end > start;
         ++task)
      task->end += delay;
    end += delay;
  }
}

} // namespace mlir::ascend::sim
