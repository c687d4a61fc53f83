// Six small copies share a pipe's time, so none takes much of it. Together they get the advice, once.

// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null
// RUN: %expect %t.json -- '[a.op for a in k.advice if a.kind == "small_transfers"] == ["ascend.copy"]'

!gm = memref<8xf32>
!ub = memref<8xf32, #ascend.mem<ub>>

func.func @load(%x: !gm) {
  ascend.launch "load" {
    ascend.vector %core in 48 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %steps = arith.constant 100 : index
      %ub = ascend.alloc : !ub
      scf.for %step = %c0 to %steps step %c1 {
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
        ascend.copy %x to %ub : !gm to !ub
      }
    }
  }
  return
}
