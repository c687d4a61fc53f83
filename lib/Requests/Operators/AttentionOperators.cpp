// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The attention operators, in the layouts that the vendor's take.

#include "Operators.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include <numeric>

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

constexpr size_t kAbsent = SIZE_MAX - 4;
/// Where the vendor's signature has the operands that matter here.
struct Signature {
  size_t mask, lengths = kAbsent, lengthCount = 2, blockTable = kAbsent;
  /// The first of a scale and an offset for keys and values together, and of
  /// both for each apart.
  size_t scales = kAbsent, ownScales = kAbsent;
  /// The rotary part of the query; the key's follows it.
  size_t rotary = kAbsent;
};
/// In all of them.
constexpr size_t kBias = 3;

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
  void readCache();
  Value take(const Operand &operand, const Heads &heads);
  Value takePages(const Operand &cache, const Heads &heads);
  Value takeKeys(size_t position, const Heads &heads);
  Value dequantize(Value stored, bool isValue);
  void appendRotaryParts(Value &queries, Value &keys);
  AttentionOp::Band readBand(bool &needsMask);
  Value takeMask(bool needsMask);
  void warnOfUnusedOperands();
  /// Whether the request has the input, which then counts as used.
  bool uses(size_t input) {
    used.insert(input);
    return op.has(input);
  }
  size_t getMaskPosition() const {
    // A short list of inputs has the mask last, unless the vendor's signature
    // has a bias just before it.
    bool isBias = signature.mask == kBias + 1 && op.has(kBias) &&
                  !op.inputs[kBias].element.isInteger();
    return op.inputs.size() == kBias + 1 && !isBias ? kBias : signature.mask;
  }

  OperatorBuilder &op;
  Signature signature;
  Operand &query, &key, &value;
  Order order = Order::BNSD;
  int64_t queryHeads = 0, sequences = 1, keysEach = 0;
  Heads q, k, v;
  /// Of the result, as [B, N, S, D]; empty if it is the query's.
  Shape outputOrder;
  Shape queryEnds, keyEnds;
  /// For a paged cache.
  int64_t pageRows = 0, cacheHeads = 0;
  bool hasHeadsOutside = false, hasKeyLengths = false;
  Value blockTable;
  std::map<size_t, Value> scales;
  std::set<size_t> used = {0, 1, 2};
};
} // namespace

