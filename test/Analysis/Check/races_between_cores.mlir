// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule=soc=950PR -o /dev/null

// Each scope orders the cores that it names, and no others.

!gm = memref<4x64xf32>
!row = memref<64xf32, strided<[1], offset: ?>>
!ub = memref<64xf32, #ascend.mem<ub>>

func.func @same_destination(%y: memref<64xf32>) {
  ascend.launch "same_destination" {
    ascend.vector %core in 2 {
      %a = ascend.alloc : !ub
      // expected-error @below {{race: MTE3 of Vector core 1 writes byte 0 of a GM buffer while an earlier write may be unfinished; Vector core 0 needs a cross_core_set `after mte3`, and Vector core 1 a cross_core_wait}}
      // expected-note @below {{the earlier write, by MTE3 of Vector core 0}}
      ascend.copy %a to %y : !ub to memref<64xf32>
    }
  }
  return
}

func.func @all(%y: !gm) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  ascend.launch "all" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %other = arith.xori %core, %c2 : index
      %mine = memref.subview %y[%core, 0] [1, 64] [1, 1] : !gm to !row
      %theirs = memref.subview %y[%other, 0] [1, 64] [1, 1] : !gm to !row
      ascend.copy %a to %mine : !ub to !row
      ascend.cross_core_set all [%c0] after mte3
      ascend.cross_core_wait all [%c0]
      ascend.copy %theirs to %b : !row to !ub
    }
  }
  return
}

func.func @all_after_the_wrong_pipe(%y: !gm) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  ascend.launch "all_after_the_wrong_pipe" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %other = arith.xori %core, %c2 : index
      %mine = memref.subview %y[%core, 0] [1, 64] [1, 1] : !gm to !row
      %theirs = memref.subview %y[%other, 0] [1, 64] [1, 1] : !gm to !row
      // expected-note @below {{the earlier}}
      ascend.copy %a to %mine : !ub to !row
      ascend.cross_core_set all [%c0] after vec
      ascend.cross_core_wait all [%c0]
      // expected-error @below {{of a GM buffer while an earlier write may be unfinished}}
      ascend.copy %theirs to %b : !row to !ub
    }
  }
  return
}

func.func @pair(%y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.launch "pair" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %other = arith.xori %core, %c1 : index
      %mine = memref.subview %y[%core, 0] [1, 64] [1, 1] : !gm to !row
      %theirs = memref.subview %y[%other, 0] [1, 64] [1, 1] : !gm to !row
      ascend.copy %a to %mine : !ub to !row
      ascend.cross_core_set pair [%c0] after mte3
      ascend.cross_core_wait pair [%c0]
      ascend.copy %theirs to %b : !row to !ub
    }
  }
  return
}

func.func @pair_leaves_out_other_groups(%y: !gm) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  ascend.launch "pair_leaves_out_other_groups" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %other = arith.xori %core, %c2 : index
      %mine = memref.subview %y[%core, 0] [1, 64] [1, 1] : !gm to !row
      %theirs = memref.subview %y[%other, 0] [1, 64] [1, 1] : !gm to !row
      // expected-error @below {{race: MTE3 of Vector core 3 writes byte 768 of a GM buffer}}
      ascend.copy %a to %mine : !ub to !row
      ascend.cross_core_set pair [%c0] after mte3
      ascend.cross_core_wait pair [%c0]
      // expected-note @below {{the earlier read, by MTE2 of Vector core 1}}
      ascend.copy %theirs to %b : !row to !ub
    }
  }
  return
}

!matrix = memref<16x16xf32>
!sum = memref<16x16xf32, #ascend.mem<l0c>>
!ub_matrix = memref<16x16xf32, #ascend.mem<ub>>

func.func @group(%y: !matrix) {
  %c0 = arith.constant 0 : index
  ascend.launch "group" {
    ascend.cube %core in 1 {
      %sum = ascend.alloc : !sum
      ascend.fixpipe %sum to %y : !sum to !matrix
      ascend.cross_core_set group [%c0] after fixpipe
    }
    ascend.vector %core in 2 {
      %a = ascend.alloc : !ub_matrix
      ascend.cross_core_wait group [%c0]
      ascend.copy %y to %a : !matrix to !ub_matrix
    }
  }
  return
}

func.func @group_after_the_wrong_pipe(%y: !matrix) {
  %c0 = arith.constant 0 : index
  ascend.launch "group_after_the_wrong_pipe" {
    ascend.cube %core in 1 {
      %sum = ascend.alloc : !sum
      // expected-note @below {{the earlier write, by FIXPIPE of Cube core 0}}
      ascend.fixpipe %sum to %y : !sum to !matrix
      ascend.cross_core_set group [%c0] after cube
    }
    ascend.vector %core in 2 {
      %a = ascend.alloc : !ub_matrix
      ascend.cross_core_wait group [%c0]
      // expected-error @below {{race: MTE2 of Vector core 0 reads byte 0 of a GM buffer}}
      ascend.copy %y to %a : !matrix to !ub_matrix
    }
  }
  return
}

func.func @single() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  ascend.launch "single" {
    %ub = ascend.alloc : !ub_matrix
    ascend.cube %core in 1 {
      %sum = ascend.alloc : !sum
      ascend.fixpipe %sum to %ub vector_core(%c0) : !sum to !ub_matrix
      ascend.cross_core_set single [%c0] after fixpipe
      ascend.fixpipe %sum to %ub vector_core(%c1) : !sum to !ub_matrix
      ascend.cross_core_set single [%c16] after fixpipe
    }
    ascend.vector %core in 2 {
      ascend.cross_core_wait single [%c0]
      ascend.vexp %ub into %ub : !ub_matrix
    }
  }
  return
}

func.func @single_with_the_ids_swapped() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  ascend.launch "single_with_the_ids_swapped" {
    %ub = ascend.alloc : !ub_matrix
    ascend.cube %core in 1 {
      %sum = ascend.alloc : !sum
      ascend.fixpipe %sum to %ub vector_core(%c0) : !sum to !ub_matrix
      ascend.cross_core_set single [%c16] after fixpipe
      // expected-note @below {{the earlier write, by FIXPIPE of Cube core 0}}
      ascend.fixpipe %sum to %ub vector_core(%c1) : !sum to !ub_matrix
      ascend.cross_core_set single [%c0] after fixpipe
    }
    ascend.vector %core in 2 {
      ascend.cross_core_wait single [%c0]
      // expected-error @below {{race: VEC of Vector core 1 reads byte 0 of UB}}
      ascend.vexp %ub into %ub : !ub_matrix
    }
  }
  return
}

// A launch ends before the next one starts.
func.func @two_launches(%y: !matrix) {
  ascend.launch "write" {
    ascend.cube %core in 1 {
      %sum = ascend.alloc : !sum
      ascend.fixpipe %sum to %y : !sum to !matrix
    }
  }
  ascend.launch "read" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub_matrix
      ascend.copy %y to %a : !matrix to !ub_matrix
    }
  }
  return
}
