// Every kernel doubles its input in a roundabout way, and must still do so after the three
// passes. A row of 13 elements is no multiple of 32 bytes, so rotating slots are padded.

// RUN: split-file %s %t
// RUN: ascend-opt %t/kernels.mlir -o %t/1.mlir --ascend-insert-sync --ascend-verify-schedule
// RUN: ascend-opt %t/kernels.mlir -o %t/2.mlir --ascend-multi-buffer --ascend-plan-memory \
// RUN:   --ascend-insert-sync --ascend-verify-schedule
// RUN: ascend-opt %t/kernels.mlir -o %t/3.mlir --ascend-multi-buffer=depth=3 --ascend-plan-memory \
// RUN:   --ascend-insert-sync --ascend-verify-schedule

// DEFINE: %{entry} =
// DEFINE: %{run} = ascend-run --reference %t/reference.mlir --entry %{entry}
// DEFINE: %{check} = %{run} %t/1.mlir && %{run} %t/2.mlir && %{run} %t/3.mlir

// REDEFINE: %{entry} = uneven_trip_counts
// RUN: %{check}
// REDEFINE: %{entry} = nested_loops
// RUN: %{check}
// REDEFINE: %{entry} = branches
// RUN: %{check}
// REDEFINE: %{entry} = skipped_iterations
// RUN: %{check}
// REDEFINE: %{entry} = calls
// RUN: %{check}
// REDEFINE: %{entry} = updates_in_place
// RUN: %{check}
// REDEFINE: %{entry} = prefetches
// RUN: %{check}
// REDEFINE: %{entry} = reuses_addresses
// RUN: %{check}
// REDEFINE: %{entry} = many_inputs
// RUN: %{check}

//--- reference.mlir
!tensor = tensor<15x13xf32>

func.func @doubled(%x: !tensor) -> !tensor {
  %y = linalg.add ins(%x, %x : !tensor, !tensor) outs(%x : !tensor) -> !tensor
  return %y : !tensor
}

//--- kernels.mlir
!gm = memref<15x13xf32>
!row = memref<13xf32, strided<[1], offset: ?>>
!ub = memref<13xf32, #ascend.mem<ub>>
!large = memref<20000xf32, #ascend.mem<ub>>
!part = memref<13xf32, strided<[1]>, #ascend.mem<ub>>

func.func private @load_doubled(%from: !row, %b: !ub) {
  %a = ascend.alloc : !ub
  ascend.copy %from to %a : !row to !ub
  ascend.vadd %a, %a into %b : !ub
  return
}

// Cores 0 to 5 get 0 to 5 rows.
func.func @uneven_trip_counts(%x: !gm, %y: !gm) {
  %c1 = arith.constant 1 : index
  ascend.launch "uneven_trip_counts" {
    ascend.vector %core in 6 {
      %square = arith.muli %core, %core : index
      %first = affine.apply affine_map<(core, square) -> ((square - core) floordiv 2)>(%core, %square)
      %last = arith.addi %first, %core : index
      scf.for %i = %first to %last step %c1 {
        %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        %a = ascend.alloc : !ub
        %b = ascend.alloc : !ub
        ascend.copy %from to %a : !row to !ub
        ascend.vadd %a, %a into %b : !ub
        ascend.copy %b to %to : !ub to !row
      }
    }
  }
  return
}

// The inner loop runs 0 to 5 times, so slots cannot follow its index.
func.func @nested_loops(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  ascend.launch "nested_loops" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %rows = scf.for %length = %c0 to %c6 step %c1 iter_args(%first = %c0) -> index {
        %last = arith.addi %first, %length : index
        scf.for %i = %first to %last step %c1 {
          %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
          %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
          ascend.copy %from to %a : !row to !ub
          ascend.vadd %a, %a into %b : !ub
          ascend.copy %b to %to : !ub to !row
        }
        scf.yield %last : index
      }
    }
  }
  return
}

// One branch uses the Vector unit twice, and the other loads again.
func.func @branches(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c15 = arith.constant 15 : index
  ascend.launch "branches" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c15 step %c1 {
        %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        %a = ascend.alloc : !ub
        %b = ascend.alloc : !ub
        ascend.copy %from to %a : !row to !ub
        %phase = arith.remui %i, %c3 : index
        %is_third = arith.cmpi eq, %phase, %c0 : index
        scf.if %is_third {
          ascend.vcopy %a into %b : !ub
          ascend.vadd %a, %b into %b : !ub
        } else {
          ascend.copy %from to %b : !row to !ub
          ascend.vadd %b, %a into %b : !ub
        }
        ascend.copy %b to %to : !ub to !row
      }
    }
  }
  return
}

