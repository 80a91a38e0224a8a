"""The extension module built from bindings/python. Failures raise `errors.NightwardError`."""

def confine(writable: list[str]) -> bool:
    """Forbid changes outside `writable`, sockets and new programs. False if this system cannot."""

def forbid_processes() -> None:
    """After `confine`: also forbid forks and signals to others, and end with the parent."""

class Project:
    def __init__(self, cwd: str, store: str | None = None) -> None:
        """Find the project as the command line does. Nothing is created."""

    @property
    def root(self) -> str: ...
    @property
    def store(self) -> str: ...
    @property
    def test_path(self) -> str:
        """The absolute path that a run with no arguments hands to pytest."""

    def recorder(self, probe: bool = False) -> Recorder: ...
    def begin(self, captured_by: str) -> Run:
        """Take the store's lock, creating the store if need be, and start a run."""

    def status_json(self) -> str: ...

class Run:
    @property
    def shard_folder(self) -> str: ...
    def finish(self, exit_code: int) -> None:
        """Give the verdict and release the lock."""

    def abandon(self, reason: str) -> None:
        """Leave the verdict unknown and release the lock."""

class Recorder:
    """Values are ASCII-escaped JSON. Methods that return bytes return one whole shard line."""

    def takes_snapshots(self) -> bool: ...
    def add_pattern(
        self, file: str, line: int, pattern: str, replacement: str, name: str | None
    ) -> bytes: ...
    def add_field(self, file: str, line: int, field: str, replacement: str) -> bytes: ...
    def disable_defaults(self, file: str, line: int) -> bytes: ...
    def capture(
        self,
        name: str,
        alternatives: list[str],
        group: str | None,
        semantic: bool,
        scrub: bool,
        value: str,
        test: str,
        file: str,
        attempt: int,
        site: tuple[str, int] | None = None,
    ) -> bytes: ...
    def capture_call(
        self,
        name: str,
        alternatives: list[str],
        group: str | None,
        semantic: bool,
        scrub: bool,
        value: str,
        test: str,
        file: str,
        attempt: int,
        site: tuple[str, int] | None = None,
        lines: list[int] | None = None,
    ) -> bytes: ...
    def recorded_functions(self) -> list[str]: ...
    def needs_clock(self) -> bool: ...
    def set_clock(self, seconds: float, utc_offset: int) -> None:
        """For the next capture: the time as the test sees it."""

    def normalize(self, value: str, scrub: bool, file: str | None) -> tuple[str, str]:
        """Return the canonical text and its fingerprint."""

def encode_plain(value: object) -> str | None:
    """Return `value` as JSON, or None if any part of it needs the general writer."""
