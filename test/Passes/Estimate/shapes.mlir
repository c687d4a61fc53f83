// One function with a dynamic sequence length gives an estimate for each value.

// RUN: ascend-opt %s --estimate-latency="shapes=arg0:112x256 report=%t.0.json" | FileCheck %s
// RUN: ascend-opt %s --estimate-latency="shapes=arg0:148x256 report=%t.1.json" | FileCheck %s
// RUN: ascend-opt %s --estimate-latency="shapes=arg0:205x256 report=%t.2.json" | FileCheck %s
// RUN: ascend-opt %s --estimate-latency="shapes=arg0:311x256 report=%t.3.json" | FileCheck %s
// RUN: %expect %t.0.json %t.1.json %t.2.json %t.3.json -- 'not any(g.partial for g in fs)' \
// RUN:   '[k.macs / 256 / 512 for k in ks] == [112, 148, 205, 311]' \
// RUN:   'all(a.roofline_us < b.roofline_us for a, b in zip(fs, fs[1:]))'
// CHECK: func.func @project(%arg0: tensor<?x256xf16>
// CHECK: linalg.matmul {ascend.latency

// RUN: ascend-run %s --shapes arg0:13x256 --compare

// RUN: not ascend-opt %s --estimate-latency 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: arg0 of @project is {{.*}}?x256xf16{{.*}} give them as in shapes=arg0:{{[0-9]+}}x256

// RUN: not ascend-opt %s --estimate-latency="shapes=arg0:112" 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: error: shapes gives arg0 as 112, which does not fit its type

func.func @project(%x: tensor<?x256xf16>, %w: tensor<256x512xf16>) -> tensor<?x512xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %length = tensor.dim %x, %c0 : tensor<?x256xf16>
  %empty = tensor.empty(%length) : tensor<?x512xf16>
  %init = linalg.fill ins(%zero : f16) outs(%empty : tensor<?x512xf16>) -> tensor<?x512xf16>
  %y = linalg.matmul ins(%x, %w : tensor<?x256xf16>, tensor<256x512xf16>)
      outs(%init : tensor<?x512xf16>) -> tensor<?x512xf16>
  return %y : tensor<?x512xf16>
}
