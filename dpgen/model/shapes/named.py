"""Making a shape again from how it was written down."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.fingerprint import code_hash
from dpgen.model.shapes import Shape


def shape_from(description: Any) -> Any:
    """The inverse of ``plugins.plain``; anything but a dict is taken to be a shape already.

    Stored text never makes dpgen import a user's code. Such a shape is found only if its class is loaded and
    unchanged, and LookupError is raised otherwise.
    """
    if not isinstance(description, dict):
        return description
    fields = dict(description)
    name, code = fields.pop("name", None), fields.pop("code", None)
    if code is not None:
        return _users_class(name, code)(**fields)
    known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "named"]
    module = importlib.import_module(f"{__package__}.{one_of('shape', name, known)}")
    return next(cls for cls in vars(module).values() if isinstance(cls, type) and vars(cls).get("name") == name)(
        **fields
    )


def _users_class(name: str, code: str) -> type:
    classes: list[type] = [Shape]
    for cls in classes:
        classes += cls.__subclasses__()
        if vars(cls).get("name", cls.__name__) == name and code_hash(cls) == code:
            return cls
    raise LookupError(name)
