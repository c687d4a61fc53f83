// DEFINE: %{pins} =
// DEFINE: %{pin} = ascend-opt %s --ascend-fuse | sed '/ascend.kernel/s/ -> / tiling {%{pins}} -> /' > %t.mlir
// DEFINE: %{check} = %{pin} && ascend-run %t.mlir --reference %s && \
// DEFINE:   ascend-opt %t.mlir --estimate-latency="report=%t.json" -o %t.out && \
// DEFINE:   %expect %t.json -- 'dict(%{pins}).items() <= vars(k.tiling).items()'

// REDEFINE: %{pins} = split = 1, tile = 512, cores = 2, depth = 3
// RUN: %{check} 'k.bytes.UB_2_GM == 3 * 4'

// Each part stores its own three sums before they are added.
// REDEFINE: %{pins} = split = 5, tile = 512, cores = 4, depth = 1
// RUN: %{check} 'k.bytes.UB_2_GM == (5 + 1) * 3 * 4'

// Seven equal parts leave one term over.
// REDEFINE: %{pins} = split = 7
// RUN: %{check}

// REDEFINE: %{pins} = split = 6001
// RUN: %{pin} && not ascend-opt %t.mlir --ascend-tile 2>&1 | FileCheck %s
// CHECK: error: cannot tile vector_0: split is 6001, but the reduction has only 6000 terms

// RUN: sed 's/arith.addf/arith.mulf/' %t.mlir | not ascend-opt --ascend-tile 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PRODUCT
// PRODUCT: error: cannot tile vector_0: split is 6001, but only a kernel with sums, maxima or minima

func.func @main(%x: tensor<3x6000xf32>) -> tensor<3xf32> {
  %one = arith.constant dense<1.0> : tensor<3xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<3x6000xf32>) outs(%one : tensor<3xf32>)
      dimensions = [1]
  return %sums : tensor<3xf32>
}
