// The advice on idle and on unbalanced cores names the launch. Tiles go to the cores in turn.

// DEFINE: %{estimate} = ascend-opt --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync -o /dev/null \
// DEFINE:   --remarks-filter=ascend-advice --estimate-latency
// RUN: sed 's/CORES/48/; s/TILES/48/' %s | %{estimate}=report=%t.good.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=GOOD --implicit-check-not=remark:
// RUN: sed 's/CORES/12/; s/TILES/48/' %s | %{estimate}=report=%t.idle.json 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=GOOD,IDLE --implicit-check-not=remark:
// RUN: sed 's/CORES/48/; s/TILES/49/' %s | %{estimate}=report=%t.unbalanced.json 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=GOOD,UNBALANCED --implicit-check-not=remark:
// RUN: %expect %t.good.json %t.idle.json %t.unbalanced.json -- \
// RUN:   'all(poor.pipeline_us > 1.5 * k.pipeline_us for poor in ks[1:])' \
// RUN:   'all([a.op for a in poor.advice] == ["ascend.vexp", "ascend.launch"] for poor in ks[1:])' \
// RUN:   'not any(hasattr(a, "gain_us") for poor in ks for a in poor.advice)'

// GOOD: remark: [Analysis] bound {{.*}}compute bound{{.*}} VEC

!ub = memref<32768xf32, #ascend.mem<ub>>

func.func @work() {
  // IDLE: :[[@LINE+2]]:3: remark: [Analysis] idle_cores {{.*}} 36 of 48
  // UNBALANCED: :[[@LINE+1]]:3: remark: [Analysis] unbalanced_cores {{.*}} multiple of 48
  ascend.launch "work" {
    ascend.vector %core in CORES {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %steps = arith.constant 64 : index
      %cores = arith.constant CORES : index
      %tiles = arith.constant TILES : index
      %ub = ascend.alloc : !ub
      scf.for %tile = %core to %tiles step %cores {
        scf.for %step = %c0 to %steps step %c1 {
          ascend.vexp %ub into %ub : !ub
        }
      }
    }
  }
  return
}
