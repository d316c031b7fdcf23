"""The C preprocessor, on tokens that remember where they came from."""

from cltrans.frontend.preprocess.directives import Preprocessed, preprocess

__all__ = ["Preprocessed", "preprocess"]
