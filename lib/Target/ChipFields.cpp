// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The keys of a chip file and their legal ranges.

#include "ChipFields.h"
#include "ChipParameters.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace mlir::ascend {

static constexpr double kMaxCycles = 1e7;

/// Without it, the member keeps a value that changes nothing.
static ChipField optional(ChipField field) {
  field.neededWith = field.key;
  return field;
}

static void addOverhead(std::vector<ChipField> &fields,
                        const std::string &prefix, Overhead &overhead,
                        const std::string &neededWith = "") {
  fields.push_back({prefix + "startup_cycles", &overhead.startupCycles, 0,
                    kMaxCycles, neededWith});
  fields.push_back({prefix + "latency_cycles", &overhead.latencyCycles, 0,
                    kMaxCycles, neededWith});
}

static void addStorage(std::vector<ChipField> &fields, Chip &chip) {
  for (unsigned from = 0; from < kNumSpaces; ++from) {
    auto source = static_cast<MemorySpace>(from);
    std::string name = stringifyEnum(source).str();
    ChipField capacity{"buffer_bytes." + name, &chip.capacities[from], 512,
                       1 << 26};
    if (source == MemorySpace::L0AMX || source == MemorySpace::L0BMX)
      capacity.neededWith = "paths.l1_to_" + name + ".bytes_per_cycle";
    if (source != MemorySpace::GM && source != MemorySpace::Reg)
      fields.push_back(capacity);
    for (unsigned to = 0; to < kNumSpaces; ++to) {
      auto target = static_cast<MemorySpace>(to);
      if (!getRoute(source, target))
        continue;
      Path &path = chip.paths[from][to];
      std::string prefix =
          "paths." + name + "_to_" + stringifyEnum(target).str() + ".";
      std::string width = prefix + "bytes_per_cycle";
      fields.push_back({width, &path.bytesPerCycle, 1, 1e5, width});
      addOverhead(fields, prefix, path, width);
      fields.push_back(optional({prefix + "profiler_bytes_per_cycle",
                                 &path.profilerBytesPerCycle, 0, 1e5}));
      if (source == MemorySpace::GM)
        fields.push_back(optional({prefix + "miss_bytes_per_cycle",
                                   &path.missBytesPerCycle, 0, 1e5}));
    }
  }
  for (auto [name, level] :
       {std::pair("memory.", &chip.memory), std::pair("l2.", &chip.l2)}) {
    std::string prefix = name;
    fields.push_back({prefix + "bytes", &level->bytes, 1024, 1e15});
    fields.push_back({prefix + "peak_gb_per_s", &level->peakGBps, 0.001, 1e7});
    fields.push_back({prefix + "efficiency", &level->efficiency, 0.01, 1});
  }
}

static void addRates(std::vector<ChipField> &fields, Chip &chip) {
  constexpr const char *modes[] = {"f16", "bf16", "f32", "hf32",
                                   "i8",  "f8",   "i4",  "f4"};
  for (auto [mode, rate, share] :
       llvm::zip_equal(modes, chip.cube.kPerCycle, chip.cube.measuredShare)) {
    fields.push_back(
        optional({std::string("cube.measured_share.") + mode, &share, 0, 1}));
    std::string key = std::string("cube.k_per_cycle.") + mode;
    fields.push_back({key, &rate, 0.01, 1024, key});
  }
  constexpr const char *classes[] = {"simple",     "divide", "transcendental",
                                     "reciprocal", "cast",   "reduce",
                                     "transpose",  "gather", "sort"};
  for (auto [name, rates] :
       llvm::zip_equal(classes, chip.vector.elementsPerCycle))
    for (auto [bits, rate] : llvm::zip_equal(std::array{"_16", "_32"}, rates))
      fields.push_back({std::string("vector.elements_per_cycle.") + name + bits,
                        &rate, 0.01, 1e4});
  addOverhead(fields, "cube.", chip.cube);
  addOverhead(fields, "vector.", chip.vector);
}

