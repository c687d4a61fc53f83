// The ops on tensors that go by groups, blocks, order or indices.

// RUN: ascend-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: ascend-opt %t | diff %t -
// RUN: ascend-opt %s --mlir-print-op-generic | ascend-opt | diff %t -
// RUN: ascend-opt %s --emit-bytecode | ascend-opt | diff %t -

!rows = tensor<8x32xi8>
!weights = tensor<3x32x16xi8>
!bias = tensor<3x16xi32>
!scale = tensor<3x16xf32>

// CHECK-LABEL: func @grouped(
func.func @grouped(%x: !rows, %w: !weights, %e: tensor<3xi32>, %b: !bias, %s: !scale,
    %nz: tensor<3x1x2x16x32xi8>, %f: tensor<8x4xf32>, %g: tensor<3x2x4xf32>, %l: tensor<3xi64>) {
  // CHECK: ascend.grouped_matmul %arg0, %arg1 ends(%arg2) bias(%arg3) :
  %0 = ascend.grouped_matmul %x, %w ends(%e) bias(%b)
      : (!rows, !weights, tensor<3xi32>, !bias) -> tensor<8x16xi32>
  // CHECK: ends(%arg2) scale(%arg4) :
  %1 = ascend.grouped_matmul %x, %w ends(%e) scale(%s)
      : (!rows, !weights, tensor<3xi32>, !scale) -> tensor<8x16xf16>
  // CHECK: ends(%arg2) bias(%arg3) scale(%arg4) {assumed_ends = array<i64: 0, 5, 8>, fractal_b}
  %2 = ascend.grouped_matmul %x, %nz ends(%e) bias(%b) scale(%s)
      {fractal_b, assumed_ends = array<i64: 0, 5, 8>}
      : (!rows, tensor<3x1x2x16x32xi8>, tensor<3xi32>, !bias, !scale) -> tensor<8x16xf32>
  // CHECK: ends(%arg8) {hf32, transpose_b}
  %3 = ascend.grouped_matmul %f, %g ends(%l) {transpose_b, hf32}
      : (tensor<8x4xf32>, tensor<3x2x4xf32>, tensor<3xi64>) -> tensor<8x2xf32>
  return
}

!f4 = tensor<8x64xf4E2M1FN>
!mx = tensor<8x2xf8E8M0FNU>

// CHECK-LABEL: func @scaled(
func.func @scaled(%a: !f4, %s: !mx, %x: !rows, %sx: tensor<8x1xf32>, %w: tensor<32x5xi8>,
    %sw: tensor<5x1xf16>) {
  // CHECK: ascend.scaled_matmul %arg0 * %arg1, %arg0 * %arg1 {transpose_b}
  %0 = ascend.scaled_matmul %a * %s, %a * %s {transpose_b} : (!f4, !mx, !f4, !mx) -> tensor<8x8xf32>
  // CHECK: ascend.scaled_matmul %arg2 * %arg3, %arg4 * %arg5 :
  %1 = ascend.scaled_matmul %x * %sx, %w * %sw
      : (!rows, tensor<8x1xf32>, tensor<32x5xi8>, tensor<5x1xf16>) -> tensor<8x5xf32>
  return
}

// CHECK-LABEL: func @ordered(
func.func @ordered(%x: !rows, %u: tensor<3x32xi8>, %i: tensor<3xi64>) {
  // CHECK: ascend.top_k %arg0 along 1 : tensor<8x32xi8> -> tensor<8x4xi8>, tensor<8x4xi32>
  %0:2 = ascend.top_k %x along 1 : !rows -> tensor<8x4xi8>, tensor<8x4xi32>
  // CHECK: ascend.top_k %arg0 along 0 smallest :
  %1:2 = ascend.top_k %x along 0 smallest : !rows -> !rows, tensor<8x32xi64>
  // CHECK: ascend.cumsum %arg0 along 1 : tensor<8x32xi8>
  %2 = ascend.cumsum %x along 1 : !rows
  // CHECK: ascend.put_rows %arg1 into %arg0[%arg2] :
  %3 = ascend.put_rows %u into %x[%i] : tensor<3x32xi8>, tensor<3xi64> into !rows
  // CHECK: ascend.put_rows %arg1 into %arg0[%arg2] add :
  %4 = ascend.put_rows %u into %x[%i] add : tensor<3x32xi8>, tensor<3xi64> into !rows
  return
}

!filter = tensor<1x9x1x16x16xf16>

// CHECK-LABEL: func @plain_images(
func.func @plain_images(%nchw: tensor<1x3x8x6xf16>, %nhwc: tensor<1x8x6x3xf16>, %w: !filter) {
  // CHECK: ascend.conv2d %arg0, %arg2 layout nchw {
  %0 = ascend.conv2d %nchw, %w layout nchw {window = array<i64: 3, 3>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x3x8x6xf16>, !filter -> tensor<1x5x6x4xf16>
  // CHECK: ascend.conv2d %arg1, %arg2 layout nhwc {
  %1 = ascend.conv2d %nhwc, %w layout nhwc {window = array<i64: 3, 3>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x8x6x3xf16>, !filter -> tensor<1x6x4x5xf16>
  return
}
