// RUN: ascend-opt %s --ascend-insert-sync -o %t
// RUN: ascend-run %t --entry gather | FileCheck %s --check-prefix=GATHER
// RUN: not ascend-run %t --entry gather_past_the_table 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: ascend-run %t --entry pad | FileCheck %s --check-prefix=PAD
// RUN: ascend-run %t --entry rounding | FileCheck %s --check-prefix=ROUND

memref.global "private" constant @table : memref<8xf32> = dense<[10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0]>
memref.global "private" constant @starts : memref<2x1xi32> = dense<[[5], [1]]>

!starts_room = memref<2x8xi32, #ascend.mem<ub>>
!starts = memref<2x1xi32, strided<[8, 1]>, #ascend.mem<ub>>
!rows_room = memref<2x8xf32, #ascend.mem<ub>>
!rows = memref<2x3xf32, strided<[8, 1]>, #ascend.mem<ub>>

// GATHER: output 0: tensor<2x3xf32> [15, 16, 17, 11, 12, 13]
func.func @gather(%y: memref<2x3xf32>) {
  %table = memref.get_global @table : memref<8xf32>
  %starts_gm = memref.get_global @starts : memref<2x1xi32>
  ascend.launch "gather" {
    ascend.vector %core in 1 {
      %starts_room = ascend.alloc : !starts_room
      %rows_room = ascend.alloc : !rows_room
      %starts = memref.subview %starts_room[0, 0] [2, 1] [1, 1] : !starts_room to !starts
      %rows = memref.subview %rows_room[0, 0] [2, 3] [1, 1] : !rows_room to !rows
      ascend.copy %starts_gm to %starts : memref<2x1xi32> to !starts
      ascend.gather %table[%starts] to %rows : memref<8xf32>, !starts to !rows
      ascend.copy %rows to %y : !rows to memref<2x3xf32>
    }
  }
  return
}

// PAST: error: 1 elements at offset 8 lie outside a table of 8
func.func @gather_past_the_table(%table: memref<8xf32>, %y: memref<8xf32>) {
  %c1 = arith.constant 1 : index
  ascend.launch "gather_past_the_table" {
    ascend.vector %core in 1 {
      %offsets = ascend.alloc : memref<8xi32, #ascend.mem<ub>>
      %values = ascend.alloc : memref<8xf32, #ascend.mem<ub>>
      ascend.viota %c1 along 0 into %offsets : memref<8xi32, #ascend.mem<ub>>
      ascend.gather %table[%offsets] to %values
          : memref<8xf32>, memref<8xi32, #ascend.mem<ub>> to memref<8xf32, #ascend.mem<ub>>
      ascend.copy %values to %y : memref<8xf32, #ascend.mem<ub>> to memref<8xf32>
    }
  }
  return
}

memref.global "private" constant @pair : memref<2xf32> = dense<[7.0, 8.0]>

!f32 = memref<6xf32, #ascend.mem<ub>>
!i32 = memref<6xi32, #ascend.mem<ub>>

// PAD: output 0: tensor<6xf32> [1, 1, 1, 7, 8, 1]
func.func @pad(%y: memref<6xf32>) {
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  %pair = memref.get_global @pair : memref<2xf32>
  ascend.launch "pad" {
    ascend.vector %core in 1 {
      %padded = ascend.alloc : !f32
      ascend.copy %pair to %padded pad(%one : f32) low[%c3] : memref<2xf32> to !f32
      ascend.copy %padded to %y : !f32 to memref<6xf32>
    }
  }
  return
}

memref.global "private" constant @ties : memref<6xf32> = dense<[-2.5, -1.5, -0.25, 0.5, 1.5, 2.75]>

!out = memref<6xi32>

// ROUND:      [-2, -2, 0, 0, 2, 3]
// ROUND-NEXT: [-3, -2, 0, 1, 2, 3]
// ROUND-NEXT: [-3, -2, -1, 0, 1, 2]
// ROUND-NEXT: [-2, -1, 0, 1, 2, 3]
// ROUND-NEXT: [-2, -1, 0, 0, 1, 2]
func.func @rounding(%even: !out, %away: !out, %floor: !out, %ceil: !out, %default: !out) {
  %ties = memref.get_global @ties : memref<6xf32>
  ascend.launch "rounding" {
    ascend.vector %core in 1 {
      %x = ascend.alloc : !f32
      %y = ascend.alloc : !i32
      ascend.copy %ties to %x : memref<6xf32> to !f32
      ascend.vcast %x into %y round even : !f32, !i32
      ascend.copy %y to %even : !i32 to !out
      ascend.vcast %x into %y round away : !f32, !i32
      ascend.copy %y to %away : !i32 to !out
      ascend.vcast %x into %y round floor : !f32, !i32
      ascend.copy %y to %floor : !i32 to !out
      ascend.vcast %x into %y round ceil : !f32, !i32
      ascend.copy %y to %ceil : !i32 to !out
      ascend.vcast %x into %y : !f32, !i32
      ascend.copy %y to %default : !i32 to !out
    }
  }
  return
}
