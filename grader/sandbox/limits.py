"""What one guest may use, and how each limit is told to the student."""

from dataclasses import dataclass

MB = 1 << 20
ADVICE = {
    "cpu": "Look for a loop that never ends.",
    "output": "Look for a loop that never ends, and prints as it goes.",
}


@dataclass(frozen=True)
class Limits:
    cpu: float = 5  # CPU seconds for one call of an answer, or for one top-level statement
    total_cpu: float = 30  # CPU seconds for a whole exercise
    idle: float = 10  # seconds asleep in one call; time spent waiting for a core does not count
    memory: int = 1024 * MB  # address space beyond what the libraries already take
    threads: int = 32
    open_files: int = 64
    files: int = 200  # in the scratch folder
    disk: int = 32 * MB  # for the scratch folder, and again for printed output
    reply: int = 4 * MB

    def told(self, name: str) -> str:
        """The words that complete "Your code ..." for the limit called `name`."""
        return {
            "cpu": f"went over the time limit of {self.cpu:g} CPU seconds",
            "total_cpu": f"went over the time limit of {self.total_cpu:g} CPU seconds for one exercise",
            "idle": f"went over the time limit of {self.idle:g} seconds spent asleep or waiting",
            "memory": f"went over the memory limit of {self.memory // MB} MB",
            "processes": "went over the process limit: it may not start other processes",
            "threads": f"went over the limit of {self.threads} threads",
            "open_files": f"went over the limit of {self.open_files} open files",
            "files": f"went over the file limit of {self.files} files or {self.disk // MB} MB on disk",
            "output": f"went over the output limit of {self.disk // MB} MB of printed text",
            "reply": f"went over the size limit of {self.reply // MB} MB for a returned value",
        }[name]
