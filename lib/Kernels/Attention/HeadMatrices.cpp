// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The queries, keys or values of all heads, where they lie in GM.

#include "HeadMatrices.h"
#include "Support/Spelling.h"

namespace mlir::ascend {

/// The load that gives a page's number. As in PyTorch, a negative one may count
/// from the end.
static const Node *findPageNumber(const Nest &nest, NodeId id, int64_t count) {
  const Node &node = nest[id];
  if (node.kind == NodeKind::Cast && nest[node.operands[0]].type.isInteger() &&
      node.type.isInteger(32))
    return findPageNumber(nest, node.operands[0], count);
  // A nest has that as x - (x >> 31) * count.
  if (node.kind == NodeKind::Sub &&
      nest[node.operands[1]].kind == NodeKind::Mul) {
    const Node &product = nest[node.operands[1]],
               &sign = nest[product.operands[0]];
    bool wraps = nest[product.operands[1]].getNumber() == count &&
                 sign.kind == NodeKind::Shr &&
                 sign.operands[0] == node.operands[0] &&
                 nest[sign.operands[1]].getNumber() ==
                     sign.type.getIntOrFloatBitWidth() - 1;
    return wraps ? findPageNumber(nest, node.operands[0], count) : nullptr;
  }
  return node.kind == NodeKind::Load && node.axes.empty() &&
                 (node.type.isInteger(32) || node.type.isInteger(64))
             ? &node
             : nullptr;
}

static std::optional<HeadMatrices::Part> findPages(const OpGroup &group,
                                                   Value operand) {
  // The last page may be part full.
  if (auto slice = operand.getDefiningOp<tensor::ExtractSliceOp>();
      slice && group.contains(operand) && slice.hasZeroOffset() &&
      slice.hasUnitStride() && getShape(slice.getSource()).size() == 3 &&
      getShape(slice.getSource())[0] == getShape(operand)[0] &&
      getShape(slice.getSource())[2] == getShape(operand)[2])
    operand = slice.getSource();
  std::optional<Nest> nest = llvm::expectedToStdOptional(
      buildValueNest(group, operand, getShape(operand)));
  if (!nest)
    return std::nullopt;
  const Node &read = (*nest)[nest->stores.front().node];

  if (read.kind != NodeKind::Extract ||
      read.axes.front().index !=
          LinearIndex::getConstant(nest->loops.size(), 0))
    return std::nullopt;
  const Node *number =
      findPageNumber(*nest, read.operands.front(), read.axes.front().size);
  LinearIndex place = read.linear;
  for (auto [axis, index] :
       llvm::drop_begin(llvm::zip_equal(read.axes, read.operands))) {
    if ((*nest)[index].getNumber() != 0)
      return std::nullopt;
    place.add(axis.index, axis.stride);
  }
  if (!number)
    return std::nullopt;

  // The loop over the rows is cut into one over the pages and one within each.
  Nest within = *nest, across = *nest;
  int64_t rows = 1;
  for (auto [loop, info] : llvm::enumerate(nest->loops)) {
    if (!info.origin)
      continue;
    bool picks = number->linear.coefficients[loop];
    if (picks && (info.origin != 1 || place.coefficients[loop] || rows > 1))
      return std::nullopt;
    (picks ? within : across).loops[loop].size = 1;
    rows *= !picks && info.origin == 1 ? info.size : 1;
  }
  std::optional<MatrixView> view = MatrixView::get(within, place, read.source),
                            table = MatrixView::get(across, number->linear,
                                                    number->source);
  if (!view || !table || view->isTransposed() || rows < kFractalRows)
    return std::nullopt;
  return HeadMatrices::Part{*view, getShape(operand)[2],
                            HeadMatrices::Pages{*table, rows,
                                                read.axes.front().stride,
                                                read.axes.front().size}};
}

llvm::Expected<HeadMatrices> HeadMatrices::find(const OpGroup &group,
                                                Value operand) {
  auto concat = operand.getDefiningOp<tensor::ConcatOp>();
  bool hasParts = concat && group.contains(operand) && concat.getDim() == 2;
  HeadMatrices found;
  for (Value own : hasParts ? llvm::to_vector(concat.getInputs())
                            : SmallVector<Value>{operand}) {
    Part &part = found.parts.emplace_back(Part{.columns = getShape(own)[2]});
    if (llvm::Error error =
            MatrixView::find(group, own, getShape(own)).moveInto(part.view)) {
      std::optional<Part> paged = findPages(group, own);
      if (!paged)
        return error;
      llvm::consumeError(std::move(error));
      part = *paged;
    }
    if (hasParts && (part.view.isTransposed() || part.columns % kFractalRows))
      return makeError(
          "the parts of a head must be whole fractals, stored by rows");
  }
  return found;
}

SmallVector<MatrixView *> HeadMatrices::getViews() {
  SmallVector<MatrixView *> views;
  for (Part &part : parts) {
    views.push_back(&part.view);
    if (part.pages)
      views.push_back(&part.pages->table);
  }
  return views;
}

/// An estimate takes it that no two entries of the table name one page.
static Index loadPageNumber(TileBuilder &builder,
                            const HeadMatrices::Pages &pages, Index entry) {
  Value table = builder.buffers.lookup(pages.table.source);
  Value entries =
      builder.view(table, 0, Index(computeProduct(getShape(table))), 1);
  Value assumed = arith::IndexCastOp::create(builder, pages.table.element,
                                             builder.get(entry % pages.count));
  Index number(
      arith::IndexCastOp::create(
          builder, builder.getIndexType(),
          LoadOp::create(builder, entries, builder.get(entry), assumed)),
      builder);
  return builder.selectLess(number, 0, number + pages.count, number);
}

void HeadMatrices::load(TileBuilder &builder, const L1Matrix &target,
                        Index head, ArrayRef<Index> start,
                        ArrayRef<Index> sizes, int64_t unit) const {
  if (parts.size() == 1 && !isPaged())
    return target.fill(builder, parts.front().view, head, start, sizes);
  int64_t column = 0;
  for (const Part &part : parts) {
    Index columns = parts.size() == 1 ? sizes[1] : part.columns;
    auto copyRows = [&](Index offset, Index first, Index rows) {
      Value source =
          builder.view(builder.buffers.lookup(part.view.source), offset,
                       {rows, columns}, {part.view.rowStride, 1});
      builder
          .copy(source,
                builder.window(target.buffer, {rows, columns}, {first, column}))
          .setNd2nz(true);
    };
    if (const std::optional<Pages> &pages = part.pages) {
      // No piece crosses the end of a page.
      int64_t piece = std::gcd(pages->rows, unit);
      Index firstEntry = pages->table.getOffset(builder, head,
                                                start[0] / pages->rows, 0),
            skipped = piece == pages->rows ? 0 : start[0] % pages->rows;
      builder.forRange(
          0, (sizes[0] + (piece - 1)) / piece, 1, [&](Index number) {
            Index first = number * piece,
                  page = piece == pages->rows ? number
                                              : (skipped + first) / pages->rows,
                  row = piece == pages->rows ? 0
                                             : (skipped + first) % pages->rows;
            Index base =
                loadPageNumber(builder, *pages,
                               firstEntry + page * pages->table.rowStride) *
                pages->stride;
            copyRows(base + part.view.getOffset(builder, head, row, start[1]),
                     first, min(sizes[0] - first, piece));
          });
    } else {
      copyRows(part.view.getOffset(builder, head, start[0], start[1]), 0,
               sizes[0]);
    }
    column += part.columns;
  }
}

void HeadMatrices::printSignature(raw_ostream &os) const {
  for (const Part &part : parts) {
    part.view.printSignature(os << ' ' << part.columns);
    if (part.pages)
      part.pages->table.printSignature(os << " pages " << part.pages->rows
                                          << ' ' << part.pages->stride << ' '
                                          << part.pages->count);
  }
}

} // namespace mlir::ascend
