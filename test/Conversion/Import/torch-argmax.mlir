// torch-mlir carries the position of a maximum through its reduction. That becomes two plain
// reductions, which must find the first of equal values. The last row is all minus infinity.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-run %s | FileCheck %s --check-prefix=MAX
// RUN: ascend-opt %s --ascend-lower --remarks-filter=ascend-tile 2>&1 | not grep SlowKernel
// MAX: tensor<4xi64> [1, 0, 4, 0]

// argmin, for which the last row is a tie like any other.
// RUN: sed -e 's/maximumf/minimumf/; s/cmpf ogt/cmpf olt/; s/constant 0xFC00/constant 0x7C00/' \
// RUN:   %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --soc 950PR | FileCheck %s --check-prefix=MIN
// MIN: tensor<4xi64> [2, 0, 0, 0]

// The first NaN wins, as in PyTorch. The op as written passes over it, so there is no reference.
// RUN: sed 's/1.0, 2.0, 3.0, 4.0/1.0, 2.0, 0x7E00, 0x7E00/' %s > %t.mlir
// RUN: ascend-run %t.mlir --soc 910B1 | FileCheck %s --check-prefix=NAN
// RUN: ascend-run %t.mlir --soc 950PR | FileCheck %s --check-prefix=NAN
// NAN: tensor<4xi64> [1, 0, 2, 0]

// The last of equal values is another search.
// RUN: sed 's/cmpf ogt/cmpf oge/' %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>

func.func @main() -> (tensor<4xf16>, tensor<4xi64>) {
  %x = arith.constant dense<[
    [2.0, 7.0, -1.0, 7.0, -1.0],
    [3.0, 3.0, 3.0, 3.0, 3.0],
    [1.0, 2.0, 3.0, 4.0, 5.0],
    [0xFC00, 0xFC00, 0xFC00, 0xFC00, 0xFC00]]> : tensor<4x5xf16>
  %c0_i64 = arith.constant 0 : i64
  %cst = arith.constant 0xFC00 : f16
  %0 = tensor.empty() : tensor<4xi64>
  %1 = linalg.fill ins(%c0_i64 : i64) outs(%0 : tensor<4xi64>) -> tensor<4xi64>
  %2 = tensor.empty() : tensor<4xf16>
  %3 = linalg.fill ins(%cst : f16) outs(%2 : tensor<4xf16>) -> tensor<4xf16>
  %4:2 = linalg.generic {indexing_maps = [#map, #map1, #map1],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4x5xf16>) outs(%3, %1 : tensor<4xf16>, tensor<4xi64>) {
  ^bb0(%in: f16, %out: f16, %out_0: i64):
    %5 = linalg.index 1 : index
    %6 = arith.index_cast %5 : index to i64
    %7 = arith.maximumf %in, %out : f16
    %8 = arith.cmpf ogt, %in, %out : f16
    %9 = arith.select %8, %6, %out_0 : i64
    linalg.yield %7, %9 : f16, i64
  } -> (tensor<4xf16>, tensor<4xi64>)
  return %4#0, %4#1 : tensor<4xf16>, tensor<4xi64>
}
