// Arithmetic whose result depends on a type's width, on its sign, or on a zero.

// RUN: ascend-run %s --entry unsigned_loop --compare
// RUN: ascend-run %s --entry wrapping_bound --compare
// RUN: ascend-run %s --entry elements --compare --soc 910B1
// RUN: ascend-run %s --entry elements --compare --soc 950PR
// RUN: ascend-run %s --entry wide_index --compare

// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null
// RUN: %expect %t.json -- '[[getattr(one, "count", 1) for one in each.kernels] for each in reports[0].functions[:2]] == [[1, 199], [1, 257]]'

!t = tensor<8xf32>

func.func @unsigned_loop(%a: !t) -> !t {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c200 = arith.constant 200 : i8
  %r = scf.for unsigned %i = %c0 to %c200 step %c1 iter_args(%x = %a) -> !t : i8 {
    %y = arith.addf %x, %a : !t
    scf.yield %y : !t
  }
  return %r : !t
}

// 255, 0, 1 and 2 trips.
func.func @wrapping_bound(%a: !t) -> !t {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %first = arith.constant 255 : i32
  %end = arith.constant 259 : i32
  %r = scf.for %i = %first to %end step %c1 iter_args(%x = %a) -> !t : i32 {
    %byte = arith.trunci %i : i32 to i8
    %trips = arith.extui %byte : i8 to i32
    %y = scf.for %j = %c0 to %trips step %c1 iter_args(%w = %x) -> !t : i32 {
      %z = arith.addf %w, %a : !t
      scf.yield %z : !t
    }
    scf.yield %y : !t
  }
  return %r : !t
}

!wide = tensor<64xi64>
!mask = tensor<64xi1>
!half = tensor<64xf16>

func.func @elements(%a: !wide, %b: !wide, %p: !mask, %q: !mask, %x: !half, %y: !half)
    -> (!wide, !wide, !wide, !mask, !mask, !half, !half) {
  // Both sides have either sign, and the divisor is odd.
  %three = arith.constant dense<3> : !wide
  %one = arith.constant dense<1> : !wide
  %dividend = arith.subi %a, %three : !wide
  %shifted = arith.subi %b, %three : !wide
  %divisor = arith.ori %shifted, %one : !wide
  %0 = arith.divui %dividend, %divisor : !wide
  %1 = arith.remui %dividend, %divisor : !wide
  %2 = arith.ceildivui %dividend, %divisor : !wide

  %3 = arith.maxsi %p, %q : !mask
  %4 = arith.minsi %p, %q : !mask

  // A quarter of these pairs are both zero.
  %zero = arith.constant dense<0.0> : !half
  %rise = arith.maximumf %x, %zero : !half
  %run = arith.maximumf %y, %zero : !half
  %5 = math.atan2 %rise, %run : !half

  %thousand = arith.constant dense<1000.0> : !half
  %period = arith.constant dense<0.3> : !half
  %large = arith.mulf %x, %thousand : !half
  %6 = arith.remf %large, %period : !half
  return %0, %1, %2, %3, %4, %5, %6 : !wide, !wide, !wide, !mask, !mask, !half, !half
}

func.func @wide_index(%out: !wide) -> !wide {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%out : !wide) {
  ^bb0(%old: i64):
    %i = linalg.index 0 : index
    %prime = arith.constant 1000000007 : index
    %product = arith.muli %i, %prime : index
    %value = arith.index_cast %product : index to i64
    linalg.yield %value : i64
  } -> !wide
  return %r : !wide
}
