# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts.

test_packages=(desktop-file-utils ffmpeg fonts-wqy-microhei libcpp-httplib-dev libgmock-dev
    libgtest-dev libonnx-testdata libx11-dev poppler-utils python3-dev python3-venv xauth xdotool xvfb)
sanitizer_packages=(clang-22 libclang-rt-22-dev libomp-22-dev llvm-22 "${test_packages[@]}")
sanitizer_options=(-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -Wno-deprecated-declarations -Wno-pass-failed"
    -DCONVSCOPE_CUDA=OFF -DCONVSCOPE_TESTS=ON)

say() { printf 'convscope: %s\n' "$*" >&2; }

# say_how_long MINUTES_ON_ONE_CORE
say_how_long() {
    local cores
    cores=$(nproc)
    say "the first build takes about $((($1 + cores - 1) / cores)) min on $cores cores, once the packages are installed"
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "there is no sudo; run this as root, then try again: $*"
        exit 3
    fi
}

# Installs those of the given Debian packages that are missing.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        say "this system has no apt, so nothing is installed; on Debian these would be: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "installing ${missing[*]}"
    # One unreachable third-party source should not stop the rest.
    as_root apt-get update -q >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -q -y --no-install-recommends "${missing[@]}" >&2
}

# venv_with NAME REQUIREMENTS...: prints the interpreter of a cached environment that has them.
venv_with() {
    local venv=${XDG_CACHE_HOME:-$HOME/.cache}/convscope-dev/venv-$1 wanted file options=()
    wanted=$(cat "${@:2}")
    if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
        for file in "${@:2}"; do options+=(-r "$file"); done
        install_missing python3-venv
        /usr/bin/python3 -m venv "$venv" >&2 && "$venv/bin/pip" install -q "${options[@]}" >&2 || return
        printf '%s\n' "$wanted" >"$venv/installed"
    fi
    echo "$venv/bin/python"
}
