// RUN: ascend-opt %s --split-input-file --verify-diagnostics --ascend-verify-schedule -o /dev/null
// RUN: ascend-opt %s --split-input-file --verify-diagnostics --estimate-latency -o /dev/null

// The checker and the estimate both report a deadlock at the wait.

func.func @set_on_one_branch() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  ascend.launch "set_on_one_branch" {
    ascend.vector %core in 4 {
      %is_early = arith.cmpi ult, %core, %c3 : index
      scf.if %is_early {
        ascend.set_flag mte2 -> vec [%c0]
      }
      // expected-error @below {{deadlock: Vector core 3 waits for flag mte2 -> vec [0], which is never set}}
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

// -----

func.func @set_on_both_branches() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  ascend.launch "set_on_both_branches" {
    ascend.vector %core in 4 {
      %is_early = arith.cmpi ult, %core, %c3 : index
      scf.if %is_early {
        ascend.set_flag mte2 -> vec [%c0]
      } else {
        ascend.set_flag mte2 -> vec [%c0]
      }
      ascend.wait_flag mte2 -> vec [%c0]
    }
  }
  return
}

// -----

func.func @other_id() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.launch "other_id" {
    ascend.vector %core in 1 {
      ascend.set_flag mte2 -> vec [%c0]
      // expected-error @below {{deadlock: Vector core 0 waits for flag mte2 -> vec [1]}}
      ascend.wait_flag mte2 -> vec [%c1]
    }
  }
  return
}

// -----

func.func @pipes_wait_for_each_other() {
  %c0 = arith.constant 0 : index
  ascend.launch "pipes_wait_for_each_other" {
    ascend.cube %core in 1 {
      // expected-error @below {{deadlock: Cube core 0 waits for flag cube -> mte1 [0]}}
      ascend.wait_flag cube -> mte1 [%c0]
      ascend.set_flag mte1 -> cube [%c0]
      // expected-note @below {{also stuck: Cube core 0 waits for flag mte1 -> cube [0]}}
      ascend.wait_flag mte1 -> cube [%c0]
      ascend.set_flag cube -> mte1 [%c0]
    }
  }
  return
}

// -----

// A wait holds only its own pipe, so the set may come later in the program...
func.func @wait_before_set() {
  %c0 = arith.constant 0 : index
  ascend.launch "wait_before_set" {
    ascend.vector %core in 1 {
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.set_flag mte2 -> vec [%c0]
    }
  }
  return
}

// -----

// ...but not after a barrier, which holds them all.
func.func @barrier_between_wait_and_set() {
  %c0 = arith.constant 0 : index
  ascend.launch "barrier_between_wait_and_set" {
    ascend.vector %core in 1 {
      // expected-error @below {{deadlock: Vector core 0 waits for flag mte2 -> vec [0]}}
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.barrier all
      ascend.set_flag mte2 -> vec [%c0]
    }
  }
  return
}

// -----

func.func @one_wait_too_many() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c998 = arith.constant 998 : index
  %c1000 = arith.constant 1000 : index
  ascend.launch "one_wait_too_many" {
    ascend.vector %core in 1 {
      ascend.set_flag vec -> mte2 [%c0]
      scf.for %i = %c0 to %c1000 step %c1 {
        // expected-error @below {{deadlock: Vector core 0 waits for flag vec -> mte2 [0]}}
        ascend.wait_flag vec -> mte2 [%c0]
        %goes_on = arith.cmpi ne, %i, %c998 : index
        scf.if %goes_on {
          ascend.set_flag mte2 -> vec [%c0]
          // expected-note @below {{also stuck: Vector core 0 waits for flag mte2 -> vec [0]}}
          ascend.wait_flag mte2 -> vec [%c0]
          ascend.set_flag vec -> mte2 [%c0]
        }
      }
    }
  }
  return
}

// -----

func.func @one_core_skips_the_meeting() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  ascend.launch "one_core_skips_the_meeting" {
    ascend.vector %core in 4 {
      %takes_part = arith.cmpi ne, %core, %c2 : index
      scf.if %takes_part {
        ascend.cross_core_set all [%c0] after mte3
        // expected-error @below {{deadlock: Vector core 0 waits for cross-core flag all [0]}}
        ascend.cross_core_wait all [%c0]
      }
    }
  }
  return
}

// -----

func.func @one_vector_core_of_the_group_signals() {
  %c0 = arith.constant 0 : index
  ascend.launch "one_vector_core_of_the_group_signals" {
    ascend.cube %core in 1 {
      // expected-error @below {{deadlock: Cube core 0 waits for cross-core flag group [0]}}
      ascend.cross_core_wait group [%c0]
    }
    ascend.vector %core in 2 {
      %is_first = arith.cmpi eq, %core, %c0 : index
      scf.if %is_first {
        ascend.cross_core_set group [%c0] after mte3
      }
    }
  }
  return
}

// -----

func.func @last_core_has_no_partner() {
  %c0 = arith.constant 0 : index
  ascend.launch "last_core_has_no_partner" {
    ascend.vector %core in 3 {
      ascend.cross_core_set pair [%c0] after mte3
      // expected-error @below {{deadlock: Vector core 2 waits for cross-core flag pair [0]}}
      // expected-note @below {{it waits for a core that the launch does not start}}
      ascend.cross_core_wait pair [%c0]
    }
  }
  return
}
