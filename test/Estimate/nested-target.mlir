// One estimate is for one chip.

// RUN: ascend-opt %s --estimate-latency=soc=950PR --verify-diagnostics -o /dev/null

module {
  func.func @f() { return }
  module attributes {ascend.target = "950PR"} {}
  // expected-warning @below {{this module is for 910B4, but is timed on 950PR_9579}}
  module attributes {ascend.target = "910B4"} {}
}
