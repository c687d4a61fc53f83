// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the CSV files of the vendor's `msprof op`. As there, each line ends in
// a comma.

#include "Profile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace mlir::ascend::report {

using enum MemorySpace;
using llvm::StringRef;

/// The bytes of the profiler's GB.
static constexpr double kProfilerGB = 0x1p30;

static constexpr std::pair<MemorySpace, MemorySpace> kListedPaths[] = {
    {GM, L1}, {L1, GM}, {L0C, L1}, {L0C, GM}, {GM, UB}, {UB, GM}};

namespace {
/// The columns of one file, with spaces between: those for a Cube core, for a
/// Vector core, and for either. `pipe*` stands for its time and its ratio.
struct Columns {
  std::string cube, vector, shared;
};
} // namespace

static Columns getPipeColumns(bool isSecondLayout) {
  if (isSecondLayout)
    return {"cube* scalar* mte1* mte1_active_bw(GB/s) mte2* "
            "mte2_active_bw(GB/s) mte3* mte3_active_bw(GB/s) fixpipe* "
            "fixpipe_active_bw(GB/s) icache_miss_rate",
            "vec* scalar* mte2* mte2_active_bw(GB/s) mte3* "
            "mte3_active_bw(GB/s) icache_miss_rate"};
  auto getScalar = [](StringRef stalls) {
    std::string columns = "icache_miss_rate scalar*";
    std::string all = ("single dual " + stalls + " wait_ib wait").str();
    for (StringRef name : llvm::split(all, ' '))
      columns += llvm::formatv(" scalar_{0}_time(us)", name);
    return columns;
  };
  return {"cube* mte1* mte2* mte3* mte3_active_bw(GB/s) fixpipe* "
          "fixpipe_active_bw(GB/s) " +
              getScalar("mte1_stall mte2_stall mte3_stall cube_stall"),
          "vec* mte2* mte2_active_bw(GB/s) mte3* mte3_active_bw(GB/s) " +
              getScalar("mte2_stall mte3_stall stall_by_ub vector_stall")};
}

static Columns getMemoryColumns(bool isSecondLayout) {
  std::string main = "main_mem_read_bw(GB/s) main_mem_write_bw(GB/s) ",
              moves =
                  "mte2_instructions mte2_ratio mte3_instructions mte3_ratio";
  Columns columns{"l1_read_bw(GB/s) l1_write_bw(GB/s) " + main +
                      "mte1_instructions mte1_ratio " + moves,
                  "ub_to_gm_bw(GB/s) gm_to_ub_bw(GB/s) " + main + moves,
                  "read_main_memory_datas(KB) write_main_memory_datas(KB)"};
  for (auto [from, to] : kListedPaths)
    if (from != L1 || !isSecondLayout)
      columns.shared += llvm::formatv(
          " {0}_to_{1}_datas(KB){2} {0}_to_{1}_bw_usage_rate(%){2}",
          getName(from), getName(to), from == L1 ? "(estimate)" : "");
  return columns;
}

static Columns getCacheColumns(bool isSecondLayout) {
  std::string columns;
  for (StringRef way : {"read", "write"})
    columns +=
        llvm::formatv(" {0}_close_hit {0}_close_miss {0}_close_victim "
                      "{0}_far_hit {0}_far_miss {0}_far_victim {0}_hit_rate(%)",
                      way);
  if (!isSecondLayout) {
    columns.clear();
    for (StringRef channel : {"write", "r0_read", "r1_read"})
      columns +=
          llvm::formatv(" {0}_cache_hit {0}_cache_miss_allocate", channel);
    columns += " write_hit_rate(%) read_hit_rate(%) total_hit_rate(%)";
  }
  return {columns, columns};
}

static std::vector<std::string> listColumns(const Columns &columns) {
  std::vector<std::string> names;
  auto add = [&](const std::string &prefix, const std::string &text) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words);
    for (StringRef word : words) {
      if (word.consume_back("*"))
        llvm::append_values(names, prefix + word.str() + "_time(us)",
                            prefix + word.str() + "_ratio");
      else
        names.push_back(prefix + word.str());
    }
  };
  add("aic_", "time(us) total_cycles " + columns.cube);
  add("aiv_", "time(us) total_cycles " + columns.vector);
  add("", columns.shared);
  return names;
}

static double
sumBytes(const sim::CoreTiming &core,
         llvm::function_ref<bool(const sim::CoreTiming::Moved &)> matches) {
  double bytes = 0;
  for (const sim::CoreTiming::Moved &moved : core.moved)
    bytes += matches(moved) ? moved.bytes : 0;
  return bytes;
}

