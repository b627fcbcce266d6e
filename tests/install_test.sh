#!/usr/bin/env bash
# install_test.sh BUILD SOURCE: installs, moves the result, and uses it as a stranger would.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset CONVSCOPE_ASSETS

cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved é"
mv first "$prefix"
# The report names each reference, which must be the installed one.
"$prefix/bin/convscope" --verify --device cpu --json | grep -cF "$prefix/share/convscope/references"
xvfb-run -a "$prefix/bin/convscope" --device cpu --model lenet5 --screenshot window.png
desktop-file-validate "$prefix/share/applications/convscope.desktop"
zcat "$prefix/share/man/man1/convscope.1.gz" | grep -c 'junit'

cmake -S "$2/examples/predict" -B example -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build example
example/predict lenet5 "$prefix/share/convscope/samples/digits/3.png" | grep '^3 has 0\.9\|^3 has 1'
(example/predict lenet5 absent.png 2>&1 || true) | grep 'absent.png: no such file'
