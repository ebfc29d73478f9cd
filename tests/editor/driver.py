"""The real command, and its page in Chromium, for the tests and the benchmark."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 30_000
COMPILING_MS = 600_000

expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--disable-quic"]
        with contextlib.closing(
            playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        ) as browser:
            yield browser


@contextlib.contextmanager
def command(*arguments, folder):
    """Run `edit` in a folder, and give the process and the address that it printed."""
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with subprocess.Popen(
        [sys.executable, "-m", "tracker", "edit", *map(str, arguments), "--no-browser"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": paths},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


class Tab:
    """The editor in a tab, worked by mouse and keys. Places are in the picture's pixels."""

    def __init__(self, browser, address, size=(1280, 720), **options):
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **options)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda sent: sent.url.startswith(address) or self.faults.append(sent.url))
        self.page.goto(address)
        self.shows(0)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def shows(self, frame):
        expect(self["#stage"]).to_have_attribute("data-frame", str(frame))

    def go(self, frame):
        self["#frame"].fill(str(frame))
        self.press("Enter")
        self.shows(frame)

    def on_screen(self, point):
        return self.page.evaluate(
            """async (point) => {
                const { stage, toScreen } = await import("./viewport.js");
                const [[x, y], { left, top }] = [toScreen(point), stage.getBoundingClientRect()];
                return [x + left, y + top];
            }""",
            list(point),
        )

    def drag(self, start, end, release=True, button="left"):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up(button=button)

    def draw(self, box):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h))
        self.settle()

    def name(self, label):
        self.press("Enter")
        self.page.keyboard.insert_text(label)
        self.press("Enter")
        self.settle()

    def settle(self):
        """Wait until every edit is answered and tracked, and the page has drawn that."""
        self.page.evaluate(
            """async (patience) => {
                const { store } = await import("./store.js");
                const end = performance.now() + patience;
                do await new Promise(requestAnimationFrame);
                while ((store.unanswered || !(store.project.solved || store.project.trackingError))
                    && store.connected && performance.now() < end);
                await new Promise(requestAnimationFrame);
            }""",
            COMPILING_MS,
        )

    def export(self, kind, folder):
        """Choose an export by its name in the dialog, which stays open, and give the downloaded file."""
        if not self["#export-dialog"].is_visible():
            self.press("x")
        self["#export-kind"].select_option(label=kind)
        self["#export-start"].click()
        with self.page.expect_download() as download:
            self["#export-download"].click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path
