// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The attention operators, in the layouts that the vendor's take.

#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend::request {

/// The side of the mask that stands for a causal one of any size.
static constexpr int64_t kCausalMaskSide = 2048;
/// A paged cache does not show how full it is.
static constexpr int64_t kGuessedKeys = 1024;
/// Twice the heads of the widest public models. A larger size is a sequence's.
static constexpr int64_t kMostHeads = 256;

namespace {
/// B is the batch, N the heads, S the sequence and D the head's size. H is N
/// and D together, and T is B and S together.
enum class Order : uint8_t { BNSD, BSND, BSH, SBH, TND };

/// Where the vendor's signature has the operands that matter here.
struct Signature {
  size_t mask, lengths, blockTable;
};

/// A tensor as [B, N, S, D], and the order in which these are stored.
struct Heads {
  Shape sizes, order;
};

class Attention {
public:
  Attention(OperatorBuilder &op, Signature signature)
      : op(op), signature(signature), query(op.inputs[0]), key(op.inputs[1]),
        value(op.inputs[2]) {}
  Results build();

private:
  void readOrder();
  void readSequences();
  Heads split(const Operand &operand, int64_t heads) const;
  bool findHeads();
  Value take(const Operand &operand, const Heads &heads);
  Value takeMask(bool &isCausal);

  OperatorBuilder &op;
  Signature signature;
  Operand &query, &key, &value;
  Order order = Order::BNSD;
  int64_t queryHeads = 0, sequences = 1, keysEach = 0;
  Heads q, k, v;
};
} // namespace

void Attention::readOrder() {
  queryHeads = op.parameters.get({"num_heads", "head_num"})
                   .getInteger(1, kMaxParameter, 0);
  // In training, the second output is [B, N, S, 8].
  const Shape *maxima = op.findOutputShape(1);
  Shape statistics = maxima && maxima->size() == 4 ? *maxima : Shape(4);
  queryHeads = queryHeads ? queryHeads : statistics[1];
  if (query.getRank() == 3 &&
      (op.has(signature.lengths) || op.has(signature.blockTable)) &&
      !queryHeads)
    order = Order::TND;
  else if (query.getRank() == 3 && queryHeads)
    order = query.shape[0] == statistics[2] && query.shape[1] == statistics[0]
                ? Order::SBH
                : Order::BSH;
  else if (query.getRank() == 4 && query.shape[2] == queryHeads &&
           query.shape[1] != queryHeads)
    order = Order::BSND;
  Field field = op.parameters.get("input_layout");
  order = static_cast<Order>(field.getChoice(
      {"BNSD", "BSND", "BSH", "SBH", "TND"}, static_cast<size_t>(order)));
  if (!field && !queryHeads && order == Order::BNSD) {
    if (op.request.isFromProfile)
      op.problems.guess("the layout is taken to be BNSD");
    else if (query.getRank() == 4 && key.getRank() == 4 &&
             std::max(query.shape[2], key.shape[2]) <= kMostHeads)
      op.problems.guess("the layout is guessed to be BNSD, with {0} heads of "
                        "{1} queries; give extra_param.input_layout",
                        query.shape[1], query.shape[2]);
  } else if (!field && order == Order::BSH && !statistics[0] &&
             query.shape[0] > query.shape[1] && query.shape[1] > 1) {
    op.problems.guess("the layout is guessed to be BSH, with {0} sequences of "
                      "{1} queries; give extra_param.input_layout",
                      query.shape[0], query.shape[1]);
  }
  if ((order == Order::BSH || order == Order::SBH) && !queryHeads)
    op.fail("extra_param.num_heads", "it is missing, and this layout needs it");
}

