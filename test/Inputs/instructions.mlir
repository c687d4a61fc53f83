// Sequential kernels around scalar accesses, blocks, and indirect and atomic transfers.
// Execution/Inputs/instructions.py says what each computes.

!row = memref<64xf32, #ascend.mem<ub>>
!gm_row = memref<64xf32, strided<[1], offset: ?>>

func.func @ragged_sum(%x: memref<32x64xf32>, %bounds: memref<5xi32>, %sums: memref<4x64xf32>, %counts: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "ragged_sum" {
    ascend.vector %core in 4 {
      %next = arith.addi %core, %c1 : index
      %first = ascend.load %bounds[%core] : memref<5xi32>
      %last = ascend.load %bounds[%next] : memref<5xi32>
      %begin = arith.index_cast %first : i32 to index
      %end = arith.index_cast %last : i32 to index
      %row = ascend.alloc : !row
      %sum = ascend.alloc : !row
      ascend.vdup %zero into %sum : f32, !row
      scf.for %i = %begin to %end step %c1 {
        %from = memref.subview %x[%i, 0] [1, 64] [1, 1] : memref<32x64xf32> to !gm_row
        ascend.copy %from to %row : !gm_row to !row
        ascend.vadd %sum, %row into %sum : !row
      }
      %to = memref.subview %sums[%core, 0] [1, 64] [1, 1] : memref<4x64xf32> to !gm_row
      ascend.copy %sum to %to : !row to !gm_row
      %count = arith.subi %last, %first : i32
      ascend.store %count, %counts[%core] : memref<4xi32>
    }
  }
  return
}

func.func @scalar_in_ub(%x: memref<64xf32>, %y: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  ascend.launch "scalar_in_ub" {
    ascend.vector %core in 1 {
      %row = ascend.alloc : !row
      %top = ascend.alloc : memref<1xf32, #ascend.mem<ub>>
      ascend.copy %x to %row : memref<64xf32> to !row
      ascend.vreduce max %row into %top : !row, memref<1xf32, #ascend.mem<ub>>
      %most = ascend.load %top[%c0] : memref<1xf32, #ascend.mem<ub>>
      %negated = arith.negf %most : f32
      ascend.vadd %row, %negated into %row : !row, f32, !row
      ascend.store %most, %row[%c5] : !row
      ascend.copy %row to %y : !row to memref<64xf32>
    }
  }
  return
}

func.func @many_blocks(%x: memref<1000x64xf32>, %y: memref<1000x64xf32>) {
  ascend.launch "many_blocks" {
    ascend.vector %block in 1000 {
      %row = ascend.alloc : !row
      %from = memref.subview %x[%block, 0] [1, 64] [1, 1] : memref<1000x64xf32> to !gm_row
      %to = memref.subview %y[%block, 0] [1, 64] [1, 1] : memref<1000x64xf32> to !gm_row
      ascend.copy %from to %row : !gm_row to !row
      ascend.vadd %row, %row into %row : !row
      ascend.copy %row to %to : !row to !gm_row
    }
  }
  return
}

func.func @atomic_sum(%x: memref<100x64xf32>, %sum: memref<64xf32>) {
  %c100 = arith.constant 100 : index
  ascend.launch "atomic_sum" {
    ascend.vector %core in all {
      %cores = ascend.block_count
      %row = ascend.alloc : !row
      scf.for %i = %core to %c100 step %cores {
        %from = memref.subview %x[%i, 0] [1, 64] [1, 1] : memref<100x64xf32> to !gm_row
        ascend.copy %from to %row : !gm_row to !row
        ascend.copy %row to %sum atomic_add : !row to memref<64xf32>
      }
    }
  }
  return
}

!rows = memref<8x64xf32, #ascend.mem<ub>>
!starts = memref<8x1xi32, strided<[8, 1]>, #ascend.mem<ub>>
func.func @scatter_rows(%x: memref<8x64xf32>, %offsets: memref<8x1xi32>, %table: memref<2048xf32>) {
  ascend.launch "scatter_rows" {
    ascend.vector %core in 1 {
      %rows = ascend.alloc : !rows
      %padded = ascend.alloc : memref<8x8xi32, #ascend.mem<ub>>
      %starts = memref.subview %padded[0, 0] [8, 1] [1, 1] : memref<8x8xi32, #ascend.mem<ub>> to !starts
      ascend.copy %x to %rows : memref<8x64xf32> to !rows
      ascend.copy %offsets to %starts : memref<8x1xi32> to !starts
      ascend.scatter %rows to %table[%starts] atomic_add : !rows, !starts to memref<2048xf32>
    }
  }
  return
}

