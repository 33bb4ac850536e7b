"""A hook's inputs."""

import json
import os
import re


def _read(variable, default):
    if not os.environ.get(variable):
        return default
    with open(os.environ[variable], encoding="utf-8") as file:
        return json.load(file)


def get_binding_context():
    return _read("BINDING_CONTEXT_PATH", [])


def get_values():
    return _read("VALUES_PATH", {})


def get_config():
    return _read("CONFIG_VALUES_PATH", {})


def get_name():
    """The key of the module's values."""
    return re.sub("-(.)", lambda match: match[1].upper(), os.environ.get("MODULE_NAME", ""))
