// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets NC1HWC0 flow through the vector ops between convolutions.

#include "Activations.h"
#include "Analysis/TensorOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ascend {

std::optional<PixelPadding> PixelPadding::match(Value padded, Layout layout) {
  auto pad = padded.getDefiningOp<tensor::PadOp>();
  Value value = pad && pad->getNumOperands() == 1
                    ? pad.getConstantPaddingValue()
                    : nullptr;
  if (!value || !getSplatValue(value))
    return std::nullopt;
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  int64_t channel = getChannelDim(layout), row = layout == Layout::NCHW ? 2 : 1;
  if (low[0] || high[0] || low[channel] || high[channel] ||
      *llvm::min_element(low) < 0 || *llvm::min_element(high) < 0)
    return std::nullopt;
  return PixelPadding{pad.getSource(),
                      {low[row], high[row], low[row + 1], high[row + 1]},
                      getSplatValue(value)};
}

ConvertLayoutOp Activations::findUnblocking(Value plain) {
  Value source = plain;
  while (source.getDefiningOp() && isReshape(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto conversion = source.getDefiningOp<ConvertLayoutOp>();
  return conversion && conversion.getFrom() == Layout::NC1HWC0 &&
                 source.getType() == plain.getType()
             ? conversion
             : nullptr;
}

/// Pads dimension `dim` to whole blocks, and splits it into blocks and lanes.
static Value splitChannels(TensorBuilder &builder, Value tensor, int64_t dim,
                           int64_t c0) {
  SmallVector<int64_t> shape(getShape(tensor)), low(shape.size()),
      high(shape.size());
  high[dim] = roundUp(shape[dim], c0) - shape[dim];
  shape[dim] = ceilDiv(shape[dim], c0);
  shape.insert(shape.begin() + dim + 1, c0);
  return builder.reshape(builder.pad(tensor, low, high), shape);
}

static Value joinChannels(TensorBuilder &builder, Value split,
                          ArrayRef<int64_t> shape, int64_t dim) {
  SmallVector<int64_t> padded(shape);
  padded[dim] = roundUp(shape[dim], getShape(split)[dim + 1]);
  return builder.slice(builder.reshape(split, padded),
                       SmallVector<int64_t>(shape.size()), shape);
}

Value Activations::block(TensorBuilder &builder, Value plain, Layout layout,
                         int64_t c0) {
  if (ConvertLayoutOp back = findUnblocking(plain);
      back && back.getTo() == layout && getShape(back.getSource()).back() == c0)
    return back.getSource();
  Value &blocked = conversions[{plain, builder.getBlock(), layout, c0}];
  if (blocked)
    return blocked;
  auto type = cast<RankedTensorType>(plain.getType());
  auto shape = ConvertLayoutOp::getBlockedShape(type.getShape(), layout,
                                                Layout::NC1HWC0, c0)
                   .value_or(SmallVector<int64_t>());
  // With one pixel, all layouts have the same order.
  if (shape[2] * shape[3] == 1)
    return blocked = builder.reshape(
               splitChannels(builder, plain, getChannelDim(layout), c0), shape);
  // A part of the pixels is taken from the blocked tensor.
  int64_t channel = getChannelDim(layout);
  if (auto slice = plain.getDefiningOp<tensor::ExtractSliceOp>();
      slice && slice->getNumOperands() == 1 && slice.hasUnitStride() &&
      findUnblocking(slice.getSource()) &&
      getShape(slice.getSource())[channel] == type.getDimSize(channel)) {
    SmallVector<int64_t> start(slice.getStaticOffsets());
    start.erase(start.begin() + channel);
    Value whole = block(builder, slice.getSource(), layout, c0),
          part =
              builder.slice(whole, {start[0], 0, start[1], start[2], 0}, shape);
    if (isTainted(whole))
      taint(part);
    return part;
  }
  // A transpose from the other layout is part of the conversion.
  Layout other = layout == Layout::NCHW ? Layout::NHWC : Layout::NCHW;
  if (getPermutation(plain.getDefiningOp()) ==
      (layout == Layout::NCHW ? SmallVector<int64_t>{0, 3, 1, 2}
                              : SmallVector<int64_t>{0, 2, 3, 1}))
    return block(builder, plain.getDefiningOp()->getOperand(0), other, c0);
  return blocked = ConvertLayoutOp::create(builder, type.clone(shape), plain,
                                           layout, Layout::NC1HWC0);
}

Value Activations::blockPadded(TensorBuilder &builder, Value plain,
                               Layout layout, int64_t c0) {
  std::optional<PixelPadding> padding = PixelPadding::match(plain, layout);
  if (!padding)
    return block(builder, plain, layout, c0);
  auto [top, bottom, left, right] = padding->sides;
  Value blocked = block(builder, padding->source, layout, c0);
  Value padded = builder.pad(blocked, {0, 0, top, left, 0},
                             {0, 0, bottom, right, 0}, padding->value);
  if (isTainted(blocked))
    taint(padded);
  return padded;
}

Value Activations::unblock(TensorBuilder &builder, Value blocked, Layout layout,
                           int64_t channels) {
  ArrayRef<int64_t> sizes = getShape(blocked);
  SmallVector<int64_t> shape = {sizes[0], sizes[2], sizes[3]};
  shape.insert(shape.begin() + getChannelDim(layout), channels);
  if (sizes[2] * sizes[3] == 1)
    return builder.reshape(
        joinChannels(builder,
                     builder.reshape(blocked, {sizes[0], sizes[1], sizes[4]}),
                     {sizes[0], channels}, 1),
        shape);
  return ConvertLayoutOp::create(
      builder, cast<RankedTensorType>(blocked.getType()).clone(shape), blocked,
      Layout::NC1HWC0, layout);
}

static Value getChannelIndex(ImplicitLocOpBuilder &builder, int64_t blockLoop,
                             int64_t laneLoop, int64_t c0) {
  Value first = arith::MulIOp::create(
      builder, linalg::IndexOp::create(builder, blockLoop),
      arith::ConstantIndexOp::create(builder, c0));
  return arith::AddIOp::create(builder, first,
                               linalg::IndexOp::create(builder, laneLoop));
}

Value Activations::clean(TensorBuilder &builder, Value blocked,
                         int64_t channels) {
  Type element = getElementTypeOrSelf(blocked);
  int64_t c0 = getShape(blocked).back();
  if (!isTainted(blocked) || channels % c0 == 0 || element.isInteger())
    return blocked;
  return builder.map(
      blocked, {}, getShape(blocked), element,
      [&](ImplicitLocOpBuilder &inner, ValueRange values) {
        Value isReal = arith::CmpIOp::create(
            inner, arith::CmpIPredicate::slt, getChannelIndex(inner, 1, 4, c0),
            arith::ConstantIndexOp::create(inner, channels));
        return arith::SelectOp::create(
            inner, isReal, values[0],
            arith::ConstantOp::create(inner, inner.getZeroAttr(element)));
      });
}

/// Whether the body gives finite results for finite inputs of ordinary size.
static bool staysFinite(linalg::LinalgOp op) {
  auto getConstant = [&](Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    bool isOperand = argument && argument.getOwner() == op.getBlock();
    return dyn_cast_or_null<FloatAttr>(getSplatValue(
        isOperand ? op.getMatchingOpOperand(argument)->get() : value));
  };
  auto isInfinite = [&](Value value) {
    return getConstant(value) && !getConstant(value).getValue().isFinite();
  };
  return llvm::all_of(
      op.getBlock()->without_terminator(), [&](Operation &step) {
        if (!isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
                 arith::MinNumFOp>(step) &&
            llvm::any_of(step.getOperands(), isInfinite))
          return false;
        if (isa<arith::DivFOp, arith::RemFOp>(step))
          return getConstant(step.getOperand(1)) != nullptr;
        return !isa<math::MathDialect>(step.getDialect()) ||
               isa<math::AbsFOp, math::TanhOp, math::ErfOp>(step);
      });
}

namespace {
/// Splits the channel loop of one op into blocks, and a last loop over lanes.
class ChannelSplitter {
public:
  ChannelSplitter(linalg::LinalgOp op, Activations &activations,
                  unsigned channel, int64_t c0)
      : op(op), activations(activations), builder(op), channel(channel),
        lane(op.getNumLoops()), c0(c0) {}
  void run();

private:
  /// The layout of an operand that is an image, with its channels on the loop.
  std::optional<Layout> getLayout(const IndexedTensor &operand) const;
  std::optional<int64_t> findChannelDim(AffineMap map) const;
  IndexedTensor split(IndexedTensor operand);

  linalg::LinalgOp op;
  Activations &activations;
  TensorBuilder builder;
  unsigned channel, lane;
  int64_t c0;
  bool readsTaint = false;
};
} // namespace

/// Some depthwise convolutions end in a multiplier of 1.
static IndexedTensor dropMultiplier(TensorBuilder &builder,
                                    IndexedTensor operand) {
  ArrayRef<int64_t> shape = getShape(operand.tensor);
  if (shape.size() != 5 || shape.back() != 1)
    return operand;
  return {builder.reshape(operand.tensor, shape.drop_back()),
          operand.map.dropResult(4)};
}

std::optional<int64_t> ChannelSplitter::findChannelDim(AffineMap map) const {
  return map.getResultPosition(getAffineDimExpr(channel, map.getContext()));
}

std::optional<Layout>
ChannelSplitter::getLayout(const IndexedTensor &operand) const {
  std::optional<int64_t> dim = findChannelDim(operand.map);
  if (getShape(operand.tensor).size() != 4 || (dim != 1 && dim != 3))
    return std::nullopt;
  return dim == 1 ? Layout::NCHW : Layout::NHWC;
}

IndexedTensor ChannelSplitter::split(IndexedTensor operand) {
  SmallVector<AffineExpr> results(operand.map.getResults());
  std::optional<int64_t> dim = findChannelDim(operand.map);
  if (dim) {
    operand = dropMultiplier(builder, operand);
    results = llvm::to_vector(operand.map.getResults());
    SmallVector<int64_t> shape(getShape(operand.tensor));
    shape[*dim] = ceilDiv(shape[*dim], c0);
    std::optional<Layout> layout = getLayout(operand);
    if (layout) {
      std::rotate(shape.begin() + 1, shape.begin() + *dim,
                  shape.begin() + *dim + 1);
      std::rotate(results.begin() + 1, results.begin() + *dim,
                  results.begin() + *dim + 1);
    }
    int64_t place = layout ? 4 : *dim + 1;
    shape.insert(shape.begin() + place, c0);
    results.insert(results.begin() + place, builder.getAffineDimExpr(lane));

    Type element = getElementTypeOrSelf(operand.tensor);
    if (TypedAttr splat = getSplatValue(operand.tensor))
      operand.tensor = arith::ConstantOp::create(
          builder,
          DenseElementsAttr::get(RankedTensorType::get(shape, element), splat));
    else if (operand.tensor.getDefiningOp<tensor::EmptyOp>())
      operand.tensor = builder.empty(shape, element);
    else
      operand.tensor =
          layout ? activations.blockPadded(builder, operand.tensor, *layout, c0)
                 : splitChannels(builder, operand.tensor, *dim, c0);
    readsTaint |= activations.isTainted(operand.tensor);
  }
  return {operand.tensor,
          AffineMap::get(lane + 1, 0, results, builder.getContext())};
}

void ChannelSplitter::run() {
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : op.getDpsInputOperands()) {
    IndexedTensor operand =
        split(IndexedTensor::get(op, input).skipBroadcasts());
    inputs.push_back(operand.tensor);
    maps.push_back(operand.map);
  }
  IndexedTensor plain =
      dropMultiplier(builder, IndexedTensor::get(op, op.getDpsInitOperand(0)));
  IndexedTensor init =
      split({op.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>()
                 ? builder.empty(getShape(plain.tensor),
                                 getElementTypeOrSelf(plain.tensor))
                 : plain.tensor,
             plain.map});
  maps.push_back(init.map);
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  iterators.push_back(utils::IteratorType::parallel);

  auto generic = linalg::GenericOp::create(
      builder, init.tensor.getType(), inputs, init.tensor, maps, iterators,
      [&](OpBuilder &nested, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder inner(loc, nested);
        IRMapping mapping;
        mapping.map(op.getBlock()->getArguments(), arguments);
        for (Operation &step : *op.getBlock()) {
          if (auto index = dyn_cast<linalg::IndexOp>(step);
              index && index.getDim() == channel)
            mapping.map(index, getChannelIndex(inner, channel, lane, c0));
          else
            inner.clone(step, mapping);
        }
      });
  if (Attribute macs = op->getAttr(AscendDialect::kMacsAttr))
    generic->setAttr(AscendDialect::kMacsAttr, macs);
  Value result = generic.getResult(0);
  if (readsTaint || !staysFinite(op))
    activations.taint(result);
  int64_t dim = findChannelDim(plain.map).value_or(0);
  if (std::optional<Layout> layout = getLayout(plain))
    result = Activations::unblock(builder, result, *layout,
                                  getShape(plain.tensor)[dim]);
  else
    result = joinChannels(builder, result, getShape(plain.tensor), dim);
  op->getResult(0).replaceAllUsesWith(
      builder.reshape(result, getShape(op->getResult(0))));
}

/// The loop along the channels of an operand that is blocked or should be, and
/// its C0.
static std::optional<std::pair<unsigned, int64_t>>
findChannelLoop(linalg::LinalgOp op, OpOperand *input, bool keepsLayouts) {
  auto type = dyn_cast<RankedTensorType>(input->get().getType());
  if (!type || type.getRank() != 4 || !findElementKind(type))
    return std::nullopt;
  AffineMap map = op.getMatchingIndexingMap(input);
  auto getLoop =
      [&](Layout layout,
          int64_t c0) -> std::optional<std::pair<unsigned, int64_t>> {
    auto loop = dyn_cast<AffineDimExpr>(map.getResult(getChannelDim(layout)));
    return loop ? std::optional(std::pair(loop.getPosition(), c0))
                : std::nullopt;
  };
  for (Layout layout : {Layout::NCHW, Layout::NHWC}) {
    std::optional<PixelPadding> padding =
        PixelPadding::match(input->get(), layout);
    if (ConvertLayoutOp back = Activations::findUnblocking(
            padding ? padding->source : input->get());
        back && back.getTo() == layout)
      return getLoop(layout, getShape(back.getSource()).back());
  }
  // A window along the last dimension would not start on a block.
  int64_t c0 = getC0(getElementKind(type));
  if (!keepsLayouts && map.getResult(3).getKind() == AffineExprKind::Add &&
      op.getNumReductionLoops() && 4 * type.getDimSize(1) >= c0)
    return getLoop(Layout::NCHW, c0);
  return std::nullopt;
}

void Activations::propagate(tensor::ConcatOp concat) {
  auto first = llvm::find_if(concat.getInputs(), [](Value input) {
    return findUnblocking(input) != nullptr;
  });
  if (first == concat.getInputs().end() || !concat.getType().hasStaticShape())
    return;
  ConvertLayoutOp back = findUnblocking(*first);
  int64_t channel = getChannelDim(back.getTo()),
          c0 = getShape(back.getSource()).back();
  if (concat.getDimAttr().getInt() != channel ||
      llvm::any_of(concat.getInputs().drop_back(),
                   [&](Value input) {
                     return getShape(input)[channel] <= 0 ||
                            getShape(input)[channel] % c0;
                   }) ||
      getShape(concat.getInputs().back())[channel] <= 0)
    return;
  TensorBuilder builder(concat);
  auto parts = llvm::map_to_vector(concat.getInputs(), [&](Value input) {
    return block(builder, input, back.getTo(), c0);
  });
  Value joined = tensor::ConcatOp::create(builder, 1, parts);
  if (isTainted(parts.back()))
    taint(joined);
  concat.replaceAllUsesWith(unblock(builder, joined, back.getTo(),
                                    concat.getType().getDimSize(channel)));
}

void Activations::carry(scf::ForOp loop) {
  for (BlockArgument plain : loop.getRegionIterArgs()) {
    OpOperand *yielded = loop.getTiedLoopYieldedValue(plain),
              *init = loop.getTiedLoopInit(plain);
    ConvertLayoutOp back = findUnblocking(yielded->get());
    if (!back || isTainted(back.getSource()))
      continue;
    Layout layout = back.getTo();
    Type type = back.getSource().getType();
    auto blockings =
        llvm::filter_to_vector(plain.getUsers(), [&](Operation *user) {
          auto conversion = dyn_cast<ConvertLayoutOp>(user);
          return conversion && conversion.getFrom() == layout &&
                 conversion.getType() == type;
        });
    if (blockings.empty())
      continue;
    TensorBuilder builder(loop);
    Value first =
        block(builder, init->get(), layout, getShape(back.getSource()).back());
    if (isTainted(first))
      continue;
    init->set(first);
    yielded->set(back.getSource());
    for (Value value : {Value(plain), Value(loop.getTiedLoopResult(plain))}) {
      builder.setInsertionPointAfterValue(value);
      auto unblocked = ConvertLayoutOp::create(builder, value.getType(), value,
                                               Layout::NC1HWC0, layout);
      value.replaceAllUsesExcept(unblocked, unblocked);
      value.setType(type);
    }
    for (Operation *blocking : blockings)
      blocking->getResult(0).replaceAllUsesWith(plain);
  }
}

void Activations::propagate(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1 || op->getResult(0).use_empty() ||
      !op.getBlock()->getOps<tensor::ExtractOp>().empty())
    return;
  if (std::optional<SmallVector<int64_t>> order = getPermutation(op)) {
    ConvertLayoutOp back = findUnblocking(op->getOperand(0));
    bool isNCHW = back && back.getTo() == Layout::NCHW;
    if (back && *order == (isNCHW ? SmallVector<int64_t>{0, 2, 3, 1}
                                  : SmallVector<int64_t>{0, 3, 1, 2})) {
      TensorBuilder builder(op);
      op->getResult(0).replaceAllUsesWith(unblock(
          builder, back.getSource(), isNCHW ? Layout::NHWC : Layout::NCHW,
          back.getType().getDimSize(getChannelDim(back.getTo()))));
    }
    return;
  }
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto found = findChannelLoop(op, input, keepsLayouts);
    if (!found)
      continue;
    auto [channel, c0] = *found;
    // The loop must be a whole dimension wherever it appears, and be in the
    // result.
    AffineExpr loop = getAffineDimExpr(channel, op->getContext());
    bool isSimple = llvm::all_of(op.getIndexingMapsArray(), [&](AffineMap map) {
      return llvm::count(map.getResults(), loop) ==
                 map.isFunctionOfDim(channel) &&
             llvm::count_if(map.getResults(), [&](AffineExpr expr) {
               return expr.isFunctionOfDim(channel);
             }) <= 1;
    });
    if (isSimple && op.getIndexingMapsArray().back().isFunctionOfDim(channel))
      ChannelSplitter(op, *this, channel, c0).run();
    return;
  }
}

} // namespace mlir::ascend