static void addInstructions(std::vector<ChipField> &fields, Chip &chip) {
  for (auto [number, types] : llvm::enumerate(chip.instructions.types))
    fields.push_back(optional(
        {"instructions." + getName(static_cast<Mnemonic>(number)).str(),
         &types}));
  for (auto [number, types] : llvm::enumerate(chip.instructions.casts))
    fields.push_back(
        optional({"instructions.vcast." +
                      getName(static_cast<ElementKind>(number)).str(),
                  &types}));
  for (const ChipField &field : std::initializer_list<ChipField>{
           {"limits.copy_rows", &chip.limits.copyRows, kBlockBytes, 1 << 30},
           {"limits.nd2nz_rows", &chip.limits.nd2nzRows, kBlockBytes, 1 << 30},
           {"limits.nd2nz_pitch", &chip.limits.nd2nzPitch, 1, 1e15},
           {"reserved.ub_bytes", &chip.reserved.ubBytes, 0, 1 << 26},
           {"reserved.mixed_bytes", &chip.reserved.mixedBytes, 0, 1 << 26},
           {"reserved.event_ids", &chip.reserved.eventIds, 0, kMaxFlagIds},
           {"cube.one_row_is_vector", &chip.cube.oneRowIsVector},
           {"dma.atomic_bytes_per_cycle", &chip.dma.atomicBytesPerCycle, 0,
            1e5},
           {"dma.column_major", &chip.dma.takesColumnMajor},
           {"scalar.access_cycles", &chip.scalar.accessCycles, 0, kMaxCycles},
           {"launch.per_block_us", &chip.launch.perBlockUs, 0, 1e4},
           {"launch.next_block_us", &chip.launch.nextBlockUs, 0, 1e4}})
    fields.push_back(optional(field));
}

static void addConflicts(std::vector<ChipField> &fields, Chip &chip) {
  for (const ChipField &field : std::initializer_list<ChipField>{
           {"l2.random_share", &chip.l2RandomShare, 0, 1},
           {"l2.duplex", &chip.l2IsDuplex},

           {"l2.dirty_share", &chip.l2DirtyShare, 0, 1},
           {"memory.conflict_pitch_bytes", &chip.pitchConflict.bytes, 0,
            1 << 20},
           {"memory.conflict_factor", &chip.pitchConflict.factor, 1, 16},
           {"dma.ragged_row_cycles", &chip.dma.raggedRowCycles, 0, kMaxCycles},
           {"dma.short_fractal_row_cycles", &chip.dma.shortFractalRowCycles, 0,
            kMaxCycles},
           {"dma.piece_cycles", &chip.dma.pieceCycles, 0, kMaxCycles},
           {"vector.bank_groups", &chip.vector.bankGroups, 0, 1024}})
    fields.push_back(optional(field));
}

static void addVendorSoftware(std::vector<ChipField> &fields, Chip &chip) {
  fields.push_back(optional({"vendor_vector.quantizes_row_by_row",
                             &chip.vendorVector.quantizesRowByRow}));
  fields.push_back(optional(
      {"vendor.per_cube_core_us", &chip.vendor.perCubeCoreUs, 0, 1e4}));
  fields.push_back(optional(
      {"vendor.per_vector_core_us", &chip.vendor.perVectorCoreUs, 0, 1e4}));
  for (auto [name, own] :
       llvm::zip_equal(kVendorKindNames, chip.vendor.kinds)) {
    std::string prefix = "vendor." + name.str() + ".";
    for (const ChipField &field : std::initializer_list<ChipField>{
             {prefix + "setup_us", &own.setupUs, 0, 1e4},
             {prefix + "issue_cycles", &own.issueCycles, 0, kMaxCycles},
             {prefix + "copy_cycles", &own.copyCycles, 0, kMaxCycles},
             {prefix + "handoff_cycles", &own.handoffCycles, 0, kMaxCycles},
             {prefix + "vector_passes", &own.vectorPasses, 1, 256}})
      fields.push_back(optional(field));
  }
}

