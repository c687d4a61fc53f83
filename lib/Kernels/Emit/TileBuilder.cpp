// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes tile code, folding the index arithmetic that is constant.

#include "TileBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

template <typename Op, typename Fold>
static Index combine(Index a, Index b, Fold fold) {
  TileBuilder *builder = a.builder ? a.builder : b.builder;
  if (!builder)
    return fold(a.constant, b.constant);
  Value lhs = builder->get(a), rhs = builder->get(b);
  // Reusing an equal op of this block spares the core's scalar unit.
  for (Operation *user : (a.value ? lhs : rhs).getUsers())
    if (isa<Op>(user) && user->getOperand(0) == lhs &&
        user->getOperand(1) == rhs && user->getBlock() == builder->getBlock())
      return {user->getResult(0), *builder};
  return {Op::create(*builder, lhs, rhs), *builder};
}

Index operator+(Index a, Index b) {
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return combine<arith::AddIOp>(a, b, std::plus());
}

Index operator-(Index a, Index b) {
  return b.is(0) ? a : combine<arith::SubIOp>(a, b, std::minus());
}

Index operator*(Index a, Index b) {
  if (a.is(0) || b.is(1))
    return a;
  return b.is(0) || a.is(1) ? b
                            : combine<arith::MulIOp>(a, b, std::multiplies());
}

Index operator/(Index a, Index b) {
  return b.is(1) ? a : combine<arith::DivUIOp>(a, b, std::divides());
}

Index operator%(Index a, Index b) {
  return b.is(1) ? 0 : combine<arith::RemUIOp>(a, b, std::modulus());
}

Index min(Index a, Index b) {
  return combine<arith::MinSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::min(x, y); });
}

Index max(Index a, Index b) {
  return combine<arith::MaxSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::max(x, y); });
}

TileBuilder::TileBuilder(LaunchOp launch, KernelBuffers &buffers,
                         const Chip &chip)
    : ImplicitLocOpBuilder(launch.getLoc(), launch.getContext()),
      launch(launch), buffers(buffers), chip(chip) {
  setInsertionPointToEnd(launch.getBody());
}

void TileBuilder::createPart(CoreKind kind, int64_t cores,
                             function_ref<void(Index)> body) {
  InsertionGuard guard(*this);
  Operation *part = kind == CoreKind::Cube
                        ? CubeOp::create(*this, cores).getOperation()
                        : VectorOp::create(*this, cores);
  Block *block = createBlock(&part->getRegion(0), {}, getIndexType(), getLoc());
  body(cores == 1 ? Index(0) : Index(block->getArgument(0), *this));
}

void TileBuilder::createGroupedVectorPart(
    int64_t groups, function_ref<void(Index, Index)> body) {
  createPart(CoreKind::Vector, groups * kVectorsPerGroup, [&](Index core) {
    Index group = groups == 1 ? 0 : core / kVectorsPerGroup;
    body(group, core % kVectorsPerGroup);
  });
}

void TileBuilder::drainToSides(Value accumulator, ArrayRef<Index> sizes,
                               int64_t half, int64_t maxRows,
                               function_ref<FixpipeOp(Value, Index)> drain) {
  for (int64_t side = 0; side < kVectorsPerGroup && side * half < maxRows;
       ++side) {
    Index rows = getSideRows(sizes[0], side, half);
    ifLess(0, rows, [&] {
      drain(window(accumulator, {rows, sizes[1]}, {side * half, 0}), rows)
          .getVectorCoreMutable()
          .assign(get(side));
    });
  }
}

Value TileBuilder::getConstant(TypedAttr value) {
  Value &constant = constants[value];
  if (!constant) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(launch.getBody());
    constant = arith::ConstantOp::create(*this, value);
  }
  return constant;
}

Value TileBuilder::getConstant(Type type, double value) {
  if (isa<FloatType>(type))
    return getConstant(getFloatAttr(type, value));
  return getConstant(getIntegerAttr(type, static_cast<int64_t>(value)));
}

Value TileBuilder::get(Index index) {
  return index.value ? index.value : getConstant(getIndexAttr(index.constant));
}

Value TileBuilder::compare(arith::CmpIPredicate predicate, Index a, Index b) {
  return arith::CmpIOp::create(*this, predicate, get(a), get(b));
}

Value TileBuilder::areZero(ArrayRef<Index> indices) {
  Value all;
  for (Index index : indices) {
    if (index.is(0))
      continue;
    if (!index.value)
      return getConstant(getBoolAttr(false));
    Value isZero = compare(arith::CmpIPredicate::eq, index, 0);
    all = all ? arith::AndIOp::create(*this, all, isZero) : isZero;
  }
  return all ? all : getConstant(getBoolAttr(true));
}

