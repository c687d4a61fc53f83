// TOSA comes in through upstream's conversions.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

// Estimates land on the ops that the user wrote.
// RUN: ascend-opt %s --estimate-latency | FileCheck %s
// CHECK-NOT: linalg
// CHECK:     tosa.matmul {{.*}}ascend.latency
// CHECK-NOT: linalg

func.func @main(%in0: tensor<2x19x37xf32>, %in1: tensor<2x37x24xf32>, %in2: tensor<1x1x24xf32>,
    %in3: tensor<1x19x37xi8>, %in4: tensor<1x37x24xi8>, %in5: tensor<2x19x1xf32>,
    %in6: tensor<2x7xi32>, %in7: tensor<19x37xi8>, %in8: tensor<256xi8>)
    -> (tensor<2x19x24xf32>, tensor<1x19x24xi8>, tensor<2x19x37xf32>, tensor<2x19x37xf32>,
    tensor<2x19x37xi8>, tensor<2x1x37xf32>, tensor<2x19x1xf32>, tensor<2x19xi32>,
    tensor<74x19xf32>, tensor<2x5x7xf32>, tensor<2x22x44xf32>, tensor<2x38x74xf32>,
    tensor<2x19x38xf32>, tensor<2x19x37xf32>, tensor<2x7x37xf32>, tensor<19x37xi8>) {
  // A layer.
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.matmul %in0, %in1, %0, %1 : (tensor<2x19x37xf32>, tensor<2x37x24xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x19x24xf32>
  %3 = tosa.add %2, %in2 : (tensor<2x19x24xf32>, tensor<1x1x24xf32>) -> tensor<2x19x24xf32>
  %4 = tosa.clamp %3 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<2x19x24xf32>) -> tensor<2x19x24xf32>

  // A quantised layer.
  %5 = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.matmul %in3, %in4, %5, %6 : (tensor<1x19x37xi8>, tensor<1x37x24xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x19x24xi32>
  %8 = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %9 = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %10 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %11 = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %12 = tosa.rescale %7, %8, %9, %10, %11 {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x19x24xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x19x24xi8>

  // Elementwise.
  %13 = tosa.sigmoid %in0 : (tensor<2x19x37xf32>) -> tensor<2x19x37xf32>
  %14 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %15 = tosa.mul %in0, %in5, %14 : (tensor<2x19x37xf32>, tensor<2x19x1xf32>, tensor<1xi8>) -> tensor<2x19x37xf32>
  %16 = tosa.cast %in0 : (tensor<2x19x37xf32>) -> tensor<2x19x37xi8>

  // Reductions.
  %17 = tosa.reduce_sum %in0 {axis = 1 : i32} : (tensor<2x19x37xf32>) -> tensor<2x1x37xf32>
  %18 = tosa.reduce_max %in0 {axis = 2 : i32} : (tensor<2x19x37xf32>) -> tensor<2x19x1xf32>

  // Argmax.
  %19 = tosa.argmax %in0 {axis = 2 : i32} : (tensor<2x19x37xf32>) -> tensor<2x19xi32>

  // Transpose and reshape.
  %20 = tosa.transpose %in0 {perms = array<i32: 2, 0, 1>} : (tensor<2x19x37xf32>) -> tensor<37x2x19xf32>
  %21 = tosa.const_shape {values = dense<[74, 19]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %22 = tosa.reshape %20, %21 : (tensor<37x2x19xf32>, !tosa.shape<2>) -> tensor<74x19xf32>

  // Slice.
  %23 = tosa.const_shape {values = dense<[0, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %24 = tosa.const_shape {values = dense<[2, 5, 7]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %25 = tosa.slice %in0, %23, %24 : (tensor<2x19x37xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<2x5x7xf32>

  // Pad.
  %26 = tosa.const_shape {values = dense<[0, 0, 1, 2, 3, 4]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %27 = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %28 = tosa.pad %in0, %26, %27 : (tensor<2x19x37xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<2x22x44xf32>

  // Tile.
  %29 = tosa.const_shape {values = dense<[1, 2, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %30 = tosa.tile %in0, %29 : (tensor<2x19x37xf32>, !tosa.shape<3>) -> tensor<2x38x74xf32>

  // Concat.
  %31 = tosa.concat %in0, %in5 {axis = 2 : i32} : (tensor<2x19x37xf32>, tensor<2x19x1xf32>) -> tensor<2x19x38xf32>

  // Reverse.
  %32 = tosa.reverse %in0 {axis = 2 : i32} : (tensor<2x19x37xf32>) -> tensor<2x19x37xf32>

  // Gather.
  %33 = tosa.gather %in0, %in6 : (tensor<2x19x37xf32>, tensor<2x7xi32>) -> tensor<2x7x37xf32>

  // Table.
  %34 = tosa.table %in7, %in8 : (tensor<19x37xi8>, tensor<256xi8>) -> tensor<19x37xi8>

  return %4, %12, %13, %15, %16, %17, %18, %19, %22, %25, %28, %30, %31, %32, %33, %34
    : tensor<2x19x24xf32>, tensor<1x19x24xi8>, tensor<2x19x37xf32>, tensor<2x19x37xf32>,
    tensor<2x19x37xi8>, tensor<2x1x37xf32>, tensor<2x19x1xf32>, tensor<2x19xi32>,
    tensor<74x19xf32>, tensor<2x5x7xf32>, tensor<2x22x44xf32>, tensor<2x38x74xf32>,
    tensor<2x19x38xf32>, tensor<2x19x37xf32>, tensor<2x7x37xf32>, tensor<19x37xi8>
}
