"""What NVIDIA's driver needs of the walls, and how a guest makes sure that it works behind them."""

import os
from pathlib import Path

# Beyond the usual list. The driver has started by the time that the filter is on, so it needs no socket.
SYSCALLS = "eventfd2 get_mempolicy set_mempolicy mbind mlock munlock sched_get_priority_max sched_get_priority_min"
# The second byte of an ioctl's number: "F" for the driver, and 0 for its unified memory.
IOCTL_TYPES = (ord("F") << 8, 0)
PATIENCE = 300  # seconds for the driver to start
READ = """
    /proc/driver/nvidia /proc/driver/nvidia-uvm /proc/driver/nvidia-caps /proc/devices /proc/modules /proc/meminfo
    /proc/filesystems /proc/sys/vm /proc/sys/kernel/threads-max /sys/bus/pci /sys/devices /sys/module
    /usr/local/nvidia /usr/local/cuda /etc/nvidia
"""


def readable() -> list[Path]:
    """For the calling process alone, as /proc/self is among them."""
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    drivers = [file for folder in libraries if folder for file in Path(folder).glob("lib[cn][uv]*.so*")]
    return [path for path in (*map(Path, READ.split()), Path("/proc/self"), *drivers) if path.exists()]


def writable() -> list[Path]:
    """The driver names its threads through /proc/self/task, and fails if it cannot."""
    return [Path("/proc/self/task"), *Path("/dev").glob("nvidia*")]


def exercise(device: str) -> None:
    """One small update, which starts every library that training uses. An error here is never the student's."""
    import torch

    net = torch.nn.Sequential(torch.nn.Conv2d(2, 2, 2), torch.nn.Flatten(), torch.nn.Linear(8, 2)).to(device)
    loss = net(torch.ones(2, 2, 3, 3).to(device)).sum()
    loss.backward()
    torch.optim.Adam(net.parameters(), fused=True).step()
    loss.item()
