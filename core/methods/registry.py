"""Every file in this package that defines `METHOD` is a method."""

from importlib import import_module
from pkgutil import iter_modules

from core import methods
from core.errors import UsageError
from core.methods.method import Method


def all_methods() -> dict[str, Method]:
    modules = (import_module(f"{methods.__name__}.{module.name}") for module in iter_modules(methods.__path__))
    return {module.METHOD.name: module.METHOD for module in modules if hasattr(module, "METHOD")}


def find_method(name: str) -> Method:
    known = all_methods()
    if name not in known:
        raise UsageError(f"There is no method {name!r}. Choose one of: {', '.join(known)}.")
    return known[name]