void Attention::readOrder() {
  queryHeads = op.parameters.get({"num_heads", "head_num"})
                   .getInteger(1, kMaxParameter, 0);
  // In training, the second output is [B, N, S, 8].
  const Shape *maxima = op.findOutputShape(1);
  Shape statistics = maxima && maxima->size() == 4 ? *maxima : Shape(4);
  // Some profiles flatten it. Only a mask then tells S from B.
  if (maxima && maxima->size() == 1 && query.getRank() == 3) {
    constexpr int64_t copies = 8;
    bool startsWithS =
        op.has(signature.mask) && ArrayRef(op.inputs[signature.mask].shape)
                                      .take_back()
                                      .equals(query.shape[0]);
    statistics = {query.shape[startsWithS],
                  maxima->front() / (copies * query.shape[0] * query.shape[1]),
                  query.shape[!startsWithS], copies};
    statistics[0] *= startsWithS;
  }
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
  // After an underscore comes the layout of the result.
  constexpr size_t firstPair = 5;
  size_t choice =
      field.getChoice({"BNSD", "BSND", "BSH", "SBH", "TND", "BNSD_NBSD",
                       "BSND_NBSD", "BSH_NBSD", "BNSD_BSND", "TND_NTD"},
                      static_cast<size_t>(order));
  order = static_cast<Order>(choice % firstPair);
  if (choice >= firstPair)
    outputOrder = order == Order::SBH ? Shape{0, 2, 1, 3} : Shape{1, 0, 2, 3};
  if (choice >= firstPair && order == Order::SBH)
    order = Order::BNSD;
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
  Field queryField =
            op.parameters.get({"actual_seq_qlen", "actual_seq_lengths"}),
        keyField =
            op.parameters.get({"actual_seq_kvlen", "actual_seq_lengths_kv"});
  Shape queryLengths = queryField.getIntegers(0, kMaxElements),
        keyLengths = keyField.getIntegers(0, kMaxElements);
  if (order == Order::TND && !op.has(signature.blockTable) &&
      (queryField || keyField)) {
    // Each list gives the lengths of the sequences, or where each ends.
    for (auto [ends, field, operand] :
         {std::tuple(&queryEnds, queryField ? &queryField : &keyField, &query),
          {&keyEnds, keyField ? &keyField : &queryField, &key}}) {
      *ends = field->getIntegers(0, kMaxElements);
      if (llvm::sum_of(*ends) == operand->shape[0])
        std::partial_sum(ends->begin(), ends->end(), ends->begin());
      // The unused slots of a batch are empty.
      llvm::erase(*ends, 0);
      ends->erase(llvm::unique(*ends), ends->end());
      if (ends->empty() || ends->size() != queryEnds.size() ||
          ends->back() != operand->shape[0] ||
          llvm::adjacent_find(*ends, std::greater_equal<>()) != ends->end())
        field->fail("it must share {0} rows among the sequences",
                    operand->shape[0]);
    }
    return;
  }
  // The decoding operator has one list, which is the keys'.
  if (signature.lengthCount == 1 && keyLengths.empty())
    std::swap(queryLengths, keyLengths);
  if (!queryLengths.empty() && order != Order::TND)
    op.problems.warn(queryField.name, "all queries are timed, padded ones too");
  if (keysEach && order != Order::TND && !op.has(signature.blockTable) &&
      !op.request.isFromProfile)
    op.problems.warn(
        "extra_param.kv_len",
        "it applies to paged and packed keys only; give actual_seq_lengths_kv");
  if (!keyLengths.empty()) {
    keysEach = std::max<int64_t>(
        ceilDiv(llvm::sum_of(keyLengths), std::ssize(keyLengths)), 1);
    if (!llvm::all_equal(keyLengths))
      op.problems.guess(
          "each sequence is timed with the mean of the lengths, {0} keys",
          keysEach);
    hasKeyLengths = true;
  }
  if (op.has(signature.blockTable)) {
    const Operand &table = op.inputs[signature.blockTable];
    if (!op.checkRank(table, 2, 2) || !op.checkRank(key, 3, 5) ||
        !op.checkRank(value, key.getRank(), key.getRank()))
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

/// A cache is [blocks, block size, H], or has the heads apart: before the
/// block's size, or else after it. In NZ it is [blocks, N, D / 16, block size,
/// 16].
void Attention::readCache() {
  const Shape &s = key.shape;
  cacheHeads =
      op.parameters.get("num_key_value_heads").getInteger(0, kMaxParameter, 0);
  hasHeadsOutside =
      s.size() == 5 ||
      (s.size() == 4 &&
       (cacheHeads ? s[1] == cacheHeads
                   : q.sizes[1] % s[1] == 0 &&
                         (s[2] % kFractalRows == 0 || s[1] <= s[2])));
  cacheHeads =
      s.size() == 3 ? ceilDiv(s[2], q.sizes[3]) : s[hasHeadsOutside ? 1 : 2];
  pageRows = s[hasHeadsOutside ? s.size() - 2 : 1];
  if (s.size() == 5)
    op.problems.guess("a cache in NZ is timed as one in ND");
  for (auto [heads, cache] : {std::pair(&k, &key), {&v, &value}}) {
    heads->sizes = {q.sizes[0], cacheHeads, keysEach,
                    cache->countElements() / cache->shape[0] / cacheHeads /
                        pageRows};
    op.markStored(*cache);
  }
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
    readCache();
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
  Field keyHeads = op.parameters.get("num_key_value_heads");
  if (int64_t count = keyHeads.getInteger(0, kMaxParameter, 0);
      count && count != k.sizes[1])
    keyHeads.fail("it is {0}, but the key has {1} heads", count, k.sizes[1]);
  if (hasKeyLengths && keysEach > k.sizes[2])
    op.fail("extra_param.actual_seq_lengths_kv",
            "the sequences are longer than the {0} keys", k.sizes[2]);
  std::optional<ElementKind> kind = findElementKind(query.element);
  if ((key.element != query.element && !key.element.isInteger(CHAR_BIT)) ||
      value.element != key.element || !kind || *kind < ElementKind::F16)
    op.fail("input_precision",
            "the query, key and value must all be FLOAT16, BF16 or FLOAT, or "
            "else the key and the value INT8");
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

/// As [B * N, S, D], for whole pages.
Value Attention::takePages(const Operand &cache, const Heads &heads) {
  int64_t batch = heads.sizes[0], depth = heads.sizes[3],
          pages = ceilDiv(keysEach, pageRows);
  // The table and the cache are as large as the keys need them.
  Operand table = op.inputs[signature.blockTable];
  if (!table.element.isInteger(32) && !table.element.isInteger(64))
    op.fail(table.field, "a block table must be INT32 or INT64");
  if (!blockTable)
    blockTable = op.take(table, {batch, pages});
  int64_t blocks = batch * pages;
  Value stored = op.take(
      cache, hasHeadsOutside ? Shape{blocks, cacheHeads, pageRows, depth}
                             : Shape{blocks, pageRows, cacheHeads, depth});
  if (op.hasFailed())
    return nullptr;
  // Attention reads a head's part of each page where it lies. A narrow cache is
  // gathered by a kernel of its own, which moves whole pages far faster.
  bool movesPages = cache.element.isInteger() && !hasHeadsOutside;
  Value gathered = op.map(
      blockTable,
      op.getMultiDimIdentityMap(5).getSubMap({0, movesPages ? 1U : 2U}),
      movesPages ? Shape{batch, pages, pageRows, cacheHeads, depth}
                 : Shape{batch, cacheHeads, pages, pageRows, depth},
      cache.element, [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        SmallVector<Value> place = {
            arith::IndexCastOp::create(inner, inner.getIndexType(), values[0])};
        for (int64_t loop : movesPages        ? Shape{2, 3, 4}
                            : hasHeadsOutside ? Shape{1, 3, 4}
                                              : Shape{3, 1, 4})
          place.push_back(linalg::IndexOp::create(inner, loop));
        return tensor::ExtractOp::create(inner, stored, place);
      });
  if (movesPages)
    gathered = op.transpose(gathered, {0, 3, 1, 2, 4});
  return op.reshape(gathered, {batch * cacheHeads, pages * pageRows, depth});
}

/// The keys, their rotary part or the values, as far as the sequences go.
Value Attention::takeKeys(size_t position, const Heads &heads) {
  Value all = uses(signature.blockTable) ? takePages(op.inputs[position], heads)
                                         : take(op.inputs[position], heads);
  if (!all || (!pageRows && !hasKeyLengths))
    return all;
  return op.slice(all, {0, 0, 0},
                  {getShape(all)[0], std::min(keysEach, getShape(all)[1]),
                   getShape(all)[2]});
}

/// A scale has one value, or one for each channel, or for each token.
Value Attention::dequantize(Value stored, bool isValue) {
  if (!stored || !getElementTypeOrSelf(stored).isInteger())
    return stored;
  int64_t batch = k.sizes[0], heads = k.sizes[1], keys = getShape(stored)[1],
          depth = getShape(stored)[2];
  bool areApart = op.has(signature.ownScales);
  size_t first =
      areApart ? signature.ownScales + (isValue ? 2 : 0) : signature.scales;
  if (!op.has(first) && isValue)
    op.problems.guess(
        "INT8 keys and values are timed without scales, since none are given");
  SmallVector<Value> tensors = {
      op.reshape(stored, {batch, heads, keys, depth})};
  for (size_t position = first;
       position < first + 2 && uses(position) && !op.hasFailed(); ++position) {
    int64_t copies = areApart ? 1 : 2,
            count = op.inputs[position].countElements() / copies;
    Shape each = count <= 1               ? Shape{1, 1, 1, 1}
                 : count == heads * depth ? Shape{1, heads, 1, depth}
                 : count == heads         ? Shape{1, heads, 1, 1}
                                          : Shape{batch, 1, keys, 1};
    Shape all = each;
    all[0] *= copies;
    Value &terms = scales[position];
    terms = terms ? terms : op.take(op.inputs[position], all);
    if (terms && getShape(terms) != ArrayRef(all))
      op.fail(op.inputs[position].field,
              "it needs keys and values of one size");
    if (!op.hasFailed())
      tensors.push_back(
          op.slice(terms, {isValue ? all[0] - each[0] : 0, 0, 0, 0}, each));
  }
  if (op.hasFailed())
    return nullptr;
  op.isOneKernel = false;
  if (isValue)
    op.problems.guess("INT8 keys and values are widened by kernels of their "
                      "own, which takes longer than the vendor's one kernel");
  return op.reshape(op.compute(tensors, query.element,
                               [&](Scalars v) {
                                 Scalar widened = v[0].to(query.element);
                                 if (v.size() == 1)
                                   return widened;
                                 return (v.size() > 2
                                             ? widened + v[2].to(query.element)
                                             : widened) *
                                        v[1].to(query.element);
                               }),
                    getShape(stored));
}

void Attention::appendRotaryParts(Value &queries, Value &keys) {
  if (!op.has(signature.rotary) && !op.has(signature.rotary + 1))
    return;
  if (!uses(signature.rotary) || !uses(signature.rotary + 1) ||
      op.inputs[signature.rotary].element != query.element ||
      op.inputs[signature.rotary + 1].element != query.element)
    return (void)op.fail(
        "input_shapes",
        "query_rope and key_rope go together, and have the query's type");
  Heads ownQueries = q, ownKeys = k;
  ownQueries.sizes[3] = ownKeys.sizes[3] =
      q.sizes[3] * op.inputs[signature.rotary].countElements() /
      query.countElements();
  if (!ownKeys.sizes[3] || ownKeys.sizes[3] % kFractalRows ||
      q.sizes[3] % kFractalRows)
    op.fail(op.inputs[signature.rotary].field,
            "the head and its rotary part must be multiples of {0}",
            kFractalRows);
  if (const Operand &part = op.inputs[signature.rotary + 1];
      part.countElements() !=
      key.countElements() / k.sizes[3] * ownKeys.sizes[3])
    op.fail(part.field,
            "it must have {0} values for each key, as query_rope has",
            ownKeys.sizes[3]);
  if (pageRows)
    op.markStored(op.inputs[signature.rotary + 1]);
  Value queryPart = take(op.inputs[signature.rotary], ownQueries),
        keyPart = takeKeys(signature.rotary + 1, ownKeys);
  if (op.hasFailed())
    return;
  queries = tensor::ConcatOp::create(op, 2, ValueRange{queries, queryPart});
  keys = tensor::ConcatOp::create(op, 2, ValueRange{keys, keyPart});
}

/// Which blocks are skipped follows from `sparse_mode` and the counts of
/// tokens, not from the mask.
AttentionOp::Band Attention::readBand(bool &needsMask) {
  using Band = AttentionOp::Band;
  enum Mode : uint8_t { Default, WholeMask, FromFirstKey, FromLastKey, Window };
  size_t position = getMaskPosition();
  bool hasMask = uses(position),
       isCompressed = hasMask &&
                      op.inputs[position].countElements() ==
                          kCausalMaskSide * kCausalMaskSide &&
                      op.inputs[position].shape.back() == kCausalMaskSide &&
                      op.inputs[position].element.isInteger();
  Field causal = op.parameters.get({"causal", "is_causal"}),
        field = op.parameters.get("sparse_mode");
  auto readCount = [&](std::initializer_list<StringRef> keys) {
    return std::min(op.parameters.get(keys).getInteger(-kMaxElements, INT64_MAX,
                                                       Band::kFar),
                    Band::kFar);
  };
  Band counted{-readCount({"pre_tokens", "pre_tockens"}),
               readCount({"next_tokens", "next_tockens"})};
  int64_t mode = field.getInteger(
      Default, Window, causal.getFlag(isCompressed) ? FromLastKey : Default);
  int64_t lag = (hasKeyLengths ? std::min(keysEach, k.sizes[2]) : k.sizes[2]) -
                q.sizes[2];
  if (mode == FromLastKey && !field && lag < 0)
    causal.fail(
        "it needs as many keys as queries at least, but there are {0} and {1}",
        k.sizes[2], q.sizes[2]);
  // A band's mask needs no reading, but one with a single row can only be
  // padding.
  const Shape *shape = hasMask ? &op.inputs[position].shape : nullptr;
  needsMask = shape &&
              (mode <= WholeMask || shape->size() < 2 || shape->end()[-2] == 1);
  if (hasMask && !needsMask && !isCompressed)
    op.problems.guess("the mask is taken to hide just what lies outside the "
                      "band, and is not read");
  Band band = mode == Window || (mode == Default && hasMask) ? counted
              : mode >= FromFirstKey
                  ? Band{field ? -Band::kFar : counted.first, 0}
                  : Band();
  if (mode == Default || mode == FromFirstKey) {
    if (band != Band() && queryEnds != keyEnds)
      field.fail("with packed sequences of other lengths than their keys, it "
                 "must be 3 or 4");
    for (int64_t *edge : {&band.first, &band.last})
      *edge -= std::abs(*edge) < Band::kFar ? lag : 0;
  }
  if (band.first > band.last)
    op.fail("extra_param.next_tokens", "with pre_tokens, it leaves no key");
  return band;
}

/// The sum of the mask and the position bias.
Value Attention::takeMask(bool needsMask) {
  SmallVector<Value> terms;
  for (size_t position : {kBias, getMaskPosition()}) {
    if (position == getMaskPosition()
            ? !needsMask || (position == kBias && !terms.empty())
            : !uses(position))
      continue;
    Operand mask = op.inputs[position];
    if (std::exchange(mask.element, query.element) != query.element)
      op.problems.guess("the mask is timed as one of {0} values to add",
                        query.element);
    // The operators for inference take a mask for each sequence without a
    // dimension for the heads.
    if (signature.mask == kBias + 1 && position != kBias &&
        (mask.getRank() == 3 || (mask.getRank() == 2 && q.sizes[2] == 1)))
      mask.shape.insert(mask.shape.begin() + 1, 4 - mask.getRank(), 1);
    terms.push_back(op.take(mask));
  }
  if (terms.empty())
    return nullptr;
  op.isOneKernel &= terms.size() == 1;
  Value sum = terms.size() == 1
                  ? terms[0]
                  : op.compute(terms, query.element,
                               [](Scalars v) { return v[0] + v[1]; });
  // With pages, it is as long as the table.
  int64_t columns = sum && pageRows && !getShape(sum).empty()
                        ? std::max(getShape(sum).back(), k.sizes[2])
                        : k.sizes[2];
  Value whole =
      op.broadcast(sum, {q.sizes[0], q.sizes[1], q.sizes[2], columns});
  if (!whole)
    return whole;
  int64_t heads = q.sizes[0] * q.sizes[1];
  return op.slice(
      op.reshape(whole, {heads, q.sizes[2], columns}), {0, 0, 0},
      {heads, q.sizes[2],
       hasKeyLengths ? std::min(keysEach, k.sizes[2]) : k.sizes[2]});
}

void Attention::warnOfUnusedOperands() {
  for (size_t position = 0; position < op.inputs.size(); ++position)
    if (op.has(position) && !used.contains(position) &&
        position - signature.lengths >= signature.lengthCount)
      op.problems.guess("input {0} is not timed", position);
}

Results Attention::build() {
  readOrder();
  // FlashAttentionScore lists its two statistics first, and its result last.
  auto &outputs = op.request.outputs;
  if (outputs.size() == 4 && outputs[0].getRank() > 0 &&
      outputs[0].shape == outputs[1].shape)
    outputs.erase(outputs.begin(), outputs.begin() + 3);
  if (!op.checkRank(key, 2, 5))
    return {};
  readSequences();
  if (!findHeads())
    return {};
  Value queries = take(query, q),
        keys = dequantize(takeKeys(1, k), /*isValue=*/false),
        values = dequantize(takeKeys(2, v), /*isValue=*/true);
  appendRotaryParts(queries, keys);
  bool needsMask = false;
  AttentionOp::Band band = readBand(needsMask);
  Value mask = takeMask(needsMask);
  warnOfUnusedOperands();
  (void)op.parameters.get("block_size");
  // Such short pages are gathered first.
  op.isOneKernel &= !pageRows || pageRows >= kFractalRows;
  auto scale = static_cast<float>(op.parameters.get({"scale", "scale_value"})
                                      .getNumber(1 / std::sqrt(q.sizes[3])));
  bool hf32 = op.parameters.get("hf32").getFlag() && query.element.isF32();
  if (op.getOutputType(query.element) != query.element)
    op.fail("output_precision[0]", "attention gives the type of its query");
  if (op.hasFailed())
    return {};
  Shape sizes = {q.sizes[0], q.sizes[1], q.sizes[2], v.sizes[3]};
  auto getEnds = [&](const Shape &ends) {
    return ends.empty() ? nullptr : op.getDenseI64ArrayAttr(ends);
  };
  auto result = AttentionOp::create(
      op,
      RankedTensorType::get({sizes[0] * sizes[1], sizes[2], sizes[3]},
                            query.element),
      queries, keys, values, mask, APFloat(scale), false, hf32, nullptr,
      nullptr, getEnds(queryEnds), getEnds(keyEnds));
  result.setBand(band);
  // Equal sequences may have a few more tokens in all than the real ones.
  if (order == Order::TND && query.shape[0] % sequences)
    op.request.outputs.clear();
  return {op.transpose(op.reshape(result, sizes),
                       outputOrder.empty() ? q.order : outputOrder)};
}

Operators getAttentionOperators() {
  auto with = [](Signature signature) {
    return
        [=](OperatorBuilder &op) { return Attention(op, signature).build(); };
  };
  return {{"FlashAttention FlashAttentionScore", 3,
           with({.mask = 6, .lengths = 8})},
          {"FusedInferAttentionScore", 3,
           with({.mask = 4,
                 .lengths = 5,
                 .blockTable = 14,
                 .scales = 12,
                 .ownScales = 17,
                 .rotary = 24})},
          {"PromptFlashAttention", 3, with({.mask = 4, .lengths = 5})},
          {"IncreFlashAttention", 3,
           with({.mask = 4,
                 .lengths = 5,
                 .lengthCount = 1,
                 .blockTable = 13,
                 .scales = 11})}};
}

} // namespace mlir::ascend::request
