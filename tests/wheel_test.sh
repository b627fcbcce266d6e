#!/usr/bin/env bash
# wheel_test.sh WHEEL: tries it in a minimal Debian root, first with Python alone, and then with the
# optional libraries. The wheel must be for the system's Python. Run it as root.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# The mounts end with the command.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount --bind /dev "$0/dev" &&
        exec env -i HOME=/root PATH=/venv/bin:/usr/sbin:/usr/bin /usr/sbin/chroot "$0" "$@"' "$root" "$@"
}

refuses() {
    local words=$1 said
    said=$(inside "${@:2}" 2>&1) && { echo "this did not fail: ${*:2}"; exit 1; }
    grep -F "$words" <<<"$said" || { echo "$said"; exit 1; }
}

# Each bundled library is in the notice, which gives its licence.
for library in $(/usr/bin/python3 -m zipfile -l "$1" | grep -o '/lib[^/ ]*\.so' | sed 's/^.//; s/[-.].*//'); do
    grep -qF "\`$library\`" "$source/packaging/NOTICE.md" || { echo "$library is not in NOTICE.md"; exit 1; }
done

# shellcheck source=/dev/null
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" | sed -n 1p)
debootstrap --variant=minbase --include=python3-venv "$suite" "$root" "$mirror" >/dev/null
mkdir "$root/files"
cp "$1" "$source"/tests/data/pictures/{photo.heic,turned.webp,turned.tiff} "$root/files"
/usr/bin/python3 -m venv "$root/tmp/outer"
"$root/tmp/outer/bin/pip" download -q --dest "$root/files" numpy
inside python3 -m venv /venv
inside pip install -q --no-index --find-links /files convscope

inside convscope --verify | grep -c passed
inside python -c '
import convscope, importlib.resources
photo = importlib.resources.files("convscope") / "assets/samples/photos/coffee.jpg"
assert convscope.load("zfnet").run(photo).top(1)[0].label == "espresso"'
refuses "WebP needs ImageMagick" convscope --predict /files/turned.webp
refuses "HEIC needs libheif" convscope --predict /files/photo.heic
refuses "TIFF needs libtiff" convscope --predict /files/turned.tiff
inside convscope --figure /tmp/methods.svg --methods gradcam
refuses "install libcairo2" convscope --figure /tmp/methods.pdf --methods gradcam
refuses "there is no display" convscope
refuses "install libegl1" convscope --python-host notebook

magick=$(apt-cache pkgnames libmagickcore- | grep -Ex 'libmagickcore-[67]\.q16-[0-9]+(t64)?' | sort -V | tail -n 1)
mkdir -p "$root/debs/partial"
apt-get install -qy --download-only --no-install-recommends -o Dir::Cache::archives="$root/debs" \
    -o Dir::State::status="$root/var/lib/dpkg/status" -o Dir::Cache::pkgcache= \
    "$magick" libcairo2 libegl1 libgl1 libgl1-mesa-dri xauth xvfb >/dev/null
inside sh -c 'DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends /debs/*.deb' >/dev/null
inside convscope --predict /files/{photo.heic,turned.webp,turned.tiff} --json | grep -c '"top"' | grep -x 3
inside convscope --figure /tmp/maps.pdf
inside xvfb-run -a convscope --screenshot /tmp/window.png
echo '{"type": "show", "model": "lenet5"}' | inside convscope --python-host notebook | grep -ac '"ready"'
echo "The wheel works in a minimal root."
