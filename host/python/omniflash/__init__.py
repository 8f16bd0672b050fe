"""An open computational SSD whose reads do not wait for garbage collection."""

from importlib.metadata import version

from omniflash._core import Error, InputError

__version__ = version("omniflash")
__all__ = ["Error", "InputError", "__version__"]
