// RUN: ascend-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: ascend-opt %t | diff %t -
// RUN: ascend-opt %s --mlir-print-op-generic | ascend-opt | diff %t -
// RUN: ascend-opt %s --emit-bytecode | ascend-opt | diff %t -

!graph_a = tensor<16x32xf16>
!graph_b = tensor<32x16xf16>
!graph_c = tensor<16x16xf16>
!graph_nz = tensor<1x2x16x16xf16>
!graph_f = tensor<16x16xf32>
!graph_nchw = tensor<1x3x8x8xf16>
!graph_image = tensor<1x1x8x8x16xf16>
!graph_filter = tensor<1x9x1x16x16xf16>
!graph_q = tensor<2x16x16xf16>

// CHECK-LABEL: func @graph(
func.func @graph(
    %a: !graph_a, %b: !graph_b, %c: !graph_c,
    %nz: !graph_nz, %f: !graph_f, %nchw: !graph_nchw,
    %image: !graph_image, %filter: !graph_filter, %q: !graph_q) {
  // CHECK: ascend.kernel "fc"
  %0 = ascend.kernel "fc" ins(%a, %b : !graph_a, !graph_b) tiling {tm = 16} -> !graph_c {
  ^bb0(%lhs: !graph_a, %rhs: !graph_b):
    // CHECK: ascend.matmul %{{.*}}, %{{.*}}
    %product = ascend.matmul %lhs, %rhs : !graph_a, !graph_b -> !graph_c
    // CHECK: ascend.yield %{{.*}}
    ascend.yield %product : !graph_c
  }
  // CHECK: ascend.matmul %{{.*}}, %{{.*}} {transpose_a, transpose_b}
  %1 = ascend.matmul %b, %a {transpose_a, transpose_b} : !graph_b, !graph_a -> !graph_f
  // CHECK: ascend.matmul %{{.*}}, %{{.*}} {hf32}
  %2 = ascend.matmul %f, %f {hf32} : !graph_f, !graph_f -> !graph_f
  // CHECK: ascend.convert_layout %{{.*}} nd to fractal_nz
  %3 = ascend.convert_layout %b nd to fractal_nz : !graph_b -> !graph_nz
  // CHECK: ascend.matmul %{{.*}}, %{{.*}} {fractal_b}
  %4 = ascend.matmul %a, %nz {fractal_b} : !graph_a, !graph_nz -> !graph_c
  // CHECK: ascend.convert_layout %{{.*}} nchw to nc1hwc0
  %5 = ascend.convert_layout %nchw nchw to nc1hwc0 : !graph_nchw -> !graph_image
  // CHECK: ascend.conv2d %{{.*}}, %{{.*}} {channels = array<i64: 3, 16>, dilations = array<i64: 1, 1>, pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 1, 1>, window = array<i64: 3, 3>}
  %6 = ascend.conv2d %image, %filter {channels = array<i64: 3, 16>, dilations = array<i64: 1, 1>, pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 1, 1>, window = array<i64: 3, 3>} : !graph_image, !graph_filter -> !graph_image
  // CHECK: ascend.attention %{{.*}}, %{{.*}}, %{{.*}} mask(%{{.*}}) {causal, scale = 2.500000e-01 : f32}
  %7 = ascend.attention %q, %q, %q mask(%q) {causal, scale = 2.500000e-01 : f32} : (!graph_q, !graph_q, !graph_q, !graph_q) -> !graph_q
  return
}

!cube_gm = memref<16x16xf32>
!cube_bytes = memref<16x16xi8>
!cube_l1 = memref<16x16xf32, #ascend.mem<l1>>
!cube_pair = memref<2x16x16xf32, #ascend.mem<l1>>
!cube_a = memref<16x16xf32, #ascend.mem<l0a>>
!cube_b = memref<16x16xf32, #ascend.mem<l0b>>
!cube_sum = memref<16x16xf32, #ascend.mem<l0c>>
!cube_bias = memref<1x16xf32, #ascend.mem<bt>>
!cube_scales = memref<1x16xf32, #ascend.mem<fb>>
!cube_ub = memref<16x16xf32, #ascend.mem<ub>>

