// One kernel runs on any groups, whatever the estimate assumes of them.

// DEFINE: %{ends} =
// DEFINE: %{check} = %python %root/test/Execution/Inputs/npy.py write %t.npy '<i4' 4 %{ends} && \
// DEFINE:   ascend-run %s --input %t.npy --compare --verify-schedule --soc 910B1 && \
// DEFINE:   ascend-run %s --input %t.npy --compare --verify-schedule --soc 950PR

// REDEFINE: %{ends} = 1 18 18 150
// RUN: %{check}
// REDEFINE: %{ends} = 0 0 150 150
// RUN: %{check}

!ends = tensor<4xi32>

func.func @main(%ends: !ends, %x: tensor<150x70xf16>, %w: tensor<4x70x50xf16>,
    %bias: tensor<4x50xf32>, %qx: tensor<150x70xi8>, %qw: tensor<4x50x70xi8>,
    %qbias: tensor<4x50xi32>, %scale: tensor<4x50xf32>)
    -> (tensor<150x50xf32>, tensor<150x50xi32>, tensor<150x50xbf16>) {
  %0 = ascend.grouped_matmul %x, %w ends(%ends) bias(%bias)
      {assumed_ends = array<i64: 150, 150, 150, 150>}
      : (tensor<150x70xf16>, tensor<4x70x50xf16>, !ends, tensor<4x50xf32>) -> tensor<150x50xf32>
  %1 = ascend.grouped_matmul %qx, %qw ends(%ends) {transpose_b}
      : (tensor<150x70xi8>, tensor<4x50x70xi8>, !ends) -> tensor<150x50xi32>
  %2 = ascend.grouped_matmul %qx, %qw ends(%ends) bias(%qbias) scale(%scale) {transpose_b}
      : (tensor<150x70xi8>, tensor<4x50x70xi8>, !ends, tensor<4x50xi32>, tensor<4x50xf32>)
      -> tensor<150x50xbf16>
  return %0, %1, %2 : tensor<150x50xf32>, tensor<150x50xi32>, tensor<150x50xbf16>
}
