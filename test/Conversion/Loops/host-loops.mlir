// Which loops stay with the host.

// RUN: ascend-opt %s --estimate-latency=report=%t.json --verify-diagnostics -o /dev/null
// RUN: %expect %t.json -- 'not any(f.partial for f in reports[0].functions)' \
// RUN:   '{n: sum(getattr(k, "count", 1) for k in f.kernels if "linalg.exp" in k.ops) for n, f in named.items()} == \
// RUN:    dict(tiles=1, marked=4, recurrence=3, layers=5, overlap=3)'
// RUN: echo tiles marked recurrence layers overlap | xargs -t -n1 ascend-run %s --compare --entry

!t = tensor<64x256xf32>
!tile = tensor<16x256xf32>

func.func @tiles(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %r = affine.for %i = 0 to 64 step 16 iter_args(%out = %empty) -> !t {
    %in = tensor.extract_slice %x[%i, 0] [16, 256] [1, 1] : !t to !tile
    %e = linalg.exp ins(%in : !tile) outs(%in : !tile) -> !tile
    %new = tensor.insert_slice %e into %out[%i, 0] [16, 256] [1, 1] : !tile into !t
    affine.yield %new : !t
  }
  return %r : !t
}

func.func @marked(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %r = affine.for %i = 0 to 64 step 16 iter_args(%out = %empty) -> !t {
    %in = tensor.extract_slice %x[%i, 0] [16, 256] [1, 1] : !t to !tile
    %e = linalg.exp ins(%in : !tile) outs(%in : !tile) -> !tile
    %new = tensor.insert_slice %e into %out[%i, 0] [16, 256] [1, 1] : !tile into !t
    affine.yield %new : !t
  } {ascend.host}
  return %r : !t
}

func.func @recurrence(%x: !t) -> !t {
  %r = affine.for %i = 0 to 48 step 16 iter_args(%out = %x) -> !t {
    %next = affine.apply affine_map<(i) -> (i + 16)>(%i)
    %in = tensor.extract_slice %out[%i, 0] [16, 256] [1, 1] : !t to !tile
    %e = linalg.exp ins(%in : !tile) outs(%in : !tile) -> !tile
    %new = tensor.insert_slice %e into %out[%next, 0] [16, 256] [1, 1] : !tile into !t
    affine.yield %new : !t
  }
  return %r : !t
}

// Each trip of the outer loop is one launch.
func.func @layers(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %r = affine.for %layer = 0 to 5 iter_args(%y = %x) -> !t {
    %z = scf.forall (%i) = (0) to (64) step (16) shared_outs(%out = %empty) -> !t {
      %in = tensor.extract_slice %y[%i, 0] [16, 256] [1, 1] : !t to !tile
      %n = linalg.negf ins(%in : !tile) outs(%in : !tile) -> !tile
      %e = linalg.exp ins(%n : !tile) outs(%n : !tile) -> !tile
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %e into %out[%i, 0] [16, 256] [1, 1] : !tile into !t
      }
    }
    affine.yield %z : !t
  }
  return %r : !t
}

func.func @overlap(%x: !t, %y: !t) -> !t {
  // expected-warning @below {{this loop is not taken as tiles of one launch, so each trip has launches of its own}}
  %r = affine.for %i = 0 to 24 step 8 iter_args(%out = %y) -> !t {
    %in = tensor.extract_slice %x[%i, 0] [16, 256] [1, 1] : !t to !tile
    %e = linalg.exp ins(%in : !tile) outs(%in : !tile) -> !tile
    // expected-note @below {{the tiles overlap, or leave gaps}}
    %new = tensor.insert_slice %e into %out[%i, 0] [16, 256] [1, 1] : !tile into !t
    affine.yield %new : !t
  }
  return %r : !t
}
