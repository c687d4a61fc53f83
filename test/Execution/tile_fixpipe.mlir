// RUN: ascend-opt %s --ascend-insert-sync -o %t
// RUN: ascend-run %t --entry from_i32 | FileCheck %s --check-prefix=I32
// RUN: ascend-run %t --entry from_f32 | FileCheck %s --check-prefix=F32

// Each kernel puts six known sums into L0C, and drains them in several ways.

memref.global "private" constant @three : memref<1x1xi8> = dense<3>
memref.global "private" constant @integers : memref<1x6xi8> = dense<[[-128, -1, 0, 1, 3, 127]]>
memref.global "private" constant @scales : memref<1x6xf32> = dense<[[0.25, 1.0, 1.0, 2.0, 4.0, 0.125]]>

!i8 = memref<1x6xi8>
!i32_sum = memref<1x6xi32, #ascend.mem<l0c>>
!scales = memref<1x6xf32, #ascend.mem<fb>>

func.func @from_i32(%plain: memref<1x6xi32>, %halved: !i8, %shifted: !i8, %columns: memref<1x6xf16>, %coarse: memref<1x6xf16>) {
  %true = arith.constant true
  %three = memref.get_global @three : memref<1x1xi8>
  %integers = memref.get_global @integers : !i8
  %scales_gm = memref.get_global @scales : memref<1x6xf32>
  ascend.launch "from_i32" {
    ascend.cube %core in 1 {
      %a_l1 = ascend.alloc : memref<1x1xi8, #ascend.mem<l1>>
      %b_l1 = ascend.alloc : memref<1x6xi8, #ascend.mem<l1>>
      %a = ascend.alloc : memref<1x1xi8, #ascend.mem<l0a>>
      %b = ascend.alloc : memref<1x6xi8, #ascend.mem<l0b>>
      %sum = ascend.alloc : !i32_sum
      ascend.copy %three to %a_l1 nd2nz : memref<1x1xi8> to memref<1x1xi8, #ascend.mem<l1>>
      ascend.copy %integers to %b_l1 nd2nz : !i8 to memref<1x6xi8, #ascend.mem<l1>>
      ascend.copy %a_l1 to %a : memref<1x1xi8, #ascend.mem<l1>> to memref<1x1xi8, #ascend.mem<l0a>>
      ascend.copy %b_l1 to %b : memref<1x6xi8, #ascend.mem<l1>> to memref<1x6xi8, #ascend.mem<l0b>>
      ascend.mmad %a, %b into %sum init(%true)
          : memref<1x1xi8, #ascend.mem<l0a>>, memref<1x6xi8, #ascend.mem<l0b>> into !i32_sum

      // I32: output 0: tensor<1x6xi32> [-384, -3, 0, 3, 9, 381]
      ascend.fixpipe %sum to %plain : !i32_sum to memref<1x6xi32>

      // Ties go to the even integer, and the ends saturate.
      // I32: output 1: tensor<1x6xi8> [-128, -2, 0, 2, 4, 127]
      %half = arith.constant 0.5 : f32
      ascend.fixpipe %sum to %halved scale(%half : f32) : !i32_sum to !i8

      // ReLU comes before the zero point, and saturation after it.
      // I32: output 2: tensor<1x6xi8> [-100, -100, -100, -98, -96, 90]
      ascend.fixpipe %sum to %shifted relu scale(%half : f32) zero_point(-100) : !i32_sum to !i8

      // I32: output 3: tensor<1x6xf16> [-96, -3, 0, 6, 36, 47.625]
      %scales_l1 = ascend.alloc : memref<1x6xf32, #ascend.mem<l1>>
      %scales = ascend.alloc : !scales
      ascend.copy %scales_gm to %scales_l1 nd2nz : memref<1x6xf32> to memref<1x6xf32, #ascend.mem<l1>>
      ascend.copy %scales_l1 to %scales : memref<1x6xf32, #ascend.mem<l1>> to !scales
      ascend.fixpipe %sum to %columns scale(%scales : !scales) : !i32_sum to memref<1x6xf16>

      // Ten bits of this scale's mantissa make 1.
      // I32: output 4: tensor<1x6xf16> [-384, -3, 0, 3, 9, 381]
      %nearly_one = arith.constant 1.0009 : f32
      ascend.fixpipe %sum to %coarse scale(%nearly_one : f32) : !i32_sum to memref<1x6xf16>
    }
  }
  return
}

memref.global "private" constant @unit : memref<1x1xf32> = dense<1.0>
memref.global "private" constant @reals : memref<1x6xf32> = dense<[[-1.5, 257.0, 259.0, 2049.0, 2051.0, 0.25]]>

!f32 = memref<1x6xf32>
!f32_sum = memref<1x6xf32, #ascend.mem<l0c>>

func.func @from_f32(%rectified: !f32, %half: memref<1x6xf16>, %brain: memref<1x6xbf16>) {
  %true = arith.constant true
  %unit = memref.get_global @unit : memref<1x1xf32>
  %reals = memref.get_global @reals : !f32
  ascend.launch "from_f32" {
    ascend.cube %core in 1 {
      %a_l1 = ascend.alloc : memref<1x1xf32, #ascend.mem<l1>>
      %b_l1 = ascend.alloc : memref<1x6xf32, #ascend.mem<l1>>
      %a = ascend.alloc : memref<1x1xf32, #ascend.mem<l0a>>
      %b = ascend.alloc : memref<1x6xf32, #ascend.mem<l0b>>
      %sum = ascend.alloc : !f32_sum
      ascend.copy %unit to %a_l1 nd2nz : memref<1x1xf32> to memref<1x1xf32, #ascend.mem<l1>>
      ascend.copy %reals to %b_l1 nd2nz : !f32 to memref<1x6xf32, #ascend.mem<l1>>
      ascend.copy %a_l1 to %a : memref<1x1xf32, #ascend.mem<l1>> to memref<1x1xf32, #ascend.mem<l0a>>
      ascend.copy %b_l1 to %b : memref<1x6xf32, #ascend.mem<l1>> to memref<1x6xf32, #ascend.mem<l0b>>
      ascend.mmad %a, %b into %sum init(%true)
          : memref<1x1xf32, #ascend.mem<l0a>>, memref<1x6xf32, #ascend.mem<l0b>> into !f32_sum

      // F32: output 0: tensor<1x6xf32> [0, 257, 259, 2049, 2051, 0.25]
      ascend.fixpipe %sum to %rectified relu : !f32_sum to !f32
      // F32: output 1: tensor<1x6xf16> [-1.5, 257, 259, 2048, 2052, 0.25]
      ascend.fixpipe %sum to %half : !f32_sum to memref<1x6xf16>
      // F32: output 2: tensor<1x6xbf16> [-1.5, 256, 260, 2048, 2048, 0.25]
      ascend.fixpipe %sum to %brain : !f32_sum to memref<1x6xbf16>
    }
  }
  return
}
