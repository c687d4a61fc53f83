// Hand-written kernels become instructions of the chip, and keep their values.
// RUN: ascend-opt %s --ascend-expand-instructions=soc=910B1 --verify-diagnostics -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: ascend-opt %t.mlir --ascend-expand-instructions --ascend-verify-schedule | diff %t.mlir -
// RUN: echo rows pitch margins tight full bias | xargs -t -n1 ascend-run %s --reference %S/Inputs/expand_reference.mlir --entry

!narrow = memref<5000x16xf16, strided<[64, 1]>>
!rows = memref<5000x16xf16, #ascend.mem<ub>>
// CHECK-LABEL: @rows
// CHECK: scf.for {{.*}} to %c5000 step %c2528
// CHECK-NOT: }
// CHECK: ascend.copy
func.func @rows(%x: memref<5000x64xf16>, %y: memref<5000x16xf16>) {
  ascend.launch "rows" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !rows
      %part = memref.subview %x[0, 0] [5000, 16] [1, 1] : memref<5000x64xf16> to !narrow
      ascend.copy %part to %tile : !narrow to !rows
      ascend.barrier all
      ascend.copy %tile to %y : !rows to memref<5000x16xf16>
    }
  }
  return
}

!a1 = memref<1x16xf16, #ascend.mem<l1>>
!b1 = memref<16x16xf16, #ascend.mem<l1>>
!a0 = memref<1x16xf16, #ascend.mem<l0a>>
!b0 = memref<16x16xf16, #ascend.mem<l0b>>
!c0 = memref<1x16xf32, #ascend.mem<l0c>>
!wide = memref<16x16xf16, strided<[65536, 1]>>
// CHECK-LABEL: @pitch
// CHECK: scf.for {{.*}} to %c16 step %c1
// CHECK: nd2nz : memref<1x16xf16, strided<[65536, 1]
// CHECK: ascend.mmad {{.*}} pad_m
func.func @pitch(%a: memref<1x16xf16>, %b: memref<16x65536xf16>, %c: memref<1x16xf32>) {
  %true = arith.constant true
  ascend.launch "pitch" {
    ascend.cube %core in 1 {
      %a1 = ascend.alloc : !a1
      %b1 = ascend.alloc : !b1
      %a0 = ascend.alloc : !a0
      %b0 = ascend.alloc : !b0
      %c0 = ascend.alloc : !c0
      %part = memref.subview %b[0, 0] [16, 16] [1, 1] : memref<16x65536xf16> to !wide
      ascend.copy %part to %b1 nd2nz : !wide to !b1
      ascend.copy %a to %a1 nd2nz : memref<1x16xf16> to !a1
      ascend.barrier all
      ascend.copy %a1 to %a0 : !a1 to !a0
      ascend.copy %b1 to %b0 : !b1 to !b0
      ascend.barrier all
      ascend.mmad %a0, %b0 into %c0 init(%true) : !a0, !b0 into !c0
      ascend.barrier all
      ascend.fixpipe %c0 to %c : !c0 to memref<1x16xf32>
    }
  }
  return
}

!frame = memref<8x48xf32, #ascend.mem<ub>>
// CHECK-LABEL: @margins
// CHECK: ascend.copy {{.*}} edges
// CHECK-COUNT-4: ascend.vdup
func.func @margins(%x: memref<4x10xf32>, %y: memref<8x48xf32>) {
  %c1 = arith.constant 1 : index
  %c19 = arith.constant 19 : index
  %fill = arith.constant 7.0 : f32
  ascend.launch "margins" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !frame
      ascend.copy %x to %tile pad(%fill : f32) low[%c1, %c19] : memref<4x10xf32> to !frame
      ascend.barrier all
      ascend.copy %tile to %y : !frame to memref<8x48xf32>
    }
  }
  return
}

// The temporaries of a whole tile do not fit beside it, so the steps take it in pieces.
!large = memref<45000xi32, #ascend.mem<ub>>
// CHECK-LABEL: @tight
// CHECK-NOT: ascend.overflow
// CHECK: scf.for
// CHECK: ascend.vmul
// CHECK: ascend.vmax
func.func @tight(%x: memref<45000xi32>, %y: memref<45000xi32>) {
  ascend.launch "tight" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !large
      ascend.copy %x to %tile : memref<45000xi32> to !large
      ascend.barrier all
      ascend.vabs %tile into %tile : !large
      ascend.barrier all
      ascend.copy %tile to %y : !large to memref<45000xi32>
    }
  }
  return
}

!all = memref<49152xi32, #ascend.mem<ub>>
// CHECK-LABEL: @full
// CHECK: ascend.alloc at 196608 {ascend.overflow}
func.func @full(%x: memref<49152xi32>, %y: memref<49152xi32>) {
  ascend.launch "full" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !all
      ascend.copy %x to %tile : memref<49152xi32> to !all
      ascend.barrier all
      // expected-warning @below {{bytes of UB where the kernel leaves 0; it is run and timed as if they were there}}
      ascend.vabs %tile into %tile : !all
      ascend.barrier all
      ascend.copy %tile to %y : !all to memref<49152xi32>
    }
  }
  return
}

!bias1 = memref<1x16xbf16, #ascend.mem<l1>>
!table = memref<1x16xf32, #ascend.mem<bt>>
!square = memref<16x16xf16>
!left = memref<16x16xf16, #ascend.mem<l0a>>
!sum = memref<16x16xf32, #ascend.mem<l0c>>
// CHECK-LABEL: @bias
// CHECK: ascend.launch "bias_bias"
// CHECK: ascend.vcast
// CHECK: ascend.launch "bias"
// CHECK-NOT: bf16
func.func @bias(%a: !square, %bias: memref<1x16xbf16>, %c: memref<16x16xf32>) {
  %true = arith.constant true
  ascend.launch "bias" {
    ascend.cube %core in 1 {
      %a1 = ascend.alloc : !b1
      %bias1 = ascend.alloc : !bias1
      %a0 = ascend.alloc : !left
      %b0 = ascend.alloc : !b0
      %table = ascend.alloc : !table
      %c0 = ascend.alloc : !sum
      ascend.copy %a to %a1 nd2nz : !square to !b1
      ascend.copy %bias to %bias1 nd2nz : memref<1x16xbf16> to !bias1
      ascend.barrier all
      ascend.copy %a1 to %a0 : !b1 to !left
      ascend.copy %a1 to %b0 : !b1 to !b0
      ascend.copy %bias1 to %table : !bias1 to !table
      ascend.barrier all
      ascend.mmad %a0, %b0 into %c0 init(%true) bias(%table : !table) : !left, !b0 into !sum
      ascend.barrier all
      ascend.fixpipe %c0 to %c : !sum to memref<16x16xf32>
    }
  }
  return
}
