// Short loads are worth a word only while their pipe is the bound.

// DEFINE: %{estimate} = ascend-opt --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync -o /dev/null --estimate-latency
// RUN: sed 's/WORK/64/g' %s | %{estimate}=report=%t.light.json
// RUN: sed 's/WORK/40960/g' %s | %{estimate}=report=%t.heavy.json
// RUN: %expect %t.light.json %t.heavy.json -- 'k.bound == "MTE2_AIV" and ks[1].bound == "VEC"' \
// RUN:   'any(a.kind == "small_transfers" for a in k.advice)' \
// RUN:   'ks[1].pipes_us.MTE2_AIV > 0.2 * ks[1].pipeline_us' \
// RUN:   'not any(a.kind in ("small_transfers", "l2_bypass") for a in ks[1].advice)'

!gm = memref<8xf32>
!ub = memref<8xf32, #ascend.mem<ub>>
!work = memref<WORKxf32, #ascend.mem<ub>>

func.func @load(%x: !gm) {
  ascend.launch "load" {
    ascend.vector %core in 1 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %steps = arith.constant 1000 : index
      %one = arith.constant 1.0 : f32
      %ub = ascend.alloc : !ub
      %work = ascend.alloc : !work
      scf.for %step = %c0 to %steps step %c1 {
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
        ascend.vdup %one into %work : f32, !work
      }
    }
  }
  return
}