/// All that is modelled of one core, by the name of its column.
static llvm::StringMap<std::string>
describeCore(const sim::CoreTiming &core, CoreKind kind, const Chip &chip) {
  llvm::StringMap<std::string> cells;
  std::string prefix = kind == CoreKind::Cube ? "aic_" : "aiv_";
  auto set = [&](const std::string &name, double part, double whole = 1) {
    cells[name] = llvm::formatv("{0:f6}", whole > 0 ? part / whole : 0);
  };
  auto getRead = [&](MemorySpace space) {
    return sumBytes(core, [&](auto moved) { return moved.from == space; });
  };
  auto getWritten = [&](MemorySpace space) {
    return sumBytes(core, [&](auto moved) { return moved.to == space; });
  };
  auto setRate = [&](const std::string &name, double bytes, double us) {
    set(prefix + name + "_bw(GB/s)", bytes / kProfilerGB, us / 1e6);
  };

  set(prefix + "time(us)", core.endUs);
  cells[prefix + "total_cycles"] =
      llvm::formatv("{0:f0}", core.endUs * chip.clockMHz);
  for (auto [index, busyUs, count] :
       llvm::enumerate(core.busyUs, core.instructions)) {
    auto pipe = static_cast<Pipe>(index);
    std::string name = stringifyEnum(pipe).str();
    set(prefix + name + "_time(us)", busyUs);
    set(prefix + name + "_ratio", busyUs, core.endUs);
    cells[prefix + name + "_instructions"] = llvm::formatv("{0:f0}", count);
    setRate(name + "_active",
            sumBytes(core,
                     [&](auto moved) {
                       std::optional<Route> route =
                           getRoute(moved.from, moved.to);
                       return route && route->pipe == pipe;
                     }),
            busyUs);
  }

  setRate("l1_read", getRead(L1), core.endUs);
  setRate("l1_write", getWritten(L1), core.endUs);
  setRate("main_mem_read", getRead(GM), core.endUs);
  setRate("main_mem_write", getWritten(GM), core.endUs);
  setRate("gm_to_ub", core.getBytes(GM, UB), core.endUs);
  setRate("ub_to_gm", core.getBytes(UB, GM), core.endUs);
  set("read_main_memory_datas(KB)", getRead(GM), 1024);
  set("write_main_memory_datas(KB)", getWritten(GM), 1024);
  for (auto [from, to] : kListedPaths) {
    if (getRoute(from, to)->core != kind)
      continue;
    std::string path = getName(from) + "_to_" + getName(to),
                suffix = from == L1 ? "(estimate)" : "";
    set(path + "_datas(KB)" + suffix, core.getBytes(from, to), 1024);
    const Path &own = chip.getPath(from, to);
    double most = core.endUs * chip.clockMHz *
                  (own.profilerBytesPerCycle ? own.profilerBytesPerCycle
                                             : own.bytesPerCycle);
    set(path + "_bw_usage_rate(%)" + suffix,
        100 * std::min(core.getBytes(from, to), most), most);
  }
  if (getRead(GM) > 0)
    set(prefix + "read_hit_rate(%)",
        100 * std::max(0.0, getRead(GM) - core.missBytes), getRead(GM));
  return cells;
}

static void writeBasicInfo(const Kernel &kernel, const Chip &chip,
                           llvm::raw_ostream &os) {
  bool isMixed = kernel.cubeCores && kernel.vectorCores;
  os << llvm::formatv("{0},{1},{2:f6},{3},{4},0,NA,{5:f0},{5:f0},\n",
                      toCsvCell(toPrintable(kernel.name)),
                      isMixed            ? "mix"
                      : kernel.cubeCores ? "cube"
                                         : "vector",
                      kernel.timing.totalUs,
                      kernel.cubeCores ? kernel.cubeCores : kernel.vectorCores,
                      isMixed ? std::to_string(kernel.vectorCores) : "NA",
                      chip.clockMHz);
}

static void writeCores(const Kernel &kernel,
                       llvm::ArrayRef<std::string> columns, const Chip &chip,
                       llvm::raw_ostream &os) {
  std::map<std::pair<int, std::string>, std::string> rows;
  for (const sim::CoreTiming &timing : kernel.cores) {
    bool isCube = timing.cores.front() < kernel.cubeCores;
    llvm::StringMap<std::string> cells =
        describeCore(timing, isCube ? CoreKind::Cube : CoreKind::Vector, chip);
    std::string row;
    for (const std::string &column : columns)
      row += (cells.contains(column) ? cells[column] : "NA") + ",";
    // A block is a group in a mixed kernel, and else one core.
    int perBlock = !isCube && kernel.cubeCores ? kVectorsPerGroup : 1;
    for (int core : timing.cores) {
      int index = isCube ? core : core - kernel.cubeCores;
      rows[{index / perBlock, (isCube ? "cube" : "vector") +
                                  std::to_string(index % perBlock)}] = row;
    }
  }
  for (const auto &[key, row] : rows)
    os << key.first << ',' << key.second << ',' << row << '\n';
}

void writeProfilerFile(ProfilerFile file,
                       llvm::ArrayRef<const Kernel *> kernels, const Chip &chip,
                       llvm::raw_ostream &os) {
  if (file == ProfilerFile::OpBasicInfo) {
    os << "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device "
          "Id,Pid,Current Freq,Rated Freq,\n";
    for (const Kernel *kernel : kernels)
      writeBasicInfo(*kernel, chip, os);
    return;
  }
  auto getColumns = file == ProfilerFile::PipeUtilization ? getPipeColumns
                    : file == ProfilerFile::Memory        ? getMemoryColumns
                                                          : getCacheColumns;
  std::vector<std::string> columns =
      listColumns(getColumns(chip.profilerLayout == 2));
  os << "block_id,sub_block_id," << llvm::join(columns, ",") << ",\n";
  for (const Kernel *kernel : kernels)
    writeCores(*kernel, columns, chip, os);
}

} // namespace mlir::ascend::report
