// Copies whose rows are short or unaligned are named. The same bytes in long, aligned rows are
// faster, and get no such advice.

// DEFINE: %{estimate} = ascend-opt --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync -o /dev/null \
// DEFINE:   --remarks-filter=ascend-advice --estimate-latency
// RUN: sed 's/PITCH/256/g; s/ROWS/64/g' %s | %{estimate}=report=%t.good.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=GOOD --implicit-check-not=_transfers
// RUN: sed 's/PITCH/129/g; s/ROWS/64/g' %s | %{estimate}=report=%t.unaligned.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNALIGNED --implicit-check-not=_transfers
// RUN: sed 's/PITCH/256/g; s/ROWS/1/g' %s | %{estimate}=report=%t.small.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SMALL
// RUN: %expect %t.good.json %t.unaligned.json %t.small.json -- \
// RUN:   'all(poor.bytes == k.bytes and poor.pipeline_us > 1.2 * k.pipeline_us for poor in ks[1:])' \
// RUN:   '[a.op for a in ks[1].advice if a.kind == "unaligned_transfers"] == ["ascend.copy"]' \
// RUN:   '{a.op for a in ks[2].advice if a.kind == "small_transfers"} == {"ascend.copy"}' \
// RUN:   'not any(hasattr(a, "gain_us") for poor in ks for a in poor.advice)'

// RUN: sed 's/PITCH/256/g; s/ROWS/64/g; s/128/136/g' %s | %{estimate} 2>&1 | FileCheck %s --check-prefix=TAIL

// TAIL: unaligned_transfers {{.*}} rows of 544 bytes end early {{.*}} 1.9 times {{.*}} multiple of 512
// GOOD: remark: [Analysis] bound

!from = memref<49152xPITCHxf32>
!to = memref<49152x128xf32>
!from_rows = memref<ROWSx128xf32, strided<[PITCH, 1], offset: ?>>
!to_rows = memref<ROWSx128xf32, strided<[128, 1], offset: ?>>
!ub = memref<ROWSx128xf32, #ascend.mem<ub>>

func.func @pack(%x: !from, %y: !to) {
  ascend.launch "pack" {
    ascend.vector %core in 48 {
      %c0 = arith.constant 0 : index
      %step = arith.constant ROWS : index
      %rows = arith.constant 1024 : index
      scf.for %row = %c0 to %rows step %step {
        %start = affine.apply affine_map<(core, row) -> (core * 1024 + row)>(%core, %row)
        %from = memref.subview %x[%start, 0] [ROWS, 128] [1, 1] : !from to !from_rows
        %to = memref.subview %y[%start, 0] [ROWS, 128] [1, 1] : !to to !to_rows
        %ub = ascend.alloc : !ub
        // UNALIGNED: :[[@LINE+2]]:9: remark: [Analysis] unaligned_transfers {{.*}} 512 bytes {{.*}} 4,
        // SMALL: :[[@LINE+1]]:9: remark: [Analysis] small_transfers {{.*}} 1 x 512 bytes
        ascend.copy %from to %ub : !from_rows to !ub
        ascend.copy %ub to %to : !ub to !to_rows
      }
    }
  }
  return
}
