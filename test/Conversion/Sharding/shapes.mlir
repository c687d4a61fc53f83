// The sizes of `shapes` go through upstream's collectives.

// RUN: ascend-opt %s --estimate-latency="ranks=4 shapes=arg0:16x64 report=%t.json" -o /dev/null
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[one.collective.bytes // 128 for one in f.kernels if one.kind == "collective"] == [16, 64, 64]'
// RUN: ascend-run %s --ranks 4 --shapes arg0:16x64 | FileCheck %s

// CHECK: output 0: tensor<{{(4x)?}}16x64xf16>

!t = tensor<?x64xf16>
shard.grid @g(shape = ?)

func.func @f(%x: !t) -> !t {
  %sum = shard.all_reduce %x on @g grid_axes = [0] : !t -> !t
  %all = shard.all_gather %sum on @g grid_axes = [0] gather_axis = 0 : !t -> !t
  %y = math.tanh %all : !t
  %part = shard.reduce_scatter %y on @g grid_axes = [0] scatter_axis = 0 : !t -> !t
  return %part : !t
}
