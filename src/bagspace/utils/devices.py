"""The device on which PyTorch works: the processor, or an NVIDIA GPU."""

import re
from typing import Any

from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

# The pattern of a device's name. A machine's GPUs are numbered from 0.
DEVICE = r"cpu|cuda(?::(0|[1-9][0-9]*))?"


def check_device(device: Any, *, present: bool = True) -> str:
    """Return the device's name, or raise a ValueError that says why it cannot be used.

    With `present=False` only the name is checked, as for work that another machine will do.
    "cpu" never imports PyTorch. CUDA is not started, because it would then fail in any fork.
    """
    name = str(device)  # A `torch.device` reads as its name.
    if not (parts := re.fullmatch(DEVICE, name)):
        raise ValueError(
            option("device") + f" takes cpu, cuda or a numbered GPU such as cuda:1, not {name!r}"
        )
    if name == "cpu" or not present:
        return name
    torch = import_extra("torch", "deep", f"The device {name}")
    if not torch.backends.cuda.is_built():
        cause = f"PyTorch {torch.__version__} was built without CUDA. Install a build that has it"
    elif not (count := torch.cuda.device_count()):
        cause = "PyTorch finds no GPU. Check that `nvidia-smi` lists one"
    elif int(parts[1] or 0) >= count:
        cause = f"the last GPU that PyTorch finds is cuda:{count - 1}. Choose another"
    else:
        return name
    raise ValueError(
        f"The device {name} cannot be used: {cause}, or give " + option("device", "cpu")
    )


def use_device(model: Any, device: str) -> bool:
    """Set every parameter `device` of a model, at any depth. Return whether it has one."""
    names = [name for name in model.get_params() if name.rpartition("__")[2] == "device"]
    model.set_params(**dict.fromkeys(names, device))
    return bool(names)
