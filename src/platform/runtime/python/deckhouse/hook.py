"""Runs a function as a hook: once for each binding context, with what it changes written back."""

import json
import os
import sys

from dotmap import plain

from . import collectors, module


class Output:
    def __init__(self):
        self.metrics = collectors.Metrics()
        self.kube_operations = collectors.Objects()
        self.values_patches = collectors.Patches()
        self.validations = collectors.Validations()
        self.conversions = collectors.Conversions()
        self.values = {}

    def flush(self):
        files = {
            "METRICS_PATH": self.metrics,
            "KUBERNETES_PATCH_PATH": self.kube_operations,
            "VALUES_JSON_PATCH_PATH": self.values_patches,
            "VALIDATING_RESPONSE_PATH": self.validations,
            "CONVERSION_RESPONSE_PATH": self.conversions,
        }
        for variable, collector in files.items():
            with open(os.environ.get(variable, os.devnull), "a", encoding="utf-8") as file:
                file.writelines(json.dumps(payload) + "\n" for payload in collector.data)


class Context:
    def __init__(self, binding_context, config_values, initial_values, output, module_name=""):
        self.binding_context = binding_context
        self.snapshots = binding_context.get("snapshots", {})
        self.config_values = plain(config_values)
        self.values = plain(initial_values)
        self.module_name = module_name
        self.output = output
        self.metrics = output.metrics
        self.kubernetes = output.kube_operations
        self.values_patches = output.values_patches


def testrun(func, binding_context=None, config_values=None, initial_values=None, module_name=""):
    """Gives the Output, and writes no file. Each context sees the values that the one before it left."""
    output = Output()
    output.values = plain(initial_values or {})
    for each in binding_context or [{}]:
        context = Context(each, config_values or {}, output.values, output, module_name)
        func(context)
        before, output.values = output.values, plain(context.values)
        output.values_patches.record(before, output.values)
    return output


def run(func, configpath=None, config=None):
    if sys.argv[1:2] != ["--config"]:
        inputs = module.get_binding_context(), module.get_config(), module.get_values(), module.get_name()
        return testrun(func, *inputs).flush()
    if config is None:
        with open(configpath, encoding="utf-8-sig") as file:
            config = file.read()
    print(config if isinstance(config, str) else json.dumps(config))
    sys.exit()
