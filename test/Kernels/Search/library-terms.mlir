// DEFINE: %{opt} = ascend-opt %s -o %t.out --estimate-latency
// DEFINE: %{base} = tm:128,tn:256,tk0:64,span:1,splitk:1,cores:24,panel:0

// The vendor's tiling for f16. Half of L1 is 256 KiB, which holds 16 blocks of 128 x 64 or 8 of
// 64 x 256, and a load brings half of those. Ascend C can express it, and CATLASS cannot.
// RUN: %{opt}="report=%t.json tiling=%{base},tk1:512,tk1b:256,depth:2,keep:0,swizzle:3,order:0,unit_flag:1"
// RUN: %expect %t.json -- 'k.ascend_c.tiling == k.tiling' 'k.ascend_c.pipeline_us == k.pipeline_us' \
// RUN:   'vars(k.ascend_c).items() >= dict(usedCoreNum=24, baseM=128, baseN=256, baseK=64).items()' \
// RUN:   'vars(k.ascend_c).items() >= dict(stepKa=8, stepKb=4, depthA1=16, depthB1=8, dbL0C=1).items()' \
// RUN:   'k.catlass.L1TileShape[:2] == k.catlass.L0TileShape[:2] == [128, 256]' \
// RUN:   'k.catlass.tiling.tk1 == k.catlass.tiling.tk1b' 'k.catlass.pipeline_us != k.pipeline_us'

// RUN: %{opt}="report=%t.json tiling=%{base},tk1:256,depth:2,swizzle:2,order:1,unit_flag:1"
// RUN: %expect %t.json -- 'k.catlass.tiling == k.tiling' \
// RUN:   'k.catlass.L1TileShape == [128, 256, 256]' 'k.catlass.L0TileShape == [128, 256, 64]' \
// RUN:   '(k.catlass.swizzleOffset, k.catlass.swizzleDirection) == (2, 1)' \
// RUN:   'k.catlass.enableUnitFlag is True'

// A library's mode takes what its object would be, and refuses what it cannot express.
// RUN: %{opt}="report=%t.json tiling=catlass"
// RUN: %expect %t.json -- 'k.catlass.tiling == k.tiling'
// RUN: %{opt}="report=%t.json tiling=ascend_c,exhaustive"
// RUN: %expect %t.json -- 'k.ascend_c.tiling == k.tiling'
// RUN: not %{opt}="tiling=ascend_c,depth:3" 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: error: cannot tile matmul_0: Ascend C has one or two loads of each operand in L1
// RUN: not %{opt}="tiling=catlass,splitk:2" 2>&1 | FileCheck %s --check-prefix=SPLIT
// SPLIT: error: cannot tile matmul_0: the library's tiling has no keep, splitk or repack

// Only matmuls have these terms, and a convolution says why not. So does a lowered matmul.
// RUN: ascend-opt %S/Inputs/kernels.mlir --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'all(k.instructions > 0 for k in f.kernels)' \
// RUN:   'all(hasattr(k, "ascend_c") == hasattr(k, "catlass") == ("linalg.matmul" in k.ops) for k in f.kernels)' \
// RUN:   '["img2col" in k.no_ascend_c for k in f.kernels if k.name.startswith("conv")] == [True]'
// RUN: ascend-opt %s --ascend-lower --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- '"estimate its source" in k.no_catlass'

func.func @main(%a: tensor<1536x1024xf16>, %b: tensor<1024x1024xf16>) -> tensor<1536x1024xf16> {
  %zero = arith.constant dense<0.0> : tensor<1536x1024xf16>
  %c = linalg.matmul ins(%a, %b : tensor<1536x1024xf16>, tensor<1024x1024xf16>)
      outs(%zero : tensor<1536x1024xf16>) -> tensor<1536x1024xf16>
  return %c : tensor<1536x1024xf16>
}
