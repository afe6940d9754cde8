from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from readerstudy.apps.accounts.links import first_admin_path
from readerstudy.apps.command import HomeCommand
from readerstudy.config import processes
from readerstudy.errors import InputError


class Command(HomeCommand):
    help = "Runs the web server and the workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_address(parser)
        parser.add_argument("--no-workers", action="store_true", help="Where workers run elsewhere.")

    def add_address(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (127.0.0.1).")
        parser.add_argument("--port", type=int, default=8000, help="The port to listen on (8000).")

    def handle(self, *args: Any, host: str, port: int, no_workers: bool, **options: Any) -> None:
        self.require_servable(host, port)
        with processes.supervising() as supervisor:
            self.loading()
            supervisor.start([] if no_workers else processes.worker_commands())
            address = self.start_web(supervisor, host, port)
            if path := first_admin_path():
                self.stdout.write(f"Make the first admin with this one-time link:\n\n  {address}{path}\n")
            self.stdout.flush()
            supervisor.run_until()

    def require_servable(self, host: str, port: int) -> None:
        if not (settings.STATIC_ROOT / "site.css").exists():
            raise InputError(
                "The viewer is not built. Run `pip install -r requirements.txt` in the checkout."
            )
        processes.require_free(host, port)

    def start_web(self, supervisor: processes.Supervisor, host: str, port: int) -> str:
        """Returns the address that people should use."""
        supervisor.start([processes.web_command(host, port)])
        supervisor.wait_for_web(host, port)
        address = settings.PUBLIC_URL or f"http://{'[::1]' if ':' in host else '127.0.0.1'}:{port}"
        self.stdout.write(f"ReaderStudy is running at {address}/ (Ctrl-C stops it).")
        return address
