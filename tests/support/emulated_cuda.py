"""Run the app's commands on the CUDA card that the `spaces` package emulates, and print what they printed.

Its tensors say that they are on the card, and an operation that mixes them with the CPU's fails as it would there. So
this tests where tensors are placed. The arithmetic is still the CPU's, and no kernel is tested.
The one argument is a JSON object of lists of commands, and each command is a list of arguments.
"""

import io
import json
import sys
from contextlib import redirect_stdout

import torch


def emulate_a_card():
    # The package expects a CUDA build of torch while it is imported.
    torch._C._cuda_init = lambda: None
    real_version, torch.version.cuda = torch.version.cuda, "13.0"
    from spaces.zero.torch import patching

    torch.version.cuda = real_version
    # Its stand-in tensors cannot be inference tensors.
    torch.inference_mode = torch.no_grad
    patching.patch()
    torch.cuda.mem_get_info = lambda *_: (2**33, 2**33)
    torch.cuda.set_device = lambda *_: None


def mixing_devices_fails():
    try:
        torch.ones(2, device="cuda") + torch.ones(2)
    except RuntimeError:
        return True
    return False


def outcome_of(command):
    from jspace_explorer import app

    sys.argv = ["app.py", *map(str, command)]
    with redirect_stdout(io.StringIO()) as printed:
        try:
            app.main()
        except SystemExit as ended:
            return {"code": ended.code, "out": printed.getvalue()}


if __name__ == "__main__":
    commands = json.loads(sys.argv[1])
    emulate_a_card()
    outcomes = {name: list(map(outcome_of, some)) for name, some in commands.items()}
    print(json.dumps({"mixing_devices_fails": mixing_devices_fails(), "outcomes": outcomes}))
