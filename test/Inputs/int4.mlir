// A sequential product of i4 matrices, which come packed in bytes.

func.func @int4_product(%a: memref<32x64xi8>, %b: memref<128x32xi8>, %c: memref<32x64xi32>) {
  %true = arith.constant true
  ascend.launch "int4_product" {
    ascend.cube %core in 1 {
      %a_gm = ascend.reinterpret %a : memref<32x64xi8> to memref<32x128xi4>
      %a1 = ascend.alloc : memref<32x128xi4, #ascend.mem<l1>>
      %a0 = ascend.alloc : memref<32x128xi4, #ascend.mem<l0a>>
      ascend.copy %a_gm to %a1 nd2nz : memref<32x128xi4> to memref<32x128xi4, #ascend.mem<l1>>
      ascend.copy %a1 to %a0 : memref<32x128xi4, #ascend.mem<l1>> to memref<32x128xi4, #ascend.mem<l0a>>
      %b_gm = ascend.reinterpret %b : memref<128x32xi8> to memref<128x64xi4>
      %b1 = ascend.alloc : memref<128x64xi4, #ascend.mem<l1>>
      %b0 = ascend.alloc : memref<128x64xi4, #ascend.mem<l0b>>
      ascend.copy %b_gm to %b1 nd2nz : memref<128x64xi4> to memref<128x64xi4, #ascend.mem<l1>>
      ascend.copy %b1 to %b0 : memref<128x64xi4, #ascend.mem<l1>> to memref<128x64xi4, #ascend.mem<l0b>>
      %c0 = ascend.alloc : memref<32x64xi32, #ascend.mem<l0c>>
      ascend.mmad %a0, %b0 into %c0 init(%true)
          : memref<32x128xi4, #ascend.mem<l0a>>, memref<128x64xi4, #ascend.mem<l0b>>
          into memref<32x64xi32, #ascend.mem<l0c>>
      ascend.fixpipe %c0 to %c : memref<32x64xi32, #ascend.mem<l0c>> to memref<32x64xi32>
    }
  }
  return
}
