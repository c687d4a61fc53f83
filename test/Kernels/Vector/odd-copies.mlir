// Copies of nothing, and copies that run backwards.

// RUN: ascend-run %s --entry empty --compare
// RUN: ascend-run %s --entry backwards --compare --soc 910B1
// RUN: ascend-run %s --entry backwards --compare --soc 950PR

func.func @empty(%a: tensor<0x2xf32>, %b: tensor<0x3xf32>, %c: tensor<4x3xf32>)
    -> (tensor<0x5xf32>, tensor<4x3xf32>, tensor<4x2xf32>, tensor<0x2xf32>) {
  %one = arith.constant 1.0 : f32
  %0 = tensor.concat dim(1) %a, %b : (tensor<0x2xf32>, tensor<0x3xf32>) -> tensor<0x5xf32>
  %1 = tensor.concat dim(0) %b, %c : (tensor<0x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  %2 = tensor.pad %a low[1, 0] high[3, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f32
  } : tensor<0x2xf32> to tensor<4x2xf32>
  %3 = tensor.extract_slice %c[0, 0] [0, 2] [1, 2] : tensor<4x3xf32> to tensor<0x2xf32>
  return %0, %1, %2, %3 : tensor<0x5xf32>, tensor<4x3xf32>, tensor<4x2xf32>, tensor<0x2xf32>
}

func.func @backwards(%a: tensor<5x40xf32>, %b: tensor<3x4xf32>)
    -> (tensor<5x40xf32>, tensor<13xf32>, tensor<5x40xf32>) {
  %0 = tensor.extract_slice %a[4, 0] [5, 40] [-1, 1] : tensor<5x40xf32> to tensor<5x40xf32>
  %1 = tensor.extract_slice %a[2, 38] [1, 13] [1, -3] : tensor<5x40xf32> to tensor<13xf32>
  %2 = tensor.insert_slice %b into %a[4, 9] [3, 4] [-2, -1] : tensor<3x4xf32> into tensor<5x40xf32>
  return %0, %1, %2 : tensor<5x40xf32>, tensor<13xf32>, tensor<5x40xf32>
}
