// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs several ranks in turn, and computes their collectives.

#include "Network.h"
#include "llvm/Support/thread.h"

namespace mlir::ascend {

void Network::passTurn() {
  auto canGoOn = [&](const Rank &rank) {
    return !rank.isDone &&
           (hasFailed || !rank.awaited || !messages[*rank.awaited].empty());
  };
  auto next = llvm::find_if(ranks, canGoOn);
  if (auto stuck =
          llvm::find_if(ranks, [](const Rank &rank) { return !rank.isDone; });
      next == ranks.end() && stuck != ranks.end()) {
    auto [from, to, isSend] = *stuck->awaited;
    InFlightDiagnostic error =
        emitError(stuck->waitingOp->getLoc())
        << "deadlock: rank " << to << " waits here for rank " << from
        << ", which " << (ranks[from].isDone ? "has finished" : "waits too")
        << "; all ranks of a group must run the same collectives in the same "
           "order, and each receive needs a send";
    if (!ranks[from].isDone)
      error.attachNote(ranks[from].waitingOp->getLoc())
          << "rank " << from << " waits here";
    hasFailed = true;
    next = stuck;
  }
  std::lock_guard lock(mutex);
  turn = next - ranks.begin();
  turnChanged.notify_all();
}

void Network::awaitTurn(int64_t rank) {
  std::unique_lock lock(mutex);
  turnChanged.wait(lock, [&] { return turn == rank; });
}

LogicalResult Network::run(function_ref<LogicalResult(int64_t)> body) {
  std::deque<llvm::thread> threads;
  for (int64_t rank : llvm::seq(std::ssize(ranks))) {
    threads.emplace_back([this, body, rank] {
      awaitTurn(rank);
      if (!hasFailed && failed(body(rank)))
        hasFailed = true;
      ranks[rank].isDone = true;
      passTurn();
    });
  }
  for (llvm::thread &thread : threads)
    thread.join();
  for (const auto &[channel, left] : messages)
    if (!hasFailed && !left.empty())
      return emitError(left.front().op->getLoc())
             << "rank " << std::get<1>(channel) << " never takes what rank "
             << std::get<0>(channel) << " sends it here";
  return failure(hasFailed);
}

void Network::post(CollectiveOpInterface op, int64_t from, int64_t to,
                   std::shared_ptr<const Array> data) {
  messages[{from, to, op.findPeer() != nullptr}].push_back(
      {op, std::move(data)});
}

std::shared_ptr<const Array> Network::take(CollectiveOpInterface op,
                                           int64_t from, int64_t to,
                                           ArrayRef<int64_t> shape) {
  Channel channel{from, to, op.findPeer() != nullptr};
  if (messages[channel].empty() && !hasFailed) {
    ranks[to] = {false, channel, op};
    passTurn();
    awaitTurn(to);
    ranks[to] = {};
  }
  if (hasFailed)
    return nullptr;
  Message message = std::move(messages[channel].front());
  messages[channel].pop_front();
  if ((op.findPeer() || (message.op->getName() == op->getName() &&
                         message.op->getPropertiesAsAttribute() ==
                             op->getPropertiesAsAttribute())) &&
      message.data->getShape() == shape &&
      message.data->getElementType() == getElementTypeOrSelf(op.getWritten()))
    return message.data;
  emitError(op->getLoc())
          .append("rank ", to,
                  " meets another collective, or another type, on rank ", from)
          .attachNote(message.op->getLoc())
      << "rank " << from << " runs this";
  hasFailed = true;
  return nullptr;
}

/// Floats are summed in the order of the ranks, and rounded once.
static Array reduce(ArrayRef<Array> terms, Reduction kind) {
  Array result = terms.front();
  auto combine = [&](auto get) {
    auto value = get(terms.front());
    for (const Array &term : terms.drop_front()) {
      auto next = get(term);
      if constexpr (std::is_integral_v<decltype(value)>)
        value = kind == Reduction::Add
                    ? static_cast<int64_t>(static_cast<uint64_t>(value) + next)
                : kind == Reduction::Max ? std::max(value, next)
                                         : std::min(value, next);
      else
        value = kind == Reduction::Add || std::isnan(next) ? value + next
                : kind == Reduction::Max ? std::max(value, next)
                                         : std::min(value, next);
    }
    return value;
  };
  for (int64_t index = 0; index < result.size(); ++index) {
    if (isa<FloatType>(result.getElementType()))
      result.set(index,
                 combine([&](const Array &term) { return term.get(index); }));
    else
      result.setInteger(index, combine([&](const Array &term) {
                          return term.getInteger(index);
                        }));
  }
  return result;
}

namespace {
/// Along which axes a collective cuts and joins its inputs, and how it sums.
struct Exchange {
  std::optional<uint64_t> split, concat;
  std::optional<Reduction> reduction;
};
} // namespace

static Exchange describeExchange(Operation *op) {
  return TypeSwitch<Operation *, Exchange>(op)
      .Case([](AllReduceOp all) {
        return Exchange{.reduction = all.getReduction()};
      })
      .Case([](AllGatherOp gather) {
        return Exchange{.concat = gather.getAxis()};
      })
      .Case([](ReduceScatterOp scatter) {
        return Exchange{.split = scatter.getAxis(),
                        .reduction = scatter.getReduction()};
      })
      .Case([](AllToAllOp all) {
        return Exchange{all.getSplitAxis(), all.getConcatAxis()};
      })
      .Default(Exchange());
}

FailureOr<std::optional<Array>>
Network::communicate(CollectiveOpInterface op, int64_t rank,
                     const std::optional<Array> &input,
                     std::optional<int64_t> peer) {
  int64_t size = op.getRanks(), stride = op.getStride(),
          place = rank / stride % size;
  auto getRank = [&](int64_t other) { return rank + (other - place) * stride; };
  auto own = input ? std::make_shared<const Array>(*input) : nullptr;
  if (op.getKind() == CollectiveKind::Send) {
    post(op, rank, getRank(*peer), own);
    return std::optional<Array>();
  }
  if (op.getKind() == CollectiveKind::Receive) {
    std::shared_ptr<const Array> data =
        take(op, getRank(*peer), rank, getShape(op.getWritten()));
    if (!data)
      return failure();
    return std::optional(*data);
  }

  // Each rank gets all inputs, and takes from them the part that is meant for
  // it.
  auto [split, concat, reduction] = describeExchange(op);
  SmallVector<int64_t> sizes(input->getShape()), offsets(sizes.size());
  if (split)
    offsets[*split] = place * (sizes[*split] /= size);
  for (int64_t other = 0; other < size; ++other)
    post(op, rank, getRank(other), own);
  std::vector<Array> parts;
  for (int64_t other = 0; other < size; ++other) {
    std::shared_ptr<const Array> data =
        take(op, getRank(other), rank, input->getShape());
    if (!data)
      return failure();
    parts.push_back(data->slice(offsets, sizes));
  }

  if (!concat)
    return std::optional(
        reduction ? reduce(parts, *reduction)
                  : parts[cast<BroadcastOp>(op.getOperation()).getRoot()]);
  llvm::Expected<Array> joined = Array::create(op.getWritten().getType());
  if (!joined)
    return emitError(op->getLoc(), llvm::toString(joined.takeError()));
  llvm::fill(offsets, 0);
  for (const Array &part : parts) {
    joined->insert(offsets, part);
    offsets[*concat] += sizes[*concat];
  }
  return std::optional(std::move(*joined));
}

} // namespace mlir::ascend
