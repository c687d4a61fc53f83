// RUN: split-file %s %t
// RUN: ascend-run %t/narrows.mlir --reference %t/reference.mlir
// RUN: ascend-opt %t/faulty.mlir --verify-diagnostics --ascend-verify-schedule -o /dev/null

//--- narrows.mlir
!wide = memref<256xf32, #ascend.mem<ub>>
!halves = memref<512xf16, #ascend.mem<ub>>
!narrow = memref<256xf16, strided<[1]>, #ascend.mem<ub>>

func.func @narrows(%x: memref<256xf32>, %y: memref<256xf16>) {
  ascend.launch "narrows" {
    ascend.vector %core in 1 {
      %wide = ascend.alloc : !wide
      %halves = ascend.reinterpret %wide : !wide to !halves
      %narrow = memref.subview %halves[0] [256] [1] : !halves to !narrow
      ascend.copy %x to %wide : memref<256xf32> to !wide
      ascend.barrier all
      ascend.vcast %wide into %narrow : !wide, !narrow
      ascend.barrier all
      ascend.copy %narrow to %y : !narrow to memref<256xf16>
    }
  }
  return
}

//--- reference.mlir
func.func @narrows(%x: tensor<256xf32>) -> tensor<256xf16> {
  %y = arith.truncf %x : tensor<256xf32> to tensor<256xf16>
  return %y : tensor<256xf16>
}

//--- faulty.mlir
!wide = memref<256xf32, #ascend.mem<ub>>
!halves = memref<512xf16, #ascend.mem<ub>>
!first = memref<256xf16, strided<[1]>, #ascend.mem<ub>>
!second = memref<256xf16, strided<[1], offset: 256>, #ascend.mem<ub>>

func.func @narrows_from_another_start() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %wide = ascend.alloc : !wide
      %halves = ascend.reinterpret %wide : !wide to !halves
      %narrow = memref.subview %halves[256] [256] [1] : !halves to !second
      // expected-error @below {{the target overlaps a source}}
      ascend.vcast %wide into %narrow : !wide, !second
    }
  }
  return
}

func.func @widens() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %wide = ascend.alloc : !wide
      %halves = ascend.reinterpret %wide : !wide to !halves
      %narrow = memref.subview %halves[0] [256] [1] : !halves to !first
      // expected-error @below {{the target overlaps a source}}
      ascend.vcast %narrow into %wide : !first, !wide
    }
  }
  return
}
