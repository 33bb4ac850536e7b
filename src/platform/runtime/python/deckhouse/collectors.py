"""A hook's outputs. Each collector's `data` is the list of what goes into its file."""

from functools import partialmethod


class Collector:
    def __init__(self):
        self.data = []

    def collect(self, payload):
        self.data.append(payload)


class Metrics(Collector):
    def expire(self, group):
        self.collect({"action": "expire", "group": group})


class Objects(Collector):
    def _create(self, operation, obj):
        self.collect({"operation": operation, "object": obj})

    def _operate(self, operation, kind, namespace, name, apiVersion=None, subresource=None, **more):
        fields = {"kind": kind, "namespace": namespace, "name": name, "apiVersion": apiVersion}
        fields.update(operation=operation, subresource=subresource, **more)
        self.collect({key: value for key, value in fields.items() if value is not None})

    def _patch(
        self, operation, field, kind, namespace, name, patch, apiVersion=None, subresource=None, ignoreMissingObject=None
    ):
        more = {field: patch, "ignoreMissingObject": ignoreMissingObject or None}
        self._operate(operation, kind, namespace, name, apiVersion, subresource, **more)

    create = partialmethod(_create, "Create")
    create_if_not_exists = partialmethod(_create, "CreateIfNotExists")
    create_or_update = partialmethod(_create, "CreateOrUpdate")
    delete = partialmethod(_operate, "Delete")
    # Published hooks call it by the second spelling.
    delete_in_background = delete_in_backgroud = partialmethod(_operate, "DeleteInBackground")
    delete_non_cascading = partialmethod(_operate, "DeleteNonCascading")
    merge_patch = partialmethod(_patch, "MergePatch", "mergePatch")
    json_patch = partialmethod(_patch, "JSONPatch", "jsonPatch")
    jq_patch = partialmethod(_patch, "JQPatch", "jqFilter")


class Patches(Collector):
    def record(self, before, after, path=""):
        """Collects the operations that turn one mapping into the other. A changed list is written whole."""
        for key in {**before, **after}:
            place = f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"
            old, new = before.get(key), after.get(key)
            if key not in after:
                self.collect({"op": "remove", "path": place})
            elif isinstance(old, dict) and isinstance(new, dict):
                self.record(old, new, place)
            # In Python, True equals 1.
            elif key not in before or repr(old) != repr(new):
                self.collect({"op": "add", "path": place, "value": new})


class Validations(Collector):
    def collect(self, payload):
        """The first refusal stands, since a handler often goes on to its closing allow()."""
        if not self.data or self.data[0].get("allowed"):
            self.data = [payload]

    def allow(self, *warnings):
        self.collect({"allowed": True, **({"warnings": [str(each) for each in warnings]} if warnings else {})})

    def deny(self, message=None):
        self.collect({"allowed": False, **({} if message is None else {"message": str(message)})})

    def error(self, message):
        self.deny(f"the handler has failed: {message}")


class Conversions:
    def __init__(self):
        self._objects = []
        self._error = None

    def collect(self, obj):
        self._objects.append(obj)

    def error(self, message):
        self._error = str(message)

    @property
    def data(self):
        return [{"convertedObjects": self._objects} if self._error is None else {"failedMessage": self._error}]
