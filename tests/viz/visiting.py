"""A page in the browser, as a user sees and handles it."""

import json


class Visit:
    """A page in the browser. `faults` gathers its errors."""

    def __init__(self, browser, address):
        self.page, self.faults = browser.new_page(), []
        self.page.set_default_timeout(40_000)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.goto(address)

    def sees(self, text):
        self.page.get_by_text(text).first.wait_for()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def type(self, name, text):
        self.field(name).fill(text)
        self.page.keyboard.press("Enter")

    def node(self, name):
        return self.page.locator(f".node[data-name={json.dumps(name, ensure_ascii=False)}] path")

    def redrawn(self, holder):
        """Wait for a drawing to take the width of the element that holds it."""
        holder = self.page.locator(holder).first
        holder.locator(f":scope > svg[width='{holder.evaluate('e => e.clientWidth')}']").wait_for()

    def saved(self, button):
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()
