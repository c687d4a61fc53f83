// Sequence tiles of 256 with a head size of 128: the scores of one tile exceed L0C on 910B, so both
// products are tiled again. The schedule checker refuses any buffer that does not fit.

// RUN: ascend-opt %s --ascend-lower="soc=910B1" --ascend-verify-schedule="soc=910B1" -o %t.out
// RUN: ascend-opt %s --ascend-lower="soc=950PR" --ascend-verify-schedule="soc=950PR" -o %t.out
// RUN: ascend-run %s --compare --reference %S/Inputs/large-tiles.mlir --soc 910B1
// RUN: ascend-run %s --compare --reference %S/Inputs/large-tiles.mlir --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- 'all(k.tiling.tq == k.tiling.tkv == 256 for k in ks)' \
// RUN:   'all(k.macs == 2 * 256 * 512 * 128 for k in ks)'

!queries = tensor<1x256x128xf16>
!keys = tensor<1x512x128xf16>

func.func @main(%q: !queries, %k: !keys, %v: !keys) -> !queries {
  %0 = ascend.kernel "attention" ins(%q, %k, %v : !queries, !keys, !keys)
      tiling {tq = 256, tkv = 256} -> !queries {
  ^bb0(%query: !queries, %key: !keys, %value: !keys):
    %1 = ascend.attention %query, %key, %value {scale = 0.125 : f32}
        : (!queries, !keys, !keys) -> !queries
    ascend.yield %1 : !queries
  }
  return %0 : !queries
}
