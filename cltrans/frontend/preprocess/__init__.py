"""The C preprocessor, on tokens that remember where they came from."""

from cltrans.frontend.preprocess.directives import Preprocessed, preprocess, undefined_in_conditions

__all__ = ["Preprocessed", "preprocess", "undefined_in_conditions"]
