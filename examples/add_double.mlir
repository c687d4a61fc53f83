// z = x + y on 16 Vector cores, double buffered: one tile loads while the one
// before is added and stored. Only buffers and flags differ from add_single.mlir.
//
//   ./dev run examples/add_double.mlir
//   build/bin/ascend-run examples/add_double.mlir --reference examples/add_reference.mlir

!array = memref<524288xf32>
!gm_tile = memref<4096xf32, strided<[1], offset: ?>>
!ub_tile = memref<4096xf32, #ascend.mem<ub>>
!ub_pair = memref<2x4096xf32, #ascend.mem<ub>>

func.func @add(%x: !array, %y: !array, %z: !array) {
  ascend.launch "add" {
    ascend.vector %core in 16 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %tiles_per_core = arith.constant 8 : index

      %x_pair = ascend.alloc at 0 : !ub_pair
      %y_pair = ascend.alloc at 32768 : !ub_pair
      %z_pair = ascend.alloc at 65536 : !ub_pair

      // Every buffer starts out free.
      ascend.set_flag vec -> mte2 [%c0]
      ascend.set_flag vec -> mte2 [%c1]
      ascend.set_flag mte3 -> vec [%c0]
      ascend.set_flag mte3 -> vec [%c1]

      scf.for %tile = %c0 to %tiles_per_core step %c1 {
        %start = affine.apply affine_map<(core, tile) -> ((core * 8 + tile) * 4096)>(%core, %tile)
        %x_gm = memref.subview %x[%start] [4096] [1] : !array to !gm_tile
        %y_gm = memref.subview %y[%start] [4096] [1] : !array to !gm_tile
        %z_gm = memref.subview %z[%start] [4096] [1] : !array to !gm_tile

        // Even tiles take slot 0 and event id 0, odd tiles slot 1 and id 1.
        %slot = arith.remui %tile, %c2 : index
        %x_ub = ascend.slot %x_pair[%slot] : !ub_pair
        %y_ub = ascend.slot %y_pair[%slot] : !ub_pair
        %z_ub = ascend.slot %z_pair[%slot] : !ub_pair

        // MTE2 loads, once the Vector unit has read what the buffers held.
        ascend.wait_flag vec -> mte2 [%slot]
        ascend.copy %x_gm to %x_ub : !gm_tile to !ub_tile
        ascend.copy %y_gm to %y_ub : !gm_tile to !ub_tile
        ascend.set_flag mte2 -> vec [%slot]

        // The Vector unit adds, once its inputs are in and its output is free.
        ascend.wait_flag mte2 -> vec [%slot]
        ascend.wait_flag mte3 -> vec [%slot]
        ascend.vadd %x_ub, %y_ub into %z_ub : !ub_tile
        ascend.set_flag vec -> mte2 [%slot]
        ascend.set_flag vec -> mte3 [%slot]

        // MTE3 stores.
        ascend.wait_flag vec -> mte3 [%slot]
        ascend.copy %z_ub to %z_gm : !ub_tile to !gm_tile
        ascend.set_flag mte3 -> vec [%slot]
      }

      // A flag that stayed set would leak into the next kernel.
      ascend.wait_flag vec -> mte2 [%c0]
      ascend.wait_flag vec -> mte2 [%c1]
      ascend.wait_flag mte3 -> vec [%c0]
      ascend.wait_flag mte3 -> vec [%c1]
    }
  }
  return
}
