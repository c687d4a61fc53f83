// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Bandwidth that transfers share evenly.

#ifndef ASCEND_SIM_TIMING_SHAREDLINK_H
#define ASCEND_SIM_TIMING_SHAREDLINK_H

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace mlir::ascend::sim {

/// Every transfer in flight gets the same rate. `served` counts the bytes that
/// one of them would have received since the start, so each needs only the
/// count at which it ends, however often the rate changes.
class SharedLink {
public:
  SharedLink(double bytesPerCycle, size_t maxTransfers) : rate(bytesPerCycle) {
    transfers.reserve(maxTransfers);
  }

  /// Starts `copies` equal transfers that end together.
  void start(double now, uint32_t owner, double bytes, int copies) {
    if (sharers)
      served += (now - updated) * rate / sharers;
    updated = now;
    sharers += copies;
    transfers.push_back({served + bytes, owner, copies});
    std::push_heap(transfers.begin(), transfers.end());
  }

  double getNextEnd() const {
    if (transfers.empty())
      return std::numeric_limits<double>::infinity();
    return updated +
           std::max(0.0, transfers.front().end - served) * sharers / rate;
  }

  /// Ends the transfer that getNextEnd is about, and returns its owner.
  uint32_t finishNext() {
    updated = getNextEnd();
    std::pop_heap(transfers.begin(), transfers.end());
    Transfer transfer = transfers.back();
    transfers.pop_back();
    sharers -= transfer.copies;
    served = sharers ? std::max(served, transfer.end) : 0;
    return transfer.owner;
  }

private:
  struct Transfer {
    double end;
    uint32_t owner;
    int copies;
    bool operator<(const Transfer &other) const {
      return end != other.end ? end > other.end : owner > other.owner;
    }
  };

  double rate, served = 0, updated = 0;
  int sharers = 0;
  std::vector<Transfer> transfers;
};

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_SHAREDLINK_H
