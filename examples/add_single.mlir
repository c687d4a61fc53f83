// z = x + y on 16 Vector cores, with one buffer for each operand. The next load
// has to wait for the sum, so MTE2 and the Vector unit take turns. Compare
// add_double.mlir.
//
//   ./dev run examples/add_single.mlir
//   build/bin/ascend-run examples/add_single.mlir --reference examples/add_reference.mlir

!array = memref<524288xf32>
!gm_tile = memref<4096xf32, strided<[1], offset: ?>>
!ub_tile = memref<4096xf32, #ascend.mem<ub>>

func.func @add(%x: !array, %y: !array, %z: !array) {
  ascend.launch "add" {
    ascend.vector %core in 16 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %tiles_per_core = arith.constant 8 : index

      %x_ub = ascend.alloc at 0 : !ub_tile
      %y_ub = ascend.alloc at 16384 : !ub_tile
      %z_ub = ascend.alloc at 32768 : !ub_tile

      // Every buffer starts out free.
      ascend.set_flag vec -> mte2 [%c0]
      ascend.set_flag mte3 -> vec [%c0]

      scf.for %tile = %c0 to %tiles_per_core step %c1 {
        %start = affine.apply affine_map<(core, tile) -> ((core * 8 + tile) * 4096)>(%core, %tile)
        %x_gm = memref.subview %x[%start] [4096] [1] : !array to !gm_tile
        %y_gm = memref.subview %y[%start] [4096] [1] : !array to !gm_tile
        %z_gm = memref.subview %z[%start] [4096] [1] : !array to !gm_tile

        // MTE2 loads, once the Vector unit has read what the buffers held.
        ascend.wait_flag vec -> mte2 [%c0]
        ascend.copy %x_gm to %x_ub : !gm_tile to !ub_tile
        ascend.copy %y_gm to %y_ub : !gm_tile to !ub_tile
        ascend.set_flag mte2 -> vec [%c0]

        // The Vector unit adds, once its inputs are in and its output is free.
        ascend.wait_flag mte2 -> vec [%c0]
        ascend.wait_flag mte3 -> vec [%c0]
        ascend.vadd %x_ub, %y_ub into %z_ub : !ub_tile
        ascend.set_flag vec -> mte2 [%c0]
        ascend.set_flag vec -> mte3 [%c0]

        // MTE3 stores.
        ascend.wait_flag vec -> mte3 [%c0]
        ascend.copy %z_ub to %z_gm : !ub_tile to !gm_tile
        ascend.set_flag mte3 -> vec [%c0]
      }

      // A flag that stayed set would leak into the next kernel.
      ascend.wait_flag vec -> mte2 [%c0]
      ascend.wait_flag mte3 -> vec [%c0]
    }
  }
  return
}
