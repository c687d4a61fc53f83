// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Totals of an estimate, and what all its writers share.

#include "ascend/Report/Report.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace mlir::ascend::report {

llvm::StringRef getVersion() { return ASCEND_VERSION; }

llvm::StringRef getStem(llvm::StringRef kernelName) {
  auto [stem, number] = kernelName.rsplit('_');
  return !number.empty() && llvm::all_of(number, llvm::isDigit) ? stem
                                                                : kernelName;
}

double roundTime(double us) { return std::round(us * 1e6) / 1e6; }

std::string toCsvCell(llvm::StringRef text) {
  std::string cell =
      !text.empty() && llvm::StringRef("=+-@\t\r").contains(text.front()) ? "'"
                                                                          : "";
  for (char c : text)
    cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",;\"\r\n") == llvm::StringRef::npos
             ? cell
             : '"' + cell + '"';
}

std::vector<const Kernel *> findSlowest(std::vector<const Kernel *> kernels,
                                        size_t count) {
  auto order = llvm::to_vector(llvm::seq(kernels.size()));
  llvm::stable_sort(order, [&](size_t a, size_t b) {
    return kernels[a]->getTotalUs() > kernels[b]->getTotalUs();
  });
  for (size_t index : llvm::drop_begin(order, std::min(count, order.size())))
    kernels[index] = nullptr;
  std::erase(kernels, nullptr);
  return kernels;
}

bool Function::hasCollectives() const {
  return llvm::any_of(kernels, [](const Kernel &kernel) {
    return kernel.collective.has_value();
  });
}

double Function::getCommunicationUs() const {
  double total = 0;
  for (const Kernel &kernel : kernels)
    total += kernel.collective ? kernel.getTotalUs() : 0;
  return total;
}

double Function::getPipelineUs() const {
  double total = 0;
  for (const Kernel &kernel : kernels)
    total += kernel.getTotalUs();
  return total - hiddenUs;
}

/// At best, one stream runs wholly behind the other.
double Function::getRooflineUs() const {
  double compute = 0, communication = 0;
  for (const Kernel &kernel : kernels)
    (kernel.collective ? communication : compute) +=
        kernel.rooflineUs * kernel.count;
  return std::max(compute, communication);
}

sim::Lane Function::getBound() const {
  std::array<double, sim::kNumLanes + 1> times = {};
  for (const Kernel &kernel : kernels)
    times[static_cast<unsigned>(kernel.getBound())] += kernel.getTotalUs();
  times[static_cast<unsigned>(sim::Lane::Link)] -= hiddenUs;
  return static_cast<sim::Lane>(llvm::max_element(times) - times.begin());
}

std::vector<Group> Function::getGroups() const {
  std::vector<Group> groups;
  std::map<std::tuple<llvm::StringRef, std::string, double>, size_t> positions;
  for (auto [index, kernel] : llvm::enumerate(kernels)) {
    // A product is the same whatever views lead to it.
    bool isProduct = kernel.timing.macs > 0;
    std::string work =
        llvm::join_items(';', kernel.kind, kernel.shapes, kernel.types,
                         isProduct ? "" : llvm::join(kernel.ops, " "),
                         kernel.collective ? kernel.collective->algorithm : "");
    auto [position, isNew] = positions.try_emplace(
        {getStem(kernel.name), work, kernel.timing.macs}, groups.size());
    if (isNew)
      groups.push_back({getStem(kernel.name).str()});
    Group &group = groups[position->second];
    group.kernels.push_back(index);
    group.count += kernel.count;
    group.us += kernel.getTotalUs();
    group.rooflineUs += kernel.rooflineUs * kernel.count;
  }
  llvm::stable_sort(groups,
                    [](const Group &a, const Group &b) { return a.us > b.us; });
  return groups;
}

double Function::getShare(double us) const {
  return us > 0 ? us / (getPipelineUs() + hiddenUs) : 0;
}

std::optional<double> Function::getTypicalError() const {
  double us = 0, errorUs = 0;
  for (const Kernel &kernel : kernels) {
    us += kernel.typicalError ? kernel.getTotalUs() : 0;
    errorUs += kernel.typicalError.value_or(0) * kernel.getTotalUs();
  }
  return us > 0 ? std::optional(errorUs / us) : std::nullopt;
}

double Function::getUnvalidatedShare() const {
  double us = 0;
  for (const Kernel &kernel : kernels)
    us += isChipValidated && kernel.typicalError ? 0 : kernel.getTotalUs();
  return getShare(us);
}

} // namespace mlir::ascend::report
