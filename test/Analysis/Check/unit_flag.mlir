// RUN: ascend-opt %s --mlir-print-op-generic | ascend-opt --ascend-verify-schedule | FileCheck %s
// CHECK: ascend.mmad {{.*}} init(%true) unit_flag(%false) :
// CHECK: ascend.mmad {{.*}} init(%false) unit_flag(%true) :
// CHECK: ascend.fixpipe {{.*}} unit_flag :

// DEFINE: %{with} = sed -e '/^\/\//d' %s -e
// DEFINE: %{fails} = not ascend-opt --ascend-verify-schedule 2>&1 | FileCheck %s --check-prefix

// RUN: %{with} 's/unit_flag(%[a-z]*)//' | %{fails}=NO-MMAD
// NO-MMAD: error: 'ascend.fixpipe' op has unit_flag, so its source must be the accumulator of an Mmad that has it too

// RUN: %{with} 's/unit_flag :/:/' | %{fails}=NO-FIXPIPE
// NO-FIXPIPE: error: race: FIXPIPE {{.*}} reads {{.*}} L0C

// RUN: %{with} 's/(%%true) :/(%%false) :/' | %{fails}=NEVER-ENDS
// NEVER-ENDS: error: deadlock{{.*}}the unit flag

// RUN: %{with} 's/(%%false) :/(%%true) :/' | %{fails}=ENDS-TWICE
// ENDS-TWICE: error: {{.*}}the unit flag cube -> fixpipe twice

!gm = memref<64x64xf16>
!l0a = memref<64x64xf16, #ascend.mem<l0a>>
!l0b = memref<64x64xf16, #ascend.mem<l0b>>
!l0c = memref<64x64xf32, #ascend.mem<l0c>>

// Two sums pass through one accumulator, with no flag between the Cube unit and Fixpipe.
func.func @two_sums(%out: !gm) {
  ascend.launch "two_sums" {
    ascend.cube %core in 1 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %true = arith.constant true
      %false = arith.constant false
      %a = ascend.alloc : !l0a
      %b = ascend.alloc : !l0b
      %sum = ascend.alloc : !l0c
      scf.for %i = %c0 to %c2 step %c1 {
        ascend.mmad %a, %b into %sum init(%true) unit_flag(%false) : !l0a, !l0b into !l0c
        ascend.mmad %a, %b into %sum init(%false) unit_flag(%true) : !l0a, !l0b into !l0c
        ascend.fixpipe %sum to %out unit_flag : !l0c to !gm
        ascend.barrier fixpipe
      }
    }
  }
  return
}
