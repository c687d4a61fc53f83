// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule -o /dev/null

func.func @set_twice() {
  %c0 = arith.constant 0 : index
  ascend.launch "set_twice" {
    ascend.vector %core in 1 {
      // expected-note @below {{the earlier set}}
      ascend.set_flag mte2 -> vec [%c0]
      // expected-error @below {{Vector core 0 sets flag mte2 -> vec [0] twice with no wait between}}
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

// A wait on a third pipe holds the second set back, but not until the first has been waited for.
func.func @set_may_overtake_a_later_wait() {
  %c0 = arith.constant 0 : index
  ascend.launch "set_may_overtake_a_later_wait" {
    ascend.vector %core in 1 {
      // expected-note @below {{the earlier set}}
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte3 -> mte2 [%c0]
      // expected-error @below {{may set flag mte2 -> vec [0] twice with no wait between}}
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.set_flag mte3 -> mte2 [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

func.func @id_reused_once_its_wait_is_issued() {
  %c0 = arith.constant 0 : index
  ascend.launch "id_reused_once_its_wait_is_issued" {
    ascend.vector %core in 1 {
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

func.func @id_reused_after_an_answer() {
  %c0 = arith.constant 0 : index
  ascend.launch "id_reused_after_an_answer" {
    ascend.vector %core in 1 {
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.set_flag vec -> mte2 [%c0]
      ascend.wait_flag vec -> mte2 [%c0]
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

func.func @never_waited_for() {
  %c2 = arith.constant 2 : index
  ascend.launch "never_waited_for" {
    ascend.vector %core in 1 {
      // expected-error @below {{Vector core 0 sets flag vec -> mte3 [2], which is never waited for}}
      ascend.set_flag vec -> mte3 [%c2]
    }
  }
  return
}

func.func @each_pair_of_pipes_has_its_own_ids() {
  %c7 = arith.constant 7 : index
  ascend.launch "each_pair_of_pipes_has_its_own_ids" {
    ascend.vector %core in 1 {
      ascend.set_flag mte2 -> vec [%c7]
      ascend.set_flag mte2 -> mte3 [%c7]
      ascend.set_flag vec -> mte2 [%c7]
      ascend.wait_flag mte2 -> vec [%c7]
      ascend.wait_flag mte2 -> mte3 [%c7]
      ascend.wait_flag vec -> mte2 [%c7]
    }
  }
  return
}

func.func @constant_id_out_of_range() {
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  ascend.launch "constant_id_out_of_range" {
    ascend.vector %core in 1 {
      // expected-error @below {{event id 8 is out of range: 910B1 has ids 0 to 7}}
      ascend.set_flag mte2 -> vec [%c8]
      // expected-error @below {{cross-core id 16 is out of range: 910B1 has ids 0 to 15}}
      ascend.cross_core_set all [%c16] after mte3
    }
  }
  return
}

func.func @computed_id_out_of_range() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  ascend.launch "computed_id_out_of_range" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c9 step %c1 {
        // expected-error @below {{Vector core 0 uses event id 8, but 910B1 has ids 0 to 7}}
        ascend.set_flag mte2 -> vec [%i]
        ascend.wait_flag mte2 -> vec [%i]
      }
    }
  }
  return
}

func.func @cross_core_flag_never_waited_for() {
  %c3 = arith.constant 3 : index
  ascend.launch "cross_core_flag_never_waited_for" {
    ascend.cube %core in 1 {
      // expected-error @below {{Cube core 0 sets cross-core flag group [3], which is never waited for}}
      ascend.cross_core_set group [%c3] after fixpipe
    }
    ascend.vector %core in 2 {
    }
  }
  return
}

func.func @counter_just_full() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  ascend.launch "counter_just_full" {
    ascend.cube %core in 1 {
      scf.for %i = %c0 to %c15 step %c1 {
        ascend.cross_core_set group [%c0] after fixpipe
      }
    }
    ascend.vector %core in 2 {
      scf.for %i = %c0 to %c15 step %c1 {
        ascend.cross_core_wait group [%c0]
      }
    }
  }
  return
}

func.func @counter_overflows() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  ascend.launch "counter_overflows" {
    ascend.cube %core in 1 {
      scf.for %i = %c0 to %c16 step %c1 {
        // expected-error @below {{Cube core 0 may set cross-core flag group [0] more than 15 times before it is waited for}}
        ascend.cross_core_set group [%c0] after fixpipe
      }
    }
    ascend.vector %core in 2 {
      scf.for %i = %c0 to %c16 step %c1 {
        ascend.cross_core_wait group [%c0]
      }
    }
  }
  return
}

func.func @receiver_signals_back() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  ascend.launch "receiver_signals_back" {
    ascend.cube %core in 1 {
      scf.for %i = %c0 to %c40 step %c1 {
        ascend.cross_core_set group [%c0] after fixpipe
        ascend.cross_core_wait group [%c1]
      }
    }
    ascend.vector %core in 2 {
      scf.for %i = %c0 to %c40 step %c1 {
        ascend.cross_core_wait group [%c0]
        ascend.cross_core_set group [%c1] after mte3
      }
    }
  }
  return
}
