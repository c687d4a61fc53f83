// z = x + y on 16 Vector cores, written as if each core did one thing at a time.
// Three passes add the second buffers, the addresses and the flags that
// add_double.mlir spells out.
//
//   build/bin/ascend-opt examples/add_sequential.mlir \
//       --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync --estimate-latency

!array = memref<524288xf32>
!gm_tile = memref<4096xf32, strided<[1], offset: ?>>
!ub_tile = memref<4096xf32, #ascend.mem<ub>>

func.func @add(%x: !array, %y: !array, %z: !array) {
  ascend.launch "add" {
    ascend.vector %core in 16 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %tiles_per_core = arith.constant 8 : index

      scf.for %tile = %c0 to %tiles_per_core step %c1 {
        %start = affine.apply affine_map<(core, tile) -> ((core * 8 + tile) * 4096)>(%core, %tile)
        %x_gm = memref.subview %x[%start] [4096] [1] : !array to !gm_tile
        %y_gm = memref.subview %y[%start] [4096] [1] : !array to !gm_tile
        %z_gm = memref.subview %z[%start] [4096] [1] : !array to !gm_tile

        // A buffer that is declared in the loop keeps nothing from one tile to
        // the next, so it is free to rotate.
        %x_ub = ascend.alloc : !ub_tile
        %y_ub = ascend.alloc : !ub_tile
        %z_ub = ascend.alloc : !ub_tile

        ascend.copy %x_gm to %x_ub : !gm_tile to !ub_tile
        ascend.copy %y_gm to %y_ub : !gm_tile to !ub_tile
        ascend.vadd %x_ub, %y_ub into %z_ub : !ub_tile
        ascend.copy %z_ub to %z_gm : !ub_tile to !gm_tile
      }
    }
  }
  return
}
