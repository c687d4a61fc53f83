// In a loop over groups the cores drift apart, and still share the memory's bandwidth.

// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.json" -o /dev/null
// RUN: %expect %t.json -- 'all(k.pipeline_us > k.roofline_us for g in named.values() for k in g.kernels)'

func.func @many(%x: tensor<2048x1024xbf16>, %w: tensor<64x1024x768xbf16> {ascend.weight},
                %ends: tensor<64xi64>) -> tensor<2048x768xbf16> {
  %y = ascend.grouped_matmul %x, %w ends(%ends)
      : (tensor<2048x1024xbf16>, tensor<64x1024x768xbf16>, tensor<64xi64>) -> tensor<2048x768xbf16>
  return %y : tensor<2048x768xbf16>
}

func.func @mostly_empty(%x: tensor<7x949xf16>, %w: tensor<16x949x2048xf16> {ascend.weight},
                        %ends: tensor<16xi64>) -> tensor<7x2048xf32> {
  %y = ascend.grouped_matmul %x, %w ends(%ends)
      : (tensor<7x949xf16>, tensor<16x949x2048xf16>, tensor<16xi64>) -> tensor<7x2048xf32>
  return %y : tensor<7x2048xf32>
}
