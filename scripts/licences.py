"""Prints the licences of the crates that a build holds, each text once. The arguments choose the build, as for cargo."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The names that end the pattern are those of the licences of egui's fonts.
LICENCE_FILE: re.Pattern[str] = re.compile(
    r"(?i)(.*(licen[cs]e|copying|copyright|notice).*(?<!\.rs)|([OU]FL|Hack-.*)\.txt)"
)
SOURCE_SUFFIXES: tuple[str, ...] = (".c", ".cpp", ".h", ".asm")
COMMENT: re.Pattern[str] = re.compile(r"/\*.*?\*/|(?:^;[^\n]*\n)+", re.DOTALL | re.MULTILINE)
GRANT: re.Pattern[str] = re.compile(r"Redistribution and use|Permission is hereby|Permission to use")


def stdout_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates(build: list[str]) -> Iterator[dict[str, Any]]:
    tree: str = stdout_of("cargo", "tree", "--locked", "--edges", "normal,no-proc-macro", "--prefix", "none", *build)
    linked: set[tuple[str, str]] = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    platform: str = "--filter-platform=" + stdout_of("rustc", "--print", "host-tuple").strip()
    metadata: str = stdout_of("cargo", "metadata", "--locked", "--format-version=1", "--all-features", platform)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in linked:
            yield crate


def texts_in(folder: Path) -> Iterator[str]:
    """C that a crate vendors can state its own terms in a comment, as parts of libvmaf do."""
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        if LICENCE_FILE.fullmatch(path.name):
            yield path.read_text(errors="replace")
        elif path.suffix in SOURCE_SUFFIXES:
            yield from filter(GRANT.search, COMMENT.findall(path.read_text(errors="replace")))


def main() -> None:
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    print("This build of lumaplay holds Rust's standard library (MIT OR Apache-2.0) and these crates.\n")
    for crate in linked_crates(sys.argv[1:]):
        print(f"{crate['name']} {crate['version']}: {crate['license']}. {', '.join(crate['authors'])}".rstrip())
        for text in texts_in(Path(crate["manifest_path"]).parent):
            holders[text.strip()][crate["name"]] = None
    for text, names in holders.items():
        print(f"\n{'=' * 80}\nFrom {', '.join(names)}:\n\n{text}")


if __name__ == "__main__":
    main()
