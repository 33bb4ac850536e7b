"""Keeps one webhook resource's Python loaded. Each line of input is a call, and gets one line back.

The first call is {"validate": CODE} or {"convert": [{"method", "code"}]}; each later one is {"context": CONTEXT}.
Every call has "seconds". The reply is {"answer": ANSWER} or {"error": TEXT}.
"""

import base64
import inspect
import json
import os
import signal
import sys
import textwrap
import traceback
import typing

from deckhouse import hook, utils
from dotmap import DotMap

SOURCE = "handler.python"


def execute(code, name, scope):
    code = textwrap.dedent(code.removeprefix("\ufeff").replace("\r\n", "\n"))
    exec(compile(code, name, "exec"), scope)


def describe(error):
    """With the line of the user's code, and no path of ours."""
    if isinstance(error, SyntaxError) and SOURCE in (error.filename or ""):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if SOURCE in frame.filename]
    place = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}" if place or type(error) is not ValueError else str(error)


def load_validation(code):
    scope = {"__name__": "handler", "DotMap": DotMap, "Optional": typing.Optional, "hook": hook}
    execute(code, SOURCE, scope)
    validate = scope.get("validate")
    if not callable(validate):
        raise ValueError(f"{SOURCE} must define validate(ctx)")
    takes_output = sum(each.default is each.empty for each in inspect.signature(validate).parameters.values()) == 2

    def answer(context):
        output = hook.Output().validations
        result = validate(DotMap(context), output) if takes_output else validate(DotMap(context))
        if not output.data:
            if not (isinstance(result, (tuple, list)) and len(result) == 2):
                raise ValueError("validate must return (message or None, allowed)")
            message, allowed = result
            if allowed:
                output.allow(*([message] if message else []))
            else:
                output.deny(message)
        return output.data[0]

    return answer


def load_conversion(steps):
    import yaml

    given = {"typing": typing, "DotMap": DotMap, "hook": hook, "utils": utils, "base64": base64, "yaml": yaml}
    scope = {"__name__": "handler", **given}
    for index, step in enumerate(steps):
        execute(step["code"], f"conversions[{index}].{SOURCE}", scope)
    for index, step in enumerate(steps):
        if not callable(scope.get(step["method"])):
            raise ValueError(f"conversions[{index}].{SOURCE} must define {step['method']}(self, o)")
    members = {name: each for name, each in scope.items() if name not in given and not name.startswith("__")}
    converter = type("Conversion", (utils.BaseConversionHook,), members)

    def answer(context):
        output = hook.Output()
        utils.BaseConversionHook.run(converter(hook.Context(context, {}, {}, output)))
        return output.conversions.data[0]

    return answer


def main():
    # What the handler reads or prints must not mix with the calls.
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout.reconfigure(line_buffering=True)
    answer = None
    for line in calls:
        call = json.loads(line)
        # The caller ends a handler that is late. This ends one whose caller has died.
        signal.alarm(call["seconds"] + 1)
        try:
            if answer:
                reply = json.dumps({"answer": answer(call["context"])}, allow_nan=False)
            else:
                answer = load_validation(call["validate"]) if "validate" in call else load_conversion(call["convert"])
                reply = json.dumps({"answer": None})
        except (Exception, SystemExit) as error:
            reply = json.dumps({"error": describe(error)[:2000]})
        signal.alarm(0)
        sys.stdout.flush()
        print(reply, file=replies, flush=True)


main()
