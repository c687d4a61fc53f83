// What the add_*.mlir tile kernels compute, on tensors.
//
//   build/bin/ascend-run examples/add_double.mlir --reference examples/add_reference.mlir

!array = tensor<524288xf32>

func.func @add(%x: !array, %y: !array) -> !array {
  %empty = tensor.empty() : !array
  %z = linalg.add ins(%x, %y : !array, !array) outs(%empty : !array) -> !array
  return %z : !array
}