// CHECK-LABEL: func @cube(
func.func @cube(
    %gm: !cube_gm, %bytes: !cube_bytes, %l1: !cube_l1,
    %pair: !cube_pair, %a: !cube_a, %b: !cube_b,
    %sum: !cube_sum, %bias: !cube_bias, %scales: !cube_scales,
    %ub: !cube_ub, %i: index, %first: i1,
    %s: f32) {
  // CHECK: ascend.alloc at 512
  %workspace = ascend.alloc at 512 : !cube_gm
  // CHECK: ascend.view %{{.*}} at 16
  %row = ascend.view %gm at 16 : !cube_gm to memref<16xf32>
  // CHECK: ascend.launch "cube" tiling {tm = 16 : i64} attributes {macs = 4096 : i64, ops = ["linalg.matmul"]} {
  ascend.launch "cube" tiling {tm = 16 : i64} attributes {macs = 4096 : i64, ops = ["linalg.matmul"]} {
    // CHECK: ascend.cube %{{.*}} in 24 {
    ascend.cube %core in 24 {
      // CHECK: ascend.alloc at 0 buffers 2
      %rotating = ascend.alloc at 0 buffers 2 : !cube_l1
      // CHECK: ascend.slot %{{.*}}[%{{.*}}]
      %slot = ascend.slot %pair[%i] : !cube_pair
      // CHECK: ascend.fill %{{.*}} into %{{.*}} : f32, memref<16x16xf32, #ascend.mem<l1>>
      ascend.fill %s into %l1 : f32, !cube_l1
      // CHECK: ascend.copy %{{.*}} to %{{.*}} nd2nz
      ascend.copy %gm to %l1 nd2nz : !cube_gm to !cube_l1
      // CHECK: ascend.set_flag mte2 -> mte1 [%{{.*}}]
      ascend.set_flag mte2 -> mte1 [%i]
      // CHECK: ascend.wait_flag mte2 -> mte1 [%{{.*}}]
      ascend.wait_flag mte2 -> mte1 [%i]
      // CHECK: ascend.copy %{{.*}} to %{{.*}} transpose
      ascend.copy %l1 to %b transpose : !cube_l1 to !cube_b
      // CHECK: ascend.img2col %{{.*}}[%{{.*}}, %{{.*}}] to %{{.*}} pad_top(%{{.*}}) {dilations = array<i64: 1, 1>, output_width = 4 : i64, pad_left = 1 : i64, strides = array<i64: 1, 1>, width = 4 : i64, window = array<i64: 3, 3>}
      ascend.img2col %l1[%i, %i] to %a pad_top(%i) {dilations = array<i64: 1, 1>, output_width = 4 : i64, pad_left = 1 : i64, strides = array<i64: 1, 1>, width = 4 : i64, window = array<i64: 3, 3>} : !cube_l1 to !cube_a
      // CHECK: ascend.mmad %{{.*}}, %{{.*}} into %{{.*}} init(%{{.*}})
      ascend.mmad %a, %b into %sum init(%first) : !cube_a, !cube_b into !cube_sum
      // CHECK: ascend.barrier cube
      ascend.barrier cube
      // CHECK: ascend.mmad %{{.*}}, %{{.*}} into %{{.*}} init(%{{.*}}) bias(%{{.*}} : {{.*}}) hf32
      ascend.mmad %a, %b into %sum init(%first) bias(%bias : !cube_bias) hf32 : !cube_a, !cube_b into !cube_sum
      // CHECK: ascend.barrier all
      ascend.barrier all
      // CHECK: ascend.fixpipe %{{.*}} to %{{.*}} relu once
      ascend.fixpipe %sum to %gm relu once : !cube_sum to !cube_gm
      // CHECK: ascend.fixpipe %{{.*}} to %{{.*}} scale(%{{.*}} : f32) zero_point(-3)
      ascend.fixpipe %sum to %bytes scale(%s : f32) zero_point(-3) : !cube_sum to !cube_bytes
      // CHECK: ascend.fixpipe %{{.*}} to %{{.*}} scale(%{{.*}} : {{.*}})
      ascend.fixpipe %sum to %bytes scale(%scales : !cube_scales) : !cube_sum to !cube_bytes
      // CHECK: ascend.fixpipe %{{.*}} to %{{.*}} vector_core(%{{.*}})
      ascend.fixpipe %sum to %ub vector_core(%i) : !cube_sum to !cube_ub
      // CHECK: ascend.cross_core_set group [%{{.*}}] after fixpipe
      ascend.cross_core_set group [%i] after fixpipe
      // CHECK: ascend.cross_core_wait single [%{{.*}}]
      ascend.cross_core_wait single [%i]
    }
  }
  return
}

!vector_gm = memref<8x8xf32>
!vector_table = memref<64xf32>
!vector_x = memref<8x8xf32, #ascend.mem<ub>>
!vector_column = memref<8x1xf32, #ascend.mem<ub>>
!vector_n = memref<8x8xi32, #ascend.mem<ub>>
!vector_mask = memref<8x8xi1, #ascend.mem<ub>>
!vector_register = memref<8x8xf32, #ascend.mem<reg>>

