// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which keys each query sees, and what the tiles of attention take of L1 and
// UB.

#include "AttentionProblem.h"
#include "Kernels/Cube/CubeSpace.h"

namespace mlir::ascend {

SmallVector<QueryBlock> AttentionProblem::listBlocks(int64_t tq) const {
  SmallVector<QueryBlock> blocks;
  int64_t firstQuery = 0, firstKey = 0;
  for (auto [queryEnd, keyEnd] :
       llvm::zip_equal(isPacked() ? ArrayRef(queryEnds) : queries,
                       isPacked() ? ArrayRef(keyEnds) : keys)) {
    int64_t lag = keyEnd - (isStacked() ? headQueries : queryEnd);
    for (int64_t row = firstQuery; row < queryEnd; row += tq) {
      int64_t rows = std::min(tq, queryEnd - row), top = isStacked() ? 0 : row,
              bottom = isStacked() ? headQueries : row + rows;
      // A block that sees nothing still takes one key, which it hides.
      int64_t skipped = std::clamp<int64_t>(top + lag + band.first - firstKey,
                                            0, keyEnd - firstKey - 1),
              key = firstKey + skipped / kKeyUnit * kKeyUnit;
      blocks.push_back(
          {row, rows, key,
           std::clamp(bottom + lag + band.last, key + 1, keyEnd) - key, lag});
    }
    std::tie(firstQuery, firstKey) = std::pair(queryEnd, keyEnd);
  }
  return blocks;
}

int64_t AttentionProblem::countBlocks(int64_t tq) const {
  return isPacked() ? std::ssize(listBlocks(tq)) : ceilDiv(queries, tq);
}

double AttentionProblem::countSeenScores() const {
  double count = 0;
  int64_t firstQuery = 0, firstKey = 0;
  for (auto [queryEnd, keyEnd] :
       llvm::zip_equal(isPacked() ? ArrayRef(queryEnds) : headQueries,
                       isPacked() ? ArrayRef(keyEnds) : keys)) {
    double rows = queryEnd - std::exchange(firstQuery, queryEnd),
           columns = keyEnd - std::exchange(firstKey, keyEnd);
    // The scores whose key is at most `distance` after its query's: a triangle,
    // less what lies outside.
    auto countUpTo = [&](double distance) {
      auto triangle = [](double side) {
        return side > 0 ? side * (side + 1) / 2 : 0;
      };
      double side = std::clamp(columns + distance, 0.0, rows + columns);
      return triangle(side) - triangle(side - rows) - triangle(side - columns);
    };
    count += countUpTo(band.last) - countUpTo(band.first - 1);
  }
  return count * batch * queries / headQueries;
}

int64_t AttentionTiles::getResultTile(const AttentionProblem &problem) const {
  // Long enough to hide the start of a transfer, or else of an instruction.
  int64_t elements = isOnChip ? 1024 : 2048, half = getHalf(problem);
  return ceilDiv(half, ceilDiv(half * problem.valueDepth,
                               std::max(elements, problem.valueDepth)));
}

int64_t AttentionTiles::getRowTile(const AttentionProblem &problem,
                                   const Chip &chip) const {
  int64_t bytes = getByteSize(getElementKind(problem.element)),
          half = getHalf(problem), slots = ahead + 1,
          keys = roundUp(tkv, kBlockBytes),
          depth = roundUp(problem.valueDepth, kBlockBytes);
  // The sums; the maxima, totals and corrections; and a row of key numbers.
  int64_t kept =
      half * (kSumBytes * depth + (2 * slots + countMaxima()) * kBlockBytes) +
      kSumBytes * keys;
  kept += 2 * getResultTile(problem) * depth *
          ((split > 1 ? kSumBytes : bytes) + (isOnChip ? 0 : kSumBytes));
  kept += isOnChip ? slots * half * kSumBytes * (keys + depth) : 0;
  // A row's scores, weights, mask and flags, and a few single values.
  constexpr int64_t singles = 5;
  int64_t perRow = keys * (2 * (isOnChip ? 0 : kSumBytes) + 2 * bytes +
                           (problem.mask ? kSumBytes + 2 * bytes : 0) +
                           (problem.hidesEarlier() || problem.hidesLater())) +
                   singles * kBlockBytes;
  int64_t most = std::clamp<int64_t>(
      (chip.getUsableBytes(MemorySpace::UB, /*isMixed=*/true) - kept) / perRow,
      0, half);
  return most ? ceilDiv(half, ceilDiv(half, most)) : 0;
}

int64_t AttentionTiles::getChunk(const AttentionProblem &problem) const {
  // Fewer queries leave room for longer transfers.
  int64_t room = tq > kMmadSide ? 32 << 10 : 64 << 10,
          rowBytes = getByteSize(getElementKind(problem.element),
                                 std::max(problem.depth, kMmadSide));
  return std::min<int64_t>(
      tkv, llvm::bit_floor<uint64_t>(std::max(
               room / rowBytes,
               problem.depth > 8 * kMmadSide ? kFractalRows : kMmadSide / 2)));
}

bool AttentionTiles::keepsValues(const AttentionProblem &problem) const {
  constexpr int64_t fewBytes = 128 << 10;
  return tq > kMmadSide || getByteSize(getElementKind(problem.element),
                                       tkv * problem.valueDepth) <= fewBytes;
}

int64_t AttentionTiles::getL1Bytes(const AttentionProblem &problem) const {
  int64_t depth = roundUp(problem.depth, kFractalRows),
          valueDepth = roundUp(problem.valueDepth, kFractalRows),
          chunk = getChunk(problem), rows = std::min(tq, kMmadSide);
  // What several products take stays for the whole step.
  int64_t values = keepsValues(problem)
                       ? tkv * valueDepth
                       : 2 * chunk * std::min(valueDepth, kMmadSide),
          weights = isOnChip                 ? (ahead + 1) * tq * tkv
                    : valueDepth > kMmadSide ? rows * tkv
                                             : 2 * rows * chunk;
  return getByteSize(getElementKind(problem.element),
                     (tq + 2 * chunk) * depth + values + weights);
}

} // namespace mlir::ascend
