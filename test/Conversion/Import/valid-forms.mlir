// Forms of valid IR beside the usual ones: all are timed whole, and compute what upstream does.

// DEFINE: %{each} = echo branch_in_body guarded_gather complex_inside complex_arguments elements \
// DEFINE:   condition bits unsigned offsets offset_in_tensor two_maps wide_index | xargs -t -n1
// RUN: %{each} ascend-run %s --compare --entry
// RUN: %{each} ascend-run %s --compare --soc 950PR --fuse=false --entry
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'all(f.kernels and not f.partial for f in reports[0].functions)' \
// RUN:   'any("the host reads this element" in note.text for note in reports[0].notes)'

#id = affine_map<(i) -> (i)>
#id2 = affine_map<(i, j) -> (i, j)>
!v = tensor<300xf32>

func.func @branch_in_body(%x: !v) -> !v {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : !v) outs(%x : !v) {
  ^bb0(%a: f32, %o: f32):
    %positive = arith.cmpf ogt, %a, %zero : f32
    %r = scf.if %positive -> f32 {
      %large = arith.cmpf ogt, %a, %half : f32
      %s = scf.if %large -> f32 {
        %log = math.log %a : f32
        scf.yield %log : f32
      } else {
        %root = math.sqrt %a : f32
        scf.yield %root : f32
      }
      scf.yield %s : f32
    } else {
      scf.yield %a : f32
    }
    linalg.yield %r : f32
  } -> !v
  return %y : !v
}

// The side that is not taken would read out of bounds.
func.func @guarded_gather(%x: !v) -> !v {
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : !v) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %inside = arith.cmpi uge, %i, %c5 : index
    %r = scf.if %inside -> f32 {
      %j = arith.subi %i, %c5 : index
      %e = tensor.extract %x[%j] : !v
      scf.yield %e : f32
    } else {
      scf.yield %zero : f32
    }
    linalg.yield %r : f32
  } -> !v
  return %y : !v
}

func.func @complex_inside(%re: !v, %im: !v) -> !v {
  %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%re, %im : !v, !v) outs(%re : !v) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %z = complex.create %a, %b : complex<f32>
    %w = complex.mul %z, %z : complex<f32>
    %s = complex.add %w, %z : complex<f32>
    %r = complex.abs %s : complex<f32>
    linalg.yield %r : f32
  } -> !v
  return %y : !v
}

!c = tensor<300xcomplex<f32>>
func.func @complex_arguments(%x: !c, %turn: !c) -> !c {
  %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x, %turn : !c, !c) outs(%x : !c) {
  ^bb0(%a: complex<f32>, %b: complex<f32>, %o: complex<f32>):
    %r = complex.mul %a, %b : complex<f32>
    linalg.yield %r : complex<f32>
  } -> !c
  return %y : !c
}

func.func @elements(%x: !v, %at: index) -> (!v, f32) {
  %c3 = arith.constant 3 : index
  %e = math.exp %x : !v
  %one = tensor.extract %e[%c3] : !v
  %twice = arith.addf %one, %one : f32
  %y = tensor.insert %twice into %e[%at] : !v
  return %y, %one : !v, f32
}

func.func @condition(%flag: tensor<i1>, %x: !v) -> !v {
  %taken = tensor.extract %flag[] : tensor<i1>
  %y = scf.if %taken -> !v {
    %e = math.exp %x : !v
    scf.yield %e : !v
  } else {
    %t = math.tanh %x : !v
    scf.yield %t : !v
  }
  return %y : !v
}

func.func @bits(%x: !v, %h: tensor<300xf16>) -> (!v, tensor<300xi16>) {
  %sign = arith.constant dense<0x80000000> : tensor<300xi32>
  %bits = arith.bitcast %x : !v to tensor<300xi32>
  %flipped = arith.xori %bits, %sign : tensor<300xi32>
  %y = arith.bitcast %flipped : tensor<300xi32> to !v
  %raw = tensor.bitcast %h : tensor<300xf16> to tensor<300xi16>
  return %y, %raw : !v, tensor<300xi16>
}

!u = tensor<20x30xui8>
func.func @unsigned(%x: !u, %out: tensor<30x20xui8>) -> (tensor<20x30xf32>, tensor<30x20xui8>) {
  %empty = tensor.empty() : tensor<20x30xf32>
  %y = linalg.generic {indexing_maps = [#id2, #id2], iterator_types = ["parallel", "parallel"]}
      ins(%x : !u) outs(%empty : tensor<20x30xf32>) {
  ^bb0(%a: ui8, %o: f32):
    %plain = builtin.unrealized_conversion_cast %a : ui8 to i8
    %r = arith.uitofp %plain : i8 to f32
    linalg.yield %r : f32
  } -> tensor<20x30xf32>
  %t = linalg.transpose ins(%x : !u) outs(%out : tensor<30x20xui8>) permutation = [1, 0]
  return %y, %t : tensor<20x30xf32>, tensor<30x20xui8>
}

func.func @offsets(%x: tensor<64x96xf16>, %w: tensor<32x16xf16>, %i: index, %j: index) -> tensor<8x16xf16> {
  %zeros = arith.constant dense<0.0> : tensor<8x16xf16>
  %part = tensor.extract_slice %x[%i, %j] [8, 32] [1, 1] : tensor<64x96xf16> to tensor<8x32xf16>
  %y = linalg.matmul ins(%part, %w : tensor<8x32xf16>, tensor<32x16xf16>) outs(%zeros : tensor<8x16xf16>) -> tensor<8x16xf16>
  return %y : tensor<8x16xf16>
}

func.func @offset_in_tensor(%x: tensor<64x96xf16>, %position: tensor<i32>) -> (tensor<8x96xf16>, tensor<64x96xf16>) {
  %stored = tensor.extract %position[] : tensor<i32>
  %i = arith.index_cast %stored : i32 to index
  %part = tensor.extract_slice %x[%i, 0] [8, 96] [1, 1] : tensor<64x96xf16> to tensor<8x96xf16>
  %e = math.exp %part : tensor<8x96xf16>
  %y = tensor.insert_slice %e into %x[%i, 0] [8, 96] [1, 1] : tensor<8x96xf16> into tensor<64x96xf16>
  return %e, %y : tensor<8x96xf16>, tensor<64x96xf16>
}

func.func @two_maps(%x: tensor<20x30xf32>, %sums: tensor<20xf32>) -> (tensor<20x30xf32>, tensor<20xf32>) {
  %r:2 = linalg.generic {indexing_maps = [#id2, #id2, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<20x30xf32>) outs(%x, %sums : tensor<20x30xf32>, tensor<20xf32>) {
  ^bb0(%a: f32, %o: f32, %sum: f32):
    %e = math.exp %a : f32
    %s = arith.addf %sum, %e : f32
    linalg.yield %e, %s : f32, f32
  } -> (tensor<20x30xf32>, tensor<20xf32>)
  return %r#0, %r#1 : tensor<20x30xf32>, tensor<20xf32>
}

// The product passes 2^31 from the third element on.
func.func @wide_index(%out: tensor<300xi32>) -> tensor<300xi32> {
  %factor = arith.constant 1000000007 : index
  %prime = arith.constant 1009 : index
  %y = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%out : tensor<300xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %product = arith.muli %i, %factor : index
    %rest = arith.remui %product, %prime : index
    %r = arith.index_cast %rest : index to i32
    linalg.yield %r : i32
  } -> tensor<300xi32>
  return %y : tensor<300xi32>
}
