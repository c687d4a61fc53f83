// Schedules for upstream's interpreter. Each tiles the op that has the attribute `root`.

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @forall(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %root tile_sizes [64, 96] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @for(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %root tile_sizes [64, 96] : (!op) -> (!op, !op, !op)
    transform.yield
  }

  transform.named_sequence @columns_first(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %root tile_sizes [64, 96] interchange = [1, 0]
        : (!op) -> (!op, !op, !op)
    transform.yield
  }

  transform.named_sequence @steps(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %root tile_sizes [64, 96] : (!op) -> (!op, !op)
    %load, %loads = transform.structured.tile_using_for %tile tile_sizes [0, 0, 128] : (!op) -> (!op, !op)
    %step, %steps = transform.structured.tile_using_for %load tile_sizes [0, 0, 32] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @split(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %fill, %part, %merge, %loop = transform.structured.tile_reduction_using_forall %root
        by num_threads = [0, 0, 2] tile_sizes = [] : (!op) -> (!op, !op, !op, !op)
    %tile, %tiles = transform.structured.tile_using_forall %part tile_sizes [64, 96] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @peeled(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %rows, %columns = transform.structured.tile_using_for %root tile_sizes [64, 96]
        : (!op) -> (!op, !op, !transform.op<"scf.for">)
    %whole, %rest = transform.loop.peel %columns : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @padded(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %root tile_sizes [64, 96, 128] : (!op) -> (!op, !op, !op, !op)
    %padded, %pad, %copy = transform.structured.pad %tile
        {padding_values = [0.0 : f16, 0.0 : f16, 0.0 : f32], padding_dimensions = [0, 1, 2]} : (!op) -> (!op, !op, !op)
    transform.yield
  }

  transform.named_sequence @promoted(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %root tile_sizes [64, 96] : (!op) -> (!op, !op, !op)
    %promoted = transform.structured.promote %tile {operands_to_promote = [0, 1]} : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @producers(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:2 = transform.structured.fuse %root tile_sizes [64, 96] : (!op) -> (!op, !op, !op)
    transform.yield
  }

  transform.named_sequence @rows(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loop = transform.structured.fuse %root tile_sizes [8] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @pixels(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:3 = transform.structured.fuse %root tile_sizes [1, 4, 0, 32] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }

  transform.named_sequence @huge(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %root tile_sizes [512, 512] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @odd(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %root tile_sizes [40, 64] : (!op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @vectorised(%module: !op {transform.readonly}) {
    %root = transform.structured.match attributes {root} in %module : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %root tile_sizes [8, 8, 8] : (!op) -> (!op, !op, !op, !op)
    transform.structured.vectorize %tile : !op
    transform.yield
  }
}
