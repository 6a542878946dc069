"""Install jsPsych with npm, and run each participant in Chromium."""

import contextlib
import functools
import json
import shutil
import subprocess
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Download, Page, sync_playwright

SESSION_TIMEOUT_MS = 120_000


class SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextlib.contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    """Serve `directory` on the loopback interface, and yield its URL."""
    handler = functools.partial(SilentRequestHandler, directory=str(directory))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def answer_screens(page: Page, responses: dict[str, str | None]) -> None:
    """Click through the experiment. A bot with empty `responses` declines consent."""
    if not responses:
        page.get_by_role("button", name="I do not agree").click()
        return
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    for _ in responses:
        button_a = page.wait_for_selector("button:has-text('A: ')")
        assert button_a is not None
        stimulus = "\n".join(page.get_by_role("button").all_inner_texts())
        choice = responses[stimulus]
        if choice is not None:
            page.get_by_role("button", name=f"{choice}: ").click()
        button_a.wait_for_element_state("hidden")


def is_csv(download: Download) -> bool:
    return download.suggested_filename.endswith(".csv")


def is_json(download: Download) -> bool:
    return download.suggested_filename.endswith(".json")


def run_participant(page: Page, responses: dict[str, str | None], output_directory: Path) -> None:
    """Answer the screens of `page`, and save its downloads in `output_directory`."""
    with (
        page.expect_download(is_csv, timeout=SESSION_TIMEOUT_MS) as csv_event,
        page.expect_download(is_json, timeout=SESSION_TIMEOUT_MS) as json_event,
    ):
        answer_screens(page, responses)
    for download in (csv_event.value, json_event.value):
        download.save_as(output_directory / download.suggested_filename)


def run_jspsych(directory: Path) -> str:
    """Write the exports to `directory`/data, and return jsPsych's version."""
    chromium = shutil.which("chromium")
    if chromium is None:
        raise FileNotFoundError("The executable 'chromium' is not on PATH.")
    command = ["npm", "install", "--loglevel=error", "--no-audit", "--no-fund"]
    subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL, check=True)
    responses = json.loads((directory / "responses.json").read_text("utf-8"))
    with serve_directory(directory) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for participant, participant_responses in responses.items():
            with browser.new_page() as page:
                page.goto(f"{url}?participant={participant}")
                run_participant(page, participant_responses, directory / "data")
    manifest = json.loads((directory / "node_modules/jspsych/package.json").read_text("utf-8"))
    return manifest["version"]
