// A sequential product of MXFP4 matrices, which come packed in bytes, as do their scales.

func.func @mx_product(%a: memref<32x64xi8>, %b: memref<128x32xi8>, %sa: memref<32x4xi8>, %sb: memref<64x4xi8>,
    %c: memref<32x64xf32>) {
  %true = arith.constant true
  ascend.launch "mx_product" {
    ascend.cube %core in 1 {
      %a_gm = ascend.reinterpret %a : memref<32x64xi8> to memref<32x128xf4E2M1FN>
      %a1 = ascend.alloc : memref<32x128xf4E2M1FN, #ascend.mem<l1>>
      %a0 = ascend.alloc : memref<32x128xf4E2M1FN, #ascend.mem<l0a>>
      ascend.copy %a_gm to %a1 nd2nz : memref<32x128xf4E2M1FN> to memref<32x128xf4E2M1FN, #ascend.mem<l1>>
      ascend.copy %a1 to %a0 : memref<32x128xf4E2M1FN, #ascend.mem<l1>> to memref<32x128xf4E2M1FN, #ascend.mem<l0a>>
      %b_gm = ascend.reinterpret %b : memref<128x32xi8> to memref<128x64xf4E2M1FN>
      %b1 = ascend.alloc : memref<128x64xf4E2M1FN, #ascend.mem<l1>>
      %b0 = ascend.alloc : memref<128x64xf4E2M1FN, #ascend.mem<l0b>>
      ascend.copy %b_gm to %b1 nd2nz : memref<128x64xf4E2M1FN> to memref<128x64xf4E2M1FN, #ascend.mem<l1>>
      ascend.copy %b1 to %b0 : memref<128x64xf4E2M1FN, #ascend.mem<l1>> to memref<128x64xf4E2M1FN, #ascend.mem<l0b>>
      %sa_gm = ascend.reinterpret %sa : memref<32x4xi8> to memref<32x4xf8E8M0FNU>
      %sa1 = ascend.alloc : memref<32x4xf8E8M0FNU, #ascend.mem<l1>>
      %sa0 = ascend.alloc : memref<32x4xf8E8M0FNU, #ascend.mem<l0a_mx>>
      ascend.copy %sa_gm to %sa1 nd2nz : memref<32x4xf8E8M0FNU> to memref<32x4xf8E8M0FNU, #ascend.mem<l1>>
      ascend.copy %sa1 to %sa0 : memref<32x4xf8E8M0FNU, #ascend.mem<l1>> to memref<32x4xf8E8M0FNU, #ascend.mem<l0a_mx>>
      %sb_gm = ascend.reinterpret %sb : memref<64x4xi8> to memref<64x4xf8E8M0FNU>
      %sb1 = ascend.alloc : memref<64x4xf8E8M0FNU, #ascend.mem<l1>>
      %sb0 = ascend.alloc : memref<64x4xf8E8M0FNU, #ascend.mem<l0b_mx>>
      ascend.copy %sb_gm to %sb1 nd2nz : memref<64x4xf8E8M0FNU> to memref<64x4xf8E8M0FNU, #ascend.mem<l1>>
      ascend.copy %sb1 to %sb0 : memref<64x4xf8E8M0FNU, #ascend.mem<l1>> to memref<64x4xf8E8M0FNU, #ascend.mem<l0b_mx>>
      %c0 = ascend.alloc : memref<32x64xf32, #ascend.mem<l0c>>
      ascend.mmad %a0 * %sa0, %b0 * %sb0 into %c0 init(%true)
          : memref<32x128xf4E2M1FN, #ascend.mem<l0a>> * memref<32x4xf8E8M0FNU, #ascend.mem<l0a_mx>>,
          memref<128x64xf4E2M1FN, #ascend.mem<l0b>> * memref<64x4xf8E8M0FNU, #ascend.mem<l0b_mx>>
          into memref<32x64xf32, #ascend.mem<l0c>>
      ascend.fixpipe %c0 to %c : memref<32x64xf32, #ascend.mem<l0c>> to memref<32x64xf32>
    }
  }
  return
}
