// What ascendnpu-ir 1.2.0 makes of this kernel with TILE = 32, less its locations and unused attributes.
//
// @triton.jit
// def mixed(a, b, c, TILE: tl.constexpr):
//     tile = tl.arange(0, TILE)[:, None] * TILE + tl.arange(0, TILE)[None, :]
//     own = tl.program_id(0) * TILE * TILE + tile
//     tl.store(c + own, tl.exp(tl.dot(tl.load(a + own), tl.load(b + tile))))

#map = affine_map<()[s0] -> (s0 * 4096)>
#map1 = affine_map<()[s0] -> (s0 * 16)>
"builtin.module"() ({
  "func.func"() <{function_type = () -> index, sym_name = "mixed_infer_workspace_shape_function"}> ({
    %52 = "arith.constant"() <{value = 4096 : index}> : () -> index
    "func.return"(%52) : (index) -> ()
  }) {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<infer_workspace_shape_function>} : () -> ()
  "func.func"() <{arg_attrs = [{hacc.arg_type = #hacc.arg_type<ffts_base_address>}, {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, {hacc.arg_type = #hacc.arg_type<workspace>}, {tt.divisibility = 16 : i32, tt.tensor_kind = 0 : i32}, {tt.divisibility = 16 : i32, tt.tensor_kind = 0 : i32}, {tt.divisibility = 16 : i32, tt.tensor_kind = 1 : i32}, {}, {}, {}], function_type = (i64, memref<?xi8, #hivm.address_space<gm>>, memref<?xi8, #hivm.address_space<gm>>, memref<?xf16, #hivm.address_space<gm>>, memref<?xf16, #hivm.address_space<gm>>, memref<?xf32, #hivm.address_space<gm>>, i32, i32, i32) -> (), sym_name = "mixed_mix_aic"}> ({
  ^bb0(%arg9: i64, %arg10: memref<?xi8, #hivm.address_space<gm>>, %arg11: memref<?xi8, #hivm.address_space<gm>>, %arg12: memref<?xf16, #hivm.address_space<gm>>, %arg13: memref<?xf16, #hivm.address_space<gm>>, %arg14: memref<?xf32, #hivm.address_space<gm>>, %arg15: i32, %arg16: i32, %arg17: i32):
    %25 = "arith.constant"() <{value = -1 : i64}> : () -> i64
    %26 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %27 = "arith.constant"() <{value = 1 : i64}> : () -> i64
    %28 = "arith.constant"() <{value = 2048 : i64}> : () -> i64
    %29 = "arith.constant"() <{value = 32 : index}> : () -> index
    %30 = "arith.constant"() <{value = 1024 : i32}> : () -> i32
    %31 = "arith.constant"() <{value = true}> : () -> i1
    "hivm.hir.set_ffts_base_addr"(%arg9) : (i64) -> ()
    "hivm.hir.set_mask_norm"() : () -> ()
    %32 = "hivm.hir.get_block_idx"() : () -> i64
    %33 = "arith.trunci"(%32) : (i64) -> i32
    %34 = "arith.muli"(%arg17, %arg16) : (i32, i32) -> i32
    %35 = "arith.divsi"(%33, %34) : (i32, i32) -> i32
    %36 = "arith.remsi"(%35, %arg15) : (i32, i32) -> i32
    %37 = "arith.muli"(%36, %30) : (i32, i32) -> i32
    %38 = "arith.index_cast"(%37) : (i32) -> index
    %39 = "memref.reinterpret_cast"(%arg12, %38) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 32, 32>, static_strides = array<i64: 32, 1>}> : (memref<?xf16, #hivm.address_space<gm>>, index) -> memref<32x32xf16, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>
    %40 = "hivm.hir.pointer_cast"(%26) <{operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
    %41 = "memref.cast"(%40) : (memref<2x2x16x16xf16, #hivm.address_space<cbuf>>) -> memref<?x?x?x?xf16, #hivm.address_space<cbuf>>
    "hivm.hir.nd2nz"(%39, %41) <{dst_continuous, init_out_buffer = false, operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (memref<32x32xf16, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>, memref<?x?x?x?xf16, #hivm.address_space<cbuf>>) -> ()
    "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_MTE2>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_MTE1>}> : () -> ()
    %42 = "memref.reinterpret_cast"(%arg13) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0>, static_sizes = array<i64: 32, 32>, static_strides = array<i64: 32, 1>}> : (memref<?xf16, #hivm.address_space<gm>>) -> memref<32x32xf16, strided<[32, 1]>, #hivm.address_space<gm>>
    %43 = "hivm.hir.pointer_cast"(%28) <{operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
    %44 = "memref.cast"(%43) : (memref<2x2x16x16xf16, #hivm.address_space<cbuf>>) -> memref<?x?x?x?xf16, #hivm.address_space<cbuf>>
    "hivm.hir.nd2nz"(%42, %44) <{dst_continuous, init_out_buffer = false, operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (memref<32x32xf16, strided<[32, 1]>, #hivm.address_space<gm>>, memref<?x?x?x?xf16, #hivm.address_space<cbuf>>) -> ()
    "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_MTE2>, static_event_id = #hivm.event<EVENT_ID1>, wait_pipe = #hivm.pipe<PIPE_MTE1>}> : () -> ()
    %45 = "hivm.hir.pointer_cast"(%26) <{operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> memref<2x2x16x16xf32, #hivm.address_space<cc>>
    %46 = "memref.cast"(%45) : (memref<2x2x16x16xf32, #hivm.address_space<cc>>) -> memref<?x?x?x?xf32, #hivm.address_space<cc>>
    "hivm.hir.mmadL1"(%41, %44, %31, %29, %29, %29, %46, %26, %27, %25, %25, %25, %25, %25) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 7, 0, 0>}> {fixpipe_for_result_already_inserted = true} : (memref<?x?x?x?xf16, #hivm.address_space<cbuf>>, memref<?x?x?x?xf16, #hivm.address_space<cbuf>>, i1, index, index, index, memref<?x?x?x?xf32, #hivm.address_space<cc>>, i64, i64, i64, i64, i64, i64, i64) -> ()
    "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_M>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_FIX>}> : () -> ()
    %47 = "hivm.hir.get_block_idx"() : () -> i64
    %48 = "arith.index_cast"(%47) : (i64) -> index
    %49 = "affine.apply"(%48) <{map = #map}> : (index) -> index
    %50 = "memref.view"(%arg11, %49) : (memref<?xi8, #hivm.address_space<gm>>, index) -> memref<32x32xf32, #hivm.address_space<gm>>
    "hivm.hir.wait_flag"() <{set_pipe = #hivm.pipe<PIPE_M>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_FIX>}> : () -> ()
    "hivm.hir.fixpipe"(%46, %50) <{dma_mode = #hivm.dma_mode<nz2nd>, operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (memref<?x?x?x?xf32, #hivm.address_space<cc>>, memref<32x32xf32, #hivm.address_space<gm>>) -> ()
    "hivm.hir.sync_block_set"(%arg9) <{operandSegmentSizes = array<i32: 0, 1>, pipe = #hivm.pipe<PIPE_S>, static_flag_id = 0 : i64, tcore_type = #hivm.tcore_type<CUBE>, tpipe = #hivm.pipe<PIPE_FIX>}> : (i64) -> ()
    "hivm.hir.pipe_barrier"() <{pipe = #hivm.pipe<PIPE_ALL>}> : () -> ()
    "func.return"() : () -> ()
  }) {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.part_of_mix, hivm.storage_aligned, parallel_mode = "simd"} : () -> ()
  "func.func"() <{arg_attrs = [{hacc.arg_type = #hacc.arg_type<ffts_base_address>}, {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, {hacc.arg_type = #hacc.arg_type<workspace>}, {tt.divisibility = 16 : i32, tt.tensor_kind = 0 : i32}, {tt.divisibility = 16 : i32, tt.tensor_kind = 0 : i32}, {tt.divisibility = 16 : i32, tt.tensor_kind = 1 : i32}, {}, {}, {}], function_type = (i64, memref<?xi8, #hivm.address_space<gm>>, memref<?xi8, #hivm.address_space<gm>>, memref<?xf16, #hivm.address_space<gm>>, memref<?xf16, #hivm.address_space<gm>>, memref<?xf32, #hivm.address_space<gm>>, i32, i32, i32) -> (), sym_name = "mixed_mix_aiv"}> ({
  ^bb0(%arg0: i64, %arg1: memref<?xi8, #hivm.address_space<gm>>, %arg2: memref<?xi8, #hivm.address_space<gm>>, %arg3: memref<?xf16, #hivm.address_space<gm>>, %arg4: memref<?xf16, #hivm.address_space<gm>>, %arg5: memref<?xf32, #hivm.address_space<gm>>, %arg6: i32, %arg7: i32, %arg8: i32):
    %0 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %1 = "arith.constant"() <{value = 1024 : i32}> : () -> i32
    %2 = "hivm.hir.get_block_idx"() : () -> i64
    %3 = "arith.trunci"(%2) : (i64) -> i32
    %4 = "arith.muli"(%arg8, %arg7) : (i32, i32) -> i32
    %5 = "hivm.hir.get_sub_block_idx"() : () -> i64
    %6 = "arith.index_cast"(%5) : (i64) -> index
    %7 = "affine.apply"(%6) <{map = #map1}> : (index) -> index
    "hivm.hir.set_ffts_base_addr"(%arg0) : (i64) -> ()
    "hivm.hir.set_mask_norm"() : () -> ()
    %8 = "arith.divsi"(%3, %4) : (i32, i32) -> i32
    %9 = "arith.remsi"(%8, %arg6) : (i32, i32) -> i32
    %10 = "arith.muli"(%9, %1) : (i32, i32) -> i32
    %11 = "arith.index_cast"(%10) : (i32) -> index
    %12 = "memref.reinterpret_cast"(%arg5, %11) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 32, 32>, static_strides = array<i64: 32, 1>}> : (memref<?xf32, #hivm.address_space<gm>>, index) -> memref<32x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>
    %13 = "memref.subview"(%12, %7) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 16, 32>, static_strides = array<i64: 1, 1>}> {to_be_bubbled_slice} : (memref<32x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>, index) -> memref<16x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>
    %14 = "hivm.hir.get_block_idx"() : () -> i64
    %15 = "arith.index_cast"(%14) : (i64) -> index
    %16 = "affine.apply"(%15) <{map = #map}> : (index) -> index
    %17 = "memref.view"(%arg2, %16) : (memref<?xi8, #hivm.address_space<gm>>, index) -> memref<32x32xf32, #hivm.address_space<gm>>
    "hivm.hir.sync_block_wait"() <{pipe = #hivm.pipe<PIPE_S>, static_flag_id = 0 : i64, tcore_type = #hivm.tcore_type<VECTOR>, tpipe = #hivm.pipe<PIPE_FIX>}> : () -> ()
    %18 = "memref.subview"(%17, %7) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 16, 32>, static_strides = array<i64: 1, 1>}> {to_be_bubbled_slice} : (memref<32x32xf32, #hivm.address_space<gm>>, index) -> memref<16x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>
    %19 = "hivm.hir.pointer_cast"(%0) <{operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> memref<16x32xf32, #hivm.address_space<ub>>
    %20 = "memref.collapse_shape"(%18) <{reassociation = [[0, 1]]}> : (memref<16x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>) -> memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    %21 = "memref.collapse_shape"(%19) <{reassociation = [[0, 1]]}> : (memref<16x32xf32, #hivm.address_space<ub>>) -> memref<512xf32, #hivm.address_space<ub>>
    "hivm.hir.load"(%20, %21) <{init_out_buffer = false, may_implicit_transpose_with_last_axis = false, operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0>, tcoretype = #hivm.tcore_type<VECTOR>}> {"inserted-load"} : (memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>, memref<512xf32, #hivm.address_space<ub>>) -> ()
    "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_MTE2>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_V>}> : () -> ()
    %22 = "hivm.hir.pointer_cast"(%0) <{operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> memref<16x32xf32, #hivm.address_space<ub>>
    %23 = "memref.collapse_shape"(%22) <{reassociation = [[0, 1]]}> : (memref<16x32xf32, #hivm.address_space<ub>>) -> memref<512xf32, #hivm.address_space<ub>>
    "hivm.hir.wait_flag"() <{set_pipe = #hivm.pipe<PIPE_MTE2>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_V>}> : () -> ()
    "hivm.hir.vexp"(%21, %23) <{broadcast = array<i64>, operandSegmentSizes = array<i32: 1, 1, 0>, transpose = array<i64>}> : (memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) -> ()
    "hivm.hir.set_flag"() <{set_pipe = #hivm.pipe<PIPE_V>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_MTE3>}> : () -> ()
    %24 = "memref.collapse_shape"(%13) <{reassociation = [[0, 1]]}> : (memref<16x32xf32, strided<[32, 1], offset: ?>, #hivm.address_space<gm>>) -> memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    "hivm.hir.wait_flag"() <{set_pipe = #hivm.pipe<PIPE_V>, static_event_id = #hivm.event<EVENT_ID0>, wait_pipe = #hivm.pipe<PIPE_MTE3>}> : () -> ()
    "hivm.hir.store"(%23, %24) <{may_implicit_transpose_with_last_axis = false}> {tiled_op} : (memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) -> ()
    "hivm.hir.pipe_barrier"() <{pipe = #hivm.pipe<PIPE_ALL>}> : () -> ()
    "func.return"() : () -> ()
  }) {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.part_of_mix, hivm.storage_aligned, parallel_mode = "simd"} : () -> ()
}) : () -> ()
