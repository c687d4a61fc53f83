// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operators between cards. Shapes are those of one rank.

#include "Operators.h"

namespace mlir::ascend::request {

static Results createCollective(OperatorBuilder &b, CollectiveKind kind,
                                Type type, int64_t ranks, int64_t stride) {
  using enum CollectiveKind;
  const Operand &operand = b.inputs.front();
  auto getReduction = [&] {
    return static_cast<Reduction>(
        b.parameters.get("reduction").getChoice({"sum", "max", "min"}, 0));
  };
  auto getPeer = [&] { return arith::ConstantIndexOp::create(b, ranks - 1); };

  switch (kind) {
  case AllReduce:
    return {AllReduceOp::create(b, type, b.take(operand), nullptr,
                                getReduction(), ranks, stride)
                .getResult()};
  case AllGather:
    return {
        AllGatherOp::create(b, type, b.take(operand), nullptr, 0, ranks, stride)
            .getResult()};
  case ReduceScatter:
    return {ReduceScatterOp::create(b, type, b.take(operand), nullptr,
                                    getReduction(), 0, ranks, stride)
                .getResult()};
  case AllToAll:
    return {AllToAllOp::create(b, type, b.take(operand), nullptr, 0, 0, ranks,
                               stride)
                .getResult()};
  case Broadcast:
    return {
        BroadcastOp::create(b, type, b.take(operand), nullptr, 0, ranks, stride)
            .getResult()};
  case Send:
    SendOp::create(b, b.take(operand), getPeer(), ranks, stride);
    return {};
  case Receive:
    return {ReceiveOp::create(b, type, getPeer(), nullptr, ranks, stride)
                .getResult()};
  }
  llvm_unreachable("every kind is handled");
}

static Results buildCollective(OperatorBuilder &b, CollectiveKind kind) {
  using enum CollectiveKind;
  b.isOneKernel = false;
  b.request.topology = b.parameters.get("topology").getText();
  Field group = b.parameters.get({"ranks", "rank_size", "world_size"});
  if (!group && kind != Send && kind != Receive)
    return b.fail(
        "extra_param.ranks",
        "it is missing; give the number of cards, as in \"ranks\": 8");
  int64_t ranks = group.getInteger(1, AscendDialect::kMaxRanks, 2),
          stride = b.parameters.get("stride").getInteger(
              1, AscendDialect::kMaxRanks / ranks, 1);
  const Operand &operand = b.inputs.front();
  if (!b.checkRank(operand, 1))
    return {};

  Shape shape = operand.shape;
  if ((kind == ReduceScatter || kind == AllToAll) && shape[0] % ranks)
    return b.fail(operand.field,
                  "its first size is {0}, which {1} ranks do not divide",
                  shape[0], ranks);
  shape[0] = kind == AllGather       ? shape[0] * ranks
             : kind == ReduceScatter ? shape[0] / ranks
                                     : shape[0];
  if (!checkSize(shape, operand.field, b.problems) || b.hasFailed())
    return {};
  Type type = RankedTensorType::get(shape, operand.element);
  return createCollective(b, kind, type, ranks, stride);
}

Operators getCollectiveOperators() {
  using enum CollectiveKind;
  Operators operators;
  for (auto [names, kind] :
       {std::pair("AllReduce HcomAllReduce HcclAllReduce", AllReduce),
        {"AllGather HcomAllGather HcclAllGather", AllGather},
        {"ReduceScatter HcomReduceScatter HcclReduceScatter", ReduceScatter},
        {"AllToAll HcomAllToAll HcclAllToAll", AllToAll},
        {"Broadcast HcomBroadcast HcclBroadcast", Broadcast},
        {"Send HcomSend HcclSend", Send},
        {"Receive Recv HcomReceive HcclRecv", Receive}})
    operators.push_back(
        {names, 1,
         [kind](OperatorBuilder &b) { return buildCollective(b, kind); },
         kind != Send});
  return operators;
}

} // namespace mlir::ascend::request
