// Masks that are bands become attributes of attention, and the others stay masks.

// RUN: ascend-opt %s --ascend-fuse | FileCheck %s
// RUN: %python -c "import numpy as np; real = np.arange(32) < [[20], [27]]; \
// RUN:   np.save(r'%t.right.npy', real); np.save(r'%t.left.npy', real[:, ::-1])"
// RUN: ascend-run %s --compare --soc 910B1 --entry window
// RUN: ascend-run %s --compare --soc 950PR --entry window
// RUN: ascend-run %s --compare --soc 910B1 --entry both_sides
// RUN: ascend-run %s --compare --soc 950PR --entry both_sides
// RUN: ascend-run %s --compare --soc 910B1 --entry one_sequence
// RUN: ascend-run %s --compare --soc 950PR --entry one_sequence
// RUN: ascend-run %s --compare --soc 910B1 --entry two_sequences
// RUN: ascend-run %s --compare --soc 950PR --entry two_sequences
// RUN: ascend-run %s --compare --soc 910B1 --entry constant
// RUN: ascend-run %s --compare --soc 950PR --entry constant
// RUN: ascend-run %s --compare --soc 910B1 --entry hole
// RUN: ascend-run %s --compare --soc 950PR --entry hole
// RUN: ascend-run %s --compare --soc 910B1 --entry padding --input %t.right.npy
// RUN: ascend-run %s --compare --soc 950PR --entry padding --input %t.right.npy
// RUN: ascend-run %s --compare --soc 910B1 --entry finite_padding --input %t.left.npy
// RUN: ascend-run %s --compare --soc 950PR --entry finite_padding --input %t.left.npy
// RUN: ascend-run %s --compare --soc 910B1 --entry finite_window
// RUN: ascend-run %s --compare --soc 950PR --entry finite_window
// RUN: ascend-run %s --compare --soc 910B1 --entry keys_first
// RUN: ascend-run %s --compare --soc 950PR --entry keys_first

#bij = affine_map<(b, i, j) -> (b, i, j)>
#bj = affine_map<(b, i, j) -> (b, j)>
#ij = affine_map<(b, i, j) -> (i, j)>
#i = affine_map<(b, i, j) -> (i)>
#j = affine_map<(b, i, j) -> (j)>

// A sliding window, from indices.
// CHECK-LABEL: func.func @window(
// CHECK: ascend.attention {{[^(]*}} {before = 7 : i64, causal, scale
func.func @window(%q: tensor<2x48x16xf32>,
    %k: tensor<2x48x16xf32>, %v: tensor<2x48x16xf32>) -> tensor<2x48x16xf32> {
  %columns = tensor.empty() : tensor<2x16x48xf32>
  %empty = tensor.empty() : tensor<2x48x48xf32>
  %zero = arith.constant dense<0.0> : tensor<2x48x48xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x48x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x48x16xf32>)
      outs(%columns : tensor<2x16x48xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x48x16xf32>, tensor<2x16x48xf32>)
      outs(%zero : tensor<2x48x48xf32>) -> tensor<2x48x48xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : tensor<2x48x48xf32>)
      outs(%empty : tensor<2x48x48xf32>) {
  ^bb0(%score: f32, %o: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %first = arith.constant -7 : index
    %last = arith.constant 0 : index
    %distance = arith.subi %j, %i : index
    %late = arith.cmpi sge, %distance, %first : index
    %early = arith.cmpi sle, %distance, %last : index
    %seen = arith.andi %late, %early : i1
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x48x48xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x48x48xf32>)
      outs(%empty : tensor<2x48x48xf32>) -> tensor<2x48x48xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x48x48xf32>, tensor<2x48x16xf32>)
      outs(%zero1 : tensor<2x48x16xf32>) -> tensor<2x48x16xf32>
  return %result : tensor<2x48x16xf32>
}

