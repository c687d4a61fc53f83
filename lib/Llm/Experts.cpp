// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A mixture of experts: routing, dispatch among cards, and grouped products.

#include "Decoder.h"

namespace mlir::ascend::llm {

using request::OperatorBuilder;
using request::Scalar;
using request::Scalars;

static constexpr StringLiteral kRouter = "mlp.gate",
                               kDispatch = "mlp.experts.dispatch",
                               kCombine = "mlp.experts.combine";

/// The rows of each of `experts`, if each is drawn `draws` times with the
/// given chance. Few draws leave most experts idle, whose weights are not read.
static llvm::json::Array expectLoads(int64_t rows, int64_t experts,
                                     double chance, double draws) {
  int64_t busy = std::clamp<int64_t>(
      std::lround(experts * (1 - std::pow(1 - chance, draws))), 1,
      std::min(rows, experts));
  Shape loads(experts);
  for (int64_t index : llvm::seq(busy))
    loads[index * experts / busy] = rows / busy + (index < rows % busy);
  return llvm::json::Array(loads);
}

Results Decoder::sort(StringRef step, Value x) {
  // The chip sorts floats, and they hold every index exactly.
  if (x && !getElementTypeOrSelf(x).isF32())
    x = graph.apply(step, "Cast", {x}, {}, types.getF32Type());
  return graph.applyAll(step, "Sort", {x});
}

Decoder::Choice Decoder::route(Value x) {
  const Experts &experts = model.experts;
  Value logits = project(kRouter, x, experts.count, false, Weights::Plain);
  Input bias = experts.isBiased
                   ? graph.weight(kRouter + ".e_score_correction_bias",
                                  {experts.count}, types.getF32Type())
                   : Input();
  Results top = experts.normalizes
                    ? graph.applyAll(kRouter, "MoeGatingTopK", {logits, bias},
                                     {{"k", experts.chosen},
                                      {"norm_type", int{experts.isBiased}},
                                      {"group_count", experts.groups},
                                      {"k_group", experts.chosenGroups},
                                      {"routed_scaling_factor", experts.scale}})
                    : graph.applyAll(kRouter, "MoeGatingTopKSoftmax", {logits},
                                     {{"k", experts.chosen}});
  return {top[0], top[1]};
}

/// For each of `groups` of `size` experts, the rows in it and before it.
Value Decoder::countUpTo(Value experts, int64_t groups, int64_t size,
                         Type type) {
  return graph.compute(kDispatch, {experts}, [&](OperatorBuilder &op) {
    Value all = op.broadcast(op.take(0), {groups, getRows(experts)});
    Value isWithin = op.computeF32(all, [&](Scalars v) {
      return v[0].toF32() <
             (request::getLoopIndex(*v[0].builder, 0).toF32() + 1) *
                 static_cast<double>(size);
    });
    return op.reshape(op.cast(op.reduce(isWithin, 1, Reduction::Add), type),
                      groups);
  });
}

Value Decoder::multiplyGroups(StringRef name, Value x, Value ends,
                              int64_t columns) {
  int64_t own = model.experts.count / deployment.ep, k = getWidth(x);
  SmallVector<Input> inputs = {x};
  if (deployment.quantization == Quantization::None)
    inputs.push_back(
        graph.weight(name + ".weight", {own, k, columns}, element));
  else
    inputs.append(getQuantizedWeights(name, own, k, columns));
  if (deployment.quantization == Quantization::W8A8) {
    Results narrow =
        graph.applyAll((name + ".quantize").str(), "DynamicQuant", {x});
    inputs.front() = narrow[0];
    inputs.push_back(narrow[1]);
  }
  inputs.push_back(ends);
  // Padding is routed like tokens.
  double draws =
      static_cast<double>(rows) * deployment.getRanks() / deployment.tp;
  return graph.apply(
      name, "GroupedMatmul", inputs,
      {{"group_list", expectLoads(getRows(x), own,
                                  static_cast<double>(model.experts.chosen) /
                                      model.experts.count,
                                  draws)}},
      element);
}

std::pair<Value, Value> Decoder::applyExperts(Value x, Value experts,
                                              int64_t repeats) {
  int64_t width =
      model.experts.intermediate * deployment.ep / deployment.getRanks();
  Value order = sort(kDispatch, experts)[1], sources = order;
  if (repeats > 1)
    sources = graph.compute(kDispatch, {order}, [&](OperatorBuilder &op) {
      return op.compute(op.take(0), op.getI32Type(), [&](Scalars v) {
        return floorDiv(v[0], static_cast<double>(repeats));
      });
    });
  Value ends = countUpTo(experts, model.experts.count / deployment.ep, 1,
                         types.getI64Type());
  Value both = multiplyGroups("mlp.experts.gate_up_proj",
                              graph.apply(kDispatch, "Gather", {x, sources}),
                              ends, 2 * width);
  Value results = multiplyGroups(
      "mlp.experts.down_proj",
      graph.apply("mlp.experts.act_fn", "Swiglu", {both}), ends, model.hidden);
  return {results, sort(kCombine, order)[1]};
}

/// For each token, the weighted sum of the rows at its places.
Value Decoder::combine(Value results, Value places, Value weights) {
  Shape choices = {getRows(weights), model.experts.chosen};
  Value chosen = graph.apply(kCombine, "Gather",
                             {results, graph.reshape(places, choices)});
  return graph.compute(kCombine, {chosen, weights}, [&](OperatorBuilder &op) {
    Value terms = op.computeF32(
        {op.take(0), op.take(op.inputs[1], {choices[0], choices[1], 1})},
        [](Scalars v) { return v[0].toF32() * v[1].toF32(); });
    return op.reshape(op.cast(op.reduce(terms, 1, Reduction::Add), element),
                      {choices[0], model.hidden});
  });
}

Value Decoder::mixOwnExperts(Value x) {
  Choice choice = route(x);
  auto [results, places] = applyExperts(
      x, graph.reshape(choice.experts, getRows(x) * model.experts.chosen),
      model.experts.chosen);
  return combine(results, places, choice.weights);
}

/// Sizes are static, so a card sends each other one `room` rows: those of its
/// picks, in the experts' order, from the first for that card on. Picks beyond
/// that are dropped, and rows beyond the picks are never read back.
Value Decoder::mixRemoteExperts(Value x) {
  int64_t ep = deployment.ep, own = model.experts.count / ep,
          chosen = model.experts.chosen, picks = getRows(x) * chosen,
          room =
              std::ceil(std::min<double>(deployment.capacity, ep) * picks / ep);
  Type i32 = types.getI32Type();
  Choice choice = route(x);
  Value experts = graph.reshape(choice.experts, picks);
  Results sorted = sort(kDispatch, experts);
  Value starts = graph.apply(
      kDispatch, "Pad",
      {slice(kDispatch, countUpTo(experts, ep, own, i32), 0, ep - 1)},
      {{"paddings", llvm::json::Array{1, 0}}});
  Value sent = graph.compute(kDispatch, {starts}, [&](OperatorBuilder &op) {
    return op.compute(op.broadcast(op.take(op.inputs[0], {ep, 1}), {ep, room}),
                      i32, [&](Scalars v) {
                        return min(v[0] +
                                       request::getLoopIndex(*v[0].builder, 1),
                                   static_cast<double>(picks - 1));
                      });
  });
  auto lookUp = [&](Value table, Value places,
                    OperatorBuilder::Formula formula) {
    Value found = graph.apply(kDispatch, "Gather", {table, places});
    return graph.compute(kDispatch, {found}, [&](OperatorBuilder &op) {
      return op.compute(op.take(0), i32, formula);
    });
  };
  Value sources = lookUp(sorted[1], sent, [&](Scalars v) {
    return floorDiv(v[0], static_cast<double>(chosen));
  });
  Value targets = lookUp(sorted[0], sent, [&](Scalars v) {
    Scalar local = v[0].to(i32) - request::getLoopIndex(*v[0].builder, 0) *
                                      static_cast<double>(own);
    return min(max(local, 0), static_cast<double>(own - 1));
  });
  Value arrived = communicate(
      kDispatch, "AllToAll",
      graph.apply(kDispatch, "Gather", {x, graph.reshape(sources, ep * room)}),
      ep);
  auto [results, places] = applyExperts(
      arrived,
      communicate(kDispatch, "AllToAll", graph.reshape(targets, ep * room), ep),
      1);
  Value returned =
      communicate(kCombine, "AllToAll",
                  graph.apply(kCombine, "Gather", {results, places}), ep);

  Value cards = graph.compute(kCombine, {experts}, [&](OperatorBuilder &op) {
    return op.compute(op.take(0), i32, [&](Scalars v) {
      return floorDiv(v[0], static_cast<double>(own));
    });
  });
  request::Operator locate{
      "Locate", 4,
      [&](OperatorBuilder &op) -> Results {
        Value seat = op.compute({op.take(0), op.take(1)}, i32,
                                [](Scalars v) { return v[0] - v[1]; });
        auto last = static_cast<double>(room - 1);
        return {op.compute({seat, op.take(2)}, i32,
                           [&](Scalars v) {
                             return min(v[0], last) + v[1] * (last + 1);
                           }),
                op.compute(
                    {seat, op.take(op.inputs[3], picks)}, element,
                    [&](Scalars v) { return select(v[0] <= last, v[1], 0); })};
      },
      2};
  Results located =
      graph.applyAll(kCombine, locate,
                     {sort(kCombine, sorted[1])[1],
                      graph.apply(kCombine, "Gather", {starts, cards}), cards,
                      choice.weights});
  return combine(returned, located[0],
                 graph.reshape(located[1], {getRows(x), chosen}));
}

Value Decoder::mixExperts(Value x) {
  constexpr StringLiteral step = "mlp";
  int64_t ep = deployment.ep, ways = deployment.getRanks() / ep,
          sharedWidth = model.experts.shared * model.experts.intermediate;
  Value all = ep == 1 || sharedWidth ? gatherRows(step, x) : nullptr;
  Value shared = sharedWidth
                     ? feedForward("mlp.shared_experts", all, sharedWidth)
                     : nullptr;
  auto add = [&](Value a, Value b) {
    return sharedWidth ? graph.apply(step, "Add", {a, b}) : a;
  };
  if (ep == 1)
    return sumParts(step, add(mixOwnExperts(all), shared));
  // Cards that lie `ep` apart hold parts of the same experts.
  Value routed = communicate(
      step, "ReduceScatter",
      mixRemoteExperts(communicate(step, "AllGather", x, ways, ep)), ways, ep);
  return add(routed, sharedWidth ? sumParts(step, shared) : nullptr);
}

} // namespace mlir::ascend::llm
