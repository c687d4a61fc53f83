// y = (x + z) + 1 on three rotating buffers. Two barriers in each iteration lose the overlap, and
// the advice points at both. Its gain is what flags in their place really gain.

// RUN: ascend-opt %s --ascend-multi-buffer -o %t.rotating.mlir
// RUN: ascend-opt %t.rotating.mlir --ascend-verify-schedule --estimate-latency=report=%t.barriers.json -o /dev/null
// RUN: grep -v 'barrier all' %t.rotating.mlir | ascend-opt --ascend-plan-memory --ascend-insert-sync \
// RUN:   --ascend-verify-schedule --estimate-latency=report=%t.flags.json -o /dev/null
// RUN: %expect %t.barriers.json %t.flags.json -- 'k.pipeline_us > 1.2 * ks[1].pipeline_us' \
// RUN:   '[a.op for a in k.advice if a.kind == "barrier"] == ["ascend.barrier"] * 2' \
// RUN:   'near(sum(getattr(a, "gain_us", 0) for a in k.advice), k.pipeline_us - ks[1].pipeline_us)' \
// RUN:   '[a.kind for a in ks[1].advice] == ["bound"]'

// RUN: ascend-opt %s --ascend-multi-buffer --estimate-latency --remarks-filter=ascend-advice -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='] barrier |'

!array = memref<6291456xf32>
!gm = memref<4096xf32, strided<[1], offset: ?>>
!ub = memref<4096xf32, #ascend.mem<ub>>

func.func @add(%x: !array, %z: !array, %y: !array) {
  ascend.launch "add" {
    ascend.vector %core in 48 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %tiles = arith.constant 32 : index
      %one = arith.constant 1.0 : f32
      // This one finds the pipes empty, so it is not to blame.
      ascend.barrier all
      scf.for %tile = %c0 to %tiles step %c1 {
        %start = affine.apply affine_map<(core, tile) -> ((core * 32 + tile) * 4096)>(%core, %tile)
        %x_gm = memref.subview %x[%start] [4096] [1] : !array to !gm
        %z_gm = memref.subview %z[%start] [4096] [1] : !array to !gm
        %y_gm = memref.subview %y[%start] [4096] [1] : !array to !gm
        %x_ub = ascend.alloc buffers 3 : !ub
        %z_ub = ascend.alloc buffers 3 : !ub
        %y_ub = ascend.alloc buffers 3 : !ub
        ascend.copy %x_gm to %x_ub : !gm to !ub
        ascend.copy %z_gm to %z_ub : !gm to !ub
        // CHECK-DAG: barrier.mlir:[[@LINE+1]]:9: remark: [Analysis] barrier | Category:ascend-advice
        ascend.barrier all
        ascend.vadd %x_ub, %z_ub into %y_ub : !ub
        ascend.barrier vec
        ascend.vadd %y_ub, %one into %y_ub : !ub, f32, !ub
        // CHECK-DAG: barrier.mlir:[[@LINE+1]]:9: remark: [Analysis] barrier | Category:ascend-advice
        ascend.barrier all
        ascend.copy %y_ub to %y_gm : !ub to !gm
      }
    }
  }
  return
}
