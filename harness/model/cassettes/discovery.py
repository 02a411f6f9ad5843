"""Find the cassettes in a folder, as it is now or as it was at a git revision."""

import re
import subprocess
from io import BytesIO
from os import fsdecode
from pathlib import Path

from harness.base.errors import UsageError

_SUFFIXES = (".yaml", ".yml", ".json", ".gz")
_LIST_OF_REQUESTS = re.compile(
    rb"""(?m)^(?:\xef\xbb\xbf)?(?:interactions|requests|harness_format):|"interactions"\s*:"""
)
_PLAIN_FILE = b"100"
"""How git's mode begins for what is neither a link nor a submodule."""


def cassettes_under(path: Path) -> list[Path]:
    """The file itself, or the files in the folder, at any depth, that look like cassettes."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UsageError(f"{path}: there is no such file or folder")
    return [file for file in sorted(path.rglob("*")) if file.suffix in _SUFFIXES and _may_be_cassette(file)]


def looks_like_cassette(name: str, data: bytes) -> bool:
    return name.endswith(_SUFFIXES) and (name.endswith(".gz") or bool(_LIST_OF_REQUESTS.search(data)))


def _may_be_cassette(path: Path) -> bool:
    try:
        return path.is_file() and looks_like_cassette(path.name, path.read_bytes())
    except OSError:
        return True  # so that it is reported as not read


def files_at(revision: str, path: Path) -> dict[Path, bytes]:
    """The file, or those in the folder that are named as cassettes are. The path need not exist any longer."""
    whole = path.resolve()
    folder = next(each for each in (whole, *whole.parents) if each.is_dir())
    try:
        commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except UsageError as error:
        raise UsageError(f"{revision}: there is no such file, folder or git revision ({error})") from None
    blobs = {}
    for line in _git(folder, "ls-tree", "-r", "-z", commit, "--", str(whole.relative_to(folder))).split(b"\0")[:-1]:
        description, _, name = line.partition(b"\t")
        file = folder / fsdecode(name)
        if description.startswith(_PLAIN_FILE) and (file == whole or file.suffix in _SUFFIXES):
            blobs[path / file.relative_to(whole)] = description.split()[2]
    output = BytesIO(_git(folder, "cat-file", "--batch", given=b"".join(blob + b"\n" for blob in blobs.values())))
    return {file: _next_blob(output, f"{revision}:{file}") for file in blobs}


def _next_blob(output: BytesIO, source: str) -> bytes:
    size = output.readline().split()[-1]
    if not size.isdigit():
        raise UsageError(f"{source}: this clone lacks its content; fetch it")
    return output.read(int(size) + 1)[:-1]


def _git(folder: Path, *words: str, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *words], cwd=folder, input=given, capture_output=True, check=False
        )
    except OSError as error:
        raise UsageError(f"git could not be run: {error.strerror}") from None
    if done.returncode:
        raise UsageError("git: " + done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout
