// RUN: ascend-opt %s --ascend-prepare-ordered-ops | FileCheck %s

// A sort of which only the start is used becomes a top-k.
// CHECK-LABEL: @start_of_a_sort
// CHECK: ascend.top_k {{.*}} -> tensor<4x5xf32>, tensor<4x5xi32>
func.func @start_of_a_sort(%x: tensor<4x90xf32>) -> tensor<4x3xf32> {
  %sorted:2 = ascend.top_k %x along 1 : tensor<4x90xf32> -> tensor<4x90xf32>, tensor<4x90xi32>
  %y = tensor.extract_slice %sorted#0[0, 2] [4, 3] [1, 1] : tensor<4x90xf32> to tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// CHECK-LABEL: @all_of_its_places
// CHECK: ascend.top_k {{.*}} -> tensor<90xf32>, tensor<90xi32>
func.func @all_of_its_places(%x: tensor<90xf32>) -> (tensor<3xf32>, tensor<90xi32>) {
  %sorted:2 = ascend.top_k %x along 0 : tensor<90xf32> -> tensor<90xf32>, tensor<90xi32>
  %y = tensor.extract_slice %sorted#0[0] [3] [1] : tensor<90xf32> to tensor<3xf32>
  return %y, %sorted#1 : tensor<3xf32>, tensor<90xi32>
}

// The unit sorts rows of floats.
// CHECK-LABEL: @columns_of_bytes
// CHECK: ascend.top_k %{{.*}} along 1 smallest : tensor<4x90xf{{16|32}}> -> tensor<4x2xf
func.func @columns_of_bytes(%x: tensor<90x4xi8>) -> tensor<2x4xi8> {
  %y:2 = ascend.top_k %x along 0 smallest : tensor<90x4xi8> -> tensor<2x4xi8>, tensor<2x4xi32>
  return %y#0 : tensor<2x4xi8>
}

// Only the sort by the highest digit may leave elements out.
// CHECK-LABEL: @two_digits
// CHECK: ascend.top_k {{.*}} -> tensor<90xf32>
// CHECK: ascend.top_k {{.*}} -> tensor<2xf32>
// CHECK-NOT: ascend.top_k
func.func @two_digits(%x: tensor<90xi32>) -> tensor<2xi32> {
  %y:2 = ascend.top_k %x along 0 : tensor<90xi32> -> tensor<2xi32>, tensor<2xi32>
  return %y#0 : tensor<2xi32>
}

// CHECK-LABEL: @one_long_row
// CHECK: ascend.cumsum %{{.*}} along 1 : tensor<1x[[PIECES:[0-9]+]]x1xf32>
// CHECK: ascend.cumsum %{{.*}} along 2 : tensor<1x[[PIECES]]x{{[0-9]+}}x1xf32>
func.func @one_long_row(%x: tensor<65536xf16>) -> tensor<65536xf16> {
  %y = ascend.cumsum %x along 0 : tensor<65536xf16>
  return %y : tensor<65536xf16>
}

// CHECK-LABEL: @many_rows
// CHECK-NEXT: ascend.cumsum %arg0 along 1
// CHECK-NEXT: return
func.func @many_rows(%x: tensor<8192x8192xf16>) -> tensor<8192x8192xf16> {
  %y = ascend.cumsum %x along 1 : tensor<8192x8192xf16>
  return %y : tensor<8192x8192xf16>
}