!a1 = memref<64x32xf16, #ascend.mem<l1>>
!b1 = memref<32x48xf16, #ascend.mem<l1>>
!a0 = memref<64x32xf16, #ascend.mem<l0a>>
!b0 = memref<32x48xf16, #ascend.mem<l0b>>
!c0 = memref<64x48xf32, #ascend.mem<l0c>>
func.func @paged_product(%cache: memref<8192xf16>, %pages: memref<4x1xi32>, %b: memref<32x48xf16>, %c: memref<64x48xf32>) {
  %true = arith.constant true
  ascend.launch "paged_product" {
    ascend.cube %core in 1 {
      %a1 = ascend.alloc : !a1
      %b1 = ascend.alloc : !b1
      %a0 = ascend.alloc : !a0
      %b0 = ascend.alloc : !b0
      %c0 = ascend.alloc : !c0
      ascend.gather %cache[%pages] to %a1 : memref<8192xf16>, memref<4x1xi32> to !a1
      ascend.copy %b to %b1 nd2nz : memref<32x48xf16> to !b1
      ascend.copy %a1 to %a0 : !a1 to !a0
      ascend.copy %b1 to %b0 : !b1 to !b0
      ascend.mmad %a0, %b0 into %c0 init(%true) : !a0, !b0 into !c0
      ascend.fixpipe %c0 to %c atomic_add : !c0 to memref<64x48xf32>
    }
  }
  return
}

!places = memref<64xi32, #ascend.mem<ub>>
func.func @permute(%x: memref<64xf32>, %order: memref<64xi32>, %picked: memref<64xf32>, %placed: memref<64xf32>) {
  %zero = arith.constant 0.0 : f32
  ascend.launch "permute" {
    ascend.vector %core in 1 {
      %row = ascend.alloc : !row
      %out = ascend.alloc : !row
      %places = ascend.alloc : !places
      ascend.copy %x to %row : memref<64xf32> to !row
      ascend.copy %order to %places : memref<64xi32> to !places
      ascend.vgather %row[%places] into %out : !row, !places, !row
      ascend.copy %out to %picked : !row to memref<64xf32>
      ascend.vdup %zero into %out : f32, !row
      ascend.vscatter %row into %out[%places] : !row, !places, !row
      ascend.copy %out to %placed : !row to memref<64xf32>
    }
  }
  return
}

!records = memref<64xi64, #ascend.mem<ub>>
!low = memref<32xi64, strided<[1]>, #ascend.mem<ub>>
!high = memref<32xi64, strided<[1], offset: 32>, #ascend.mem<ub>>
!halves = memref<128xi32, #ascend.mem<ub>>
func.func @sort(%x: memref<64xf32>, %y: memref<128xi32>) {
  %c0 = arith.constant 0 : index
  ascend.launch "sort" {
    ascend.vector %core in 1 {
      %row = ascend.alloc : !row
      %places = ascend.alloc : !places
      %runs = ascend.alloc : !records
      %merged = ascend.alloc : !records
      ascend.copy %x to %row : memref<64xf32> to !row
      ascend.viota %c0 along 0 into %places : !places
      ascend.vsort %row, %places into %runs : !row, !places, !records
      %low = memref.subview %runs[0] [32] [1] : !records to !low
      %high = memref.subview %runs[32] [32] [1] : !records to !high
      ascend.vmerge f32 %low, %high into %merged : !low, !high into !records
      %halves = ascend.reinterpret %merged : !records to !halves
      ascend.copy %halves to %y : !halves to memref<128xi32>
    }
  }
  return
}

func.func @fma(%x: memref<64xf32>, %y: memref<64xf32>, %z: memref<64xf32>) {
  %factor = arith.constant 3.0 : f32
  ascend.launch "fma" {
    ascend.vector %core in 1 {
      %row = ascend.alloc : !row
      %sum = ascend.alloc : !row
      ascend.copy %x to %row : memref<64xf32> to !row
      ascend.copy %y to %sum : memref<64xf32> to !row
      ascend.vfma %row, %factor into %sum : !row, f32, !row
      ascend.copy %sum to %z : !row to memref<64xf32>
    }
  }
  return
}
