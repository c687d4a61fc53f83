// RUN: ascend-opt %s | FileCheck %s
// RUN: ascend-opt %s --mlir-print-op-generic | ascend-opt | FileCheck %s

// All ranks must run the same collectives, so none goes for being unused or repeated.
// RUN: ascend-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @tensors
func.func @tensors(%x: tensor<8x4xf16>) {
  // CHECK-NEXT: %[[RANK:.*]] = ascend.rank
  %rank = ascend.rank
  // CHECK-COUNT-2: ascend.all_reduce add %arg0 ranks 4 : tensor<8x4xf16> -> tensor<8x4xf16>
  %0 = ascend.all_reduce add %x ranks 4 : tensor<8x4xf16> -> tensor<8x4xf16>
  %1 = ascend.all_reduce add %x ranks 4 : tensor<8x4xf16> -> tensor<8x4xf16>
  // CHECK-NEXT: ascend.all_gather %arg0 axis 1 ranks 2 stride 4 : tensor<8x4xf16> -> tensor<8x8xf16>
  %2 = ascend.all_gather %x axis 1 ranks 2 stride 4 : tensor<8x4xf16> -> tensor<8x8xf16>
  // CHECK-NEXT: ascend.reduce_scatter min %arg0 axis 0 ranks 4 : tensor<8x4xf16> -> tensor<2x4xf16>
  %3 = ascend.reduce_scatter min %x axis 0 ranks 4 : tensor<8x4xf16> -> tensor<2x4xf16>
  // CHECK-NEXT: ascend.all_to_all %arg0 split 0 concat 1 ranks 4 : tensor<8x4xf16> -> tensor<2x16xf16>
  %4 = ascend.all_to_all %x split 0 concat 1 ranks 4 : tensor<8x4xf16> -> tensor<2x16xf16>
  // CHECK-NEXT: ascend.broadcast %arg0 root 3 ranks 4 : tensor<8x4xf16> -> tensor<8x4xf16>
  %5 = ascend.broadcast %x root 3 ranks 4 : tensor<8x4xf16> -> tensor<8x4xf16>
  // CHECK-NEXT: ascend.send %arg0 to %[[RANK]] ranks 8 : tensor<8x4xf16>
  ascend.send %x to %rank ranks 8 : tensor<8x4xf16>
  // CHECK-NEXT: ascend.receive from %[[RANK]] ranks 8 -> tensor<8x4xf16>
  %6 = ascend.receive from %rank ranks 8 -> tensor<8x4xf16>
  return
}

// CHECK-LABEL: @buffers
func.func @buffers(%a: memref<8xi32>, %b: memref<8xi32>, %part: memref<2xi32>, %peer: index) {
  // CHECK-NEXT: ascend.all_reduce max %arg0 into %arg1 ranks 4 : memref<8xi32> into memref<8xi32>
  ascend.all_reduce max %a into %b ranks 4 : memref<8xi32> into memref<8xi32>
  // CHECK-NEXT: ascend.all_gather %arg2 into %arg1 axis 0 ranks 4 : memref<2xi32> into memref<8xi32>
  ascend.all_gather %part into %b axis 0 ranks 4 : memref<2xi32> into memref<8xi32>
  // CHECK-NEXT: ascend.reduce_scatter add %arg0 into %arg2 axis 0 ranks 4 : memref<8xi32> into memref<2xi32>
  ascend.reduce_scatter add %a into %part axis 0 ranks 4 : memref<8xi32> into memref<2xi32>
  // CHECK-NEXT: ascend.all_to_all %arg0 into %arg1 split 0 concat 0 ranks 4 : memref<8xi32> into memref<8xi32>
  ascend.all_to_all %a into %b split 0 concat 0 ranks 4 : memref<8xi32> into memref<8xi32>
  // CHECK-NEXT: ascend.broadcast %arg0 into %arg1 root 0 ranks 4 : memref<8xi32> into memref<8xi32>
  ascend.broadcast %a into %b root 0 ranks 4 : memref<8xi32> into memref<8xi32>
  // CHECK-NEXT: ascend.send %arg0 to %arg3 ranks 4 stride 2 : memref<8xi32>
  ascend.send %a to %peer ranks 4 stride 2 : memref<8xi32>
  // CHECK-NEXT: ascend.receive into %arg1 from %arg3 ranks 4 stride 2 : memref<8xi32>
  ascend.receive into %b from %peer ranks 4 stride 2 : memref<8xi32>
  return
}
