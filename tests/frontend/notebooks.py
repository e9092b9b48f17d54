import json


def notebook(*cells, as_lists=True, metadata=None, **layout):
    """A notebook's JSON. A cell is the text of a code cell, or a whole cell as a dict."""

    def code(number, source):
        return {
            "cell_type": "code",
            "execution_count": None,
            "id": f"cell-{number}",
            "metadata": {},
            "outputs": [],
            "source": source.splitlines(keepends=True) if as_lists else source,
        }

    document = {
        "cells": [
            code(*each) if isinstance(each[1], str) else each[1] for each in enumerate(cells)
        ],
        "metadata": metadata or {},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **layout}) + "\n"


def markdown(source):
    return {"cell_type": "markdown", "id": "text", "metadata": {}, "source": source}


def sources(text):
    return ["".join(cell["source"]) for cell in json.loads(text)["cells"]]
