// Y = SiLU(A B + bias) on 8 Cube cores and their 16 Vector cores. The Cube unit
// adds the bias, but ReLU is the only activation on its way out, so each tile of
// sums goes through a workspace in GM to the Vector cores.
//
//   ./dev run examples/mixed_bias.mlir
//   build/bin/ascend-run examples/mixed_bias.mlir --reference examples/mixed_bias_reference.mlir

!a = memref<512x512xf16>
!b = memref<512x1024xf16>
!bias = memref<1024xf32>
!y = memref<512x1024xf16>
// Two tiles for each Cube core, which fills one while its Vector cores read the other.
!workspace = memref<8x2x128x128xf32>

// A Cube core's tiles are 128 x 128.
!a_gm = memref<128x128xf16, strided<[512, 1], offset: ?>>
!b_gm = memref<128x128xf16, strided<[1024, 1], offset: ?>>
!bias_gm = memref<1x128xf32, strided<[128, 1], offset: ?>>
!sum_gm = memref<128x128xf32, strided<[128, 1], offset: ?>>
!bias_l1 = memref<1x128xf32, #ascend.mem<l1>>
!bias_bt = memref<1x128xf32, #ascend.mem<bt>>
!l1 = memref<128x128xf16, #ascend.mem<l1>>
!l0a = memref<128x128xf16, #ascend.mem<l0a>>
!l0b = memref<128x128xf16, #ascend.mem<l0b>>
!l0c = memref<128x128xf32, #ascend.mem<l0c>>
!l1_pair = memref<2x128x128xf16, #ascend.mem<l1>>
!l0a_pair = memref<2x128x128xf16, #ascend.mem<l0a>>
!l0b_pair = memref<2x128x128xf16, #ascend.mem<l0b>>
!l0c_pair = memref<2x128x128xf32, #ascend.mem<l0c>>

// A Vector core takes 64 rows of each.
!x_gm = memref<64x128xf32, strided<[128, 1], offset: ?>>
!y_gm = memref<64x128xf16, strided<[1024, 1], offset: ?>>
!x_ub = memref<64x128xf32, #ascend.mem<ub>>
!y_ub = memref<64x128xf16, #ascend.mem<ub>>
!x_pair = memref<2x64x128xf32, #ascend.mem<ub>>
!y_pair = memref<2x64x128xf16, #ascend.mem<ub>>

