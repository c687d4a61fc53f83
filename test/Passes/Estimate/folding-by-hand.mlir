// Hand-written loops on which folding must agree with the exact simulation.

// DEFINE: %{estimate} = ascend-opt %s --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync \
// DEFINE:   -o /dev/null --estimate-latency
// RUN: %{estimate}="report=%t.folded.json"
// RUN: %{estimate}="report=%t.exact.json exact=true"
// RUN: %expect %t.folded.json %t.exact.json -- 'len(reports[0].functions) == 2' \
// RUN:   'all(near(a.pipeline_us, b.pipeline_us, 0.01) for a, b in zip(*(r.functions for r in reports)))'

!gm = memref<2048x64xf32>
!tile = memref<64x64xf32, strided<[64, 1], offset: ?>>
!ub = memref<64x64xf32, #ascend.mem<ub>>

// Each of 16 tiles that do not touch is read four times, and missed once.
func.func @reads_again(%x: !gm) {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %trips = arith.constant 64 : index
      scf.for %i = %c0 to %trips step %c1 {
        %row = affine.apply affine_map<(i) -> ((i * 2 mod 32) * 64)>(%i)
        %from = memref.subview %x[%row, 0] [64, 64] [1, 1] : !gm to !tile
        %to = ascend.alloc : !ub
        ascend.copy %from to %to : !tile to !ub
      }
    }
  }
  return
}

// The loop issues nothing, but delays the store.
func.func @only_counts(%x: memref<64x64xf32>) {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %trips = arith.constant 4096 : index
      %t = ascend.alloc : !ub
      ascend.copy %x to %t : memref<64x64xf32> to !ub
      scf.for %i = %c0 to %trips step %c1 {
        scf.for %never = %c0 to %core step %c1 {
          ascend.vadd %t, %t into %t : !ub
        }
      }
      ascend.copy %t to %x : !ub to memref<64x64xf32>
    }
  }
  return
}
