"""The `convscope` command."""

import os
import sys
from typing import NoReturn

from ._process import PROGRAM


def main() -> NoReturn:
    """Replaces this process with the desktop program."""
    os.execv(PROGRAM, ["convscope", *sys.argv[1:]])


if __name__ == "__main__":
    main()
