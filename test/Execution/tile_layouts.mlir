// On-chip buffers are bytes in the chip's own order. A second buffer at the same address shows it.

// RUN: ascend-run %s --verify-schedule=false --entry l1 | FileCheck %s --check-prefix=L1
// RUN: ascend-run %s --verify-schedule=false --entry l0a --soc 910B1 | FileCheck %s --check-prefix=ZZ
// RUN: ascend-run %s --verify-schedule=false --entry l0a --soc 950PR | FileCheck %s --check-prefix=NZ
// RUN: not ascend-run %s --entry l1 2>&1 | FileCheck %s --check-prefix=CHECKED

// CHECKED: error: live buffers overlap

memref.global "private" constant @one : memref<1x1xf32> = dense<1.0>
memref.global "private" constant @upper : memref<1x16xf32> =
    dense<[[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.]]>
memref.global "private" constant @lower : memref<1x16xf32> =
    dense<[[16., 17., 18., 19., 20., 21., 22., 23., 24., 25., 26., 27., 28., 29., 30., 31.]]>

// A fractal of f32 is 16 x 8 and takes 512 bytes, so this matrix has two by two of them.
!matrix = memref<32x16xf32, #ascend.mem<l1>>
!row = memref<1x16xf32, strided<[16, 1], offset: ?>, #ascend.mem<l1>>
!gm_row = memref<1x16xf32>

// In L1, the second fractal is the one below the first.
// L1: output 0: tensor<1x1x8xf32> [16, 17, 18, 19, 20, 21, ...]
func.func @l1(%y: memref<1x1x8xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %upper = memref.get_global @upper : !gm_row
  %lower = memref.get_global @lower : !gm_row
  ascend.launch "l1" {
    ascend.cube %core in 1 {
      %matrix = ascend.alloc at 0 : !matrix
      %row0 = memref.subview %matrix[%c0, 0] [1, 16] [1, 1] : !matrix to !row
      %row16 = memref.subview %matrix[%c16, 0] [1, 16] [1, 1] : !matrix to !row
      ascend.copy %upper to %row0 nd2nz : !gm_row to !row
      ascend.copy %lower to %row16 nd2nz : !gm_row to !row
      ascend.barrier all
      %second = ascend.alloc at 512 : memref<1x8xf32, #ascend.mem<l1>>
      ascend.copy %second to %y : memref<1x8xf32, #ascend.mem<l1>> to memref<1x1x8xf32>
    }
  }
  return
}

// In L0A it is the one to the right on the 910B, and the one below on the 950.
// ZZ: output 0: tensor<1x1xf32> [8]
// NZ: output 0: tensor<1x1xf32> [16]
func.func @l0a(%y: memref<1x1xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  %upper = memref.get_global @upper : !gm_row
  %lower = memref.get_global @lower : !gm_row
  %unit = memref.get_global @one : memref<1x1xf32>
  ascend.launch "l0a" {
    ascend.cube %core in 1 {
      %matrix = ascend.alloc : !matrix
      %unit_l1 = ascend.alloc : memref<1x1xf32, #ascend.mem<l1>>
      %row0 = memref.subview %matrix[%c0, 0] [1, 16] [1, 1] : !matrix to !row
      %row16 = memref.subview %matrix[%c16, 0] [1, 16] [1, 1] : !matrix to !row
      ascend.copy %upper to %row0 nd2nz : !gm_row to !row
      ascend.copy %lower to %row16 nd2nz : !gm_row to !row
      ascend.copy %unit to %unit_l1 nd2nz : memref<1x1xf32> to memref<1x1xf32, #ascend.mem<l1>>
      ascend.barrier all
      %a = ascend.alloc at 0 : memref<32x16xf32, #ascend.mem<l0a>>
      %b = ascend.alloc : memref<1x1xf32, #ascend.mem<l0b>>
      ascend.copy %matrix to %a : !matrix to memref<32x16xf32, #ascend.mem<l0a>>
      ascend.copy %unit_l1 to %b : memref<1x1xf32, #ascend.mem<l1>> to memref<1x1xf32, #ascend.mem<l0b>>
      ascend.barrier all
      %second = ascend.alloc at 512 : memref<1x1xf32, #ascend.mem<l0a>>
      %sum = ascend.alloc : memref<1x1xf32, #ascend.mem<l0c>>
      ascend.mmad %second, %b into %sum init(%true)
          : memref<1x1xf32, #ascend.mem<l0a>>, memref<1x1xf32, #ascend.mem<l0b>> into memref<1x1xf32, #ascend.mem<l0c>>
      ascend.barrier all
      ascend.fixpipe %sum to %y : memref<1x1xf32, #ascend.mem<l0c>> to memref<1x1xf32>
    }
  }
  return
}
