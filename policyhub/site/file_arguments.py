"""The files that `policyhub import` is given, with those in its folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from annotation.corpus.readers.archives import MAX_MEMBERS, is_litter
from annotation.exchange.intake import Incoming
from policyhub.core.errors import Refusal
from policyhub.site.arguments import NAME


def listed(arguments: Iterable[Path]) -> list[tuple[str, Path]]:
    """Each file with its name, which starts at the folder that was given."""
    files = []
    for argument in arguments:
        files += _in_folder(argument) if argument.is_dir() else [(argument.name, argument)]
    return [(NAME.convert(name, None, None), path) for name, path in files]


def opened(files: Iterable[tuple[str, Path]]) -> Iterator[Incoming]:
    for name, path in files:
        with path.open("rb") as stream:
            file = Incoming(stream, name)
            file.size = path.stat().st_size
            yield file


def _in_folder(folder: Path) -> list[tuple[str, Path]]:
    found: dict[str, Path] = {}
    for path in folder.rglob("*"):
        if path.is_file() and not is_litter(inner := path.relative_to(folder).as_posix()):
            found[inner] = path
        if len(found) > MAX_MEMBERS:
            raise Refusal(
                f"{folder} has more than {MAX_MEMBERS} files, which is the limit. Import it in parts."
            )
    if not found:
        raise Refusal(f"There is no file in {folder}.")
    outer = folder.resolve().name
    return [(f"{outer}/{inner}", found[inner]) for inner in sorted(found) if not is_litter(inner, found)]


def name_or_folder(model: str) -> str:
    """A pretrained model's name as it is, and a folder by its full path."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if model and (folder.is_dir() or model.startswith((".", "~"))) else model
