"""Show the `>>>` examples of docstrings as code, which Markdown would take for quotations."""

import re

import griffe


class FenceExamples(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            example = r"(?m)^>>> .*(?:\n.+)*"
            obj.docstring.value = re.sub(example, "```pycon\n\\g<0>\n```", obj.docstring.value)
