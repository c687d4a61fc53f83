// Five intermediates of 4 MiB share the space of two. The argument and the result have their own.
// RUN: ascend-opt %s --estimate-latency="fuse=false report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- '[len(g.kernels) for g in fs] == [6, 1]' \
// RUN:   '3 * 2**22 <= fs[0].peak_memory_bytes <= 4 * 2**22' 'fs[1].peak_memory_bytes == 2 * 2**22'

// What one kernel writes, the next finds in L2.
// RUN: %expect %t.0.json -- 'all(later.l2_hit_rate > k.l2_hit_rate for later in f.kernels[1:])'

// RUN: sed s/1024x1024/131072x131072/ %s | ascend-opt --estimate-latency -o %t.out 2>&1 | FileCheck %s
// CHECK: warning: @chain needs 128.0 GiB of memory, but 910B1 has 64.0 GiB

!t = tensor<1024x1024xf32>

func.func @chain(%x: !t) -> !t {
  %0 = math.absf %x : !t
  %1 = math.sqrt %0 : !t
  %2 = arith.negf %1 : !t
  %3 = math.exp %2 : !t
  %4 = arith.mulf %3, %3 : !t
  %5 = math.log %4 : !t
  return %5 : !t
}
