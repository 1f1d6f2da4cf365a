"""The far side of ``isolation``: a process that runs the fits it is sent."""

import importlib
import os
import pickle
import sys
from typing import Any

from dpgen.errors import SpecError
from dpgen.evaluation.fitting import Answer, failure
from dpgen.evaluation.memory_meter import forget_earlier_peaks


def serve() -> None:
    # The pipes move aside: what an algorithm prints goes to stderr, and it finds nothing to read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(reply: Any) -> None:
        sys.stdout.flush()
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    def start() -> None:
        forget_earlier_peaks()
        send("started")

    def answer(message: bytes) -> Answer | SpecError:
        try:
            return pickle.loads(message).run(start)
        except SpecError as error:  # the dataset is at fault, not the algorithm
            return error
        except Exception as error:
            return failure("failed", f"{type(error).__name__}: {error}")

    send("ready")
    while requests.peek(1):
        folder, sys.path[:], message = pickle.load(requests)
        os.chdir(folder)
        importlib.invalidate_caches()
        send(answer(message))
