"""Users' text, made safe to print."""


def harmless(text: str) -> str:
    """One line that cannot steer a terminal, or issue a workflow command in a CI log."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
    return line.replace("##[", "## [").replace("::", ": :").replace("::", ": :")
