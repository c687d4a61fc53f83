// However the loops are written, a product is one launch with their tiles. No size here divides its dimension.

// DEFINE: %{name} =
// DEFINE: %{check} = tee %t.%{name}.mlir | ascend-opt --estimate-latency=report=%t.%{name}.json -o /dev/null 2>&1 | count 0 \
// DEFINE:   && ascend-run %t.%{name}.mlir --reference %s \
// DEFINE:   && %expect %t.%{name}.json -- 'not f.partial and len(f.kernels) == 1 and not hasattr(k, "count")' \
// DEFINE:      '(k.tiling.tm, k.tiling.tn) == (64, 96)' 'k.macs == 200 * 240 * 320'

// REDEFINE: %{name} = forall
// RUN: %{tile}=forall %s | %{check} 'k.tiling.cores == 12'
// REDEFINE: %{name} = parallel
// RUN: %{tile}=forall %s %{bufferize} --canonicalize --cse --scf-forall-to-parallel | %{check} 'k.tiling.cores == 12'
// RUN: grep -q scf.parallel %t.parallel.mlir
// REDEFINE: %{name} = for
// RUN: %{tile}=for %s | %{check} '(k.tiling.order, k.tiling.swizzle) == (0, 1)' 'k.tiling.cores > 1'
// REDEFINE: %{name} = columns
// RUN: %{tile}=columns_first %s | %{check} '(k.tiling.order, k.tiling.swizzle) == (1, 1)'
// REDEFINE: %{name} = steps
// RUN: %{tile}=steps %s | %{check} '(k.tiling.tk1, k.tiling.tk0, k.tiling.splitk) == (128, 32, 1)'
// REDEFINE: %{name} = split
// RUN: %{tile}=split %s | %{check} 'k.tiling.splitk == 2'
// The parts of a peeled loop are not joined, and that is said.
// RUN: %{tile}=peeled %s --canonicalize | ascend-opt --estimate-latency 2>&1 | grep -q 'warning: this loop is not taken as tiles'
// REDEFINE: %{name} = padded
// RUN: %{tile}=padded %s | %{check} 'k.tiling.tk1 == 128'
// RUN: grep -q tensor.pad %t.padded.mlir
// REDEFINE: %{name} = promoted
// RUN: mlir-opt %s %{bufferize} | %{tile}=promoted | %{check}
// RUN: grep -q memref.view %t.promoted.mlir

// The tiles outlast the printing of a stage.
// REDEFINE: %{name} = imported
// RUN: ascend-opt %t.steps.mlir --ascend-import | %{check} 'k.tiling.tk0 == 32'

// The option fixes only what the loops leave open.
// RUN: ascend-opt %t.forall.mlir --estimate-latency="tiling=tm:32,tk0:32 report=%t.json" -o /dev/null
// RUN: %expect %t.json -- '(k.tiling.tm, k.tiling.tk0) == (64, 32)'

func.func @main(%a: tensor<200x320xf16>, %b: tensor<320x240xf16>) -> tensor<200x240xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<200x240xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<200x240xf32>) -> tensor<200x240xf32>
  %c = linalg.matmul {root} ins(%a, %b : tensor<200x320xf16>, tensor<320x240xf16>)
      outs(%zeros : tensor<200x240xf32>) -> tensor<200x240xf32>
  return %c : tensor<200x240xf32>
}
