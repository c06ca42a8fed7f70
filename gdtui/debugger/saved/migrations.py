"""From each older format of saved file to today's."""

import os
import re

import numpy as np

from gdtui.debugger.saved.document import Json, pack, unpack
from gdtui.tables.examples import EXAMPLES

# For each optimizer of format 1: how many numbers it kept for each parameter, and how many for all together.
MEMORY = {"gd": (0, 0), "momentum": (1, 0), "nesterov": (1, 0), "adagrad": (1, 0), "rmsprop": (1, 0), "adam": (2, 2)}


def from_format_1(old: Json) -> Json:
    """It had one list each of runs, segments and batch schedules. Now each source holds its own."""
    sources = [_source(subject) for subject in old["subjects"]]
    segment_places: list[int] = []
    schedule_places: dict[int, int] = {}
    for segment in old["segments"]:
        source, schedule = sources[segment["subject"]], segment["schedule"]
        if schedule not in schedule_places:
            schedule_places[schedule] = len(source["batches"])
            source["batches"].append(old["schedules"][schedule])
        segment_places.append(len(source["segments"]))
        source["segments"].append(segment | {"batches": schedule_places[schedule], "records": _records(segment)})
    for place, run in enumerate(old["runs"]):
        source = sources[old["segments"][run["segments"][0]]["subject"]]
        segments = [segment_places[k] for k in run["segments"]]
        source["runs"].append(
            run | {"place": place, "timeline": "replayed", "start": run["home"], "segments": segments}
        )
    return old | {"on": [source["path"] or source["name"] for source in sources], "sources": sources}


def _source(subject: Json) -> Json:
    source: Json = {**subject, "path": None, "stamp": None, "code_sha256": None}
    source |= {"batches": [], "segments": [], "runs": []}
    if subject["source"] and (name := subject["source"]["name"]) not in ("-", *EXAMPLES):
        source["path"] = os.path.realpath(os.path.expanduser(name))
        for note in subject["notes"]:  # the default sheet could be a hidden one
            if sheet := re.fullmatch(r"Read sheet '(.{1,31})', one of .*", note):
                source["source"]["sheet"] = sheet[1]
    return source


def _records(segment: Json) -> Json:
    """A record was one row: the parameters, the gradient, the cost, the score and the optimizer's memory."""
    log = unpack(segment["records"])
    each, shared = MEMORY[segment["settings"]["optimizer"]]
    size = (log.shape[1] - 2 - shared) // (2 + each)
    theta, gradient, scalars, own, common = np.split(log, np.cumsum([size, size, 2, each * size]), axis=1)
    memory = np.hstack([own.reshape(len(log), each, size), np.repeat(common[:, :, None], size, axis=2)])
    fields = {"theta": theta, "gradient": gradient, "cost": scalars[:, 0], "score": scalars[:, 1], "memory": memory}
    return {name: pack(values) for name, values in fields.items()}