/// How long the sequences are is data, which `kv_len` stands in for.
void Attention::readSequences() {
  keysEach = op.parameters.get("kv_len").getInteger(1, kMaxElements, 0);
  if (op.has(signature.blockTable)) {
    const Operand &table = op.inputs[signature.blockTable];
    if (!op.checkRank(table, 2, 2) || !op.checkRank(key, 3, 4) ||
        !op.checkRank(value, 3, 4))
      return;
    sequences = table.shape[0];
    int64_t queries = order == Order::TND && query.getRank() == 3
                          ? ceilDiv(query.shape[0], sequences)
                          : 1;
    if (!keysEach)
      op.problems.guess("the KV length is not known, and is taken to be {0}; "
                        "give it with {1}",
                        keysEach = std::max(kGuessedKeys, queries),
                        op.request.isFromProfile ? "--kv-len"
                                                 : "extra_param.kv_len");
  } else if (order == Order::TND && op.has(signature.lengths) &&
             op.inputs[signature.lengths].countElements() > 1) {
    if (keysEach)
      sequences = ceilDiv(key.shape[0], keysEach);
    else
      op.problems.guess("the {0} sequences are taken to be one, which is the "
                        "slowest case; give their length with {1}",
                        op.inputs[signature.lengths].countElements(),
                        op.request.isFromProfile ? "--kv-len"
                                                 : "extra_param.kv_len");
  }
}

Heads Attention::split(const Operand &operand, int64_t heads) const {
  Shape s = operand.shape;
  switch (order) {
  case Order::BNSD:
    s.insert(s.begin(), 4 - s.size(), 1);
    return {s, {0, 1, 2, 3}};
  case Order::BSND:
    return {{s[0], s[2], s[1], s[3]}, {0, 2, 1, 3}};
  case Order::BSH:
    return {{s[0], heads, s[1], s[2] / heads}, {0, 2, 1, 3}};
  case Order::SBH:
    return {{s[1], heads, s[0], s[2] / heads}, {2, 0, 1, 3}};
  case Order::TND:
    return {{sequences, s[1], ceilDiv(s[0], sequences), s[2]}, {0, 2, 1, 3}};
  }
  llvm_unreachable("not a layout");
}

bool Attention::findHeads() {
  bool isPaged = op.has(signature.blockTable),
       isJoined = order == Order::BSH || order == Order::SBH;
  int64_t rank = order == Order::BNSD
                     ? std::clamp<int64_t>(query.getRank(), 2, 4)
                 : order == Order::BSND ? 4
                                        : 3;
  for (const Operand *operand : {&query, &key, &value})
    if (!op.hasFailed() && (!isPaged || operand == &query))
      op.checkRank(*operand, rank, rank);
  if (!op.hasFailed() && isJoined && query.shape[2] % queryHeads)
    op.fail(query.field, "its last size, {0}, is no multiple of {1} heads",
            query.shape[2], queryHeads);
  if (op.hasFailed())
    return false;
  q = split(query, queryHeads);
  int64_t depth = q.sizes[3];
  if (isPaged) {
    // A cache is [blocks, block size, H], or has the heads apart, before or
    // after the block's size.
    auto gather = [&](const Operand &cache, int64_t heads) {
      return Heads{
          {q.sizes[0], heads, keysEach,
           cache.getRank() == 4 ? cache.shape[3] : cache.shape[2] / heads},
          {0, 2, 1, 3}};
    };
    int64_t heads = key.getRank() == 4 ? std::min(key.shape[1], key.shape[2])
                                       : ceilDiv(key.shape[2], depth);
    k = gather(key, heads);
    v = gather(value, heads);
    op.markStored(key);
    op.markStored(value);
  } else {
    int64_t heads = ceilDiv(key.shape.back(), depth);
    k = split(key, heads);
    v = split(value, heads);
    // msOpModeling's `theo` takes one head, with the key transposed.
    if (rank == 2 && (k.sizes[3] != depth || k.sizes[2] != v.sizes[2]))
      k = {{1, 1, key.shape[1], key.shape[0]}, {0, 1, 3, 2}};
  }
  if (k.sizes[0] != q.sizes[0] || q.sizes[1] % k.sizes[1] ||
      k.sizes[3] != depth || !v.sizes[3] ||
      ArrayRef(v.sizes).drop_back() != ArrayRef(k.sizes).drop_back())
    op.fail("input_shapes",
            "as [B, N, S, D], the query is {0}, the key {1} and the value {2}; "
            "B must be equal, "
            "the key must have the query's D and the value's N and S, and that "
            "N must divide the query's",
            describe(q.sizes), describe(k.sizes), describe(v.sizes));
  std::optional<ElementKind> kind = findElementKind(query.element);
  if (key.element != query.element || value.element != query.element || !kind ||
      *kind < ElementKind::F16)
    op.fail("input_precision",
            "the query, key and value must all be FLOAT16, BF16 or FLOAT");
  return checkSize({q.sizes[0], q.sizes[1], q.sizes[2], v.sizes[3]},
                   "input_shapes", op.problems) &&
         !op.hasFailed();
}