// Each core skips the rows of the other.
func.func @skipped_iterations(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c15 = arith.constant 15 : index
  ascend.launch "skipped_iterations" {
    ascend.vector %core in 2 {
      scf.for %i = %c0 to %c15 step %c1 {
        %owner = arith.remui %i, %c2 : index
        %is_mine = arith.cmpi eq, %owner, %core : index
        scf.if %is_mine {
          %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
          %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
          %a = ascend.alloc : !ub
          %b = ascend.alloc : !ub
          ascend.copy %from to %a : !row to !ub
          ascend.vadd %a, %a into %b : !ub
          ascend.copy %b to %to : !ub to !row
        }
      }
    }
  }
  return
}

// The work, and a buffer, are in another function.
func.func @calls(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "calls" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c15 step %c1 {
        %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        %b = ascend.alloc : !ub
        func.call @load_doubled(%from, %b) : (!row, !ub) -> ()
        ascend.copy %b to %to : !ub to !row
      }
    }
  }
  return
}

// Each row becomes four times itself in GM, and then half of that.
func.func @updates_in_place(%x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "updates_in_place" {
    ascend.vector %core in 1 {
      %four = arith.constant 4.0 : f32
      %half = arith.constant 0.5 : f32
      scf.for %i = %c0 to %c15 step %c1 {
        %row = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %a = ascend.alloc : !ub
        %b = ascend.alloc : !ub
        ascend.copy %row to %a : !row to !ub
        ascend.vmul %a, %four into %a : !ub, f32, !ub
        ascend.copy %a to %row : !ub to !row
        ascend.copy %row to %b : !row to !ub
        ascend.vmul %b, %half into %b : !ub, f32, !ub
        ascend.copy %b to %row : !ub to !row
      }
    }
  }
  return
}

// Each iteration loads the row of the next, so that buffer must not rotate.
func.func @prefetches(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "prefetches" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %head = memref.subview %x[%c0, 0] [1, 13] [1, 1] : !gm to !row
      ascend.copy %head to %a : !row to !ub
      scf.for %i = %c0 to %c15 step %c1 {
        %next = affine.min affine_map<(i) -> (i + 1, 14)>(%i)
        %from = memref.subview %x[%next, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        ascend.vadd %a, %a into %b : !ub
        ascend.copy %from to %a : !row to !ub
        ascend.copy %b to %to : !ub to !row
      }
    }
  }
  return
}

// Only two of the three buffers fit in UB at once.
func.func @reuses_addresses(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "reuses_addresses" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c15 step %c1 {
        %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        %a_room = ascend.alloc : !large
        %a = memref.subview %a_room[0] [13] [1] : !large to !part
        %b_room = ascend.alloc : !large
        %b = memref.subview %b_room[0] [13] [1] : !large to !part
        %c_room = ascend.alloc : !large
        %c = memref.subview %c_room[0] [13] [1] : !large to !part
        ascend.copy %from to %a : !row to !part
        ascend.vadd %a, %a into %b : !part
        ascend.vcopy %b into %c : !part
        ascend.copy %c to %to : !part to !row
      }
    }
  }
  return
}

// Ten rotating inputs would take more event ids than there are.
func.func @many_inputs(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "many_inputs" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c15 step %c1 {
        %from = memref.subview %x[%i, 0] [1, 13] [1, 1] : !gm to !row
        %to = memref.subview %y[%i, 0] [1, 13] [1, 1] : !gm to !row
        %a0 = ascend.alloc : !ub
        %a1 = ascend.alloc : !ub
        %a2 = ascend.alloc : !ub
        %a3 = ascend.alloc : !ub
        %a4 = ascend.alloc : !ub
        %a5 = ascend.alloc : !ub
        %a6 = ascend.alloc : !ub
        %a7 = ascend.alloc : !ub
        %a8 = ascend.alloc : !ub
        %a9 = ascend.alloc : !ub
        %b = ascend.alloc : !ub
        ascend.copy %from to %a0 : !row to !ub
        ascend.copy %from to %a1 : !row to !ub
        ascend.copy %from to %a2 : !row to !ub
        ascend.copy %from to %a3 : !row to !ub
        ascend.copy %from to %a4 : !row to !ub
        ascend.copy %from to %a5 : !row to !ub
        ascend.copy %from to %a6 : !row to !ub
        ascend.copy %from to %a7 : !row to !ub
        ascend.copy %from to %a8 : !row to !ub
        ascend.copy %from to %a9 : !row to !ub
        ascend.vcopy %a0 into %b : !ub
        ascend.vadd %b, %a1 into %b : !ub
        ascend.vsub %b, %a2 into %b : !ub
        ascend.vadd %b, %a3 into %b : !ub
        ascend.vsub %b, %a4 into %b : !ub
        ascend.vadd %b, %a5 into %b : !ub
        ascend.vsub %b, %a6 into %b : !ub
        ascend.vadd %b, %a7 into %b : !ub
        ascend.vsub %b, %a8 into %b : !ub
        ascend.vadd %b, %a9 into %b : !ub
        ascend.copy %b to %to : !ub to !row
      }
    }
  }
  return
}