// Query i is level with key i + 16, so this looks 6 back and 3 ahead.
// CHECK-LABEL: func.func @both_sides(
// CHECK: ascend.attention {{[^(]*}} {after = 3 : i64, before = 6 : i64, scale
func.func @both_sides(%q: tensor<2x32x16xf32>,
    %k: tensor<2x48x16xf32>, %v: tensor<2x48x16xf32>) -> tensor<2x32x16xf32> {
  %columns = tensor.empty() : tensor<2x16x48xf32>
  %empty = tensor.empty() : tensor<2x32x48xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x48xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x48x16xf32>)
      outs(%columns : tensor<2x16x48xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x32x16xf32>, tensor<2x16x48xf32>)
      outs(%zero : tensor<2x32x48xf32>) -> tensor<2x32x48xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : tensor<2x32x48xf32>)
      outs(%empty : tensor<2x32x48xf32>) {
  ^bb0(%score: f32, %o: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %first = arith.constant 10 : index
    %last = arith.constant 19 : index
    %distance = arith.subi %j, %i : index
    %late = arith.cmpi sge, %distance, %first : index
    %early = arith.cmpi sle, %distance, %last : index
    %seen = arith.andi %late, %early : i1
    %low = arith.constant -1.0e9 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x32x48xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x32x48xf32>)
      outs(%empty : tensor<2x32x48xf32>) -> tensor<2x32x48xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x32x48xf32>, tensor<2x48x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %result : tensor<2x32x16xf32>
}

// The ids of packed sequences are all equal, which leaves the causal mask.
// CHECK-LABEL: func.func @one_sequence(
// CHECK: ascend.attention {{[^(]*}} {causal, scale
func.func @one_sequence(%q: tensor<2x12x16xf32>,
    %k: tensor<2x12x16xf32>, %v: tensor<2x12x16xf32>) -> tensor<2x12x16xf32> {
  %starts = arith.constant dense<[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]> : tensor<12xi32>
  %ids = ascend.cumsum %starts along 0 : tensor<12xi32>
  %flags = tensor.empty() : tensor<2x12x12xi1>
  %mask = linalg.generic {indexing_maps = [#i, #j, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%ids, %ids : tensor<12xi32>, tensor<12xi32>) outs(%flags : tensor<2x12x12xi1>) {
  ^bb0(%a: i32, %b: i32, %o: i1):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %past = arith.cmpi sle, %j, %i : index
    %same = arith.cmpi eq, %a, %b : i32
    %seen = arith.andi %past, %same : i1
    linalg.yield %seen : i1
  } -> tensor<2x12x12xi1>
  %columns = tensor.empty() : tensor<2x16x12xf32>
  %empty = tensor.empty() : tensor<2x12x12xf32>
  %zero = arith.constant dense<0.0> : tensor<2x12x12xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x12x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x12x16xf32>)
      outs(%columns : tensor<2x16x12xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x12x16xf32>, tensor<2x16x12xf32>)
      outs(%zero : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x12x12xf32>, tensor<2x12x12xi1>)
      outs(%empty : tensor<2x12x12xf32>) {
  ^bb0(%score: f32, %seen: i1, %o: f32):
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x12x12xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x12x12xf32>)
      outs(%empty : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x12x12xf32>, tensor<2x12x16xf32>)
      outs(%zero1 : tensor<2x12x16xf32>) -> tensor<2x12x16xf32>
  return %result : tensor<2x12x16xf32>
}

// Ids that differ must still be compared.
// CHECK-LABEL: func.func @two_sequences(
// CHECK: ascend.attention {{.*}} mask({{.*}}) {causal, scale
func.func @two_sequences(%q: tensor<2x12x16xf32>,
    %k: tensor<2x12x16xf32>, %v: tensor<2x12x16xf32>) -> tensor<2x12x16xf32> {
  %starts = arith.constant dense<[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]> : tensor<12xi32>
  %ids = ascend.cumsum %starts along 0 : tensor<12xi32>
  %flags = tensor.empty() : tensor<2x12x12xi1>
  %mask = linalg.generic {indexing_maps = [#i, #j, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%ids, %ids : tensor<12xi32>, tensor<12xi32>) outs(%flags : tensor<2x12x12xi1>) {
  ^bb0(%a: i32, %b: i32, %o: i1):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %past = arith.cmpi sle, %j, %i : index
    %same = arith.cmpi eq, %a, %b : i32
    %seen = arith.andi %past, %same : i1
    linalg.yield %seen : i1
  } -> tensor<2x12x12xi1>
  %columns = tensor.empty() : tensor<2x16x12xf32>
  %empty = tensor.empty() : tensor<2x12x12xf32>
  %zero = arith.constant dense<0.0> : tensor<2x12x12xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x12x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x12x16xf32>)
      outs(%columns : tensor<2x16x12xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x12x16xf32>, tensor<2x16x12xf32>)
      outs(%zero : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x12x12xf32>, tensor<2x12x12xi1>)
      outs(%empty : tensor<2x12x12xf32>) {
  ^bb0(%score: f32, %seen: i1, %o: f32):
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x12x12xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x12x12xf32>)
      outs(%empty : tensor<2x12x12xf32>) -> tensor<2x12x12xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x12x12xf32>, tensor<2x12x16xf32>)
      outs(%zero1 : tensor<2x12x16xf32>) -> tensor<2x12x16xf32>
  return %result : tensor<2x12x16xf32>
}

