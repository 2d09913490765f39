"""Check with cargo-semver-checks that nothing public has been broken since the last release.

    cargo install --locked cargo-semver-checks
    python3 scripts/check_names.py [REVISION]

That tool reads rustdoc's JSON for one crate, and does not see an item that is re-exported from
another. So this joins the JSON of the workspace's crates as if they were one, on both sides. A
re-exported item is then checked in full, under the path by which users import it.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

RELEASE = "c24c31c"
STABLE = ["tracegate", "tracegate-operators"]
ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()

# JSON is an unstable output. Allowing it for rustdoc alone keeps Cargo from rebuilding the dependencies.
RUSTDOC = '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n'
FLAGS = (
    "-Z unstable-options --output-format=json --cap-lints=allow"
    " --document-private-items --document-hidden-items"
)

Json = dict[str, Any]


def features(workspace: Path) -> dict[str, set[str]]:
    """The features of each package."""
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=workspace))["packages"]
    return {package["name"]: set(package["features"]) for package in packages}


def document(workspace: Path, rustdoc: Path) -> dict[str, Json]:
    """Rustdoc's JSON for each crate."""
    packages = features(workspace)
    # With an example, the dependencies have the features that `cargo check --all-targets` gave them.
    command = ["cargo", "doc", "--workspace", "--lib", "--example=own_dataflow"]
    command += ["--no-deps", "--locked", "--features=testing"]
    if workspace != ROOT:
        # The two sides share their dependencies. Another profile keeps their own crates apart.
        command += [f"--config=profile.dev.package.{name}.codegen-units=255" for name in packages]
    files = {crate: TARGET / "doc" / f"{crate}.json" for crate in map(crate_name, packages)}
    for file in files.values():
        file.unlink(missing_ok=True)
    settings = {"CARGO_TARGET_DIR": str(TARGET), "RUSTDOC": str(rustdoc), "RUSTDOCFLAGS": FLAGS}
    subprocess.run(command, cwd=workspace, env=os.environ | settings, check=True)
    return {crate: json.loads(file.read_bytes()) for crate, file in files.items()}


def crate_name(package: str) -> str:
    return package.replace("-", "_")


def renumbered(value: Any, number: Callable[[int], int]) -> Any:
    """Part of an item with new ids. An id is an integer in a list, or under the key `id`."""
    if isinstance(value, list):
        return [number(it) if type(it) is int else renumbered(it, number) for it in value]
    if isinstance(value, dict):
        return {
            key: number(it) if key == "id" and it is not None else renumbered(it, number)
            for key, it in value.items()
        }
    return value


class Workspace:
    """The items of several crates under one numbering, in which they all belong to crate 0."""

    def __init__(self, crates: dict[str, Json]) -> None:
        self.crates = crates
        self.numbers: dict[Hashable, int] = {}
        self.defined = {
            (*summary["path"], summary["kind"]): (crate, int(item))
            for crate, doc in crates.items()
            for item, summary in doc["paths"].items()
            if summary["crate_id"] == 0
        }
        self.index: dict[int, Json] = {}
        self.paths: dict[int, Json] = {}
        self.foreign: dict[str, tuple[int, Json]] = {}
        for crate in crates:
            self.add(crate)

    def number(self, crate: str, item: int) -> int:
        key: Hashable = (crate, item)
        summary = self.crates[crate]["paths"].get(str(item))
        if summary and summary["crate_id"] != 0:
            key = self.defined.get((*summary["path"], summary["kind"]), key)
        return self.numbers.setdefault(key, len(self.numbers))

    def crate_number(self, crate: str, crate_id: int) -> int:
        other = self.crates[crate]["external_crates"].get(str(crate_id))
        if other is None or other["name"] in self.crates:
            return 0
        return self.foreign.setdefault(other["name"], (len(self.foreign) + 1, other))[0]

    def add(self, crate: str) -> None:
        def number(item: int) -> int:
            return self.number(crate, item)

        for joined, entries in ((self.index, "index"), (self.paths, "paths")):
            for item, entry in self.crates[crate][entries].items():
                crate_id = self.crate_number(crate, entry["crate_id"])
                if crate_id == 0 and entry["crate_id"] != 0 and entries == "index":
                    continue  # A copy of an item that its own crate gives.
                entry = entry | {"crate_id": crate_id}
                if entries == "index":
                    inner = renumbered(entry["inner"], number)
                    entry |= {"id": number(entry["id"]), "inner": inner, "links": {}}
                joined[number(int(item))] = entry

    def as_crate(self, crate: str) -> Json:
        """The JSON of one crate that holds them all."""
        for entry in self.index.values():
            target = entry["inner"].get("use", {}).get("id")
            if self.paths.get(target, {}).get("crate_id") == 0 and target not in self.index:
                sys.exit(f"cannot follow the re-export of {entry['inner']['use']['source']}")
        doc = self.crates[crate]
        return doc | {
            "root": self.number(crate, doc["root"]),
            "index": self.index,
            "paths": self.paths,
            "external_crates": dict(self.foreign.values()),
        }


def main(revision: str) -> int:
    if subprocess.run(["cargo", "semver-checks", "--version"]).returncode:
        sys.exit("install the tool first: cargo install --locked cargo-semver-checks")
    output = TARGET / "names"
    output.mkdir(parents=True, exist_ok=True)
    rustdoc = output / "rustdoc"
    rustdoc.write_text(RUSTDOC)
    rustdoc.chmod(0o755)

    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        had, has = features(Path(released)), features(ROOT)
        sides = {"baseline": document(Path(released), rustdoc), "current": document(ROOT, rustdoc)}
    workspaces = {side: Workspace(crates) for side, crates in sides.items()}

    failed = False
    for package in STABLE:
        print(f"{package}, against {revision}:", flush=True)
        for feature in sorted(had[package] - has[package]):
            print(f"the feature `{feature}` is gone")
            failed = True
        command = ["cargo", "semver-checks", "--release-type=minor"]
        for side, workspace in workspaces.items():
            file = output / f"{package}-{side}.json"
            file.write_text(json.dumps(workspace.as_crate(crate_name(package))))
            command.append(f"--{side}-rustdoc={file}")
        failed |= subprocess.run(command).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else RELEASE))
