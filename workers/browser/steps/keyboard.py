"""Steps that type, and that fill in forms."""

import base64

from playwright.async_api import FilePayload, Locator

from farm.model import steps
from farm.model.targets import Target
from workers.browser.steps.registry import perform
from workers.browser.stop import StepError
from workers.browser.visit import Visit

# A label stands for its field. A password that its page shows in clear is still a password.
FIELD = """element => {
  const field = element.control ?? element;
  if (field.matches(":disabled") || field.readOnly) return null;
  const hints = `${field.type} ${field.autocomplete} ${field.name} ${field.id}`;
  const secret = /passw|one-time-code|cc-(number|csc)/i.test(hints);
  const type = field.localName === "select" ? "select" : field.type;
  return { type, secret, value: secret && field.value };
}"""
CARET_TO_END = """element => {
  const field = element.control ?? element;
  field.focus();
  if (field.selectionStart != null) field.setSelectionRange(field.value.length, field.value.length);
  else getSelection().modify("move", "forward", "documentboundary");
}"""
HAS_OPTIONS = """(element, wanted) => {
  const options = (element.control ?? element).options;
  return options && wanted.every(it => [...options].some(({ value, label }) => [value, label].includes(it)));
}"""


async def _field(visit: Visit, step: steps.BaseStep, target: Target, text: str) -> tuple[Locator, str | None]:
    element = await visit.element(step, target)
    field = await visit.need(
        step, lambda: visit.inspect(element, FIELD), "the field is still disabled or read-only"
    )
    if field["secret"]:
        visit.secrets.add_typed(text)
    return element, field.get("type")


async def _guard_focused(visit: Visit, text: str) -> None:
    """Keys go to whichever frame has the focus. A password typed in several steps is kept whole, too."""
    for frame in visit.tab.page.frames:
        if not frame.url:  # It has no document yet, and would not answer.
            continue
        field = await frame.locator("input:focus").evaluate_all(f"([it]) => it && ({FIELD})(it)")
        for typed in (text, field["value"]) if field and field["secret"] else ():
            if len(typed) > 1:
                visit.secrets.add_typed(typed)


async def _type(visit: Visit, text: str, delay_ms: int) -> None:
    await _guard_focused(visit, text)
    for keys in text if delay_ms else [text]:
        await visit.tab.page.keyboard.type(keys)
        await visit.clock.hold(delay_ms)
    if not visit.tab.loading and "\n" not in text:
        await _guard_focused(visit, "")


async def _choose(visit: Visit, step: steps.BaseStep, element: Locator, values: list[str]) -> None:
    await visit.need(
        step, lambda: visit.inspect(element, HAS_OPTIONS, values), "no <select> with that option matches"
    )
    await element.select_option(values, force=True)


@perform.register
async def _fill(step: steps.Fill, visit: Visit) -> None:
    element, type = await _field(visit, step, step.selector, step.text)
    if type == "select":
        await _choose(visit, step, element, [step.text])
    # Chrome's Recorder follows the click on a box with its value, which changes nothing.
    elif type not in ("checkbox", "radio"):
        await element.fill(step.text, force=True)


@perform.register
async def _append(step: steps.Type, visit: Visit) -> None:
    element, _ = await _field(visit, step, step.selector, step.text)
    await element.evaluate(CARET_TO_END)
    await _type(visit, step.text, step.delay_ms)


@perform.register
async def _keyboard(step: steps.KeyboardType, visit: Visit) -> None:
    if step.action == "keyboardType":
        await _type(visit, step.text, step.delay_ms)
    else:
        await _guard_focused(visit, step.text)
        await visit.tab.page.keyboard.insert_text(step.text)


@perform.register
async def _key(step: steps.Key, visit: Visit) -> None:
    keyboard = visit.tab.page.keyboard
    if step.action == "keyDown":
        await keyboard.down(step.key)
        visit.keys.add(step.key)
    elif step.action == "keyUp":
        await keyboard.up(step.key)
        visit.keys.discard(step.key)
    elif len(step.key) == 1:
        await _type(visit, step.key, 0)
    else:
        await keyboard.press(step.key)


@perform.register
async def _focus(step: steps.Focus, visit: Visit) -> None:
    await (await visit.element(step, step.selector)).focus()


@perform.register
async def _select(step: steps.Select, visit: Visit) -> None:
    element, _ = await _field(visit, step, step.selector, "")
    await _choose(visit, step, element, step.values)


@perform.register
async def _upload(step: steps.Upload, visit: Visit) -> None:
    element = await visit.element(step, step.selector, visible=False)
    if not await element.evaluate("element => (element.control ?? element).type === 'file'"):
        raise StepError("the element is not a file input")
    files = [
        FilePayload(name=it.name, mimeType=it.mime_type, buffer=base64.b64decode(it.base64))
        for it in step.files
    ]
    await element.set_input_files(files)
