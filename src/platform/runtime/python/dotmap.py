"""DotMap, as hooks and webhook handlers use it: a dict whose keys are also attributes."""

import pprint as printer


def _dotted(value, dynamic):
    if isinstance(value, dict):
        return DotMap(value, _dynamic=dynamic)
    return [_dotted(each, dynamic) for each in value] if isinstance(value, list) else value


def plain(value):
    """A deep copy with no DotMap in it."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, (list, tuple)) else value


class DotMap(dict):
    """A missing key becomes an empty DotMap, unless _dynamic is False."""

    def __init__(self, source=(), /, _dynamic=True, **more):
        object.__setattr__(self, "_dynamic", _dynamic)
        super().__init__((key, _dotted(value, _dynamic)) for key, value in dict(source or (), **more).items())

    def __missing__(self, key):
        if not self._dynamic:
            raise KeyError(key)
        return self.setdefault(key, DotMap())

    def __getattr__(self, key):
        # copy and pickle look for such names, and must not be given a map.
        if key.startswith("__") or key == "_dynamic" or not (self._dynamic or key in self):
            raise AttributeError(key)
        return self[key]

    __setattr__ = dict.__setitem__
    __delattr__ = dict.__delitem__

    def __add__(self, other):
        """So that `counts.missing += 1` works."""
        return NotImplemented if self else other

    def __repr__(self):
        return f"DotMap({', '.join(f'{key}={value!r}' for key, value in self.items())})"

    def copy(self):
        return DotMap(self, _dynamic=self._dynamic)

    def empty(self):
        return not self

    def has_key(self, key):
        return key in self

    def toDict(self):
        return plain(self)

    def pprint(self):
        printer.pprint(plain(self))
