"""What the host tells a zygote when it starts."""

from msgspec import Struct

from grader.sandbox.limits import Limits


class Setup(Struct, frozen=True):
    secrets: list[bytes]  # paths
    limits: Limits
    libraries: tuple[str, ...] = ()  # to import once, for all the guests
    user: str = ""  # whom the guests run as, if not the caller
    device: str = ""  # "cuda" lets the GPU in; "cpu" puts up the same walls with none to let in
