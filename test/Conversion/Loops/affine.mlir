// Tiles by `affine.for`, with a tail, on a buffer that the product adds to.

// RUN: ascend-run %s --compare
// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null 2>&1 | count 0
// RUN: %expect %t.json -- 'len(f.kernels) == 1 and not hasattr(k, "count")' '(k.tiling.tm, k.tiling.tn) == (64, 32)'

!rows = memref<?x128xf16, strided<[128, 1], offset: ?>>
!columns = memref<128x32xf16, strided<[96, 1], offset: ?>>
!tile = memref<?x32xf32, strided<[96, 1], offset: ?>>

func.func @main(%a: memref<200x128xf16>, %b: memref<128x96xf16>, %c: memref<200x96xf32>) {
  affine.for %i = 0 to 200 step 64 {
    affine.for %j = 0 to 96 step 32 {
      %m = affine.min affine_map<(i) -> (64, 200 - i)>(%i)
      %rows = memref.subview %a[%i, 0] [%m, 128] [1, 1] : memref<200x128xf16> to !rows
      %columns = memref.subview %b[0, %j] [128, 32] [1, 1] : memref<128x96xf16> to !columns
      %tile = memref.subview %c[%i, %j] [%m, 32] [1, 1] : memref<200x96xf32> to !tile
      linalg.matmul ins(%rows, %columns : !rows, !columns) outs(%tile : !tile)
    }
  }
  return
}
