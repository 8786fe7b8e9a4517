"""With this folder on its path, a new Python process has the GPU providers that the file in $FAKE_GPU describes.

That JSON file gives each provider's behaviour, and is read at every step. The real work is done by the CPU.
Each opening of a session is logged beside it.
"""

import json
import os
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

SCRIPT = Path(os.environ["FAKE_GPU"])
RealSession = onnxruntime.InferenceSession
preloads = []


def behaviours():
    return {f"{name}ExecutionProvider": behaviour for name, behaviour in json.loads(SCRIPT.read_text()).items()}


class FakeSession(RealSession):
    def __init__(self, path, options, providers, **others):
        super().__init__(path, options, ["CPUExecutionProvider"], **others)
        self.provider, settings = providers[0] if isinstance(providers[0], tuple) else (None, {})
        if self.provider:
            opening = {"pid": os.getpid(), "provider": self.provider, "preloaded": bool(preloads), **settings}
            with SCRIPT.with_suffix(".log").open("a") as log:
                print(json.dumps(opening), file=log)

    def get_providers(self):
        return [] if behaviours().get(self.provider) == "absent" else [self.provider]

    def run(self, names, inputs):
        outputs = super().run(names, inputs)
        behaviour = behaviours().get(self.provider)
        if behaviour == "crashes":
            os._exit(11)
        if behaviour == "raises":
            raise RuntimeError("The device was lost.")
        time.sleep({"hangs": 100, "slow": 0.4, "no faster": 0.06}.get(behaviour, 0))
        return [output + 1 for output in outputs] if behaviour == "wrong" else outputs


onnxruntime.InferenceSession = FakeSession
onnxruntime.get_available_providers = lambda: list(behaviours())
onnxruntime.preload_dlls = lambda: preloads.append(True)
