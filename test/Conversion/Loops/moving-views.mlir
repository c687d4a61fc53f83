// A contiguous slice whose offset is known only at run time is a view, and no kernel. These
// kernels are written out, so they cannot take the slice in.

// RUN: ascend-opt %s --ascend-lower | FileCheck %s
// RUN: echo layers rows columns | xargs -t -n1 ascend-run %s --compare --entry

!t = tensor<32x32xf32>

// CHECK-LABEL: func.func @layers
// CHECK-NOT: ascend.launch
// CHECK: ascend.view %arg1 at 0 plus
// CHECK: ascend.launch "matmul
// CHECK-NOT: ascend.launch
func.func @layers(%x: !t, %stack: tensor<3x32x32xf32>) -> !t {
  %r = affine.for %i = 0 to 3 iter_args(%y = %x) -> !t {
    %w = tensor.extract_slice %stack[%i, 0, 0] [1, 32, 32] [1, 1, 1] : tensor<3x32x32xf32> to !t
    %z = ascend.kernel "matmul" ins(%y, %w : !t, !t) -> !t {
    ^bb0(%a: !t, %b: !t):
      %c = ascend.matmul %a, %b : !t, !t -> !t
      ascend.yield %c : !t
    }
    affine.yield %z : !t
  } {ascend.host}
  return %r : !t
}

// The fixed part of the offset and the moving ones add up.
// CHECK-LABEL: func.func @rows
// CHECK: ascend.view %arg1 at 3840 plus
func.func @rows(%x: !t, %stack: tensor<2x3x40x32xf32>) -> !t {
  %r = affine.for %i = 0 to 3 iter_args(%y = %x) -> !t {
    %w = tensor.extract_slice %stack[1, %i, %i, 0] [1, 1, 32, 32] [1, 1, 1, 1] : tensor<2x3x40x32xf32> to !t
    %z = ascend.kernel "matmul" ins(%y, %w : !t, !t) -> !t {
    ^bb0(%a: !t, %b: !t):
      %c = ascend.matmul %a, %b : !t, !t -> !t
      ascend.yield %c : !t
    }
    affine.yield %z : !t
  } {ascend.host}
  return %r : !t
}

// These rows are not contiguous.
// CHECK-LABEL: func.func @columns
// CHECK-NOT: ascend.view %arg1 at {{[0-9]+}} plus
func.func @columns(%x: !t, %wide: tensor<32x96xf32>) -> !t {
  %r = affine.for %i = 0 to 96 step 32 iter_args(%y = %x) -> !t {
    %w = tensor.extract_slice %wide[0, %i] [32, 32] [1, 1] : tensor<32x96xf32> to !t
    %z = ascend.kernel "matmul" ins(%y, %w : !t, !t) -> !t {
    ^bb0(%a: !t, %b: !t):
      %c = ascend.matmul %a, %b : !t, !t -> !t
      ascend.yield %c : !t
    }
    affine.yield %z : !t
  } {ascend.host}
  return %r : !t
}
