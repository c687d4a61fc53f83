// A product goes to the Vector cores through GM. On a chip with a direct path the advice names the
// Fixpipe, and its gain is close to that of the kernel rewritten for that path.

// RUN: rm -rf %t && split-file %s %t && cd %t
// DEFINE: %{estimate} = ascend-opt -o /dev/null --ascend-insert-sync --ascend-verify-schedule --estimate-latency
// RUN: cat head.mlir gm.mlir | %{estimate}=report=gm.json
// RUN: cat head.mlir direct.mlir | %{estimate}=report=direct.json
// RUN: %expect gm.json direct.json -- '[a.op for a in k.advice if a.kind == "round_trip"] == ["ascend.fixpipe"]' \
// RUN:   'near(sum(a.gain_us for a in k.advice if a.kind == "round_trip"), k.pipeline_us - ks[1].pipeline_us, 0.1)' \
// RUN:   'not any(a.kind == "round_trip" for a in ks[1].advice)'

// A 910B has no such path.
// RUN: cat head.mlir gm.mlir | sed 's/950PR/910B1/' | %{estimate}=report=910B.json
// RUN: %expect 910B.json -- 'k.advice and not any(a.kind == "round_trip" for a in k.advice)'

// Nor does the path help data that waits for all cores, as the sums of a split K do.
// RUN: ascend-opt %examples/quant_matmul.mlir --estimate-latency="soc=950PR tiling=splitk:4 report=split.json" -o /dev/null
// RUN: %expect split.json -- 'k.bytes.L0C_2_GM and not any(a.kind == "round_trip" for a in k.advice)'

// Attention makes the trip both ways.
// RUN: ascend-model -i attention.json -s 950PR --emit-mlir \
// RUN:   | ascend-opt --estimate-latency="tiling=vendor direct=false report=both.json" -o /dev/null
// RUN: %expect both.json -- '[a.op for a in k.advice if a.kind == "round_trip"] == ["ascend.attention"] * 2' \
// RUN:   'all(any(path in a.text for a in k.advice) for path in ("L0C to UB", "UB to L1"))'

// Tiles of which UB holds one are not said to be too large: the lowering hands them over as they are.
// RUN: ascend-opt %examples/matmul_gelu.mlir --estimate-latency="soc=950PR tiling=vendor direct=false report=large.json" -o /dev/null
// RUN: %expect large.json -- '["smaller tiles" in a.text for a in k.advice if a.kind == "round_trip"] == [False]'

//--- attention.json
[{"op_name": "FlashAttention", "input_precision": "FLOAT16", "extra_param": {"tiling": "vendor"},
  "input_shapes": [[1, 2, 512, 128], [1, 2, 512, 128], [1, 2, 512, 128]]}]

//--- head.mlir
!a = memref<128x64xf16, #ascend.mem<l0a>>
!b = memref<64x128xf16, #ascend.mem<l0b>>
!sum = memref<128x128xf32, #ascend.mem<l0c>>
!sum_half = memref<64x128xf32, strided<[128, 1], offset: ?>, #ascend.mem<l0c>>
!gm = memref<128x128xf32>
!gm_half = memref<64x128xf32, strided<[128, 1], offset: ?>>
!ub = memref<64x128xf32, #ascend.mem<ub>>

//--- gm.mlir
module attributes {ascend.target = "950PR"} {
  func.func @exp_of_product(%workspace: !gm) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %true = arith.constant true
    ascend.launch "exp_of_product" {
      ascend.cube %core in 1 {
        %a = ascend.alloc : !a
        %b = ascend.alloc : !b
        %sum = ascend.alloc : !sum
        ascend.mmad %a, %b into %sum init(%true) : !a, !b into !sum
        ascend.fixpipe %sum to %workspace : !sum to !gm
        ascend.cross_core_set group [%c0] after fixpipe
      }
      ascend.vector %core in 2 {
        %ub = ascend.alloc : !ub
        %row = arith.muli %core, %c64 : index
        %half = memref.subview %workspace[%row, 0] [64, 128] [1, 1] : !gm to !gm_half
        ascend.cross_core_wait group [%c0]
        ascend.copy %half to %ub : !gm_half to !ub
        ascend.vexp %ub into %ub : !ub
      }
    }
    return
  }
}

//--- direct.mlir
module attributes {ascend.target = "950PR"} {
  func.func @exp_of_product() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %true = arith.constant true
    ascend.launch "exp_of_product" {
      %ub = ascend.alloc : !ub
      ascend.cube %core in 1 {
        %a = ascend.alloc : !a
        %b = ascend.alloc : !b
        %sum = ascend.alloc : !sum
        ascend.mmad %a, %b into %sum init(%true) : !a, !b into !sum
        %top = memref.subview %sum[%c0, 0] [64, 128] [1, 1] : !sum to !sum_half
        %bottom = memref.subview %sum[%c64, 0] [64, 128] [1, 1] : !sum to !sum_half
        ascend.fixpipe %top to %ub vector_core(%c0) : !sum_half to !ub
        ascend.fixpipe %bottom to %ub vector_core(%c1) : !sum_half to !ub
        ascend.cross_core_set group [%c0] after fixpipe
      }
      ascend.vector %core in 2 {
        ascend.cross_core_wait group [%c0]
        ascend.vexp %ub into %ub : !ub
      }
    }
    return
  }
}
