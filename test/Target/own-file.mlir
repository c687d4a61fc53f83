// A user's file overrides what it inherits. A parent's path is relative to the file that names it.
// RUN: ascend-opt %s --estimate-latency="report=%t.0.json l2=warm soc=%S/Inputs/board.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json soc=%S/Inputs/boards/slow-memory.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- '[report.soc for report in reports] == ["my-board", "slow-memory"]' \
// RUN:   'all(k.cores.CUBE <= 12 for k in ks)' 'near(k.roofline_us, k.macs / 4096 / 12 / 1000)' \
// RUN:   'near(ks[1].roofline_us, 2 * 512 * 1024 * 2 / 10e3)'

// null removes a path, and the lowering does without it.
// RUN: ascend-opt %s --estimate-latency="report=%t.0.json tiling=splitk:1 soc=%inputs/slow-launch.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json soc=%S/Inputs/no-direct-path.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- '[hasattr(k.bytes, "L0C_2_UB") for k in ks] == [True, False]'
// RUN: ascend-run %s --compare --soc %S/Inputs/no-direct-path.json

// A byte order mark and CRLF line ends change nothing.
// RUN: %python -c "import sys; open(sys.argv[2], 'w', encoding='utf-16', newline='\r\n').write(open(sys.argv[1]).read())" \
// RUN:   %S/Inputs/board.json %t.board.json
// RUN: ascend-opt %s --estimate-latency="soc=%S/Inputs/board.json report=%t.out" -o /dev/null
// RUN: ascend-opt %s --estimate-latency="soc=%t.board.json report=-" -o /dev/null | diff %t.out -

func.func @layer(%a: tensor<512x1024xf16>, %b: tensor<1024x512xf16>) -> tensor<512x512xf32> {
  %zero = arith.constant dense<0.0> : tensor<512x512xf32>
  %c = linalg.matmul ins(%a, %b : tensor<512x1024xf16>, tensor<1024x512xf16>)
      outs(%zero : tensor<512x512xf32>) -> tensor<512x512xf32>
  %d = math.absf %c : tensor<512x512xf32>
  return %d : tensor<512x512xf32>
}
