"""Using a page as a person does: by its labels."""

from playwright.async_api import expect


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def dialog(page):
    return page.locator("dialog[open]")


def control(within, label):
    return within.get_by_label(label, exact=True)


def error_beside(field):
    return field.locator("xpath=../../p[@class='field-error']")


async def fill(within, values):
    for label, value in values.items():
        await control(within, label).fill(value)


async def press_and_load(page, *buttons):
    """Press each in turn, and wait for the page that the last one leads to."""
    async with page.expect_event("load"):
        for each in buttons:
            await each.click()


async def take_secret(page):
    shown = dialog(page).locator(".copyable code")
    await expect(shown).not_to_be_empty()
    secret = await shown.inner_text()
    await press_and_load(page, button(page, "我已保存"))
    return secret
