// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Facts that hold for every chip.

#include "ascend/Target/Hardware.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include "ascend/Target/Enums.cpp.inc"

namespace mlir::ascend {

llvm::StringRef getName(ElementKind kind) {
  constexpr llvm::StringLiteral names[] = {
      "i1",        "i4",       "i8",     "i16", "i32",  "i64", "f4E2M1FN",
      "f8E8M0FNU", "f8E4M3FN", "f8E5M2", "f16", "bf16", "f32"};
  return names[static_cast<unsigned>(kind)];
}

std::string getName(MemorySpace space) { return stringifyEnum(space).upper(); }

std::string getName(Pipe pipe) { return stringifyEnum(pipe).upper(); }

llvm::StringRef getName(CoreKind kind) {
  return kind == CoreKind::Cube ? "Cube" : "Vector";
}

bool isFractal(MemorySpace space) {
  using enum MemorySpace;
  return space == L1 || space == L0A || space == L0B || space == L0C ||
         space == L0AMX || space == L0BMX;
}

int64_t getAddressAlignment(MemorySpace space) {
  using enum MemorySpace;
  switch (space) {
  case L0A:
  case L0B:
    return 512;
  case L0C:
    return 1024;
  case BT:
    return 64;
  case FB:
    return 128;
  default:
    return kBlockBytes;
  }
}

std::optional<Route> getRoute(MemorySpace from, MemorySpace to) {
  using enum MemorySpace;
  struct Entry {
    MemorySpace from, to;
    Route route;
  };
  constexpr CoreKind cube = CoreKind::Cube, vector = CoreKind::Vector;
  constexpr Entry entries[] = {
      {GM, L1, {Pipe::MTE2, cube}},     {GM, L0A, {Pipe::MTE2, cube}},
      {GM, L0B, {Pipe::MTE2, cube}},    {L1, L0A, {Pipe::MTE1, cube}},
      {L1, L0B, {Pipe::MTE1, cube}},    {L1, BT, {Pipe::MTE1, cube}},
      {L1, FB, {Pipe::Fixpipe, cube}},  {L1, UB, {Pipe::MTE1, cube}},
      {L1, GM, {Pipe::MTE3, cube}},     {L0C, GM, {Pipe::Fixpipe, cube}},
      {L0C, L1, {Pipe::Fixpipe, cube}}, {L0C, UB, {Pipe::Fixpipe, cube}},
      {GM, UB, {Pipe::MTE2, vector}},   {UB, GM, {Pipe::MTE3, vector}},
      {UB, L1, {Pipe::MTE3, vector}},   {L1, L0AMX, {Pipe::MTE1, cube}},
      {L1, L0BMX, {Pipe::MTE1, cube}}};
  for (const Entry &entry : entries)
    if (entry.from == from && entry.to == to)
      return entry.route;
  return std::nullopt;
}

bool hasPipe(CoreKind core, Pipe pipe) {
  if (pipe == Pipe::Vec)
    return core == CoreKind::Vector;
  if (pipe == Pipe::Cube || pipe == Pipe::MTE1 || pipe == Pipe::Fixpipe)
    return core == CoreKind::Cube;
  return true;
}

std::string withCommas(int64_t value) { return llvm::formatv("{0:N}", value); }

} // namespace mlir::ascend
