// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What an instruction does, apart from the buffers that it does it on.

#ifndef ASCEND_TARGET_WORK_H
#define ASCEND_TARGET_WORK_H

#include "ascend/Target/Chip.h"

namespace mlir::ascend {

enum class WorkKind : uint8_t {
  Move,
  Gather,
  Scatter,
  Fill,
  Img2col,
  Mmad,
  Fixpipe,
  Vector,
  ScalarLoad,
  ScalarStore,
  /// Arithmetic on what was loaded.
  ScalarCompute,
  SetFlag,
  WaitFlag,
  PipeBarrier,
  FullBarrier,
  CrossCoreSet,
  CrossCoreWait
};

/// Each kind reads only the members that name it.
struct Work {
  WorkKind kind = WorkKind::Move;
  /// The queue that the instruction joins.
  Pipe pipe = Pipe::Scalar;
  /// SetFlag, WaitFlag: the two ends of the flag.
  Pipe from = Pipe::Scalar, to = Pipe::Scalar;
  /// SetFlag, WaitFlag: it is the unit flag, and no instruction of its own.
  bool isUnit = false;
  /// CrossCoreSet, CrossCoreWait.
  SyncScope scope = SyncScope::All;
  /// Vector.
  VectorClass vectorClass = VectorClass::Simple;
  /// Mmad.
  bool hf32 = false;
  /// Img2col.
  int64_t strideW = 1, outputWidth = 1;

  /// Work with an operand in GM.
  bool bypassesL2 = false, isAtomic = false;
  /// ScalarLoad, ScalarStore: a loop takes it from one element to the next.
  bool isSequential = false;
  /// FullBarrier: it is the change from one block to the core's next.
  bool startsBlock = false;

  bool isIndirect() const {
    return kind == WorkKind::Gather || kind == WorkKind::Scatter;
  }
  bool isScalar() const {
    return kind >= WorkKind::ScalarLoad && kind <= WorkKind::ScalarCompute;
  }
  bool isSync() const { return kind >= WorkKind::SetFlag; }
  bool isCrossCore() const { return kind >= WorkKind::CrossCoreSet; }
};

/// What a card does together with other cards.
enum class CollectiveKind : uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Broadcast,
  Send,
  Receive
};

} // namespace mlir::ascend

#endif // ASCEND_TARGET_WORK_H
