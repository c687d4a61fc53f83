// Products whose blocks along K have scales.

// DEFINE: %{run} = ascend-run %s --compare --verify-schedule
// RUN: %{run} --entry blocks --soc 910B1
// RUN: %{run} --entry blocks --soc 950PR
// RUN: %{run} --entry mx --soc 950PR

// The Vector cores apply ordinary scales, and Mmad those of MX.
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'named["blocks"].kernels[0].kind == "mixed"' \
// RUN:   '[each.kind for each in named["mx"].kernels] == ["cube", "cube"]'

!result = tensor<33x50xf32>

func.func @blocks(%a: tensor<33x192xi8>, %sa: tensor<33x3xf32>, %b: tensor<192x50xi8>,
    %sb: tensor<50x3xf32>, %c: tensor<33x192xf8E4M3FN>, %d: tensor<50x192xf8E4M3FN>)
    -> (!result, !result) {
  %0 = ascend.scaled_matmul %a * %sa, %b * %sb
      : (tensor<33x192xi8>, tensor<33x3xf32>, tensor<192x50xi8>, tensor<50x3xf32>) -> !result
  %1 = ascend.scaled_matmul %c * %sa, %d * %sb {transpose_b}
      : (tensor<33x192xf8E4M3FN>, tensor<33x3xf32>, tensor<50x192xf8E4M3FN>, tensor<50x3xf32>)
      -> !result
  return %0, %1 : !result, !result
}

!left = tensor<33x4xf8E8M0FNU>
!right = tensor<50x4xf8E8M0FNU>

func.func @mx(%a: tensor<33x128xf8E5M2>, %b: tensor<128x50xf8E5M2>, %c: tensor<33x128xf4E2M1FN>,
    %d: tensor<50x128xf4E2M1FN>, %left: !left, %right: !right) -> (!result, !result) {
  %0 = ascend.scaled_matmul %a * %left, %b * %right
      : (tensor<33x128xf8E5M2>, !left, tensor<128x50xf8E5M2>, !right) -> !result
  %1 = ascend.scaled_matmul %c * %left, %d * %right {transpose_b}
      : (tensor<33x128xf4E2M1FN>, !left, tensor<50x128xf4E2M1FN>, !right) -> !result
  return %0, %1 : !result, !result
}