// CHECK-LABEL: func @vector(
func.func @vector(
    %gm: !vector_gm, %table: !vector_table, %x: !vector_x,
    %column: !vector_column, %n: !vector_n, %mask: !vector_mask,
    %register: !vector_register, %i: index, %s: f32) {
  // CHECK: ascend.launch "vector" {
  ascend.launch "vector" {
    // CHECK: ascend.vector %{{.*}} in 48 {
    ascend.vector %core in 48 {
      // CHECK: ascend.copy %{{.*}} to %{{.*}} pad(%{{.*}} : f32) low[%{{.*}}, %{{.*}}]
      ascend.copy %gm to %x pad(%s : f32) low[%i, %i] : !vector_gm to !vector_x
      // CHECK: ascend.gather %{{.*}}[%{{.*}}] to %{{.*}}
      ascend.gather %table[%n] to %x : !vector_table, !vector_n to !vector_x
      // CHECK: ascend.vadd %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vadd %x, %x into %x : !vector_x
      // CHECK: ascend.vsub %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vsub %x, %x into %x : !vector_x
      // CHECK: ascend.vmul %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vmul %x, %x into %x : !vector_x
      // CHECK: ascend.vdiv %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vdiv %x, %x into %x : !vector_x
      // CHECK: ascend.vmax %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vmax %x, %x into %x : !vector_x
      // CHECK: ascend.vmin %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vmin %x, %x into %x : !vector_x
      // CHECK: ascend.vand %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vand %n, %n into %n : !vector_n
      // CHECK: ascend.vor %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vor %n, %n into %n : !vector_n
      // CHECK: ascend.vxor %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vxor %n, %n into %n : !vector_n
      // CHECK: ascend.vshl %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vshl %n, %n into %n : !vector_n
      // CHECK: ascend.vshr %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vshr %n, %n into %n : !vector_n
      // CHECK: ascend.vshru %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vshru %n, %n into %n : !vector_n
      // CHECK: ascend.vabs %{{.*}} into %{{.*}}
      ascend.vabs %x into %x : !vector_x
      // CHECK: ascend.vcopy %{{.*}} into %{{.*}}
      ascend.vcopy %x into %x : !vector_x
      // CHECK: ascend.vexp %{{.*}} into %{{.*}}
      ascend.vexp %x into %x : !vector_x
      // CHECK: ascend.vln %{{.*}} into %{{.*}}
      ascend.vln %x into %x : !vector_x
      // CHECK: ascend.vsqrt %{{.*}} into %{{.*}}
      ascend.vsqrt %x into %x : !vector_x
      // CHECK: ascend.vrsqrt %{{.*}} into %{{.*}}
      ascend.vrsqrt %x into %x : !vector_x
      // CHECK: ascend.vrec %{{.*}} into %{{.*}}
      ascend.vrec %x into %x : !vector_x
      // CHECK: ascend.vadd %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vadd %column, %s into %x : !vector_column, f32, !vector_x
      // CHECK: ascend.vdup %{{.*}} into %{{.*}}
      ascend.vdup %s into %x : f32, !vector_x
      // CHECK: ascend.viota %{{.*}} along 1 into %{{.*}}
      ascend.viota %i along 1 into %n : !vector_n
      // CHECK: ascend.vcast %{{.*}} into %{{.*}} round floor
      ascend.vcast %x into %n round floor : !vector_x, !vector_n
      // CHECK: ascend.vcast %{{.*}} into %{{.*}}
      ascend.vcast %n into %x : !vector_n, !vector_x
      // CHECK: ascend.vcmp lt %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vcmp lt %x, %s into %mask : !vector_x, f32, !vector_mask
      // CHECK: ascend.vselect %{{.*}}, %{{.*}}, %{{.*}} into %{{.*}}
      ascend.vselect %mask, %x, %s into %x : !vector_mask, !vector_x, f32, !vector_x
      // CHECK: ascend.vreduce max %{{.*}} into %{{.*}}
      ascend.vreduce max %x into %column : !vector_x, !vector_column
      // CHECK: ascend.vtranspose %{{.*}} into %{{.*}} [1, 0]
      ascend.vtranspose %x into %x [1, 0] : !vector_x, !vector_x
      // CHECK: ascend.vfunc {
      ascend.vfunc {
        // CHECK: ascend.alloc
        %t = ascend.alloc : !vector_register
        // CHECK: ascend.vexp %{{.*}} into %{{.*}}
        ascend.vexp %x into %t : !vector_x, !vector_register
      }
      // CHECK: ascend.copy %{{.*}} to %{{.*}} once
      ascend.copy %x to %gm once : !vector_x to !vector_gm
      // CHECK: ascend.cross_core_set all [%{{.*}}] after mte3
      ascend.cross_core_set all [%i] after mte3
      // CHECK: ascend.cross_core_wait pair [%{{.*}}]
      ascend.cross_core_wait pair [%i]
    }
  }
  return
}
