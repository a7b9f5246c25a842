"""Using the Live page, and what a reader must never lose there, whichever engine runs the model."""

import json

from playwright.sync_api import expect

# The first run also loads the model, which takes minutes on a busy machine.
MODEL_MS = 400_000
# Stop is pressed from within the page as soon as the turn shows, so that the run cannot end first.
STOP_WHEN_SHOWN = """(question) => {
    const watcher = new MutationObserver(() => {
        const isShown = document.querySelector(".j-asked-text")?.textContent.includes(question);
        if (!isShown && !document.querySelector(".j-early-answer")) return;
        watcher.disconnect();
        [...document.querySelectorAll(".j-ask button")].find((button) => button.textContent == "Stop").click();
    });
    watcher.observe(document.body, { childList: true, subtree: true });
}"""

PIN_AND_FOLLOW_UP = """(word) => {
    const box = document.querySelector("[aria-label='Pin a word']");
    box.value = word;
    box.form.requestSubmit();
    [...document.querySelectorAll(".j-ask button")].find((button) => button.textContent == "Follow up").click();
}"""


def ask(visitor, prompt, button="Run"):
    visitor.page.get_by_label("Prompt", exact=True).fill(prompt)
    return visitor.click(button, "button")


def finished(visitor):
    expect(visitor.page.get_by_role("button", name="Stop")).to_be_hidden(timeout=MODEL_MS)
    expect(visitor.page.locator(".j-live .j-waiting")).to_have_count(0, timeout=MODEL_MS)
    return visitor


def saved(visitor):
    return json.loads(finished(visitor).download("Save this readout").read_text(encoding="utf-8"))


def no_work_is_lost(visitor):
    """The visitor has just asked a first question."""
    page, first = visitor.page, saved(visitor)
    box = page.get_by_label("Prompt", exact=True)
    page.evaluate(STOP_WHEN_SHOWN, "Say more")
    box.fill("Say more")
    visitor.click("Follow up", "button").sees("Stopped", ".j-live [role=alert]")
    assert saved(visitor) == first
    # The follow-up is asked for in the same instant as the pin, whose ranks cannot have come yet.
    page.evaluate(PIN_AND_FOLLOW_UP, '"z"')
    conversation = saved(visitor)
    assert "z" in [pin["text"] for pin in conversation["pins"].values()]
    assert conversation["prompt"]["history"] == [[first["prompt"]["text"], first["answer"]]]

    box.fill("Hi")
    box.press("Enter")
    visitor.sees("Press Enter again to follow up, or Run to start a new conversation.")
    page.reload()
    expect(box).to_have_value("Hi")
    assert saved(visitor) == conversation
    assert saved(visitor.click("Run", "button"))["prompt"]["history"] == []
    page.get_by_label("Readout", exact=True).select_option("previous")
    assert saved(visitor) == conversation
