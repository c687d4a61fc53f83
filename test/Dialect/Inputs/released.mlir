// The ops that have gained attributes since released.mlirbc was written from this file, by a5c4a67.

!a1 = memref<16x32xi8, #ascend.mem<l1>>
!a0 = memref<16x32xi8, #ascend.mem<l0a>>
!b1 = memref<32x32xi8, #ascend.mem<l1>>
!b0 = memref<32x32xi8, #ascend.mem<l0b>>
!bias = memref<1x32xi32, #ascend.mem<bt>>
!sum = memref<16x32xi32, #ascend.mem<l0c>>
!row = memref<64xf32, #ascend.mem<ub>>

func.func @f(%a: memref<16x32xi8>, %x: memref<60xf32>, %y: memref<64xf32>, %first: i1, %last: i1, %low: index, %scale: f32) {
  ascend.launch "k" attributes {is_layout, macs = 7 : i64, ops = ["linalg.matmul"], tiling = {tm = 16 : i64}, useful_macs = 5 : i64} {
    ascend.cube %core in 2 {
      %a1 = ascend.alloc : !a1
      %a0 = ascend.alloc : !a0
      %b1 = ascend.alloc : !b1
      %b0 = ascend.alloc : !b0
      %bias = ascend.alloc : !bias
      %sum = ascend.alloc : !sum
      ascend.copy %a to %a1 nd2nz : memref<16x32xi8> to !a1
      ascend.copy %b1 to %b0 transpose : !b1 to !b0
      ascend.mmad %a0, %b0 into %sum init(%first) bias(%bias : !bias) unit_flag(%last) : !a0, !b0 into !sum
      ascend.fixpipe %sum to %a scale(%scale : f32) zero_point(3) relu once unit_flag : !sum to memref<16x32xi8>
    }
    ascend.vector %core in 4 {
      %row = ascend.alloc : !row
      ascend.copy %x to %row pad(%scale : f32) low[%low] : memref<60xf32> to !row
      ascend.vrec %row into %row : !row
      ascend.vrsqrt %row into %row : !row
      ascend.copy %row to %y once : !row to memref<64xf32>
    }
  }
  return
}
