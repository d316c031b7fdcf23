"""The C preprocessor, on tokens that remember where they came from."""

from cltrans.frontend.preprocess.directives import Preprocessed, outside_names, preprocess
from cltrans.frontend.preprocess.headers import header_text
from cltrans.frontend.preprocess.predefined import Environment

__all__ = ["Environment", "Preprocessed", "header_text", "outside_names", "preprocess"]
