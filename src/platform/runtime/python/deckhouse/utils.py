"""The base class of hooks that convert custom resources."""


def _version(api_version):
    return api_version.rpartition("/")[2]


class BaseConversionHook:
    """A subclass has a method for each binding, which takes an object and returns (error or None, object)."""

    def __init__(self, ctx):
        self._binding_context = ctx.binding_context
        self._snapshots = ctx.snapshots
        self.__answer = ctx.output.conversions

    def run(self):
        context = self._binding_context
        convert, source, target = getattr(self, context["binding"]), context["fromVersion"], context["toVersion"]
        errors = []
        for obj in context["review"]["request"]["objects"]:
            is_meant = _version(obj["apiVersion"]) == _version(source)
            error, converted = convert(obj) if is_meant else (None, obj)
            if error is None and is_meant and _version(converted.get("apiVersion", "")) != _version(target):
                error = f"{context['binding']} must set apiVersion to {target}"
            if error is not None:
                errors.append(str(error))
            self.__answer.collect(converted)
        if errors:
            self.__answer.error(";".join(errors))
