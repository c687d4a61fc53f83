# shellcheck shell=bash
# Installs a CPU build of PyTorch with torch-mlir, for the tests of ascend_mlir.torch.
# Source it after toolchain.sh, which gives it $cache and `die`.

# Sets $torch_python to a Python that has PyTorch, torch-mlir, the model libraries and pytest.
# PyTorch comes from conda-forge, because its Linux wheels on PyPI need gigabytes of CUDA libraries.
find_torch() {
  local prefix=${cache:?}/torch manager
  local from_conda=(python=3.11 pip pytorch-cpu=2.13.0 'torchvision=0.28.0=cpu*' numpy=2.4.6)
  local from_pypi=(torch-mlir==20261001 onnx==1.24.0 transformers==5.27.1 pandas==3.1.2 pytest==9.2.0)
  local wanted="${from_conda[*]} ${from_pypi[*]}"
  torch_python=$prefix/bin/python
  [[ -x $torch_python && $(cat "$prefix/wanted" 2>/dev/null) == "$wanted" ]] && return

  manager=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "the PyTorch tests need micromamba, mamba or conda on PATH, with access to conda-forge"
  echo "dev: installing PyTorch and torch-mlir into $prefix (2.4 GB)" >&2
  rm -rf "$prefix"
  "$manager" create -y -q -p "$prefix" --override-channels -c conda-forge "${from_conda[@]}" >&2 ||
    die "could not install ${from_conda[*]} from conda-forge into $prefix"
  "$torch_python" -m pip install -q --disable-pip-version-check --root-user-action=ignore "${from_pypi[@]}" >&2 ||
    die "could not install ${from_pypi[*]} from PyPI into $prefix"
  echo "$wanted" >"$prefix/wanted"
}
