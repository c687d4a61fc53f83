// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule -o /dev/null

!gm = memref<200xf32>
!ub = memref<64xf32, #ascend.mem<ub>>
!gm_tile = memref<64xf32, strided<[1], offset: ?>>
!gm_part = memref<?xf32, strided<[1], offset: ?>>
!ub_part = memref<?xf32, strided<[1]>, #ascend.mem<ub>>

func.func @last_tile_sticks_out(%x: !gm) {
  %c64 = arith.constant 64 : index
  ascend.launch "last_tile_sticks_out" {
    ascend.vector %core in 4 {
      %ub = ascend.alloc : !ub
      %start = arith.muli %core, %c64 : index
      // expected-error @below {{on Vector core 3, 64 elements from offset 192 do not lie within a dimension of 200}}
      %tile = memref.subview %x[%start] [64] [1] : !gm to !gm_tile
      ascend.copy %tile to %ub : !gm_tile to !ub
    }
  }
  return
}

func.func @last_tile_clipped(%x: !gm) {
  %c64 = arith.constant 64 : index
  ascend.launch "last_tile_clipped" {
    ascend.vector %core in 4 {
      %ub = ascend.alloc : !ub
      %start = arith.muli %core, %c64 : index
      %size = affine.min affine_map<(start) -> (64, 200 - start)>(%start)
      %from = memref.subview %x[%start] [%size] [1] : !gm to !gm_part
      %to = memref.subview %ub[0] [%size] [1] : !ub to !ub_part
      ascend.copy %from to %to : !gm_part to !ub_part
    }
  }
  return
}

func.func @only_one_end_clipped(%x: !gm) {
  %c64 = arith.constant 64 : index
  ascend.launch "only_one_end_clipped" {
    ascend.vector %core in 4 {
      %ub = ascend.alloc : !ub
      %start = arith.muli %core, %c64 : index
      %size = affine.min affine_map<(start) -> (64, 200 - start)>(%start)
      %from = memref.subview %x[%start] [%size] [1] : !gm to !gm_part
      // expected-error @below {{on Vector core 3, an operand is [64], but the others need it to be [8]}}
      ascend.copy %from to %ub : !gm_part to !ub
    }
  }
  return
}

func.func @before_the_start(%x: !gm) {
  %c1 = arith.constant 1 : index
  ascend.launch "before_the_start" {
    ascend.vector %core in 2 {
      %ub = ascend.alloc : !ub
      %start = arith.subi %core, %c1 : index
      // expected-error @below {{on Vector core 0, 64 elements from offset -1 do not lie within}}
      %tile = memref.subview %x[%start] [64] [1] : !gm to !gm_tile
      ascend.copy %tile to %ub : !gm_tile to !ub
    }
  }
  return
}

func.func @past_an_on_chip_buffer() {
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "past_an_on_chip_buffer" {
    ascend.vector %core in 2 {
      %ub = ascend.alloc : !ub
      %size = arith.addi %core, %c64 : index
      // expected-error @below {{on Vector core 1, 65 elements from offset 0 do not lie within a dimension of 64}}
      %part = memref.subview %ub[0] [%size] [1] : !ub to !ub_part
      ascend.vdup %one into %part : f32, !ub_part
    }
  }
  return
}

func.func @padding_leaves_no_room(%x: memref<60xf32>) {
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "padding_leaves_no_room" {
    ascend.vector %core in 1 {
      %ub = ascend.alloc : !ub
      // expected-error @below {{60 elements at offset 0 do not fit in a target dimension of 56}}
      ascend.copy %x to %ub pad(%zero : f32) low[%c8] : memref<60xf32> to !ub
    }
  }
  return
}

func.func @step_of_zero() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  ascend.launch "step_of_zero" {
    ascend.vector %core in 2 {
      // expected-error @below {{on Vector core 0 the loop's step is 0; it must be positive}}
      scf.for %i = %c0 to %c4 step %core {
        ascend.barrier all
      }
    }
  }
  return
}