void TileBuilder::forRange(Index begin, Index end, int64_t step,
                           function_ref<void(Index)> body) {
  if (!begin.value && !end.value && begin.constant < end.constant &&
      begin.constant + step >= end.constant)
    return body(begin);
  auto loop = scf::ForOp::create(*this, get(begin), get(end), get(step));
  InsertionGuard guard(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  body({loop.getInductionVar(), *this});
}

Index TileBuilder::forRangeCarrying(Index end,
                                    function_ref<Index(Index, Index)> body) {
  auto loop = scf::ForOp::create(*this, get(0), get(end), get(1), get(0));
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  Value next = get(
      body({loop.getInductionVar(), *this}, {loop.getRegionIterArg(0), *this}));
  scf::YieldOp::create(*this, next);
  return {loop.getResult(0), *this};
}

Index TileBuilder::selectLess(Index a, Index b, Index ifLess, Index otherwise) {
  if (!a.value && !b.value)
    return a.constant < b.constant ? ifLess : otherwise;
  if (ifLess.value == otherwise.value && ifLess.constant == otherwise.constant)
    return ifLess;
  return {arith::SelectOp::create(*this,
                                  compare(arith::CmpIPredicate::slt, a, b),
                                  get(ifLess), get(otherwise)),
          *this};
}

void TileBuilder::forTiles(Index extent, int64_t limit, int64_t tile,
                           function_ref<void(Index, Index)> body) {
  if (limit <= tile)
    return body(0, extent);
  forRange(0, extent, tile, [&](Index start) {
    body(start, extent.value ? min(extent - start, tile)
                             : clip(start, tile, extent.constant));
  });
}

void TileBuilder::ifLess(Index a, Index b, function_ref<void()> body) {
  if (!a.value && !b.value) {
    if (a.constant < b.constant)
      body();
    return;
  }
  auto branch =
      scf::IfOp::create(*this, compare(arith::CmpIPredicate::slt, a, b));
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

Index TileBuilder::clip(Index start, int64_t tile, int64_t extent) {
  return extent % tile == 0 ? Index(tile) : min(Index(extent) - start, tile);
}

SmallVector<Index> TileBuilder::delinearize(Index position,
                                            ArrayRef<int64_t> sizes) {
  SmallVector<Index> indices(sizes.size());
  size_t first = llvm::find_if(sizes, [](int64_t size) { return size > 1; }) -
                 sizes.begin();
  for (size_t dim = sizes.size(); dim-- > first;) {
    indices[dim] = dim == first ? position : position % sizes[dim];
    if (dim > first)
      position = position / sizes[dim];
  }
  return indices;
}

Value TileBuilder::alloc(ArrayRef<int64_t> shape, Type element,
                         MemorySpace space) {
  return AllocOp::create(*this, getBufferType(shape, element, space));
}

Value TileBuilder::window(Value memref, ArrayRef<Index> sizes,
                          ArrayRef<Index> offsets) {
  if (llvm::all_of(offsets, [](Index offset) { return offset.is(0); }) &&
      llvm::equal(sizes, getShape(memref),
                  [](Index size, int64_t whole) { return size.is(whole); }))
    return memref;
  auto foldAll = [&](ArrayRef<Index> indices) {
    return llvm::map_to_vector(indices,
                               [&](Index index) { return fold(index); });
  };
  SmallVector<Index> zeros(sizes.size()), ones(sizes.size(), 1);
  return memref::SubViewOp::create(*this, memref,
                                   foldAll(offsets.empty() ? zeros : offsets),
                                   foldAll(sizes), foldAll(ones));
}

Value TileBuilder::view(Value memref, Index offset, ArrayRef<Index> sizes,
                        ArrayRef<int64_t> strides) {
  return memref::ReinterpretCastOp::create(
      *this, memref, fold(offset),
      llvm::map_to_vector(sizes, [&](Index size) { return fold(size); }),
      getAsIndexOpFoldResult(getContext(), strides));
}

Index TileBuilder::getOffset(const LinearIndex &linear) {
  Index offset = linear.offset;
  for (auto [symbol, factor] : linear.symbols)
    offset = offset + (symbols.contains(symbol)
                           ? symbols.at(symbol)
                           : Index(buffers.lookup(symbol), *this)) *
                          factor;
  return offset;
}

} // namespace mlir::ascend
