// Weights of 8 and of 4 bits under f16 rows are read narrow.

// RUN: sed 's/NARROW/i8/' %s > %t.8.mlir && sed 's/NARROW/i4/' %s > %t.4.mlir
// RUN: %python %root/test/Execution/Inputs/npy.py write %t.npy '<i8' 3 33 33 40
// DEFINE: %{soc} =
// DEFINE: %{check} = \
// DEFINE:   ascend-run %t.8.mlir --input %t.npy --compare --verify-schedule --soc %{soc} && \
// DEFINE:   ascend-run %t.4.mlir --input %t.npy --compare --verify-schedule --soc %{soc} && \
// DEFINE:   ascend-opt %t.8.mlir --estimate-latency="soc=%{soc} report=%t.8.json" -o %t.out && \
// DEFINE:   ascend-opt %t.4.mlir --estimate-latency="soc=%{soc} report=%t.4.json" -o %t.out && \
// DEFINE:   %expect %t.8.json %t.4.json -- \
// DEFINE:     'ks[0].distinct_bytes - ks[1].distinct_bytes == 3 * 128 * 48 / 2'

// REDEFINE: %{soc} = 910B1
// RUN: %{check}
// REDEFINE: %{soc} = 950PR
// RUN: %{check}

!narrow = tensor<3x128x48xNARROW>
!wide = tensor<3x128x48xf16>
#all = affine_map<(g, k, n) -> (g, k, n)>

func.func @main(%ends: tensor<3xi64>, %x: tensor<40x128xf16>, %w: !narrow, %s: tensor<3x48xf16>)
    -> tensor<40x48xf32> {
  %empty = tensor.empty() : !wide
  %wide = linalg.generic {indexing_maps = [#all, affine_map<(g, k, n) -> (g, n)>, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w, %s : !narrow, tensor<3x48xf16>) outs(%empty : !wide) {
  ^bb0(%weight: NARROW, %scale: f16, %out: f16):
    %0 = arith.sitofp %weight : NARROW to f16
    %1 = arith.mulf %0, %scale : f16
    linalg.yield %1 : f16
  } -> !wide
  %y = ascend.grouped_matmul %x, %wide ends(%ends)
      : (tensor<40x128xf16>, !wide, tensor<3xi64>) -> tensor<40x48xf32>
  return %y : tensor<40x48xf32>
}
