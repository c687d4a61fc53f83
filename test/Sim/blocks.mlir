// Each block beyond the cores costs its start, and `all` follows the chip.
// RUN: ascend-opt %s -o /dev/null --estimate-latency="soc=910B1 report=%t.large.json"
// RUN: ascend-opt %s -o /dev/null --estimate-latency="soc=910B4 report=%t.small.json"
// RUN: %expect %t.large.json %t.small.json -- '[each.cores.VEC for each in ks] == [48, 40]' \
// RUN:   'named["some"].pipeline_us > 10 * f.pipeline_us' \
// RUN:   'near(named["most"].pipeline_us / named["some"].pipeline_us, 65535 / 8192, 0.05)'

!row = memref<64xf32, #ascend.mem<ub>>

func.func private @work() {
  %zero = arith.constant 0.0 : f32
  %row = ascend.alloc : !row
  ascend.vdup %zero into %row : f32, !row
  return
}

func.func @all() {
  ascend.launch "all" {
    ascend.vector %block in all {
      func.call @work() : () -> ()
    }
  }
  return
}

func.func @some() {
  ascend.launch "some" {
    ascend.vector %block in 8192 {
      func.call @work() : () -> ()
    }
  }
  return
}

func.func @most() {
  ascend.launch "most" {
    ascend.vector %block in 65535 {
      func.call @work() : () -> ()
    }
  }
  return
}
