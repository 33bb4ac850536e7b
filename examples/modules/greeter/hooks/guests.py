#!/usr/bin/env python3
"""Keeps the guests' names in the values, and counts them in a metric."""

from deckhouse import hook

CONFIG = """
configVersion: v1
beforeHelm: 10
kubernetes:
  - name: guests
    group: main
    apiVersion: example.com/v1
    kind: Guest
"""


def main(ctx: hook.Context):
    names = [each["object"]["metadata"]["name"] for each in ctx.snapshots["guests"]]
    own = ctx.values["greeter"]
    own["internal"]["guests"] = names[: own["maxGuests"]]
    ctx.metrics.collect({"name": "greeter_guests", "group": "guests", "set": len(names)})


if __name__ == "__main__":
    hook.run(main, config=CONFIG)
