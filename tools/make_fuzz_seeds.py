"""Fills a folder for each of the fuzzer's readers with small valid files. Needs no packages."""

import argparse
import gzip
import io
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")
LARGEST = 8192
GRAPH_FIELD = 7
INITIALIZER_FIELD = 5


def protobuf_field(number: int, content: bytes) -> bytes:
    header = bytearray([number << 3 | 2])
    length = len(content)
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + content


def models() -> Iterator[bytes]:
    """ONNX's node tests, with their later inputs as initializers. Protobuf merges what follows."""
    for case in sorted(NODE_TESTS.iterdir()):
        later = sorted(case.glob("test_data_set_0/input_*.pb"))[1:]
        stored = b"".join(protobuf_field(INITIALIZER_FIELD, file.read_bytes()) for file in later)
        yield (case / "model.onnx").read_bytes() + protobuf_field(GRAPH_FIELD, stored)


def npy(kind: str, order: bool, shape: tuple[int, ...], size: int) -> bytes:
    header = repr({"descr": kind, "fortran_order": order, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(size)


def archive(arrays: list[bytes], compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as out:
        for index, array in enumerate(arrays):
            out.writestr(f"{index}.npy", array)
    return buffer.getvalue()


def files(folder: Path, *patterns: str) -> list[bytes]:
    return [file.read_bytes() for pattern in patterns for file in sorted(folder.glob(pattern))]


def seeds() -> dict[str, list[bytes]]:
    arrays = [npy("<f4", False, (2, 3), 24), npy(">i8", True, (2, 1), 16), npy("<f2", False, (), 2)]
    idx = struct.pack(">4I", 0x803, 2, 2, 2) + bytes(8)
    texts = [
        "0,128\r\n255 1e1\n",
        'path,label\n"a, b.png",cat\n',
        "n01440764 tench, Tinca\n1: 'goldfish',\n",
        '{"id2label": {"0": "a", "1": "b"}}',
        '{"0": ["n01", "a"]}',
        '{"format": 2, "labels": ["a"], "class_ids": ["b"], "output": "logits", "preprocessing": '
        '{"preset": "caffe", "fit": "crop", "size": "8x8", "mean": [1, 2, 3], "order": "bgr"}}',
        '{"format": 1, "task": "or", "bytes": [1, 2, 3, 4, 5, 6, 7, 8], "floats": [0, 1]}',
    ]
    view = (
        b'{"format": 1, "views": [{"model": "a.onnx", "card": {"format": 2}, "photos": ["b"], '
        b'"changes": [{"layer": "c", "channel": 1, "factor": 2}], "cover": [1, 2, 3], '
        b'"drawing": [{"erases": true, "points": [[1, 2], [300, -4]]}], "magnification": 2}]}'
    )
    return {
        "onnx": list(models()),
        "npy": arrays,
        "npz": [archive(arrays, way) for way in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)],
        "idx": [idx, gzip.compress(idx, mtime=0)],
        "exif": files(DATA, "orientation-6.*", "small.*", "pictures/turned.*", "ramp-16.*"),
        "text": [text.encode(coding) for text in texts for coding in ("utf-8", "utf-16")],
        "view": [view, *files(ROOT / "assets" / "tours", "*")],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for reader, contents in seeds().items():
        (folder / reader).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(contents):
            if len(content) <= LARGEST:
                (folder / reader / f"seed-{index}").write_bytes(content)


if __name__ == "__main__":
    main()
