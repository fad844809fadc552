"""Record the example site, approve it, change a price, and see the farm find the change.

Usage: python examples/demo.py [DIR]
"""

import shutil
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from farm import Client
from farm.errors import FarmError
from farm.settings import Settings

HERE = Path(__file__).parent


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format, *args):
        pass


def demo(scratch: Path, output: Path) -> bool:
    site = Path(shutil.copytree(HERE / "site", scratch / "site"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # A home of its own and no other farm, so that the demo touches none of your baselines.
    settings = Settings(home=scratch / "farm", redis_url=None, api_url=None, store=None)

    with Client(settings) as farm:
        suite = farm.read(HERE / "suite.yaml", base_url=f"http://127.0.0.1:{server.server_port}")

        print("Recording the example site on a desktop and a phone, and approving it.", flush=True)
        first = farm.run(suite, output=scratch / "first")
        if not first.passed:
            causes = [first.error, *(job.error.message for job in first.jobs if job.error)]
            raise FarmError("\n".join(filter(None, causes)))
        farm.approve(first.batch)

        print("Raising one price from $12 to $14, and recording again.\n", flush=True)
        pricing = site / "pricing.html"
        pricing.write_text(pricing.read_text().replace("$12", "$14"))
        second = farm.run(suite, output=output)

    for job in second.jobs:
        clip = next((media.path for media in job.media if media.kind == "video"), "no clip")
        print(f"  {job.verdict or job.state:8} {job.name:8} {job.device or '':10} {clip}")
    print(f"\nReview page: {second.report.as_uri()}")
    return all(job.state == "succeeded" for job in second.jobs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try:
            output = Path(sys.argv[1] if sys.argv[1:] else "recordings/demo")
            sys.exit(0 if demo(Path(scratch), output) else 1)
        except FarmError as error:
            sys.exit(f"error: {error}")
