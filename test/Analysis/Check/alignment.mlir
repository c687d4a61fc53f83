// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule -o /dev/null

!tile = memref<2x4xf32, #ascend.mem<ub>>
!row = memref<1x4xf32, strided<[4, 1], offset: 4>, #ascend.mem<ub>>
!gm_rows = memref<2x4xf32, strided<[64, 1]>>

func.func @short_rows_copied_apart(%x: !gm_rows) {
  ascend.launch "short_rows_copied_apart" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !tile
      // expected-error @below {{rows that are handled separately lie apart by 16 bytes, which breaks the 32-byte alignment rule of UB; pad each row to a multiple of 8 elements}}
      ascend.copy %x to %tile : !gm_rows to !tile
    }
  }
  return
}

func.func @short_row_computed_alone() {
  ascend.launch "short_row_computed_alone" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc at 0 : !tile
      %row = memref.subview %tile[1, 0] [1, 4] [1, 1] : !tile to !row
      // expected-error @below {{an operand starts at 16 bytes, which breaks the 32-byte alignment rule of UB}}
      ascend.vexp %row into %row : !row
    }
  }
  return
}

func.func @short_rows_as_one_run(%x: memref<2x4xf32>) {
  %c0 = arith.constant 0 : index
  ascend.launch "short_rows_as_one_run" {
    ascend.vector %core in 1 {
      %tile = ascend.alloc : !tile
      ascend.copy %x to %tile : memref<2x4xf32> to !tile
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.vexp %tile into %tile : !tile
    }
  }
  return
}

!padded = memref<2x4xf32, strided<[8, 1]>, #ascend.mem<ub>>

func.func @short_rows_padded(%x: !gm_rows) {
  ascend.launch "short_rows_padded" {
    ascend.vector %core in 1 {
      %room = ascend.alloc : memref<2x8xf32, #ascend.mem<ub>>
      %tile = memref.subview %room[0, 0] [2, 4] [1, 1] : memref<2x8xf32, #ascend.mem<ub>> to !padded
      ascend.copy %x to %tile : !gm_rows to !padded
    }
  }
  return
}

!ub_window = memref<4xf32, strided<[1], offset: ?>, #ascend.mem<ub>>

func.func @misaligned_on_one_core() {
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "misaligned_on_one_core" {
    ascend.vector %core in 2 {
      %all = ascend.alloc at 0 : memref<64xf32, #ascend.mem<ub>>
      %start = arith.muli %core, %c4 : index
      %part = memref.subview %all[%start] [4] [1] : memref<64xf32, #ascend.mem<ub>> to !ub_window
      // expected-error @below {{on Vector core 1, an operand starts at 16 bytes}}
      ascend.vdup %one into %part : f32, !ub_window
    }
  }
  return
}

!l1_window = memref<16x16xf16, strided<[32, 1], offset: 256>, #ascend.mem<l1>>

func.func @inside_a_fractal() {
  ascend.launch "inside_a_fractal" {
    ascend.cube %core in 1 {
      %l1 = ascend.alloc : memref<32x32xf16, #ascend.mem<l1>>
      %l0 = ascend.alloc : memref<16x16xf16, #ascend.mem<l0a>>
      %part = memref.subview %l1[8, 0] [16, 16] [1, 1] : memref<32x32xf16, #ascend.mem<l1>> to !l1_window
      // expected-error @below {{a window of L1 starts at row 8, column 0, but must start a fractal: at a multiple of 16 rows and 16 columns}}
      ascend.copy %part to %l0 : !l1_window to memref<16x16xf16, #ascend.mem<l0a>>
    }
  }
  return
}
