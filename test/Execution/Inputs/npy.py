"""Writes and prints .npy files without NumPy.

npy.py write FILE TYPE SHAPE VALUE... [--fortran] [--version N]
npy.py print FILE
"""

import argparse
import ast
import struct
from pathlib import Path

MAGIC = b"\x93NUMPY"
CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i4": "i", "i8": "q", "u1": "B", "b1": "?"}


def get_format(descr):
    return (">" if descr[0] == ">" else "<") + CODES[descr[1:]]


def write(args):
    shape = tuple(int(size) for size in args.shape.split("x") if size)
    header = f"{ {'descr': args.type, 'fortran_order': args.fortran, 'shape': shape} }\n".encode()
    length = struct.pack("<H" if args.version == 1 else "<I", len(header))
    parse = float if args.type[1] == "f" else int
    data = b"".join(struct.pack(get_format(args.type), parse(value)) for value in args.values)
    args.file.write_bytes(MAGIC + bytes([args.version, 0]) + length + header + data)


def show(args):
    contents = args.file.read_bytes()
    start = 10 + int.from_bytes(contents[8:10], "little")
    assert contents.startswith(MAGIC + b"\1\0") and start % 64 == 0
    header = ast.literal_eval(contents[10:start].decode())
    assert not header["fortran_order"]
    values = struct.iter_unpack(get_format(header["descr"]), contents[start:])
    print(header["descr"], header["shape"], *(value for (value,) in values))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["write", "print"])
    parser.add_argument("file", type=Path)
    parser.add_argument("type", nargs="?")
    parser.add_argument("shape", nargs="?")
    parser.add_argument("values", nargs="*")
    parser.add_argument("--fortran", action="store_true")
    parser.add_argument("--version", type=int, default=1)
    args = parser.parse_args()
    (write if args.command == "write" else show)(args)


main()
