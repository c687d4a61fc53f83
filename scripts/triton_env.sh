# shellcheck shell=bash
# Installs Huawei's Triton and its compiler, for the tests of ascend_mlir.triton.
# Source it after toolchain.sh, which gives it $cache and `die`.

# Sets $triton_packages to a folder for PYTHONPATH. Call it after find_python_packages, whose Python it is for.
find_triton() {
  local packages=(triton-ascend==3.2.0 ascendnpu-ir==1.2.0 pybind11==3.1.0) wanted
  wanted="$(python3 --version) ${packages[*]}"
  triton_packages=${cache:?}/triton
  [[ $(cat "$triton_packages/wanted" 2>/dev/null) == "$wanted" ]] && return
  if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    echo "dev: triton-ascend needs Python 3.10 or 3.11, so ascend_mlir.triton will not be tested" >&2
    return
  fi

  echo "dev: installing triton-ascend and ascendnpu-ir into $triton_packages (700 MB)" >&2
  rm -rf "$triton_packages"
  pip install -q --disable-pip-version-check --no-deps --only-binary :all: --target "$triton_packages" \
    "${packages[@]}" >&2 || die "could not install ${packages[*]} from PyPI into $triton_packages"
  echo "$wanted" >"$triton_packages/wanted"
}
