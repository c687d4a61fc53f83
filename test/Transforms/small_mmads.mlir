// RUN: ascend-opt %s --ascend-insert-sync --ascend-verify-schedule \
// RUN:   | FileCheck %s --implicit-check-not=_flag --implicit-check-not=ascend.barrier

// Mmads into ten fractals or more stay in order by themselves; smaller ones need a barrier.

!a9 = memref<144x16xf16, #ascend.mem<l0a>>
!a10 = memref<160x16xf16, #ascend.mem<l0a>>
!b = memref<16x16xf16, #ascend.mem<l0b>>
!sum9 = memref<144x16xf32, #ascend.mem<l0c>>
!sum10 = memref<160x16xf32, #ascend.mem<l0c>>

// CHECK-LABEL: func @mmads_of_nine_fractals
// CHECK:       ascend.mmad
// CHECK-NEXT:  ascend.barrier cube
// CHECK-NEXT:  ascend.mmad
func.func @mmads_of_nine_fractals() {
  %true = arith.constant true
  %false = arith.constant false
  ascend.launch "mmads_of_nine_fractals" {
    ascend.cube %core in 1 {
      %a = ascend.alloc : !a9
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum9
      ascend.mmad %a, %b into %sum init(%true) : !a9, !b into !sum9
      ascend.mmad %a, %b into %sum init(%false) : !a9, !b into !sum9
    }
  }
  return
}

// CHECK-LABEL: func @mmads_of_ten_fractals
func.func @mmads_of_ten_fractals() {
  %true = arith.constant true
  %false = arith.constant false
  ascend.launch "mmads_of_ten_fractals" {
    ascend.cube %core in 1 {
      %a = ascend.alloc : !a10
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum10
      ascend.mmad %a, %b into %sum init(%true) : !a10, !b into !sum10
      ascend.mmad %a, %b into %sum init(%false) : !a10, !b into !sum10
    }
  }
  return
}

!a_part = memref<?x16xf16, strided<[16, 1]>, #ascend.mem<l0a>>
!sum_part = memref<?x16xf32, strided<[16, 1]>, #ascend.mem<l0c>>

// CHECK-LABEL: func @mmads_small_on_one_core
// CHECK:       scf.if
// CHECK-NEXT:    ascend.barrier cube
// CHECK:       ascend.mmad
func.func @mmads_small_on_one_core() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  ascend.launch "mmads_small_on_one_core" {
    ascend.cube %core in 2 {
      %a_room = ascend.alloc : !a10
      %b = ascend.alloc : !b
      %sum_room = ascend.alloc : !sum10
      %rows = affine.min affine_map<(core) -> (160, 200 - core * 160)>(%core)
      %a = memref.subview %a_room[0, 0] [%rows, 16] [1, 1] : !a10 to !a_part
      %sum = memref.subview %sum_room[0, 0] [%rows, 16] [1, 1] : !sum10 to !sum_part
      scf.for %k = %c0 to %c3 step %c1 {
        %is_first = arith.cmpi eq, %k, %c0 : index
        ascend.mmad %a, %b into %sum init(%is_first) : !a_part, !b into !sum_part
      }
    }
  }
  return
}
