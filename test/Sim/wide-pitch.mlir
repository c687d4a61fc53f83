// A matrix that is loaded row by row folds to the time and the traffic of its exact simulation.
// RUN: ascend-opt %s -o /dev/null --estimate-latency="tiling=vendor report=%t.folded.json"
// RUN: ascend-opt %s -o /dev/null --estimate-latency="tiling=vendor exact=true report=%t.exact.json"
// RUN: %expect %t.folded.json %t.exact.json -- 'near(k.pipeline_us, ks[1].pipeline_us, 0.02)' \
// RUN:   'k.bytes == ks[1].bytes' 'k.instructions == ks[1].instructions > 512 * 151936 / 1024' \
// RUN:   'abs(k.l2_hit_rate - ks[1].l2_hit_rate) < 0.02'

func.func @head(%a: tensor<16x512xf32>, %b: tensor<512x151936xf32>) -> tensor<16x151936xf32> {
  %c = ascend.matmul %a, %b : tensor<16x512xf32>, tensor<512x151936xf32> -> tensor<16x151936xf32>
  return %c : tensor<16x151936xf32>
}
