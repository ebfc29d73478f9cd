"""Plays requests to the server through vot-trax's own client, with JSON in and out.

It is a process of its own because that client can crash the interpreter when it is garbage-collected.
"""

import json
import os
import subprocess
import sys

import cv2
import trax
from trax.client import Client


def image_of(request):
    if request["by"] == "path":
        return trax.FileImage.create(request["image"])
    return trax.MemoryImage.create(cv2.imread(request["image"])[..., ::-1])


def region_of(numbers):
    if len(numbers) == 4:
        return trax.Rectangle.create(*numbers)
    return trax.Polygon.create(list(zip(numbers[::2], numbers[1::2], strict=True)))


server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda text: None)
outcome = {"name": client.tracker_name, "replies": []}
try:
    for request in json.load(sys.stdin):
        images = {"color": image_of(request)}
        objects = [(region_of(numbers), {}) for numbers in request["objects"]]
        reply, _ = (
            client.initialize(images, objects, {}) if request["first"] else client.frame(images, {}, objects)
        )
        outcome["replies"].append([(region.bounds(), float(extra["confidence"])) for region, extra in reply])
    client.quit()
except trax.TraxException as error:
    outcome["error"] = str(error)
print(json.dumps(outcome | {"exit": server.wait(30)}), flush=True)
os._exit(0)
