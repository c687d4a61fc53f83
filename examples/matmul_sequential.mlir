// C = A B in f16 on 8 Cube cores, written as if each core did one thing at a
// time. Three passes add the second buffers, the addresses and the flags that
// matmul_double.mlir spells out.
//
//   build/bin/ascend-opt examples/matmul_sequential.mlir \
//       --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync --estimate-latency

!a = memref<512x512xf16>
!b = memref<512x1024xf16>
!c = memref<512x1024xf16>

// Every tile is 128 x 128.
!a_gm = memref<128x128xf16, strided<[512, 1], offset: ?>>
!b_gm = memref<128x128xf16, strided<[1024, 1], offset: ?>>
!c_gm = memref<128x128xf16, strided<[1024, 1], offset: ?>>
!l1 = memref<128x128xf16, #ascend.mem<l1>>
!l0a = memref<128x128xf16, #ascend.mem<l0a>>
!l0b = memref<128x128xf16, #ascend.mem<l0b>>
!l0c = memref<128x128xf32, #ascend.mem<l0c>>

func.func @matmul(%a: !a, %b: !b, %c: !c) {
  ascend.launch "matmul" {
    ascend.cube %core in 8 {
      %c0 = arith.constant 0 : index
      %tile = arith.constant 128 : index
      %rows = arith.constant 512 : index
      %depth = arith.constant 512 : index

      // Each core works down its own strip of 128 columns of C.
      %n = arith.muli %core, %tile : index
      scf.for %m = %c0 to %rows step %tile {
        %sum = ascend.alloc : !l0c

        scf.for %k = %c0 to %depth step %tile {
          %a_gm = memref.subview %a[%m, %k] [128, 128] [1, 1] : !a to !a_gm
          %b_gm = memref.subview %b[%k, %n] [128, 128] [1, 1] : !b to !b_gm

          // MTE2 loads rows from GM into L1, as fractals.
          %a_l1 = ascend.alloc : !l1
          %b_l1 = ascend.alloc : !l1
          ascend.copy %a_gm to %a_l1 nd2nz : !a_gm to !l1
          ascend.copy %b_gm to %b_l1 nd2nz : !b_gm to !l1

          // MTE1 moves them on to the Cube unit's own buffers.
          %a_l0 = ascend.alloc : !l0a
          %b_l0 = ascend.alloc : !l0b
          ascend.copy %a_l1 to %a_l0 : !l1 to !l0a
          ascend.copy %b_l1 to %b_l0 : !l1 to !l0b

          // The Cube unit accumulates in f32, from zero at the first step.
          %is_first = arith.cmpi eq, %k, %c0 : index
          ascend.mmad %a_l0, %b_l0 into %sum init(%is_first) : !l0a, !l0b into !l0c
        }

        // Fixpipe rounds the finished tile to f16 and stores it.
        %c_gm = memref.subview %c[%m, %n] [128, 128] [1, 1] : !c to !c_gm
        ascend.fixpipe %sum to %c_gm : !l0c to !c_gm
      }
    }
  }
  return
}
