"""alert, confirm and prompt. An open dialog freezes its page, so each is answered as soon as it can be."""

import asyncio

from farm.model.steps import Dialog
from workers.browser.cdp import Message
from workers.browser.journal import Journal
from workers.browser.tab import Tab


class Dialogs:
    def __init__(self, journal: Journal) -> None:
        self.planned: Dialog | None = None
        """A coming step's answer, given as soon as the question is asked."""
        self.answered: str | None = None
        """The question that `planned` was used on."""
        self.keep_open = False
        """In a browser session nobody knows the next step, so a question waits for it."""
        self.open: tuple[Tab, Message] | None = None
        self.opened = asyncio.Event()
        self._journal = journal

    def hear(self, tab: Tab, method: str, event: Message) -> None:
        if (
            method in ("Page.javascriptDialogClosed", "Target.detachedFromTarget")
            and self.open
            and self.open[0] is tab
        ):
            self.open = None
            self.opened.clear()
        if method != "Page.javascriptDialogOpening":
            return
        question = event["type"] in ("confirm", "prompt")
        if self.planned and self.answered is None and event["type"] != "beforeunload":
            self.answered = event["message"]
            answer(tab, event, self.planned)
        elif question and self.keep_open:
            self.open = (tab, event)
            self.opened.set()
        else:
            answer(tab, event, Dialog(accept=not question))
            if event["type"] != "beforeunload":
                self._journal.warn(
                    f"Dismissed a dialog, which clips do not show: {event['type']}({event['message']!r})"
                )


def answer(tab: Tab, event: Message, step: Dialog) -> asyncio.Future[Message]:
    text = event.get("defaultPrompt", "") if step.text is None else step.text
    return tab.send("Page.handleJavaScriptDialog", {"accept": step.accept, "promptText": text})
