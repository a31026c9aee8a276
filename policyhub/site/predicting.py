"""`policyhub predict`, which needs no home and no database."""

import io
import json
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from modeling.learners import arrays, errors
from modeling.learners.bundle import Bundle
from policyhub.core.errors import Refusal

TEXTS_AT_ONCE = 2000


def predict(folder: Path, texts: Sequence[str], embeddings: str, as_json: bool) -> None:
    if not folder.is_dir():
        raise Refusal(f"Unpack {folder.name} first, and give the folder.")
    lines = iter(texts or (line.rstrip("\r\n") for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")))
    try:
        bundle = Bundle(folder, embeddings)
        while some := list(islice(lines, TEXTS_AT_ONCE)):
            for found in bundle.predict(some):
                labels = "\t".join("|".join(each["labels"]) or "(none)" for each in found.values())
                click.echo(json.dumps(found, ensure_ascii=False) if as_json else labels)
    except UnicodeDecodeError as error:
        raise Refusal("The texts must be UTF-8.") from error
    except ImportError as error:
        raise Refusal(
            "This model needs torch and transformers. Install PolicyHub with its extra “neural”."
        ) from error
    except errors.NotFetched as error:
        raise Refusal(
            "A pretrained model could not be fetched. Set HF_ENDPOINT to a mirror, or give --embeddings."
        ) from error
    except errors.Unreadable as error:
        raise Refusal("The summarising model cannot read the language of these texts.") from error
    except (*arrays.DAMAGED, errors.NotLoaded) as error:
        raise Refusal(f"{folder} is not a whole, unpacked download of a model ({error}).") from error
