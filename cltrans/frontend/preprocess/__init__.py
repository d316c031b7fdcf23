"""The C preprocessor, on tokens that remember where they came from."""

from cltrans.frontend.preprocess.directives import (
    Preprocessed,
    header_text,
    preprocess,
    undefined_in_conditions,
)

__all__ = ["Preprocessed", "header_text", "preprocess", "undefined_in_conditions"]
