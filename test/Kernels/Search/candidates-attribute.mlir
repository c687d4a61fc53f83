// DEFINE: %{with} = sed -e '/^\/\//d' %s -e
// DEFINE: %{says} = 2>&1 | FileCheck %s --check-prefix

// RUN: ascend-opt %s | ascend-opt | FileCheck %s --check-prefix=PRINTED
// PRINTED: tiling {cores = 1 : i64, tn = 16 : i64} candidates [{tm = 16 : i64}, {tm = 24 : i64}, {tm = 128 : i64, tn = 128 : i64}]

// One large tile beats 64 small ones. `tiling` fills in what a candidate leaves out, the option
// fills in the rest, and the illegal candidate is dropped.
// RUN: ascend-opt %s --ascend-tile=tiling=tm:32,tk0:32 --remarks-filter=ascend-tile %{says}=CHOSEN
// CHOSEN: fc, of 2 simulated: {{[^;]*}}tm:128,tn:128{{[^;]*}}; {{[^;]*}}cores:1,{{[^;]*}}tm:16,tn:16
// CHOSEN: ascend.kernel "fc" {{.*}} tiling {cores = 1 : i64, {{.*}} tk0 = 32 : i64, {{.*}} tm = 128 : i64, tn = 128 : i64, unit_flag = {{.}} : i64} ->

// RUN: %{with} 's/candidates .*/candidates [{tm = 24}, {tq = 16}]/' | not ascend-opt --ascend-tile %{says}=NONE
// NONE: error: cannot tile fc: tm is 24, but must be a multiple of 16
// NONE: unknown tiling value 'tq'

// RUN: %{with} 's/tm = 24/tm = -1/' | not ascend-opt %{says}=NEGATIVE
// NEGATIVE: error: 'ascend.kernel' op needs an i64 that is not negative for tiling value "tm"

// RUN: %{with} 's/{tm = 24}/24/' | not ascend-opt %{says}=NUMBER
// NUMBER: error: {{.*}}'candidates' failed to satisfy constraint

!t = tensor<128x128xf16>

func.func @main(%a: !t, %b: !t) -> !t {
  %c = ascend.kernel "fc" ins(%a, %b : !t, !t) tiling {cores = 1, tn = 16}
      candidates [{tm = 16}, {tm = 24}, {tm = 128, tn = 128}]
      -> !t {
  ^bb0(%lhs: !t, %rhs: !t):
    %0 = ascend.matmul %lhs, %rhs : !t, !t -> !t
    ascend.yield %0 : !t
  }
  return %c : !t
}
