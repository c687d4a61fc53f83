// RUN: ascend-opt %s --split-input-file --verify-diagnostics --ascend-verify-schedule=soc=910B1 -o /dev/null
// RUN: ascend-opt %s --split-input-file --verify-diagnostics --estimate-latency=soc=910B1 -o /dev/null
// RUN: ascend-opt %s --split-input-file --ascend-verify-schedule=soc=950PR -o /dev/null

// What the 950 has and the 910B lacks.

func.func @l0c_to_ub() {
  ascend.launch "l0c_to_ub" {
    %ub = ascend.alloc : memref<16x16xf32, #ascend.mem<ub>>
    ascend.cube %core in 1 {
      %sum = ascend.alloc : memref<16x16xf32, #ascend.mem<l0c>>
      // expected-error-re @below {{910B1 has no path from L0C to UB; chips that do: {{.*}}950PR}}
      ascend.fixpipe %sum to %ub : memref<16x16xf32, #ascend.mem<l0c>> to memref<16x16xf32, #ascend.mem<ub>>
    }
    ascend.vector %core in 2 {
    }
  }
  return
}

// -----

func.func @ub_to_l1() {
  ascend.launch "ub_to_l1" {
    %l1 = ascend.alloc : memref<16x16xf16, #ascend.mem<l1>>
    ascend.vector %core in 1 {
      %ub = ascend.alloc : memref<16x16xf16, #ascend.mem<ub>>
      // expected-error-re @below {{910B1 has no path from UB to L1; chips that do: {{.*}}950PR}}
      ascend.copy %ub to %l1 : memref<16x16xf16, #ascend.mem<ub>> to memref<16x16xf16, #ascend.mem<l1>>
    }
  }
  return
}

// -----

func.func @no_expansion() {
  ascend.launch "no_expansion" {
    ascend.vector %core in 1 {
      %x = ascend.alloc : memref<64xbf16, #ascend.mem<ub>>
      %y = ascend.alloc : memref<64xf4E2M1FN, #ascend.mem<ub>>
      // expected-error @below {{910B1 has no vcast from bf16 to f4E2M1FN; chips that do: }}
      ascend.vcast %x into %y : memref<64xbf16, #ascend.mem<ub>>, memref<64xf4E2M1FN, #ascend.mem<ub>>
    }
  }
  return
}

// -----

func.func @vector_registers() {
  ascend.launch "vector_registers" {
    ascend.vector %core in 1 {
      %x = ascend.alloc : memref<64xf32, #ascend.mem<ub>>
      // expected-error @below {{910B1 has no vector registers}}
      ascend.vfunc {
        ascend.vexp %x into %x : memref<64xf32, #ascend.mem<ub>>
      }
    }
  }
  return
}

// -----

func.func @f8_matmul() {
  %true = arith.constant true
  ascend.launch "f8_matmul" {
    ascend.cube %core in 1 {
      %a = ascend.alloc : memref<16x32xf8E4M3FN, #ascend.mem<l0a>>
      %b = ascend.alloc : memref<32x16xf8E4M3FN, #ascend.mem<l0b>>
      %sum = ascend.alloc : memref<16x16xf32, #ascend.mem<l0c>>
      // expected-error @below {{910B1 has no Cube mode for f8}}
      ascend.mmad %a, %b into %sum init(%true) : memref<16x32xf8E4M3FN, #ascend.mem<l0a>>,
          memref<32x16xf8E4M3FN, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
    }
  }
  return
}

// -----

func.func @dequantize_to_bf16(%y: memref<16x16xbf16>) {
  %one = arith.constant 1.0 : f32
  ascend.launch "dequantize_to_bf16" {
    ascend.cube %core in 1 {
      %sum = ascend.alloc : memref<16x16xi32, #ascend.mem<l0c>>
      // expected-error @below {{910B1 has no Fixpipe conversion from i32 to bf16}}
      ascend.fixpipe %sum to %y scale(%one : f32) : memref<16x16xi32, #ascend.mem<l0c>> to memref<16x16xbf16>
    }
  }
  return
}

// -----

func.func @single_scope() {
  %c0 = arith.constant 0 : index
  ascend.launch "single_scope" {
    ascend.cube %core in 1 {
      // expected-error @below {{910B1 has no flags between a Cube core and a single Vector core}}
      ascend.cross_core_set single [%c0] after fixpipe
    }
    ascend.vector %core in 1 {
      // expected-error @below {{910B1 has no flags between a Cube core and a single Vector core}}
      ascend.cross_core_wait single [%c0]
    }
  }
  return
}
