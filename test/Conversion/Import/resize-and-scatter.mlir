// Forms that take a second step on the way in.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%image: tensor<2x9x21x24xf32>, %volume: tensor<1x4x5x6x3xf32>, %filter: tensor<7x2x3x3x3xf32>,
                %bias: tensor<7xf32>, %matrix: tensor<5x9xf32>, %columns: tensor<4x5xf32>, %places: tensor<4x1xi32>)
    -> (tensor<2x18x42x24xf32>, tensor<1x3x3x4x7xf32>, tensor<5x9xf32>) {
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %resized = tosa.resize %image, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<2x9x21x24xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x18x42x24xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %convolved = tosa.conv3d %volume, %filter, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x4x5x6x3xf32>, tensor<7x2x3x3x3xf32>, tensor<7xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4x7xf32>
  %scattered = tensor.scatter %columns into %matrix[%places] scatter_dims([1]) unique
      : (tensor<4x5xf32>, tensor<5x9xf32>, tensor<4x1xi32>) -> tensor<5x9xf32>
  return %resized, %convolved, %scattered : tensor<2x18x42x24xf32>, tensor<1x3x3x4x7xf32>, tensor<5x9xf32>
}
