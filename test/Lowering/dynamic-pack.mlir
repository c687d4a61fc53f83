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
