// A transformer block, split among cards as Megatron does: by heads, and by the
// columns of its feed-forward layer. Only the weights and the residual stream
// are annotated; upstream's partitioner finds the rest, and the two all-reduces.
//
//   ./dev run examples/tensor_parallel.mlir soc=910_9382 ranks=4
//   build/bin/ascend-run examples/tensor_parallel.mlir --ranks 2 --compare    # takes minutes

!tokens = tensor<128x2048xf16>
!rows = tensor<128xf32>
!split_tokens = tensor<128x16x128xf16>
!heads = tensor<16x128x128xf16>
!scores = tensor<16x128x128xf16>
!inner = tensor<128x5632xf16>
!square = tensor<2048x2048xf16>
!up = tensor<2048x5632xf16>
!down = tensor<5632x2048xf16>

#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

shard.grid @cards(shape = 2)

func.func @block(%input: !tokens, %wq: !square {ascend.weight}, %wk: !square {ascend.weight},
                 %wv: !square {ascend.weight}, %wo: !square {ascend.weight},
                 %w_gate: !up {ascend.weight}, %w_up: !up {ascend.weight},
                 %w_down: !down {ascend.weight}) -> !tokens {
  %whole = shard.sharding @cards split_axes = [[]] : !shard.sharding
  %by_rows = shard.sharding @cards split_axes = [[0]] : !shard.sharding
  %by_columns = shard.sharding @cards split_axes = [[], [0]] : !shard.sharding
  %x = shard.shard %input to %whole : !tokens
  %q_part = shard.shard %wq to %by_columns : !square
  %k_part = shard.shard %wk to %by_columns : !square
  %v_part = shard.shard %wv to %by_columns : !square
  %o_part = shard.shard %wo to %by_rows : !square
  %gate_part = shard.shard %w_gate to %by_columns : !up
  %up_part = shard.shard %w_up to %by_columns : !up
  %down_part = shard.shard %w_down to %by_rows : !down

  %normed = call @rms_norm(%x) : (!tokens) -> !tokens
  %q = call @project_heads(%normed, %q_part) : (!tokens, !square) -> !heads
  %k = call @project_heads(%normed, %k_part) : (!tokens, !square) -> !heads
  %v = call @project_heads(%normed, %v_part) : (!tokens, !square) -> !heads
  %mixed = call @attend(%q, %k, %v) : (!heads, !heads, !heads) -> !tokens
  %attended = linalg.matmul ins(%mixed, %o_part : !tokens, !square) outs(%x : !tokens) -> !tokens
  %h = shard.shard %attended to %whole : !tokens

  %normed_h = call @rms_norm(%h) : (!tokens) -> !tokens
  %gated = call @swiglu(%normed_h, %gate_part, %up_part) : (!tokens, !up, !up) -> !inner
  %fed = linalg.matmul ins(%gated, %down_part : !inner, !down) outs(%h : !tokens) -> !tokens
  %y = shard.shard %fed to %whole : !tokens
  return %y : !tokens
}

func.func private @rms_norm(%x: !tokens) -> !tokens {
  %zeros = arith.constant dense<0.0> : !rows
  %squares = linalg.reduce ins(%x : !tokens) outs(%zeros : !rows) dimensions = [1] (%in: f16, %sum: f32) {
    %wide = arith.extf %in : f16 to f32
    %square = arith.mulf %wide, %wide : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  }
  %empty = tensor.empty() : !tokens
  %y = linalg.generic {indexing_maps = [#ij, #i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x, %squares : !tokens, !rows) outs(%empty : !tokens) {
  ^bb0(%in: f16, %sum: f32, %out: f16):
    %count = arith.constant 2048.0 : f32
    %epsilon = arith.constant 1.0e-5 : f32
    %mean = arith.divf %sum, %count : f32
    %safe = arith.addf %mean, %epsilon : f32
    %scale = math.rsqrt %safe : f32
    %wide = arith.extf %in : f16 to f32
    %scaled = arith.mulf %wide, %scale : f32
    %narrow = arith.truncf %scaled : f32 to f16
    linalg.yield %narrow : f16
  } -> !tokens
  return %y : !tokens
}

func.func private @project_heads(%x: !tokens, %w: !square) -> !heads {
  %zeros = arith.constant dense<0.0> : !tokens
  %flat = linalg.matmul ins(%x, %w : !tokens, !square) outs(%zeros : !tokens) -> !tokens
  %split = tensor.expand_shape %flat [[0], [1, 2]] output_shape [128, 16, 128] : !tokens into !split_tokens
  %empty = tensor.empty() : !heads
  %heads = linalg.transpose ins(%split : !split_tokens) outs(%empty : !heads) permutation = [1, 0, 2]
  return %heads : !heads
}

func.func private @attend(%q: !heads, %k: !heads, %v: !heads) -> !tokens {
  %zero_scores = arith.constant dense<0.0> : !scores
  %scores = linalg.contract
      indexing_maps = [affine_map<(h, i, j, d) -> (h, i, d)>, affine_map<(h, i, j, d) -> (h, j, d)>,
                       affine_map<(h, i, j, d) -> (h, i, j)>]
      ins(%q, %k : !heads, !heads) outs(%zero_scores : !scores) -> !scores
  %scale = arith.constant dense<0.08839> : !scores
  %logits = arith.mulf %scores, %scale : !scores
  %empty_scores = tensor.empty() : !scores
  %weights = linalg.softmax dimension(2) ins(%logits : !scores) outs(%empty_scores : !scores) -> !scores
  %zeros = arith.constant dense<0.0> : !heads
  %heads = linalg.batch_matmul ins(%weights, %v : !scores, !heads) outs(%zeros : !heads) -> !heads
  %empty = tensor.empty() : !split_tokens
  %split = linalg.transpose ins(%heads : !heads) outs(%empty : !split_tokens) permutation = [1, 0, 2]
  %flat = tensor.collapse_shape %split [[0], [1, 2]] : !split_tokens into !tokens
  return %flat : !tokens
}

func.func private @swiglu(%x: !tokens, %w_gate: !up, %w_up: !up) -> !inner {
  %zeros = arith.constant dense<0.0> : !inner
  %gate = linalg.matmul ins(%x, %w_gate : !tokens, !up) outs(%zeros : !inner) -> !inner
  %up = linalg.matmul ins(%x, %w_up : !tokens, !up) outs(%zeros : !inner) -> !inner
  %empty = tensor.empty() : !inner
  %y = linalg.map ins(%gate, %up : !inner, !inner) outs(%empty : !inner) (%g: f16, %u: f16, %out: f16) {
    %one = arith.constant 1.0 : f16
    %minus = arith.negf %g : f16
    %power = math.exp %minus : f16
    %divisor = arith.addf %power, %one : f16
    %silu = arith.divf %g, %divisor : f16
    %product = arith.mulf %silu, %u : f16
    linalg.yield %product : f16
  }
  return %y : !inner
}
