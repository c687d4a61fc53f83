"""Checks Finalists remarks: finalists.py IR BEST_REMARKS VENDOR_REMARKS EXHAUSTIVE_REMARKS"""

import re
import sys
from pathlib import Path


def read_tiling(text):
    return {key: int(value) for key, value in re.findall(r"(\w+)(?::| = )(\d+)", text)}


def read_remarks(path):
    """For each kernel, the number of tilings simulated, and the times and tilings listed."""
    remarks = re.findall(r'Finalists.*"(\w+), of (\d+) simulated: (.*)"', Path(path).read_text())
    entry = r"([\d.]+) us, bound by [A-Z_0-9]+, at ([^;]+)"
    return {
        name: (int(count), [(float(us), read_tiling(at)) for us, at in re.findall(entry, listed)])
        for name, count, listed in remarks
    }


def main():
    kernels = re.findall(r'ascend.kernel "(\w+)".* tiling {(.*?)}', Path(sys.argv[1]).read_text())
    best, vendor, exhaustive = map(read_remarks, sys.argv[2:])
    assert len(best) >= 6 and best.keys() == vendor.keys() == exhaustive.keys(), best
    for name, (count, listed) in best.items():
        times = [us for us, _ in listed]
        assert len(listed) == min(count, 8) and times == sorted(times), (name, listed)
        assert listed[0][1] == read_tiling(dict(kernels)[name]), (name, listed)
        assert vendor[name][0] == 1 and count <= exhaustive[name][0], name
        assert times[0] <= vendor[name][1][0][0], (name, listed, vendor[name])
        assert exhaustive[name][1][0][0] <= times[0], (name, listed, exhaustive[name])


main()
