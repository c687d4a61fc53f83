// The Cube core's instructions, against the same work in upstream's ops.

// RUN: split-file %s %t
// RUN: ascend-opt %t/kernels.mlir --ascend-insert-sync -o %t/synced.mlir
// DEFINE: %{run} = ascend-run %t/synced.mlir --reference %t/reference.mlir
// RUN: %{run} --entry strips
// RUN: %{run} --entry tails
// RUN: %{run} --entry tails --soc 950PR
// RUN: %{run} --entry convolution
// RUN: %{run} --entry convolution --soc 950PR

// The comparison does notice a wrong instruction.
// RUN: sed 's/ relu / /' %t/synced.mlir > %t/wrong.mlir
// RUN: not ascend-run %t/wrong.mlir --reference %t/reference.mlir --entry tails | FileCheck %s
// CHECK: MISMATCH

//--- kernels.mlir
// A matrix goes into L1 by rows, and comes out as it lies there: in strips of 16 columns.
func.func @strips(%x: memref<32x48xf16>, %y: memref<3x32x16xf16>) {
  ascend.launch "strips" {
    ascend.cube %core in 1 {
      %l1 = ascend.alloc : memref<32x48xf16, #ascend.mem<l1>>
      ascend.copy %x to %l1 nd2nz : memref<32x48xf16> to memref<32x48xf16, #ascend.mem<l1>>
      ascend.copy %l1 to %y : memref<32x48xf16, #ascend.mem<l1>> to memref<3x32x16xf16>
    }
  }
  return
}

!a_l1 = memref<19x40xf16, #ascend.mem<l1>>
!b_l1 = memref<21x40xf16, #ascend.mem<l1>>
!bias_l1 = memref<1x21xf32, #ascend.mem<l1>>
!a = memref<19x40xf16, #ascend.mem<l0a>>
!b = memref<40x21xf16, #ascend.mem<l0b>>
!bias = memref<1x21xf32, #ascend.mem<bt>>
!sum = memref<19x21xf32, #ascend.mem<l0c>>

// relu(A B^T + bias), where no size is a whole number of fractals.
func.func @tails(%x: memref<19x40xf16>, %w: memref<21x40xf16>, %row: memref<1x21xf32>, %y: memref<19x21xf32>) {
  %true = arith.constant true
  ascend.launch "tails" {
    ascend.cube %core in 1 {
      %a_l1 = ascend.alloc : !a_l1
      %b_l1 = ascend.alloc : !b_l1
      %bias_l1 = ascend.alloc : !bias_l1
      %a = ascend.alloc : !a
      %b = ascend.alloc : !b
      %bias = ascend.alloc : !bias
      %sum = ascend.alloc : !sum
      ascend.copy %x to %a_l1 nd2nz : memref<19x40xf16> to !a_l1
      ascend.copy %w to %b_l1 nd2nz : memref<21x40xf16> to !b_l1
      ascend.copy %row to %bias_l1 nd2nz : memref<1x21xf32> to !bias_l1
      ascend.copy %a_l1 to %a : !a_l1 to !a
      ascend.copy %b_l1 to %b transpose : !b_l1 to !b
      ascend.copy %bias_l1 to %bias : !bias_l1 to !bias
      ascend.mmad %a, %b into %sum init(%true) bias(%bias : !bias) : !a, !b into !sum
      ascend.fixpipe %sum to %y relu : !sum to memref<19x21xf32>
    }
  }
  return
}

!image = memref<49x16xf16, #ascend.mem<l1>>
!filter_l1 = memref<144x16xf16, #ascend.mem<l1>>
!patches = memref<16x144xf16, #ascend.mem<l0a>>
!filter = memref<144x16xf16, #ascend.mem<l0b>>
!pixels = memref<16x16xf32, #ascend.mem<l0c>>

// A 3 x 3 window over a 7 x 7 image, with a stride of 2 and a border of zeros.
func.func @convolution(%x: memref<49x16xf16>, %w: memref<144x16xf16>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  ascend.launch "convolution" {
    ascend.cube %core in 1 {
      %image = ascend.alloc : !image
      %filter_l1 = ascend.alloc : !filter_l1
      %patches = ascend.alloc : !patches
      %filter = ascend.alloc : !filter
      %pixels = ascend.alloc : !pixels
      ascend.copy %x to %image nd2nz : memref<49x16xf16> to !image
      ascend.copy %w to %filter_l1 nd2nz : memref<144x16xf16> to !filter_l1
      ascend.img2col %image[%c0, %c0] to %patches pad_top(%c1) {width = 7, output_width = 4,
          pad_left = 1, window = array<i64: 3, 3>, strides = array<i64: 2, 2>,
          dilations = array<i64: 1, 1>} : !image to !patches
      ascend.copy %filter_l1 to %filter : !filter_l1 to !filter
      ascend.mmad %patches, %filter into %pixels init(%true) : !patches, !filter into !pixels
      ascend.fixpipe %pixels to %y : !pixels to memref<16x16xf32>
    }
  }
  return
}

//--- reference.mlir
func.func @strips(%x: tensor<32x48xf16>) -> tensor<3x32x16xf16> {
  %split = tensor.expand_shape %x [[0], [1, 2]] output_shape [32, 3, 16]
      : tensor<32x48xf16> into tensor<32x3x16xf16>
  %empty = tensor.empty() : tensor<3x32x16xf16>
  %y = linalg.transpose ins(%split : tensor<32x3x16xf16>) outs(%empty : tensor<3x32x16xf16>)
      permutation = [1, 0, 2]
  return %y : tensor<3x32x16xf16>
}

!y = tensor<19x21xf32>

func.func @tails(%x: tensor<19x40xf16>, %w: tensor<21x40xf16>, %row: tensor<1x21xf32>) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %flat = tensor.collapse_shape %row [[0, 1]] : tensor<1x21xf32> into tensor<21xf32>
  %bias = linalg.broadcast ins(%flat : tensor<21xf32>) outs(%zeros : !y) dimensions = [0]
  %empty = tensor.empty() : tensor<40x21xf16>
  %b = linalg.transpose ins(%w : tensor<21x40xf16>) outs(%empty : tensor<40x21xf16>) permutation = [1, 0]
  %sum = linalg.matmul ins(%x, %b : tensor<19x40xf16>, tensor<40x21xf16>) outs(%bias : !y) -> !y
  %y = linalg.max ins(%sum, %zeros : !y, !y) outs(%zeros : !y) -> !y
  return %y : !y
}

func.func @convolution(%x: tensor<49x16xf16>, %w: tensor<144x16xf16>) -> tensor<16x16xf32> {
  %zero = arith.constant 0.0 : f16
  %zeros = arith.constant dense<0.0> : tensor<1x4x4x16xf32>
  %image = tensor.expand_shape %x [[0, 1, 2], [3]] output_shape [1, 7, 7, 16]
      : tensor<49x16xf16> into tensor<1x7x7x16xf16>
  %filter = tensor.expand_shape %w [[0, 1, 2], [3]] output_shape [3, 3, 16, 16]
      : tensor<144x16xf16> into tensor<3x3x16x16xf16>
  %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f16
  } : tensor<1x7x7x16xf16> to tensor<1x9x9x16xf16>
  %pixels = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %filter : tensor<1x9x9x16xf16>, tensor<3x3x16x16xf16>)
      outs(%zeros : tensor<1x4x4x16xf32>) -> tensor<1x4x4x16xf32>
  %y = tensor.collapse_shape %pixels [[0, 1, 2], [3]] : tensor<1x4x4x16xf32> into tensor<16x16xf32>
  return %y : tensor<16x16xf32>
}
