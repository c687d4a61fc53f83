// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queries over chips.

#include "ascend/Target/Chip.h"
#include "ChipFile.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ascend {

std::optional<CubeMode> getCubeMode(ElementKind input, bool hf32) {
  switch (input) {
  case ElementKind::F16:
    return CubeMode::F16;
  case ElementKind::BF16:
    return CubeMode::BF16;
  case ElementKind::F32:
    return hf32 ? CubeMode::HF32 : CubeMode::F32;
  case ElementKind::I8:
    return CubeMode::I8;
  case ElementKind::F8E4M3:
  case ElementKind::F8E5M2:
    return CubeMode::F8;
  case ElementKind::I4:
    return CubeMode::I4;
  case ElementKind::F4E2M1:
    return CubeMode::F4;
  default:
    return std::nullopt;
  }
}

int64_t Chip::getUsableBytes(MemorySpace space, bool isMixed) const {
  bool isUB = space == MemorySpace::UB;
  int64_t kept = isUB ? reserved.ubBytes : 0;
  if (isMixed && (isUB || space == MemorySpace::L1))
    kept += reserved.mixedBytes;
  // A chip file with a tiny buffer still leaves some of it.
  return std::max(getCapacity(space) - kept, getCapacity(space) / 2);
}

Chip Chip::withoutReserved(bool isMixed) const {
  Chip usable = *this;
  for (auto [space, bytes] : llvm::enumerate(usable.capacities))
    bytes = getUsableBytes(static_cast<MemorySpace>(space), isMixed);
  usable.reserved.ubBytes = usable.reserved.mixedBytes = 0;
  return usable;
}

Chip Chip::withOverheadsOf(VendorKind kind) const {
  const VendorOverheads &own = vendor.kinds[static_cast<unsigned>(kind)];
  Chip seen = *this;
  seen.launch.baseUs += own.setupUs;
  seen.launch.perCubeCoreUs += vendor.perCubeCoreUs;
  seen.launch.perVectorCoreUs += vendor.perVectorCoreUs;
  seen.scalar.issueCycles += own.issueCycles;
  seen.sync.crossCoreCycles += own.handoffCycles;
  seen.vector.passes = own.vectorPasses;
  constexpr auto global = static_cast<unsigned>(MemorySpace::GM);
  for (unsigned local = 0; local < kNumSpaces; ++local) {
    seen.paths[global][local].startupCycles += own.copyCycles;
    seen.paths[local][global].startupCycles += own.copyCycles;
  }
  return seen;
}

llvm::Expected<Chip> Chip::load(llvm::StringRef nameOrPath) {
  return readChip(nameOrPath);
}

llvm::ArrayRef<Chip> Chip::getBuiltins() {
  static const std::vector<Chip> chips = [] {
    std::vector<Chip> result;
    for (const BuiltinChipFile &file : getBuiltinChipFiles())
      if (describesPart(file))
        result.push_back(llvm::cantFail(readChip(file.name)));
    return result;
  }();
  return chips;
}

std::string
Chip::describeThose(llvm::function_ref<bool(const Chip &)> qualifies) {
  // A family whose parts all qualify is named once, as "950PR_*".
  llvm::MapVector<llvm::StringRef, std::vector<const Chip *>> families;
  for (const Chip &chip : getBuiltins())
    families[llvm::StringRef(chip.name).split('_').first].push_back(&chip);

  std::vector<std::string> names;
  for (const auto &[family, parts] : families) {
    std::vector<std::string> matches;
    for (const Chip *part : parts)
      if (qualifies(*part))
        matches.push_back(part->name);
    if (parts.size() > 1 && matches.size() == parts.size())
      names.push_back(family.str() + "_*");
    else
      llvm::append_range(names, matches);
  }
  llvm::sort(names);
  return names.empty() ? "none" : llvm::join(names, ", ");
}

} // namespace mlir::ascend
