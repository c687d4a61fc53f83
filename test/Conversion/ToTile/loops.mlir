// Loops on tensors run on the host.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%in0: tensor<24x24xf32>, %in1: tensor<9x24xf32>, %in2: tensor<200x200xf32>,
    %in3: tensor<9x24xf32>)
    -> (tensor<9x24xf32>, tensor<200x200xf32>, tensor<9x24xf32>, tensor<9x24xf32>,
    tensor<9x24xf32>, tensor<9x24xf32>) {
  %c0_0_9x24xf32 = arith.constant dense<0.0> : tensor<9x24xf32>
  %s0_index = arith.constant 0 : index
  %s4_index = arith.constant 4 : index
  %s1_index = arith.constant 1 : index
  %e_200x200xf32 = tensor.empty() : tensor<200x200xf32>
  %s3_index = arith.constant 3 : index

  // A recurrence through a product.
  %0 = scf.for %i = %s0_index to %s4_index step %s1_index iter_args(%h = %in1) -> tensor<9x24xf32> {
    %p = linalg.matmul ins(%h, %in0 : tensor<9x24xf32>, tensor<24x24xf32>) outs(%c0_0_9x24xf32 : tensor<9x24xf32>) -> tensor<9x24xf32>
    %r = math.tanh %p : tensor<9x24xf32>
    scf.yield %r : tensor<9x24xf32>
  }

  // Each step transposes what it was given.
  %1 = scf.for %i = %s0_index to %s3_index step %s1_index iter_args(%h = %in2) -> tensor<200x200xf32> {
    %t = linalg.transpose ins(%h : tensor<200x200xf32>) outs(%e_200x200xf32 : tensor<200x200xf32>) permutation = [1, 0]
    %r = arith.subf %t, %h : tensor<200x200xf32>
    scf.yield %r : tensor<200x200xf32>
  }

  // Each step updates one row.
  %2 = scf.for %i = %s0_index to %s4_index step %s1_index iter_args(%h = %in1) -> tensor<9x24xf32> {
    %s = tensor.extract_slice %h[%i, 0] [1, 24] [1, 1] : tensor<9x24xf32> to tensor<24xf32>
    %t = math.exp %s : tensor<24xf32>
    %r = tensor.insert_slice %t into %h[%i, 0] [1, 24] [1, 1] : tensor<24xf32> into tensor<9x24xf32>
    scf.yield %r : tensor<9x24xf32>
  }

  // No steps.
  %3 = scf.for %i = %s0_index to %s0_index step %s1_index iter_args(%h = %in1) -> tensor<9x24xf32> {
    %r = math.exp %h : tensor<9x24xf32>
    scf.yield %r : tensor<9x24xf32>
  }

  // Two values that swap.
  %swap:2 = scf.for %i = %s0_index to %s3_index step %s1_index iter_args(%a = %in1, %b = %in3)
      -> (tensor<9x24xf32>, tensor<9x24xf32>) {
    %s = arith.addf %a, %b : tensor<9x24xf32>
    scf.yield %s, %a : tensor<9x24xf32>, tensor<9x24xf32>
  }

  return %0, %1, %2, %3, %swap#0, %swap#1
    : tensor<9x24xf32>, tensor<200x200xf32>, tensor<9x24xf32>, tensor<9x24xf32>,
    tensor<9x24xf32>, tensor<9x24xf32>
}
