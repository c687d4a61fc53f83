// The loads of the experts are data, so an estimate assumes them.

// RUN: ascend-opt %s --estimate-latency="report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json routing=7" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.2.json routing=1/0/0/0" -o %t.out

// The default is even, and is stated. An expert without rows is not read.
// RUN: %expect %t.0.json %t.1.json %t.2.json -- \
// RUN:   '"128 rows are taken to be spread evenly over 8 experts" in reports[0].notes[0].text' \
// RUN:   'not reports[1].notes and not reports[2].notes' \
// RUN:   'near(ks[0].pipeline_us, ks[1].pipeline_us)' \
// RUN:   'ks[0].bytes.GM_2_L1 >= 8 * 1024 * 1024 * 2' \
// RUN:   'ks[2].bytes.GM_2_L1 < ks[0].bytes.GM_2_L1' \
// RUN:   'ks[2].pipeline_us < ks[0].pipeline_us'

// What the op itself assumes comes first.
// RUN: sed 's/ends(%%ends)$/& {assumed_ends = array<i64: 1, 2, 3, 4, 5, 6, 7, 128>}/' %s \
// RUN:   | ascend-opt --ascend-match-experts=routing=1/0 | FileCheck %s --check-prefix=OWN
// OWN: ascend.grouped_matmul {{.*}}: 1, 2, 3, 4, 5, 6, 7, 128>

// RUN: not ascend-opt %s --estimate-latency=routing=0/0 2>&1 | FileCheck %s -DTEXT=0/0
// RUN: not ascend-opt %s --estimate-latency=routing=2/-1 2>&1 | FileCheck %s -DTEXT=2/-1
// RUN: not ascend-opt %s --estimate-latency=routing=0.5 2>&1 | FileCheck %s -DTEXT=0.5
// RUN: not ascend-opt %s --estimate-latency=routing=1/ 2>&1 | FileCheck %s -DTEXT=1/
// RUN: not ascend-opt %s --ascend-match-experts=routing=even 2>&1 | FileCheck %s -DTEXT=even
// CHECK: error: routing is '[[TEXT]]', but must give the experts' loads, not all zero

func.func @main(%x: tensor<128x1024xf16>, %w: tensor<8x1024x1024xf16>, %ends: tensor<8xi32>)
    -> tensor<128x1024xf16> {
  %y = ascend.grouped_matmul %x, %w ends(%ends)
      : (tensor<128x1024xf16>, tensor<8x1024x1024xf16>, tensor<8xi32>) -> tensor<128x1024xf16>
  return %y : tensor<128x1024xf16>
}
