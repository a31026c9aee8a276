"""Why an encoder cannot be used. It is stored without words, as its readers may speak another language."""

from pathlib import Path

from django.utils.translation import gettext as _

from policyhub.core.errors import Refusal

NOT_INSTALLED, NOT_FETCHED, NOT_LOADED, CHANGED = "not-installed", "not-fetched", "not-loaded", "changed"
NO_FOLDER = "no-folder"


class EncoderProblem(Refusal):
    def __init__(self, encoder: str, kind: str, detail: str = "") -> None:
        self.facts = {"encoder": encoder, "kind": kind, "detail": detail}
        words = {
            NOT_INSTALLED: _(
                "Sentence embeddings need torch and transformers, which are not installed. Install PolicyHub "
                "with its extra “neural”."
            ),
            NOT_FETCHED: _(
                "The encoder “%(encoder)s” could not be fetched (%(detail)s). Check its name. If "
                "huggingface.co cannot be reached from the server, set the environment variable HF_ENDPOINT "
                "to a mirror's address and start PolicyHub again; or copy the encoder's files to a folder on "
                "the server, and give that folder as the encoder."
            ),
            NOT_LOADED: _(
                "“%(encoder)s” could not be read as an encoder (%(detail)s). It needs config.json, weights "
                "in the safetensors format, and the tokenizer's files."
            ),
            NO_FOLDER: _("The server has no folder “%(encoder)s” with an encoder's config.json in it."),
            CHANGED: _(
                "The files of the encoder “%(encoder)s” have changed since it was first used. Put the old "
                "ones back, or give the new ones a folder of their own."
            ),
        }
        super().__init__(words[kind] % self.facts)


def check_folder(encoder: str) -> None:
    if Path(encoder).is_absolute() and not (Path(encoder) / "config.json").is_file():
        raise EncoderProblem(encoder, NO_FOLDER)
