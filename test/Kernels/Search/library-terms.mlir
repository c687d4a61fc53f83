// DEFINE: %{opt} = ascend-opt %s -o %t.out --estimate-latency
// DEFINE: %{base} = tm:128,tn:256,tk0:64,span:1,splitk:1,cores:24,panel:0

// The vendor's tiling for f16. Half of L1 is 256 KiB, which holds 16 blocks of 128 x 64 or 8 of
// 64 x 256, and a load brings half of those.
// RUN: %{opt}="report=%t.0.json tiling=%{base},tk1:512,tk1b:256,depth:2,keep:0,swizzle:3,order:0,unit_flag:1"
// RUN: %{opt}="report=%t.1.json tiling=vendor"
// RUN: %expect %t.0.json %t.1.json -- 'ks[1].ascend_c == k.ascend_c' \
// RUN:   'vars(k.ascend_c) == dict(usedCoreNum=24, baseM=128, baseN=256, baseK=64, stepKa=8, stepKb=4, depthA1=16, depthB1=8)' \
// RUN:   'k.catlass.L1TileShape == [128, 256, 256]' 'k.catlass.L0TileShape == [128, 256, 64]' \
// RUN:   '(k.catlass.swizzleOffset, k.catlass.swizzleDirection) == (3, 0)' \
// RUN:   'k.catlass.enableUnitFlag is True'

// A kept operand is in L1 once, with all 16 blocks of K. The other has 3 loads of 2 blocks.
// RUN: %{opt}="report=%t.0.json tiling=%{base},tk1:1024,tk1b:128,depth:3,keep:1,swizzle:2,order:1,unit_flag:0"
// RUN: %expect %t.0.json -- \
// RUN:   '(k.ascend_c.stepKa, k.ascend_c.depthA1, k.ascend_c.stepKb, k.ascend_c.depthB1) == (16, 16, 2, 6)' \
// RUN:   'k.catlass.L1TileShape == [128, 256, 128]' \
// RUN:   '(k.catlass.swizzleOffset, k.catlass.swizzleDirection) == (2, 1)' \
// RUN:   'k.catlass.enableUnitFlag is False'

// Only matmuls have these terms. Every kernel counts its instructions.
// RUN: ascend-opt %S/Inputs/kernels.mlir --estimate-latency="report=%t.0.json" -o %t.out
// RUN: %expect %t.0.json -- 'all(k.instructions > 0 for k in f.kernels)' \
// RUN:   'all(hasattr(k, "ascend_c") == hasattr(k, "catlass") == ("linalg.matmul" in k.ops) for k in f.kernels)'

func.func @main(%a: tensor<1536x1024xf16>, %b: tensor<1024x1024xf16>) -> tensor<1536x1024xf16> {
  %zero = arith.constant dense<0.0> : tensor<1536x1024xf16>
  %c = linalg.matmul ins(%a, %b : tensor<1536x1024xf16>, tensor<1024x1024xf16>)
      outs(%zero : tensor<1536x1024xf16>) -> tensor<1536x1024xf16>
  return %c : tensor<1536x1024xf16>
}
