#!/usr/bin/env bash
# cuda_setup_test.sh SOURCE_FOLDER NVCC HOST_COMPILER: configures with CMake's variables for CUDA in
# the environment, and reads the command that would compile a kernel.
set -euo pipefail
nvcc=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CUDAARCHS CUDACXX CUDAFLAGS CUDAHOSTCXX
cd "$work"

touch kernel.cu
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(setup LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CONVSCOPE_CUDA ON)
include("$1/cmake/cuda.cmake")
add_library(kernel OBJECT kernel.cu)
END

# expect FOLDER TEXT
expect() {
    grep -qF -- "$2" "$1/compile_commands.json" || {
        echo "no '$2' in $(cat "$1/compile_commands.json")"
        exit 1
    }
}

CUDACXX="env $nvcc" cmake -B usual
expect usual 'code=[sm_75]'
if "$nvcc" --list-gpu-code | grep -x sm_120; then expect usual 'code=[sm_120]'; fi

mkdir bin
printf '#!/bin/sh\necho 8.6\necho 8.6\n' >bin/nvidia-smi
chmod +x bin/nvidia-smi
PATH=$work/bin:$PATH CUDACXX=$nvcc cmake -B native -DCONVSCOPE_NATIVE=ON
expect native 'code=[sm_86]'
if grep -F -e sm_75 -e sm_90 native/compile_commands.json; then exit 1; fi

ln -s "$3" host++
cat >choosy <<END
#!/bin/sh
# Compiles only with the argument and the host compiler that were chosen.
case " \$* " in *" -c "*) echo "\$*" | grep -e -DCHOSEN | grep -q host++ || exit 1 ;; esac
exec "$nvcc" "\$@"
END
chmod +x choosy
CUDAARCHS=86-real CUDACXX="$work/choosy -DCHOSEN" CUDAHOSTCXX=$work/host++ cmake -B chosen
cmake -B chosen
for text in "$work/choosy" -DCHOSEN "$work/host++" 'code=[sm_86]'; do expect chosen "$text"; done
if grep -F sm_75 chosen/compile_commands.json; then exit 1; fi
