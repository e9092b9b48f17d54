import pytest

CELLS = (
    ("markdown", "# Title ("),
    "%pip install torch\nimport torch\ndevice = torch.device(args.device)",
    "model = torch.nn.Linear(2, 2).to(device)",
    "%%time\n'é😀'; batch = torch.ones(2).cuda()\nmodel(batch)",
    ("sql", "SELECT * FROM"),
)


@pytest.fixture
def path(write):
    return write("n.ipynb", "")


def test_a_finding_is_in_its_cell(editor, path):
    cells = editor.open_notebook(path, *CELLS)
    assert [editor.codes(cell) for cell in cells[1:]] == [[], [], ["GPU102"], []]
    (found,) = editor.diagnostics(cells[3])
    assert editor.text_in(cells[3], found.range) == "torch.ones(2).cuda()"


def test_a_related_location_in_another_cell(editor, path):
    made = "import torch\nmask = torch.ones(2)"
    cells = editor.open_notebook(path, made, "mask + torch.ones(2, device=args.device)")
    (found,) = editor.diagnostics(cells[0])
    assert cells[1] in {each.location.uri for each in found.related_information}


def test_cells_are_edited_replaced_and_closed(editor, path):
    cells = editor.open_notebook(path, *CELLS)
    editor.type(cells[3], ".cuda()", ".to(device)")
    assert editor.codes(cells[3]) == []
    editor.type(cells[3], ".to(device)", ".cuda()")
    assert editor.codes(cells[3]) == ["GPU102"]
    new = editor.replace_cell(path, 3, CELLS[3])
    assert (editor.codes(new), editor.published[cells[3]][-1].diagnostics) == (["GPU102"], ())
    editor.close(path.as_uri())
    assert editor.comes_to_show(new, [])


def test_an_unfinished_cell_costs_only_that_cell(editor, path):
    cells = editor.open_notebook(path, *CELLS, "model(")
    assert (editor.codes(cells[3]), editor.codes(cells[5])) == (["GPU102"], ["GPU901"])


def test_the_actions_edit_the_cell(editor, path):
    cells = editor.open_notebook(path, *CELLS)
    fix, suppress, fix_all = editor.actions(cells[3], ".cuda")
    fixed = {cells[3]: CELLS[3].replace(".cuda()", ".to(device)")}
    assert editor.apply(fix) == editor.apply(fix_all) == fixed
    assert editor.apply(suppress) == {cells[3]: CELLS[3].replace("()\n", "()  # noqa: GPU102\n")}
    assert editor.actions(cells[1], "import", ["quickfix"]) == []


def test_hover_names_the_cell(editor, path):
    cells = editor.open_notebook(path, *CELLS)
    hover = editor.hover(cells[3], "model")
    assert editor.text_in(cells[3], hover.range) == "model"
    assert "Cell 3, line 1: `torch.nn.Linear(2, 2).to(device)` moves it" in hover.contents.value
    assert editor.hover(cells[0], "Title") is editor.hover(cells[3], "time") is None


def test_hover_behind_a_prompt_and_in_a_script(editor, path):
    script = '%%writefile a.py\nimport torch\nx = torch.ones(1, device="cuda:1")'
    cells = editor.open_notebook(path, ">>> import torch\n>>> x = torch.ones(1)", script)
    first, second = (editor.hover(cell, "x =") for cell in cells)
    assert editor.text_in(cells[0], first.range) == "x"
    assert first.contents.value.startswith("**Tensor** on `cpu`")
    assert second.contents.value.startswith("**Tensor** on `cuda:1`")