std::vector<ChipField> getChipFields(Chip &chip) {
  std::vector<ChipField> fields = {
      {"cube_cores", &chip.cubeCores, 1, 512},
      {"clock_mhz", &chip.clockMHz, 1, 1e5},
      {"dma.min_request_bytes", &chip.dma.minRequestBytes, 1, 4096},
      {"dma.max_request_bytes", &chip.dma.maxRequestBytes, 1, 4096},
      {"dma.row_cycles", &chip.dma.rowCycles, 0, kMaxCycles},
      {"dma.miss_latency_cycles", &chip.dma.missLatencyCycles, 0, kMaxCycles},
      {"cube.ordered_fractals", &chip.cube.orderedFractals, 1, 4096},
      {"cube.l0a_is_nz", &chip.cube.l0aIsNz},
      {"fixpipe.elements_per_cycle", &chip.fixpipe.elementsPerCycle, 0.01, 1e4},
      {"fixpipe.dequantizes_to_bf16", &chip.fixpipe.dequantizesToBF16},
      {"vector.two_source_factor", &chip.vector.twoSourceFactor, 1, 16},
      {"vector.int64_factor", &chip.vector.int64Factor, 1, 256},
      {"vector.registers", &chip.vector.registers, 0, 1024},

      {"scalar.op_cycles", &chip.scalar.opCycles, 0, kMaxCycles},
      {"scalar.issue_cycles", &chip.scalar.issueCycles, 0, kMaxCycles},
      {"scalar.queue_depth", &chip.scalar.queueDepth, 2, 1024},
      {"sync.event_ids", &chip.sync.eventIds, 1, kMaxFlagIds},
      {"sync.flag_cycles", &chip.sync.flagCycles, 0, kMaxCycles},
      {"sync.barrier_cycles", &chip.sync.barrierCycles, 0, kMaxCycles},
      {"sync.cross_core_ids", &chip.sync.crossCoreIds, 1, kMaxFlagIds},
      {"sync.cross_core_max_pending", &chip.sync.crossCoreMaxPending, 1, 1024},
      {"sync.cross_core_cycles", &chip.sync.crossCoreCycles, 0, kMaxCycles},
      {"sync.has_single_scope", &chip.sync.hasSingleScope},
      {"launch.base_us", &chip.launch.baseUs, 0, 1e4},
      {"launch.per_cube_core_us", &chip.launch.perCubeCoreUs, 0, 1e4},
      {"launch.per_vector_core_us", &chip.launch.perVectorCoreUs, 0, 1e4},
      {"vendor_matmul.base_m", &chip.vendorMatmul.baseM, 16, 4080},
      {"vendor_matmul.base_n", &chip.vendorMatmul.baseN, 16, 4080},
      {"vendor_matmul.base_k_bytes", &chip.vendorMatmul.baseKBytes, 32, 4080},
      optional({"l2.usable_share", &chip.l2UsableShare, 0.01, 1}),
      optional({"memory.write_back_factor", &chip.writeBackFactor, 1, 16}),
      optional({"dma.fractal_row_cycles", &chip.dma.fractalRowCycles, 0,
                kMaxCycles}),
      optional({"dma.shift_cycles", &chip.dma.shiftCycles, 0, kMaxCycles}),
      optional({"dma.shared_miss_cycles", &chip.dma.sharedMissCycles, 0,
                kMaxCycles}),
      optional({"vector.issue_width", &chip.vector.issueWidth, 1, 16}),
      optional({"launch.mixed_us", &chip.launch.mixedUs, 0, 1e4}),
      optional({"vendor_matmul.balances", &chip.vendorMatmul.balances}),
      optional({"profiler_layout", &chip.profilerLayout, 1, 2}),
      optional({"vendor_vector.reduction_depth",
                &chip.vendorVector.reductionDepth, 1, 4}),
      optional({"vendor_vector.transpose_depth",
                &chip.vendorVector.transposeDepth, 1, 4}),
      optional({"vendor_vector.core_bytes", &chip.vendorVector.coreBytes, 32,
                1 << 26}),
      optional({"vendor_vector.tile_bytes", &chip.vendorVector.tileBytes, 0,
                1 << 26}),
      optional({"vendor_vector.reduction_tile_bytes",
                &chip.vendorVector.reductionTileBytes, 0, 1 << 26}),
      optional({"vendor_vector.transpose_tile_bytes",
                &chip.vendorVector.transposeTileBytes, 0, 1 << 26})};
  addStorage(fields, chip);
  addRates(fields, chip);
  addInstructions(fields, chip);
  addConflicts(fields, chip);
  addVendorSoftware(fields, chip);
  return fields;
}

static llvm::json::Array listNames(const ElementKinds &kinds) {
  llvm::json::Array names;
  for (unsigned kind = 0; kind < kNumElementKinds; ++kind)
    if (kinds[kind])
      names.push_back(getName(static_cast<ElementKind>(kind)));
  return names;
}

void writeParameters(Chip chip, llvm::raw_ostream &os) {
  llvm::json::Object parameters;
  for (const ChipField &field : getChipFields(chip))
    std::visit(
        [&](auto *member) {
          if constexpr (std::is_same_v<decltype(member), ElementKinds *>)
            parameters[field.key] = listNames(*member);
          else
            parameters[field.key] = *member;
        },
        field.member);
  os << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(parameters)));
}

} // namespace mlir::ascend
