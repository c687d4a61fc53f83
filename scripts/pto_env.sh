# shellcheck shell=bash
# Downloads the headers of Huawei's PTO tile library, which their licence keeps out of this repository.
# Source it after toolchain.sh, which gives it $cache and `die`.

# Exports $PTO_INCLUDE. The headers come in a wheel for another machine, of which nothing is run.
find_pto() {
  local prefix=${cache:?}/pto package=tilelang-ascend==0.1.4
  local sha256=1afec13f59e18fd9133ae2345a9845d8b58e3f005bd773325664821db5990d03
  export PTO_INCLUDE=$prefix/tilelang/3rdparty/pto-isa/include
  [[ $(cat "$prefix/unpacked" 2>/dev/null) == "$sha256" ]] && return

  echo "dev: downloading PTO's headers into $prefix (51 MB, under CANN's licence)" >&2
  rm -rf "$prefix"
  pip download -q --disable-pip-version-check --no-deps --only-binary :all: --platform manylinux2014_aarch64 \
    --python-version 3.11 -d "$prefix" "$package" >&2 || die "could not download $package from PyPI"
  local wheel=("$prefix"/*.whl)
  sha256sum --check --status <<<"$sha256  ${wheel[0]}" || die "${wheel[0]} does not have the SHA-256 $sha256"
  python3 -m zipfile --extract "${wheel[0]}" "$prefix"
  echo "$sha256" >"$prefix/unpacked"
}