func.func @mixed_bias(%a: !a, %b: !b, %bias: !bias, %y: !y) {
  %workspace = ascend.alloc at 0 : !workspace
  ascend.launch "mixed_bias" {
    ascend.cube %core in 8 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %tile = arith.constant 128 : index
      %rows = arith.constant 512 : index
      %depth = arith.constant 512 : index
      // Flags between cores are counters, so one id in each direction serves both slots.
      %filled = arith.constant 0 : index
      %emptied = arith.constant 1 : index

      %a_l1_pair = ascend.alloc at 0 : !l1_pair
      %b_l1_pair = ascend.alloc at 65536 : !l1_pair
      %bias_l1 = ascend.alloc at 131072 : !bias_l1
      %bias_bt = ascend.alloc at 0 : !bias_bt
      %a_l0_pair = ascend.alloc at 0 : !l0a_pair
      %b_l0_pair = ascend.alloc at 0 : !l0b_pair
      %sum_pair = ascend.alloc at 0 : !l0c_pair

      // Each core works down its own strip of 128 columns, so it loads its bias
      // once. Only L1 has a path to the bias table.
      %n = arith.muli %core, %tile : index
      %bias_gm = memref.reinterpret_cast %bias to offset: [%n], sizes: [1, 128], strides: [128, 1] : !bias to !bias_gm
      ascend.copy %bias_gm to %bias_l1 nd2nz : !bias_gm to !bias_l1
      ascend.set_flag mte2 -> mte1 [%c0]
      ascend.wait_flag mte2 -> mte1 [%c0]
      // The Cube unit's wait for its first operands covers this move too.
      ascend.copy %bias_l1 to %bias_bt : !bias_l1 to !bias_bt

      // Every buffer starts out free.
      ascend.set_flag mte1 -> mte2 [%c0]
      ascend.set_flag mte1 -> mte2 [%c1]
      ascend.set_flag cube -> mte1 [%c0]
      ascend.set_flag cube -> mte1 [%c1]
      ascend.set_flag fixpipe -> cube [%c0]
      ascend.set_flag fixpipe -> cube [%c1]

      scf.for %m = %c0 to %rows step %tile {
        %sum_slot = affine.apply affine_map<(m) -> (m floordiv 128 mod 2)>(%m)
        %sum = ascend.slot %sum_pair[%sum_slot] : !l0c_pair
        ascend.wait_flag fixpipe -> cube [%sum_slot]

        // This loop is that of matmul_double.mlir, but for the bias.
        scf.for %k = %c0 to %depth step %tile {
          %a_gm = memref.subview %a[%m, %k] [128, 128] [1, 1] : !a to !a_gm
          %b_gm = memref.subview %b[%k, %n] [128, 128] [1, 1] : !b to !b_gm

          %slot = affine.apply affine_map<(k) -> (k floordiv 128 mod 2)>(%k)
          %a_l1 = ascend.slot %a_l1_pair[%slot] : !l1_pair
          %b_l1 = ascend.slot %b_l1_pair[%slot] : !l1_pair
          %a_l0 = ascend.slot %a_l0_pair[%slot] : !l0a_pair
          %b_l0 = ascend.slot %b_l0_pair[%slot] : !l0b_pair

          ascend.wait_flag mte1 -> mte2 [%slot]
          ascend.copy %a_gm to %a_l1 nd2nz : !a_gm to !l1
          ascend.copy %b_gm to %b_l1 nd2nz : !b_gm to !l1
          ascend.set_flag mte2 -> mte1 [%slot]

          ascend.wait_flag mte2 -> mte1 [%slot]
          ascend.wait_flag cube -> mte1 [%slot]
          ascend.copy %a_l1 to %a_l0 : !l1 to !l0a
          ascend.copy %b_l1 to %b_l0 : !l1 to !l0b
          ascend.set_flag mte1 -> mte2 [%slot]
          ascend.set_flag mte1 -> cube [%slot]

          // The first step starts from the bias instead of zero, so adding it takes no instruction.
          %is_first = arith.cmpi eq, %k, %c0 : index
          ascend.wait_flag mte1 -> cube [%slot]
          ascend.mmad %a_l0, %b_l0 into %sum init(%is_first) bias(%bias_bt : !bias_bt) : !l0a, !l0b into !l0c
          ascend.set_flag cube -> mte1 [%slot]
        }
        ascend.set_flag cube -> fixpipe [%sum_slot]

        // A wait for other cores stops all issue, so it comes after the tile's Mmads.
        // The sums stay f32, so that Y is rounded only once.
        %sum_gm = memref.subview %workspace[%core, %sum_slot, 0, 0] [1, 1, 128, 128] [1, 1, 1, 1] : !workspace to !sum_gm
        ascend.cross_core_wait group [%emptied]
        ascend.wait_flag cube -> fixpipe [%sum_slot]
        ascend.fixpipe %sum to %sum_gm : !l0c to !sum_gm
        ascend.set_flag fixpipe -> cube [%sum_slot]
        ascend.cross_core_set group [%filled] after fixpipe
      }

      // A flag that stayed set would leak into the next kernel.
      ascend.wait_flag mte1 -> mte2 [%c0]
      ascend.wait_flag mte1 -> mte2 [%c1]
      ascend.wait_flag cube -> mte1 [%c0]
      ascend.wait_flag cube -> mte1 [%c1]
      ascend.wait_flag fixpipe -> cube [%c0]
      ascend.wait_flag fixpipe -> cube [%c1]
      ascend.cross_core_wait group [%emptied]
      ascend.cross_core_wait group [%emptied]
    }

    ascend.vector %core in 16 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %tile = arith.constant 128 : index
      %rows = arith.constant 512 : index
      %filled = arith.constant 0 : index
      %emptied = arith.constant 1 : index
      %one = arith.constant 1.0 : f32
      %minus_one = arith.constant -1.0 : f32

      %x_pair = ascend.alloc at 0 : !x_pair
      %y_pair = ascend.alloc at 65536 : !y_pair
      %t = ascend.alloc at 98304 : !x_ub

      // Every buffer starts out free, and so do both slots of the workspace.
      ascend.set_flag vec -> mte2 [%c0]
      ascend.set_flag vec -> mte2 [%c1]
      ascend.set_flag mte3 -> vec [%c0]
      ascend.set_flag mte3 -> vec [%c1]
      ascend.cross_core_set group [%emptied] after mte2
      ascend.cross_core_set group [%emptied] after mte2

      // Vector cores 2i and 2i + 1 belong to Cube core i.
      %cube = affine.apply affine_map<(core) -> (core floordiv 2)>(%core)
      %half = affine.apply affine_map<(core) -> (core mod 2 * 64)>(%core)
      %n = arith.muli %cube, %tile : index
      scf.for %m = %c0 to %rows step %tile {
        %slot = affine.apply affine_map<(m) -> (m floordiv 128 mod 2)>(%m)
        %row = arith.addi %m, %half : index
        %x_gm = memref.subview %workspace[%cube, %slot, %half, 0] [1, 1, 64, 128] [1, 1, 1, 1] : !workspace to !x_gm
        %y_gm = memref.subview %y[%row, %n] [64, 128] [1, 1] : !y to !y_gm
        %x_ub = ascend.slot %x_pair[%slot] : !x_pair
        %y_ub = ascend.slot %y_pair[%slot] : !y_pair

        // The Cube core gets the slot back as soon as its sums are in UB.
        ascend.cross_core_wait group [%filled]
        ascend.wait_flag vec -> mte2 [%slot]
        ascend.copy %x_gm to %x_ub : !x_gm to !x_ub
        ascend.cross_core_set group [%emptied] after mte2
        ascend.set_flag mte2 -> vec [%slot]

        // x / (1 + exp(-x)). Instructions on one pipe overlap, and each of these
        // needs the one before to be done with %t.
        ascend.wait_flag mte2 -> vec [%slot]
        ascend.vmul %x_ub, %minus_one into %t : !x_ub, f32, !x_ub
        ascend.barrier vec
        ascend.vexp %t into %t : !x_ub
        ascend.barrier vec
        ascend.vadd %t, %one into %t : !x_ub, f32, !x_ub
        ascend.barrier vec
        ascend.vdiv %x_ub, %t into %t : !x_ub
        ascend.set_flag vec -> mte2 [%slot]
        ascend.barrier vec
        ascend.wait_flag mte3 -> vec [%slot]
        ascend.vcast %t into %y_ub : !x_ub, !y_ub
        ascend.set_flag vec -> mte3 [%slot]
        ascend.barrier vec

        ascend.wait_flag vec -> mte3 [%slot]
        ascend.copy %y_ub to %y_gm : !y_ub to !y_gm
        ascend.set_flag mte3 -> vec [%slot]
      }

      ascend.wait_flag vec -> mte2 [%c0]
      ascend.wait_flag vec -> mte2 [%c1]
      ascend.wait_flag mte3 -> vec [%c0]
      ascend.wait_flag mte3 -> vec [%c1]
    }
  }
  return
}
