// The advice names the wait at which cores idle. The Cube core hands its work over in one piece
// or in many; with many, the Vector cores start early and wait little.

// DEFINE: %{estimate} = ascend-opt --ascend-plan-memory --ascend-insert-sync --ascend-verify-schedule -o /dev/null \
// DEFINE:   --remarks-filter=ascend-advice --estimate-latency
// RUN: sed 's/PIECE/120/' %s | %{estimate}=report=%t.one.json 2>&1 | FileCheck %s --implicit-check-not='] cross_core_wait'
// RUN: sed 's/PIECE/10/' %s | %{estimate}=report=%t.many.json
// RUN: %expect %t.one.json %t.many.json -- 'k.pipeline_us > 1.2 * ks[1].pipeline_us' \
// RUN:   '[(a.op, hasattr(a, "gain_us")) for a in k.advice if a.kind == "cross_core_wait"] == [("ascend.cross_core_wait", False)]' \
// RUN:   'abs(int(k.advice[-1].text.split("%%")[0].split()[-1]) - 100 * k.pipes_us.CUBE / (k.pipeline_us - k.launch_us)) < 3' \
// RUN:   'not any(a.kind == "cross_core_wait" for a in ks[1].advice)'

// Waiting for a unit that is always busy loses nothing.
// RUN: ascend-opt %examples/matmul_gelu.mlir --estimate-latency="soc=950PR tiling=vendor report=%t.busy.json" -o /dev/null
// RUN: %expect %t.busy.json -- 'k.pipes_us.CUBE > 0.9 * k.pipeline_us' '[a.kind for a in k.advice] == ["bound"]'

!a = memref<128x128xf16, #ascend.mem<l0a>>
!b = memref<128x128xf16, #ascend.mem<l0b>>
!sum = memref<128x128xf32, #ascend.mem<l0c>>
!ub = memref<20480xf32, #ascend.mem<ub>>

func.func @hand_over() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = arith.constant 120 : index
  %piece = arith.constant PIECE : index
  %true = arith.constant true
  ascend.launch "hand_over" {
    ascend.cube %core in 24 {
      %a = ascend.alloc : !a
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum
      scf.for %start = %c0 to %all step %piece {
        scf.for %step = %c0 to %piece step %c1 {
          ascend.mmad %a, %b into %sum init(%true) : !a, !b into !sum
        }
        ascend.cross_core_set group [%c0] after cube
      }
    }
    ascend.vector %core in 48 {
      %ub = ascend.alloc : !ub
      scf.for %start = %c0 to %all step %piece {
        // CHECK: :[[@LINE+1]]:9: remark: [Analysis] cross_core_wait
        ascend.cross_core_wait group [%c0]
        scf.for %step = %c0 to %piece step %c1 {
          ascend.vexp %ub into %ub : !ub
        }
      }
    }
  }
  return
}
