// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs several ranks in turn, and carries their messages.

#ifndef ASCEND_EXECUTION_EXECUTOR_NETWORK_H
#define ASCEND_EXECUTION_EXECUTOR_NETWORK_H

#include "Execution/Data/Array.h"
#include "ascend/Dialect/Ascend.h"

#include <condition_variable>
#include <deque>

namespace mlir::ascend {

/// Each rank has a thread, but only one runs at a time, until it has to wait.
/// So a run is deterministic, and a deadlock is seen.
class Network {
public:
  explicit Network(int64_t ranks) : ranks(ranks) {}

  /// Stops at the first rank that fails.
  LogicalResult run(function_ref<LogicalResult(int64_t rank)> body);

  /// Does `rank`'s part of a collective, and gives its result, if it has one.
  /// `input` and `peer` are given if `op` takes them.
  FailureOr<std::optional<Array>> communicate(CollectiveOpInterface op,
                                              int64_t rank,
                                              const std::optional<Array> &input,
                                              std::optional<int64_t> peer);

private:
  struct Message {
    CollectiveOpInterface op;
    std::shared_ptr<const Array> data;
  };
  /// The sender, the receiver, and whether it is for sends apart from the
  /// collectives of groups.
  using Channel = std::tuple<int64_t, int64_t, bool>;

  struct Rank {
    bool isDone = false;
    std::optional<Channel> awaited;
    Operation *waitingOp = nullptr;
  };

  void post(CollectiveOpInterface op, int64_t from, int64_t to,
            std::shared_ptr<const Array> data);
  /// Gives null after a failure.
  std::shared_ptr<const Array> take(CollectiveOpInterface op, int64_t from,
                                    int64_t to, ArrayRef<int64_t> shape);
  /// Hands the turn to the first rank that can go on.
  void passTurn();
  void awaitTurn(int64_t rank);

  std::vector<Rank> ranks;
  std::map<Channel, std::deque<Message>> messages;
  std::mutex mutex;
  std::condition_variable turnChanged;
  int64_t turn = 0;
  bool hasFailed = false;
};

} // namespace mlir::ascend

#endif // ASCEND_EXECUTION_EXECUTOR_NETWORK_H