Value Attention::take(const Operand &operand, const Heads &heads) {
  Value stored = op.take(operand, applyPermutation(heads.sizes, heads.order));
  if (!stored)
    return nullptr;
  return op.reshape(
      op.transpose(stored, invertPermutationVector(heads.order)),
      {heads.sizes[0] * heads.sizes[1], heads.sizes[2], heads.sizes[3]});
}

Value Attention::takeMask(bool &isCausal) {
  // A short list of inputs has the mask last, whatever the vendor's signature.
  size_t position = op.inputs.size() == 4 ? 3 : signature.mask;
  Field field = op.parameters.get({"causal", "is_causal"});
  bool isCompressed = op.has(position) &&
                      op.inputs[position].countElements() ==
                          kCausalMaskSide * kCausalMaskSide &&
                      op.inputs[position].shape.back() == kCausalMaskSide &&
                      op.inputs[position].element.isInteger();
  isCausal = field.getFlag(isCompressed);
  if (isCausal && q.sizes[2] > k.sizes[2])
    field.fail(
        "it needs as many keys as queries at least, but there are {0} and {1}",
        k.sizes[2], q.sizes[2]);
  if (isCausal || !op.has(position))
    return nullptr;
  Operand mask = op.inputs[position];
  if (std::exchange(mask.element, query.element) != query.element)
    op.problems.guess("the mask is timed as one of {0} values to add",
                      query.element);
  Value whole = op.broadcast(op.take(mask),
                             {q.sizes[0], q.sizes[1], q.sizes[2], k.sizes[2]});
  return whole ? op.reshape(whole,
                            {q.sizes[0] * q.sizes[1], q.sizes[2], k.sizes[2]})
               : whole;
}

Results Attention::build() {
  readOrder();
  // FlashAttentionScore lists its two statistics first, and its result last.
  auto &outputs = op.request.outputs;
  if (outputs.size() == 4 && outputs[0].getRank() > 0 &&
      outputs[0].shape == outputs[1].shape)
    outputs.erase(outputs.begin(), outputs.begin() + 3);
  if (!op.checkRank(key, 2, 4))
    return {};
  readSequences();
  if (!findHeads())
    return {};
  Value queries = take(query, q), keys = take(key, k), values = take(value, v);
  bool isCausal = false;
  Value mask = takeMask(isCausal);
  auto scale = static_cast<float>(op.parameters.get({"scale", "scale_value"})
                                      .getNumber(1 / std::sqrt(q.sizes[3])));
  bool hf32 = op.parameters.get("hf32").getFlag() && query.element.isF32();
  if (op.getOutputType(query.element) != query.element)
    op.fail("output_precision[0]", "attention gives the type of its query");
  if (op.hasFailed())
    return {};
  Shape sizes = {q.sizes[0], q.sizes[1], q.sizes[2], v.sizes[3]};
  Value result = AttentionOp::create(
      op,
      RankedTensorType::get({sizes[0] * sizes[1], sizes[2], sizes[3]},
                            query.element),
      queries, keys, values, mask, APFloat(scale), isCausal, hf32);
  // Equal sequences may have a few more tokens in all than the real ones.
  if (order == Order::TND && query.shape[0] % sequences)
    op.request.outputs.clear();
  return {op.transpose(op.reshape(result, sizes), q.order)};
}

Operators getAttentionOperators() {
  auto with = [](Signature signature) {
    return
        [=](OperatorBuilder &op) { return Attention(op, signature).build(); };
  };
  constexpr size_t none = SIZE_MAX;
  return {{"FlashAttention FlashAttentionScore", 3, with({6, 8, none})},
          {"FusedInferAttentionScore", 3, with({4, 5, 14})},
          {"PromptFlashAttention", 3, with({4, none, none})}};
}

} // namespace mlir::ascend::request
