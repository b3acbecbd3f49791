"""Fail if source files of a crate import each other in a cycle.

A name that is imported through a re-export counts as coming from the file that defines it. A module and the
modules below it may use each other freely, so those imports are left out.

Usage: python scripts/check_imports.py [CRATE_DIRECTORY ...]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A path within a crate, such as ("container", "chunk", "Chunk"). The crate's root is ().
RustPath = tuple[str, ...]

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|\bb?r(#*)".*?"\1|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'""", re.DOTALL)
UNIT_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\buse\s+([\w{][^;]*);")
INLINE_PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def expand_use(tree: str) -> Iterator[tuple[str, RustPath]]:
    """Yield the name and the path of each import: `a::{b, c as d}` gives b for a::b and d for a::c."""
    prefixes: list[RustPath] = [()]
    for text, delimiter in re.findall(r"([^{},]*)([{},]|$)", tree):
        spelled, _, alias = text.partition(" as ")
        path = prefixes[-1] + tuple(word for word in re.findall(r"[\w*]+", spelled) if word != "self")
        if delimiter == "{":
            prefixes.append(path)
        elif spelled.strip():
            yield alias.strip() or path[-1], path
        if delimiter == "}":
            prefixes.pop()


class Crate:
    """The files of one crate, and what each imports."""

    def __init__(self, source: Path) -> None:
        self.files: dict[RustPath, Path] = {}
        self.names: dict[RustPath, dict[str, RustPath]] = {}
        self.paths: dict[RustPath, set[RustPath]] = {}
        for file in sorted(source.rglob("*.rs")):
            if file.name == "main.rs":
                continue
            module = file.relative_to(source).with_suffix("").parts
            module = module[:-1] if module[-1] in ("mod", "lib") else module
            code = UNIT_TESTS.sub("", COMMENT_OR_LITERAL.sub("", file.read_text(encoding="utf-8")))
            imports = [found for tree in USE.findall(code) for found in expand_use(tree)]
            inline = {tuple(path.split("::")) for path in INLINE_PATH.findall(USE.sub("", code))}
            self.files[module] = file
            self.names[module] = dict(imports)
            self.paths[module] = inline | {path for _, path in imports}

    def definer(self, module: RustPath, path: RustPath) -> RustPath:
        """Return the module that defines `path`, as written in `module`. Other crates' names give `module`."""
        if not path:
            return module
        first, rest = path[0], path[1:]
        if first in ("crate", "super"):
            return self.definer(module[:-1] if first == "super" else (), rest)
        if (*module, first) in self.files:
            return self.definer((*module, first), rest)
        imported = self.names[module].get(first)
        # In `use roaring::roaring`, the first word is another crate and not the import itself.
        if imported and imported[0] != first:
            return self.definer(module, imported + rest)
        return module

    def imports(self, module: RustPath) -> dict[RustPath, list[str]]:
        """Return the names that `module` takes from each module that is neither above nor below it."""
        found: dict[RustPath, list[str]] = {}
        for path in sorted(self.paths[module]):
            other = self.definer(module, path)
            depth = min(len(module), len(other))
            if module[:depth] != other[:depth]:
                found.setdefault(other, []).append(path[-1])
        return found

    def imports_in_cycles(self) -> Iterator[str]:
        """Describe each import from which the importing file can be reached again."""
        graph = {module: self.imports(module) for module in self.files}
        for module, imports in graph.items():
            for other, names in imports.items():
                reached, pending = {other}, [other]
                while pending:
                    new = graph[pending.pop()].keys() - reached
                    reached |= new
                    pending.extend(new)
                if module in reached:
                    yield f"{self.files[module]} uses {', '.join(names)} of {'::'.join(other)}"


def main() -> None:
    """Check the crates that are named, or else all of them."""
    directories = [Path(name) for name in sys.argv[1:]] or sorted((Path(__file__).parent.parent / "crates").iterdir())
    found = [line for directory in directories for line in Crate(directory / "src").imports_in_cycles()]
    if found:
        sys.exit("\n".join([*found, "These imports form cycles. Move what the files share into a file of its own."]))


if __name__ == "__main__":
    main()
