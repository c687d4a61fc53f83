// The module's ascend.target is the default chip, and soc overrides it.

// RUN: ascend-opt %s --estimate-latency="report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json soc=910B2" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- '[report.soc for report in reports] == ["910B4", "910B2"]' \
// RUN:   'k.bytes.GM_2_UB == 16777216' 'k.bytes.UB_2_GM == 8388608' 'k.kind == "vector"'

// RUN: sed s/Ascend910B4/310P/ %s | not ascend-opt --estimate-latency 2>&1 | FileCheck %s
// CHECK: error: unknown chip '310P'

module attributes {ascend.target = "Ascend910B4"} {
  func.func @add(%a: tensor<2048x2048xf16>, %b: tensor<2048x2048xf16>) -> tensor<2048x2048xf16> {
    %c = arith.addf %a, %b : tensor<2048x2048xf16>
    return %c : tensor<2048x2048xf16>
  }
}
