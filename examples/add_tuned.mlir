// z = x + y on 8192 x 8192 f16, as the vendor's tuning guide leaves it: on all cores of any chip,
// in large tiles, double buffered, and with loads that bypass L2. The guide's earlier steps
// are this kernel with one slot, tiles of 4096, and one core. On a 950 it takes tiles of 21760.
//
//   ./dev run examples/add_tuned.mlir

!array = memref<67108864xf16>
!gm_part = memref<?xf16, strided<[1], offset: ?>>
!ub_part = memref<?xf16, strided<[1]>, #ascend.mem<ub>>
!ub_tile = memref<16384xf16, #ascend.mem<ub>>
!ub_slots = memref<2x16384xf16, #ascend.mem<ub>>

func.func @add(%x: !array, %y: !array, %z: !array) {
  ascend.launch "add" {
    ascend.vector %core in all {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %slots = arith.constant 2 : index
      %tile = arith.constant 16384 : index
      %total = arith.constant 67108864 : index

      %x_slots = ascend.alloc : !ub_slots
      %y_slots = ascend.alloc : !ub_slots
      %z_slots = ascend.alloc : !ub_slots

      // The share of a core starts at a multiple of 512 bytes.
      %cores = ascend.block_count
      %exact = arith.ceildivui %total, %cores : index
      %share = affine.apply affine_map<(exact) -> ((exact ceildiv 256) * 256)>(%exact)
      %begin = arith.muli %core, %share : index
      %end = affine.min affine_map<(begin, share, total) -> (begin + share, total)>(%begin, %share, %total)

      scf.for %slot = %c0 to %slots step %c1 {
        ascend.set_flag vec -> mte2 [%slot]
        ascend.set_flag mte3 -> vec [%slot]
      }
      scf.for %start = %begin to %end step %tile {
        %size = affine.min affine_map<(start, end, tile) -> (end - start, tile)>(%start, %end, %tile)
        %number = arith.divui %start, %tile : index
        %slot = arith.remui %number, %slots : index
        %x_gm = memref.subview %x[%start] [%size] [1] : !array to !gm_part
        %y_gm = memref.subview %y[%start] [%size] [1] : !array to !gm_part
        %z_gm = memref.subview %z[%start] [%size] [1] : !array to !gm_part
        %x_slot = ascend.slot %x_slots[%slot] : !ub_slots
        %y_slot = ascend.slot %y_slots[%slot] : !ub_slots
        %z_slot = ascend.slot %z_slots[%slot] : !ub_slots
        %x_ub = memref.subview %x_slot[0] [%size] [1] : !ub_tile to !ub_part
        %y_ub = memref.subview %y_slot[0] [%size] [1] : !ub_tile to !ub_part
        %z_ub = memref.subview %z_slot[0] [%size] [1] : !ub_tile to !ub_part

        ascend.wait_flag vec -> mte2 [%slot]
        ascend.copy %x_gm to %x_ub bypass_l2 : !gm_part to !ub_part
        ascend.copy %y_gm to %y_ub bypass_l2 : !gm_part to !ub_part
        ascend.set_flag mte2 -> vec [%slot]

        ascend.wait_flag mte2 -> vec [%slot]
        ascend.wait_flag mte3 -> vec [%slot]
        ascend.vadd %x_ub, %y_ub into %z_ub : !ub_part
        ascend.set_flag vec -> mte2 [%slot]
        ascend.set_flag vec -> mte3 [%slot]

        ascend.wait_flag vec -> mte3 [%slot]
        ascend.copy %z_ub to %z_gm : !ub_part to !gm_part
        ascend.set_flag mte3 -> vec [%slot]
      }
      scf.for %slot = %c0 to %slots step %c1 {
        ascend.wait_flag vec -> mte2 [%slot]
        ascend.wait_flag mte3 -> vec [%slot]
      }
    }
  }
  return
}
