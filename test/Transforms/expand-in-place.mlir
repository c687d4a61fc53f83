// An expansion does not hide that a target overlaps a source.
// RUN: ascend-opt %s --split-input-file --verify-diagnostics --ascend-expand-instructions=soc=910B1 | FileCheck %s

!tile = memref<300x64xi32, #ascend.mem<ub>>
!row = memref<1x64xi32, strided<[64, 1]>, #ascend.mem<ub>>
// In pieces, the first would overwrite the divisor of the others.
// CHECK-LABEL: @by_its_own_row
// CHECK-NOT: scf.for
func.func @by_its_own_row() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %x = ascend.alloc : !tile
      %first = memref.subview %x[0, 0] [1, 64] [1, 1] : !tile to !row
      // expected-warning @below {{so use smaller tiles}}
      ascend.vdiv %x, %first into %x : !tile, !row, !tile
    }
  }
  return
}

// -----

!row = memref<64xi32, #ascend.mem<ub>>
func.func @into_itself() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      %x = ascend.alloc : !row
      %places = ascend.alloc : !row
      // expected-error @below {{the table overlaps a source}}
      ascend.vscatter %x into %x[%places] : !row, !row, !row
    }
  }
  return
}
