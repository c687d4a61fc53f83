// An int8 matmul with a scale for each column and for each token, and a bf16
// result. docs/chips.md moves it from a 910B to a 950.
//
//   ./dev run examples/quant_matmul.mlir soc=950PR tiling=vendor
//   ./dev run examples/quant_matmul.mlir soc=950PR tiling=vendor direct=false

#each = affine_map<(token, column) -> (token, column)>
#per_column = affine_map<(token, column) -> (column)>
#per_token = affine_map<(token, column) -> (token)>

func.func @quant_matmul(%x: tensor<128x1024xi8>, %w: tensor<1024x256xi8>,
                        %column_scales: tensor<256xf32>, %token_scales: tensor<128xf32>)
    -> tensor<128x256xbf16> {
  %zeros = arith.constant dense<0> : tensor<128x256xi32>
  %sums = linalg.matmul ins(%x, %w : tensor<128x1024xi8>, tensor<1024x256xi8>)
                        outs(%zeros : tensor<128x256xi32>) -> tensor<128x256xi32>
  %empty = tensor.empty() : tensor<128x256xbf16>
  %y = linalg.generic {indexing_maps = [#each, #per_column, #per_token, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%sums, %column_scales, %token_scales : tensor<128x256xi32>, tensor<256xf32>, tensor<128xf32>)
      outs(%empty : tensor<128x256xbf16>) {
  ^bb0(%sum: i32, %column_scale: f32, %token_scale: f32, %out: bf16):
    %real = arith.sitofp %sum : i32 to f32
    %by_column = arith.mulf %real, %column_scale : f32
    %scaled = arith.mulf %by_column, %token_scale : f32
    %narrow = arith.truncf %scaled : f32 to bf16
    linalg.yield %narrow : bf16
  } -> tensor<128x256xbf16>
  return %y : tensor<128x256xbf16>
}
