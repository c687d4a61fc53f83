// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The links between cards, as read from a topology's data file.

#ifndef ASCEND_TARGET_TOPOLOGY_H
#define ASCEND_TARGET_TOPOLOGY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::ascend {

/// The ways in which HCCL runs a collective over one level of links.
enum class Algorithm : uint8_t { Mesh, Ring, HalvingDoubling, NHR };
inline constexpr unsigned kNumAlgorithms = 4;
llvm::StringRef getName(Algorithm algorithm);

/// docs/collectives.md explains each parameter.
struct Topology {
  /// Joins `size` units of the level before it, or cards.
  struct Level {
    std::string name;
    int64_t size = 1;
    /// Each pair has a link of its own. Otherwise each card has one port.
    bool isMesh = false;
    /// A job may go on to the next level before it fills this one.
    bool mayBePartial = false;
    /// Of one link or port, in one direction.
    double peakGBps = 0;
    double latencyUs = 0, efficiency = 1;
    llvm::SmallVector<Algorithm, kNumAlgorithms> algorithms;
  };

  /// What drives the links: Vector cores for small pieces, which signal each
  /// peer in turn, and else the AI CPU, which takes long to start.
  struct Engines {
    double peerUs = 0, largeStartUs = 0;
    /// The least bytes for each rank that the AI CPU takes.
    double largePieceBytes = 0, largeAllReducePieceBytes = 0;
  };

  /// Finds a built-in topology by name, or reads the file at a path.
  static llvm::Expected<Topology> load(llvm::StringRef nameOrPath);
  static bool isBuiltin(llvm::StringRef name);

  /// For each level, how many of its units a job of `ranks` takes. Neighbouring
  /// ranks get neighbouring cards.
  llvm::Expected<llvm::SmallVector<int64_t>> placeJob(int64_t ranks) const;
  /// The same for a group of `ranks` that lie `stride` apart in such a job.
  llvm::Expected<llvm::SmallVector<int64_t>>
  placeGroup(int64_t jobRanks, int64_t ranks, int64_t stride) const;

  std::string name;
  /// From the inside out.
  llvm::SmallVector<Level, 4> levels;
  Engines engines;
};

} // namespace mlir::ascend

#endif // ASCEND_TARGET_TOPOLOGY_H
