// Each core has several tasks to overlap. ascend-run checks the schedule too.

// DEFINE: %{pins} =
// DEFINE: %{soc} =
// DEFINE: %{pin} = sed 's/cores = 1/&, %{pins}/' %s > %t.mlir
// DEFINE: %{check} = %{pin} && \
// DEFINE:   ascend-run %t.mlir --soc %{soc} --reference %S/../Attention/Inputs/large-tiles.mlir && \
// DEFINE:   ascend-opt %t.mlir --estimate-latency="soc=%{soc} report=%t.json" -o %t.out && \
// DEFINE:   %expect %t.json -- 'dict(%{pins}).items() <= vars(k.tiling).items()'

// REDEFINE: %{soc} = 910B1
// REDEFINE: %{pins} = overlap = 0
// RUN: %{check}
// REDEFINE: %{pins} = overlap = 1
// RUN: %{check}

// REDEFINE: %{soc} = 950PR
// REDEFINE: %{pins} = overlap = 1, on_chip = 0
// RUN: %{check} 'not hasattr(k.bytes, "L0C_2_UB")'
// REDEFINE: %{pins} = overlap = 1, on_chip = 1
// RUN: %{check} 'not hasattr(k.bytes, "L0C_2_GM")' 'k.bytes.UB_2_L1 > 0'

// RUN: not ascend-opt %t.mlir --ascend-tile=soc=910B1 2>&1 | FileCheck %s
// CHECK: error: cannot tile attention: on_chip needs paths from L0C to UB and from UB to L1

!queries = tensor<1x256x128xf16>
!keys = tensor<1x512x128xf16>

func.func @main(%q: !queries, %k: !keys, %v: !keys) -> !queries {
  %0 = ascend.kernel "attention" ins(%q, %k, %v : !queries, !keys, !keys)
      tiling {tq = 96, tkv = 192, cores = 1} -> !queries {
  ^bb0(%query: !queries, %key: !keys, %value: !keys):
    %1 = ascend.attention %query, %key, %value {scale = 0.125 : f32}
        : (!queries, !keys, !keys) -> !queries
    ascend.yield %1 : !queries
  }
  return %0 : !queries
}
