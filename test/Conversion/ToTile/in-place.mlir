// An insertion overwrites its destination wherever the old value is dead.

// DEFINE: %{each} = echo argument intermediate carried read_before read_after slice_before two_updates \
// DEFINE:   outside_loop shared_start shifted branch through_slice weight state | xargs -t -n1
// RUN: %{each} ascend-run %s --compare --entry
// RUN: %{each} ascend-run %s --compare --soc 950PR --fuse=false --entry

// The cache has 1 MiB, and a row 1 KiB.
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// DEFINE: %{written} = sum(k.bytes.UB_2_GM * getattr(k, "count", 1) for k in named[n].kernels) / 2**20
// RUN: %expect %t.json -- 'not any(f.partial for f in reports[0].functions)' \
// RUN:   'all(%{written} < 0.1 for n in ("argument", "carried", "read_before", "slice_before", "branch", "through_slice", "state"))' \
// RUN:   'all(1 <= %{written} < 1.1 for n in ("intermediate", "read_after", "two_updates", "shared_start", "weight"))' \
// RUN:   'all(%{written} >= 4 for n in ["outside_loop"])' \
// RUN:   'all(named[n].peak_memory_bytes < 1.1 * 2**20 for n in ("argument", "carried"))'

!cache = tensor<1024x256xf32>
!row = tensor<1x256xf32>

func.func @argument(%cache: !cache, %row: !row, %at: index) -> !cache {
  %e = math.exp %row : !row
  %new = tensor.insert_slice %e into %cache[%at, 0] [1, 256] [1, 1] : !row into !cache
  return %new : !cache
}

func.func @intermediate(%x: !cache, %row: !row) -> !cache {
  %e = math.exp %x : !cache
  %new = tensor.insert_slice %row into %e[7, 0] [1, 256] [1, 1] : !row into !cache
  return %new : !cache
}

func.func @carried(%cache: !cache, %row: !row) -> !cache {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r:2 = scf.for %i = %c0 to %c9 step %c1 iter_args(%c = %cache, %x = %row) -> (!cache, !row) {
    %next = math.tanh %x : !row
    %new = tensor.insert_slice %next into %c[%i, 0] [1, 256] [1, 1] : !row into !cache
    scf.yield %new, %next : !cache, !row
  }
  return %r#0 : !cache
}

func.func @read_before(%cache: !cache, %row: !row, %zeros: tensor<256xf32>) -> (!cache, tensor<256xf32>) {
  %sum = linalg.reduce { arith.addf } ins(%cache : !cache) outs(%zeros : tensor<256xf32>) dimensions = [0]
  %new = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
  %e = math.absf %sum : tensor<256xf32>
  return %new, %e : !cache, tensor<256xf32>
}

func.func @read_after(%cache: !cache, %row: !row) -> (!cache, !row) {
  %new = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
  %old = tensor.extract_slice %cache[7, 0] [1, 256] [1, 1] : !cache to !row
  return %new, %old : !cache, !row
}

// The slice would be a view of what is overwritten.
func.func @slice_before(%cache: !cache, %row: !row) -> (!cache, !row) {
  %old = tensor.extract_slice %cache[7, 0] [1, 256] [1, 1] : !cache to !row
  %new = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
  %e = math.exp %old : !row
  return %new, %e : !cache, !row
}

func.func @two_updates(%cache: !cache, %row: !row) -> (!cache, !cache) {
  %a = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
  %b = tensor.insert_slice %row into %cache[9, 0] [1, 256] [1, 1] : !row into !cache
  return %a, %b : !cache, !cache
}

// Each trip starts from the same old value.
func.func @outside_loop(%cache: !cache, %row: !row, %start: !cache) -> !cache {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %start) -> !cache {
    %new = tensor.insert_slice %row into %cache[%i, 0] [1, 256] [1, 1] : !row into !cache
    %next = arith.addf %sum, %new : !cache
    scf.yield %next : !cache
  }
  return %r : !cache
}

// One copy before the loop, and none in it.
func.func @shared_start(%cache: !cache, %row: !row) -> (!cache, !cache) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c0 to %c9 step %c1 iter_args(%c = %cache) -> !cache {
    %new = tensor.insert_slice %row into %c[%i, 0] [1, 256] [1, 1] : !row into !cache
    scf.yield %new : !cache
  }
  return %r, %cache : !cache, !cache
}

// What is inserted overlaps where it comes from.
func.func @shifted(%cache: !cache) -> !cache {
  %most = tensor.extract_slice %cache[0, 0] [1000, 256] [1, 1] : !cache to tensor<1000x256xf32>
  %new = tensor.insert_slice %most into %cache[3, 0] [1000, 256] [1, 1] : tensor<1000x256xf32> into !cache
  return %new : !cache
}

func.func @branch(%cache: !cache, %row: !row, %flag: i1) -> !cache {
  %r = scf.if %flag -> !cache {
    %a = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
    scf.yield %a : !cache
  } else {
    %b = tensor.insert_slice %row into %cache[9, 0] [1, 256] [1, 1] : !row into !cache
    scf.yield %b : !cache
  }
  return %r : !cache
}

// As frameworks write `cache[layer][at] = row`.
func.func @through_slice(%cache: !cache, %row: !row, %at: index) -> !cache {
  %half = tensor.extract_slice %cache[512, 0] [512, 256] [1, 1] : !cache to tensor<512x256xf32>
  %part = tensor.insert_slice %row into %half[%at, 0] [1, 256] [1, 1] : !row into tensor<512x256xf32>
  %new = tensor.insert_slice %part into %cache[512, 0] [512, 256] [1, 1] : tensor<512x256xf32> into !cache
  return %new : !cache
}

// The next call needs the weight as it was.
func.func @weight(%table: !cache {ascend.weight}, %row: !row) -> !cache {
  %new = tensor.insert_slice %row into %table[7, 0] [1, 256] [1, 1] : !row into !cache
  return %new : !cache
}

ml_program.global private mutable @kept(dense<1.0> : !cache) : !cache

func.func @state(%row: !row) -> tensor<2x256xf32> {
  %cache = ml_program.global_load @kept : !cache
  %new = tensor.insert_slice %row into %cache[7, 0] [1, 256] [1, 1] : !row into !cache
  ml_program.global_store @kept = %new : !cache
  %again = ml_program.global_load @kept : !cache
  %rows = tensor.extract_slice %again[6, 0] [2, 256] [1, 1] : !cache to tensor<2x256xf32>
  %e = math.exp %rows : tensor<2x256xf32>
  return %e : tensor<2x256xf32>
}
