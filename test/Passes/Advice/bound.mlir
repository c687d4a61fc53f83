// What bounds a kernel, and how well it uses the Cube unit. A generated kernel's advice names its source op.

// DEFINE: %{estimate} = ascend-opt -o /dev/null --estimate-latency
// RUN: sed 's/ROWS/4096/g' %s | %{estimate}="tiling=vendor report=%t.square.json"
// RUN: %expect %t.square.json -- '[(a.kind, a.op, a.location) for a in k.advice] == [("bound", "linalg.matmul", k.location)]' \
// RUN:   '"compute bound" in k.advice[0].text and "CUBE" in k.advice[0].text' 'k.pipes_us.CUBE > 0.7 * k.pipeline_us' \
// RUN:   'f"{k.pipes_us.CUBE / k.pipeline_us:.0%%}" in k.advice[0].text'

// RUN: sed 's/ROWS/16/g' %s | %{estimate}="tiling=vendor report=%t.flat.json"
// RUN: %expect %t.flat.json -- '[a.kind for a in k.advice][:2] == ["bound", "cube_utilisation"]' \
// RUN:   '"memory bound" in k.advice[0].text and "MTE2" in k.advice[0].text' \
// RUN:   'f"{k.pipes_us.MTE2 / k.pipeline_us:.0%%}" in k.advice[0].text' \
// RUN:   'f"{k.pipes_us.CUBE / (k.pipeline_us - k.launch_us) // 0.01 / 100:.2f}" in k.advice[1].text' \
// RUN:   'all(a.op == "linalg.matmul" and not hasattr(a, "gain_us") for a in k.advice)'

// A kernel that is shorter than its launch is bound by that, and is not told to use more tiles.
// RUN: sed 's/ROWS/16/g; s/4096/32/g' %s | %{estimate}="report=%t.tiny.json"
// RUN: %expect %t.tiny.json -- 'k.launch_us > k.pipeline_us / 2' 'k.advice[0].text.startswith("launch bound")' \
// RUN:   'not any("tiles" in a.text for a in k.advice if a.kind == "idle_cores")'

func.func @product(%a: tensor<ROWSx4096xf16>, %b: tensor<4096x4096xf16>) -> tensor<ROWSx4096xf16> {
  %zeros = arith.constant dense<0.0> : tensor<ROWSx4096xf16>
  %c = linalg.matmul ins(%a, %b : tensor<ROWSx4096xf16>, tensor<4096x4096xf16>)
                     outs(%zeros : tensor<ROWSx4096xf16>) -> tensor<ROWSx4096xf16>
  return %c : tensor<ROWSx4096xf16>
}
