// Work on types that the Vector unit or the DMA lacks.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o /dev/null
// RUN: %expect %t.json -- 'not f.unmodelled'

func.func @main(%bytes: tensor<37x301xi8>, %counts: tensor<20x5xi64>, %terms: tensor<70x5xi64>, %rows: tensor<70xi32>,
                %a: tensor<33x70xi4>, %b: tensor<70x50xi4>, %floats: tensor<35x9xf8E4M3FN>)
    -> (tensor<37xi8>, tensor<20x5xi64>, tensor<33x50xi32>, tensor<35x9xf8E4M3FN>) {
  %least = arith.constant dense<0> : tensor<37xi8>
  %largest = linalg.reduce { arith.maxui } ins(%bytes : tensor<37x301xi8>) outs(%least : tensor<37xi8>) dimensions = [1]
  %sums = ascend.put_rows %terms into %counts[%rows] add : tensor<70x5xi64>, tensor<70xi32> into tensor<20x5xi64>
  %zeros = arith.constant dense<0> : tensor<33x50xi32>
  %product = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<33x70xi4>, tensor<70x50xi4>) outs(%zeros : tensor<33x50xi32>) -> tensor<33x50xi32>
  %reversed = tensor.extract_slice %floats[0, 8] [35, 9] [1, -1] : tensor<35x9xf8E4M3FN> to tensor<35x9xf8E4M3FN>
  return %largest, %sums, %product, %reversed
      : tensor<37xi8>, tensor<20x5xi64>, tensor<33x50xi32>, tensor<35x9xf8E4M3FN>
}
