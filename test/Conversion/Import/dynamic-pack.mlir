// A pack whose sizes come from `shapes` is lowered as its static form.

// RUN: ascend-run %s --entry dynamic_pack --shapes arg0:24x40 --compare
func.func @dynamic_pack(%x: tensor<?x40xf16>) -> tensor<?x5x8x8xf16> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x40xf16>
  %tiles = affine.apply affine_map<(rows) -> (rows ceildiv 8)>(%rows)
  %empty = tensor.empty(%tiles) : tensor<?x5x8x8xf16>
  %y = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [8, 8] into %empty : tensor<?x40xf16> -> tensor<?x5x8x8xf16>
  return %y : tensor<?x5x8x8xf16>
}

// RUN: ascend-run %s --entry dynamic_tile --shapes arg0:5x4x8,arg1:37 --compare
func.func @dynamic_tile(%x: tensor<?x4x?xi32>, %rows: index) -> tensor<?x4xi32> {
  %c2 = arith.constant 2 : index
  %tile = tensor.dim %x, %c2 : tensor<?x4x?xi32>
  %empty = tensor.empty(%rows) : tensor<?x4xi32>
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [%tile] into %empty : tensor<?x4x?xi32> -> tensor<?x4xi32>
  return %y : tensor<?x4xi32>
}

// RUN: ascend-run %s --entry tile_as_argument --shapes arg1:8 --compare
func.func @tile_as_argument(%x: tensor<32x16xf32>, %tile: index) -> tensor<?x16x?xf32> {
  %c32 = arith.constant 32 : index
  %tiles = arith.ceildivui %c32, %tile : index
  %empty = tensor.empty(%tiles, %tile) : tensor<?x16x?xf32>
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%tile] into %empty : tensor<32x16xf32> -> tensor<?x16x?xf32>
  return %y : tensor<?x16x?xf32>
}
