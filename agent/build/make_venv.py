"""Usage: make_venv.py PREFIX

Makes PREFIX a virtual environment that also sees the packages of the Python that runs this, be it
a virtual environment itself. Prints the folders of those packages, one a line.
"""

import os
import site
import sys
import venv
from pathlib import Path

# Not pip's own script, which names its interpreter by a path that a copied prefix would keep.
PIP = '#!/bin/sh\nexec "${0%/*}/python3" -m pip "$@"\n'


def make(prefix: Path, base_dirs: "list[str]") -> None:
    version = "{}.{}".format(*sys.version_info)
    venv.create(prefix, system_site_packages=sys.prefix == sys.base_prefix, symlinks=True)
    for name in ("pip", "pip3", "pip" + version):
        (prefix / "bin" / name).write_text(PIP)
        (prefix / "bin" / name).chmod(0o755)

    # conda-forge's Triton looks for cuda.h below sys.prefix.
    if Path(sys.prefix, "targets").is_dir():
        (prefix / "targets").symlink_to(Path(sys.prefix, "targets"))

    packages = next(prefix.glob("lib/*/site-packages"))
    # Such files are read in order of name, and the side's editable installs must come first.
    (packages / "~base.pth").write_text(
        "".join(f"import site; site.addsitedir({folder!a})\n" for folder in base_dirs)
    )
    (prefix / "site-packages").symlink_to(packages.relative_to(prefix))


if __name__ == "__main__":
    folders = [folder for folder in site.getsitepackages() if os.path.isdir(folder)]
    make(Path(sys.argv[1]), folders)
    print("\n".join(folders))
