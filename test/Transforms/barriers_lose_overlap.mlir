// y = (x + z) + 1 on three rotating buffers, with and without two barriers in each iteration.

// RUN: ascend-opt %s --ascend-multi-buffer --ascend-insert-sync --ascend-verify-schedule \
// RUN:   --estimate-latency=report=%t.barriers.json -o /dev/null
// RUN: grep -v 'barrier all' %s | ascend-opt --ascend-multi-buffer --ascend-insert-sync \
// RUN:   --ascend-verify-schedule --estimate-latency=report=%t.flags.json -o /dev/null
// RUN: %expect %t.barriers.json %t.flags.json -- 'ks[1].bytes == k.bytes' \
// RUN:   'ks[1].work_cycles == k.work_cycles' 'fs[1].pipeline_us < 0.85 * f.pipeline_us'

!gm = memref<32x4096xf32>
!row = memref<4096xf32, strided<[1], offset: ?>>
!ub = memref<4096xf32, #ascend.mem<ub>>

func.func @add_twice(%x: !gm, %z: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "add_twice" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c32 step %c1 {
        %x_row = memref.subview %x[%i, 0] [1, 4096] [1, 1] : !gm to !row
        %z_row = memref.subview %z[%i, 0] [1, 4096] [1, 1] : !gm to !row
        %y_row = memref.subview %y[%i, 0] [1, 4096] [1, 1] : !gm to !row
        %x_ub = ascend.alloc buffers 3 : !ub
        %z_ub = ascend.alloc buffers 3 : !ub
        %y_ub = ascend.alloc buffers 3 : !ub
        ascend.copy %x_row to %x_ub : !row to !ub
        ascend.copy %z_row to %z_ub : !row to !ub
        ascend.barrier all
        ascend.vadd %x_ub, %z_ub into %y_ub : !ub
        ascend.vadd %y_ub, %one into %y_ub : !ub, f32, !ub
        ascend.barrier all
        ascend.copy %y_ub to %y_row : !ub to !row
      }
    }
  }
  return
}