// A constant band.
// CHECK-LABEL: func.func @constant(
// CHECK: ascend.attention {{[^(]*}} {after = 1 : i64, before = 2 : i64, scale
func.func @constant(%q: tensor<2x6x16xf32>,
    %k: tensor<2x6x16xf32>, %v: tensor<2x6x16xf32>) -> tensor<2x6x16xf32> {
  %mask = arith.constant dense<[
    [0.0, 0.0, -1.0e9, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, 0.0, -1.0e9, -1.0e9],
    [-1.0e9, 0.0, 0.0, 0.0, 0.0, -1.0e9],
    [-1.0e9, -1.0e9, 0.0, 0.0, 0.0, 0.0],
    [-1.0e9, -1.0e9, -1.0e9, 0.0, 0.0, 0.0]]> : tensor<6x6xf32>
  %columns = tensor.empty() : tensor<2x16x6xf32>
  %empty = tensor.empty() : tensor<2x6x6xf32>
  %zero = arith.constant dense<0.0> : tensor<2x6x6xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x6x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x6x16xf32>)
      outs(%columns : tensor<2x16x6xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x6x16xf32>, tensor<2x16x6xf32>)
      outs(%zero : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #ij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x6x6xf32>, tensor<6x6xf32>)
      outs(%empty : tensor<2x6x6xf32>) {
  ^bb0(%score: f32, %term: f32, %o: f32):
    %r = arith.addf %score, %term : f32
    linalg.yield %r : f32
  } -> tensor<2x6x6xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x6x6xf32>)
      outs(%empty : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x6x6xf32>, tensor<2x6x16xf32>)
      outs(%zero1 : tensor<2x6x16xf32>) -> tensor<2x6x16xf32>
  return %result : tensor<2x6x16xf32>
}

// With a hole, it is no band.
// CHECK-LABEL: func.func @hole(
// CHECK: ascend.attention {{.*}} mask({{.*}}) {scale
func.func @hole(%q: tensor<2x6x16xf32>,
    %k: tensor<2x6x16xf32>, %v: tensor<2x6x16xf32>) -> tensor<2x6x16xf32> {
  %mask = arith.constant dense<[
    [0.0, 0.0, -1.0e9, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, 0.0, -1.0e9, -1.0e9],
    [-1.0e9, 0.0, -1.0e9, 0.0, 0.0, -1.0e9],
    [-1.0e9, -1.0e9, 0.0, 0.0, 0.0, 0.0],
    [-1.0e9, -1.0e9, -1.0e9, 0.0, 0.0, 0.0]]> : tensor<6x6xf32>
  %columns = tensor.empty() : tensor<2x16x6xf32>
  %empty = tensor.empty() : tensor<2x6x6xf32>
  %zero = arith.constant dense<0.0> : tensor<2x6x6xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x6x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x6x16xf32>)
      outs(%columns : tensor<2x16x6xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x6x16xf32>, tensor<2x16x6xf32>)
      outs(%zero : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #ij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x6x6xf32>, tensor<6x6xf32>)
      outs(%empty : tensor<2x6x6xf32>) {
  ^bb0(%score: f32, %term: f32, %o: f32):
    %r = arith.addf %score, %term : f32
    linalg.yield %r : f32
  } -> tensor<2x6x6xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x6x6xf32>)
      outs(%empty : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x6x6xf32>, tensor<2x6x16xf32>)
      outs(%zero1 : tensor<2x6x16xf32>) -> tensor<2x6x16xf32>
  return %result : tensor<2x6x16xf32>
}

