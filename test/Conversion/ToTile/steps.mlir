// Each step from kernels to tile programs, by its name.

// RUN: ascend-opt %s --allow-unregistered-dialect --ascend-fuse=fuse=false --ascend-choose-tilings=soc=910B4 -o %t.tiled.mlir
// DEFINE: %{opt} = ascend-opt --allow-unregistered-dialect
// RUN: FileCheck %s --check-prefix=TILED < %t.tiled.mlir
// TILED: ascend.target = "910B4"
// TILED: ascend.kernel {{.*}} tiling {cores

// RUN: %{opt} %t.tiled.mlir --ascend-emit-kernels -o %t.launches.mlir
// RUN: FileCheck %s --check-prefix=LAUNCHES --implicit-check-not=ascend.kernel < %t.launches.mlir
// LAUNCHES: @f(%arg0: memref<4096xf16>)
// LAUNCHES: memref.alloc() : memref<4096xf16>
// LAUNCHES-COUNT-2: ascend.launch

// RUN: %{opt} %t.launches.mlir --ascend-plan-workspace | FileCheck %s --check-prefix=WORKSPACE
// WORKSPACE: ascend.alloc at 0 : memref<4096xf16>

// RUN: %{opt} %t.launches.mlir --ascend-mark-unmodelled | FileCheck %s --check-prefix=LEFT
// LEFT: "their.op"{{.*}} {ascend.unmodelled = "there is no lowering for this op"}

!t = tensor<4096xf16>
func.func @f(%x: !t) -> !t {
  %a = math.exp %x : !t
  %b = math.log %a : !t
  %c = "their.op"(%b) : (!t) -> !t
  return %c : !t
}
