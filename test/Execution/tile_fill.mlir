// A fill pads a matrix in L1, whose first rows are then loaded.

// RUN: split-file %s %t
// RUN: ascend-run %t/kernel.mlir --reference %t/reference.mlir
// RUN: ascend-run %t/kernel.mlir --reference %t/reference.mlir --soc 950PR

// It writes on the pipe of the load.
// RUN: sed '/barrier mte2/d' %t/kernel.mlir | not ascend-opt --ascend-verify-schedule 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: race: MTE2 of Cube core 0 writes byte 0 of L1

// RUN: not ascend-translate --to-pto %t/kernel.mlir 2>&1 | FileCheck %s --check-prefix=PTO
// PTO: error: cannot write ascend.fill in PTO: {{.*}}a fill of L1

//--- kernel.mlir
!l1 = memref<32x16xf16, #ascend.mem<l1>>
!top = memref<5x16xf16, strided<[16, 1]>, #ascend.mem<l1>>
!weights = memref<16x16xf16, #ascend.mem<l1>>
!l0a = memref<32x16xf16, #ascend.mem<l0a>>
!l0b = memref<16x16xf16, #ascend.mem<l0b>>
!l0c = memref<32x16xf32, #ascend.mem<l0c>>

func.func @pad(%x: memref<5x16xf16>, %w: memref<16x16xf16>, %y: memref<32x16xf32>) {
  %value = arith.constant 2.5 : f16
  %true = arith.constant true
  ascend.launch "pad" {
    ascend.cube %core in 1 {
      %l1 = ascend.alloc : !l1
      %weights = ascend.alloc : !weights
      %a = ascend.alloc : !l0a
      %b = ascend.alloc : !l0b
      %c = ascend.alloc : !l0c
      %top = memref.subview %l1[0, 0] [5, 16] [1, 1] : !l1 to !top
      ascend.fill %value into %l1 : f16, !l1
      ascend.barrier mte2
      ascend.copy %x to %top nd2nz : memref<5x16xf16> to !top
      ascend.copy %w to %weights nd2nz : memref<16x16xf16> to !weights
      ascend.barrier all
      ascend.copy %l1 to %a : !l1 to !l0a
      ascend.copy %weights to %b : !weights to !l0b
      ascend.barrier all
      ascend.mmad %a, %b into %c init(%true) : !l0a, !l0b into !l0c
      ascend.barrier all
      ascend.fixpipe %c to %y : !l0c to memref<32x16xf32>
    }
  }
  return
}

//--- reference.mlir
func.func @pad(%x: tensor<5x16xf16>, %w: tensor<16x16xf16>) -> tensor<32x16xf32> {
  %padding = arith.constant dense<2.5> : tensor<32x16xf16>
  %zeros = arith.constant dense<0.0> : tensor<32x16xf32>
  %padded = tensor.insert_slice %x into %padding[0, 0] [5, 16] [1, 1] : tensor<5x16xf16> into tensor<32x16xf16>
  %y = linalg.matmul ins(%padded, %w : tensor<32x16xf16>, tensor<16x16xf16>) outs(%zeros : tensor<32x16xf32>) -> tensor<32x16xf32>
  return %y : tensor<32x16xf32>
}