// Minus infinity lets the future be skipped, and the padding is still read.
// CHECK-LABEL: func.func @padding(
// CHECK: ascend.attention {{.*}} mask({{.*}}) {causal, scale
func.func @padding(%real: tensor<2x32xi1>, %q: tensor<2x32x16xf32>,
    %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>) -> tensor<2x32x16xf32> {
  %flags = tensor.empty() : tensor<2x32x32xi1>
  %mask = linalg.generic {indexing_maps = [#bj, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%real : tensor<2x32xi1>) outs(%flags : tensor<2x32x32xi1>) {
  ^bb0(%is_real: i1, %o: i1):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %past = arith.cmpi sle, %j, %i : index
    %seen = arith.andi %past, %is_real : i1
    linalg.yield %seen : i1
  } -> tensor<2x32x32xi1>
  %columns = tensor.empty() : tensor<2x16x32xf32>
  %empty = tensor.empty() : tensor<2x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x32x16xf32>)
      outs(%columns : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x32x32xf32>, tensor<2x32x32xi1>)
      outs(%empty : tensor<2x32x32xf32>) {
  ^bb0(%score: f32, %seen: i1, %o: f32):
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %result : tensor<2x32x16xf32>
}

// A row that a finite fill hides entirely takes all keys alike, later ones too.
// CHECK-LABEL: func.func @finite_padding(
// CHECK: ascend.attention {{.*}} mask({{.*}}) {scale
func.func @finite_padding(%real: tensor<2x32xi1>, %q: tensor<2x32x16xf32>,
    %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>) -> tensor<2x32x16xf32> {
  %flags = tensor.empty() : tensor<2x32x32xi1>
  %mask = linalg.generic {indexing_maps = [#bj, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%real : tensor<2x32xi1>) outs(%flags : tensor<2x32x32xi1>) {
  ^bb0(%is_real: i1, %o: i1):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %past = arith.cmpi sle, %j, %i : index
    %seen = arith.andi %past, %is_real : i1
    linalg.yield %seen : i1
  } -> tensor<2x32x32xi1>
  %columns = tensor.empty() : tensor<2x16x32xf32>
  %empty = tensor.empty() : tensor<2x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x32x16xf32>)
      outs(%columns : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x32x32xf32>, tensor<2x32x32xi1>)
      outs(%empty : tensor<2x32x32xf32>) {
  ^bb0(%score: f32, %seen: i1, %o: f32):
    %low = arith.constant -1.0e9 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %result : tensor<2x32x16xf32>
}

// The same holds for a window that leaves the first rows no key.
// CHECK-LABEL: func.func @finite_window(
// CHECK: ascend.attention {{.*}} mask({{.*}}) {scale
func.func @finite_window(%q: tensor<2x32x16xf32>,
    %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>) -> tensor<2x32x16xf32> {
  %flags = tensor.empty() : tensor<2x32x32xi1>
  %mask = linalg.generic {indexing_maps = [#bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%flags : tensor<2x32x32xi1>) {
  ^bb0(%o: i1):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %first = arith.constant -9 : index
    %last = arith.constant -4 : index
    %distance = arith.subi %j, %i : index
    %late = arith.cmpi sge, %distance, %first : index
    %early = arith.cmpi sle, %distance, %last : index
    %seen = arith.andi %late, %early : i1
    linalg.yield %seen : i1
  } -> tensor<2x32x32xi1>
  %columns = tensor.empty() : tensor<2x16x32xf32>
  %empty = tensor.empty() : tensor<2x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %turned = linalg.transpose ins(%k : tensor<2x32x16xf32>)
      outs(%columns : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %scores = linalg.batch_matmul ins(%q, %turned : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %masked = linalg.generic {indexing_maps = [#bij, #bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores, %mask : tensor<2x32x32xf32>, tensor<2x32x32xi1>)
      outs(%empty : tensor<2x32x32xf32>) {
  ^bb0(%score: f32, %seen: i1, %o: f32):
    %low = arith.constant -1.0e9 : f32
    %r = arith.select %seen, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %result : tensor<2x32x16xf32>
}

// The scores are K times Q, transposed.
// CHECK-LABEL: func.func @keys_first(
// CHECK: ascend.attention {{[^(]*}} {causal, scale
func.func @keys_first(%q: tensor<2x32x16xf32>,
    %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>) -> tensor<2x32x16xf32> {
  %columns = tensor.empty() : tensor<2x16x32xf32>
  %empty = tensor.empty() : tensor<2x32x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %turned = linalg.transpose ins(%q : tensor<2x32x16xf32>)
      outs(%columns : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %product = linalg.batch_matmul ins(%k, %turned : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %scores = linalg.transpose ins(%product : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) permutation = [0, 2, 1]
  %masked = linalg.generic {indexing_maps = [#bij, #bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) {
  ^bb0(%score: f32, %o: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %past = arith.cmpi sle, %j, %i : index
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %past, %score, %low : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %weights = linalg.softmax dimension(2) ins(%masked : tensor<2x32x32xf32>)
      outs(%empty : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %result : tensor<2x32x16xf32>
}
