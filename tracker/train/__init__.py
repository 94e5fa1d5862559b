"""A config and examples in, a model out. `tracker.train(config)` calls `trainer.train`."""

import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    def __call__(self, *args: Any, **keywords: Any) -> Any:
        from tracker.train.trainer import train

        return train(*args, **keywords)


# The public function and this package share a name, and importing a submodule would hide the function.
sys.modules[__name__].__class__ = _CallablePackage
