"""Show the values of defaults in the API reference, where the source has a setting's name."""

import inspect
from typing import Any

import griffe

import quintet


class DefaultValues(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **kwargs: Any) -> None:
        for name in quintet.__all__:
            real = inspect.signature(getattr(quintet, name)).parameters
            for shown in pkg[name].parameters:
                if shown.name in real and real[shown.name].default is not inspect.Parameter.empty:
                    shown.default = repr(real[shown.name].default)
