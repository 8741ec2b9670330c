"""Every file in this package that defines `METHODS` adds them."""

from importlib import import_module
from pkgutil import iter_modules

from core import methods
from core.errors import UsageError
from core.methods.method import AnyMethod


def all_methods() -> dict[str, AnyMethod]:
    modules = (import_module(f"{methods.__name__}.{module.name}") for module in iter_modules(methods.__path__))
    return {method.name: method for module in modules for method in getattr(module, "METHODS", ())}


def find_method(name: str) -> AnyMethod:
    known = all_methods()
    if name not in known:
        raise UsageError(f"There is no method {name!r}. Choose one of: {', '.join(known)}.")
    return known[name]
