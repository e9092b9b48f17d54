import codecs
import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devlint.findings import Edit
from devlint.source.magics import plain_python
from devlint.source.notebook import read_notebook

from .notebooks import markdown, notebook, sources


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%env A=0,1", '__import__("os").environ["A"] = "0,1"'),
        ("%set_env A 1", '__import__("os").environ["A"] = "1"'),
        ("%env A = 1", '__import__("os").environ["A"] = "1"'),
        ("%env A=", '__import__("os").environ["A"] = ""'),
        ("env A=1", '__import__("os").environ["A"] = "1"'),
        ("%env A=$gpu", '__import__("os").environ["A"] = get_ipython()'),
        ("%env A", "get_ipython()"),
        ("if x:\n    !echo it's (\ny", "if x:\n    get_ipython()\ny"),
        ("!a \\\n  b\ny", "get_ipython()\n\ny"),
        ("a, b = !ls", "a, b = get_ipython()"),
        ("torch.load??", "get_ipython()"),
        ("pip install torch", "get_ipython()"),
        ("cd ..", "get_ipython()"),
        ("%time y = f(x)", "0;    y = f(x)"),
        ("%timeit -n 3 f(x)", "get_ipython()"),
        ("\n%%capture\n%%time\nx", "\n\n\nx"),
        ("x = (a\n% b\n!= c)", "x = (a\n% b\n!= c)"),
        ("'''\n!ls\n'''", "'''\n!ls\n'''"),
        ("env = run if a else cd\nx %= 2\nx != 3", "env = run if a else cd\nx %= 2\nx != 3"),
        ("x  # why?", "x  # why?"),
        ("info['a=b'] = !nvidia-smi", "info['a=b'] = get_ipython()"),
        ("(a,\n b) = !ls (\ny", "(a,\n b) = get_ipython()\ny"),
        ("run = %time f()", "run = get_ipython()"),
        ("f(a=1) != 2", "f(a=1) != 2"),
        ("run if a else (\nb)", "run if a else (\nb)"),
        ("tensorboard --logdir runs", "get_ipython()"),
        (">>> if x:\n...     y", "if x:\n    y"),
        ("'''\n>>> x\n'''", "'''\n>>> x\n'''"),
        ("%%time\n  x\n  y", "\nx\ny"),
        ("#@title Train\n%%capture\nx", "\n\nx"),
        ("%sql SELECT 1\nx", "get_ipython()\nx"),
        ("%python\nx", "\nx"),
        ("%%local\nx", "\nx"),
    ],
)
def test_masks_ipython_syntax(cell, python):
    assert "\n".join(plain_python(cell).lines) == python


def test_reports_by_cell_and_line(project):
    cells = (markdown("x.cuda()"), "%%bash\nx.cuda() (", "", '!ls\ny = "cuda:0"', "  x.cuda()")
    project.write("n.ipynb", notebook(*cells))
    first, second = project.json()
    assert (first["cell"], first["line"], first["column"]) == (4, 2, 5)
    assert (second["cell"], second["line"], second["column"]) == (5, 1, 4)
    assert first["related"][0]["cell"] == 4
    assert "n.ipynb:cell 4:2:5: warning" in project.run().out


@pytest.mark.parametrize(
    "cell",
    [
        "%sql\nSELECT x.cuda() FROM t",
        "%sql SELECT *\nFROM t WHERE x.cuda()",
        "%md\nx.cuda()",
        "%md # Title\nx.cuda()",
        "%sh\nx.cuda()",
        "%scala\nval y = x.cuda()",
        "%run\n./setup",
        "%%spark\nval y = x.cuda()",
        "# Install\n%%bash\nx.cuda()",
        "%%writefile notes.txt\nx.cuda()",
        {"cell_type": "code", "metadata": {"vscode": {"languageId": "sql"}}, "source": "a b c"},
    ],
)
def test_passes_over_a_cell_in_another_language(project, cell):
    project.write("n.ipynb", notebook(cell, "y.cuda()"))
    assert [(each["cell"], each["code"]) for each in project.json()] == [(2, "GPU102")]


@pytest.mark.parametrize(
    "metadata",
    [
        {
            "kernelspec": {"language": "", "name": "pysparkkernel"},
            "language_info": {"name": "pyspark"},
        },
        {"kernelspec": {"language": "Python3"}},
        {"application/vnd.databricks.v1+notebook": {"language": "python"}},
    ],
)
def test_reads_every_kernel_of_python(project, metadata):
    project.write("n.ipynb", notebook("x.cuda()", metadata=metadata))
    assert project.found() == ["n.ipynb:1 GPU102"]


def test_reads_the_python_cells_of_a_databricks_notebook_in_sql(project):
    metadata = {"application/vnd.databricks.v1+notebook": {"language": "sql"}}
    project.write("n.ipynb", notebook("SELECT x.cuda()", "%python\nx.cuda()", metadata=metadata))
    assert [(each["cell"], each["line"]) for each in project.json()] == [(2, 2)]


def test_a_notebook_in_another_language_counts_as_skipped(project):
    skipped = "Skipped 1 notebook in another language.\n"
    project.write("r.ipynb", notebook("x.cuda()", metadata={"kernelspec": {"language": "R"}}))
    assert project.run() == (0, f"No Python files to check. {skipped}", "")
    project.write("new.ipynb", "")
    assert project.run() == (0, f"No findings in 1 file. {skipped}", "")
    assert project.run("--output-format", "json") == (0, "[]\n", skipped)
    assert project.run("--diff") == (0, "", f"Nothing would change. {skipped}")


@pytest.mark.parametrize(
    ("before", "after", "column"),
    [
        ("  a = {}\n\n  b", "  from config import device\n  a = {}\n\n  b", 7),
        (">>> a = {}\n1", ">>> from config import device\n>>> a = {}\n1", 9),
        ("In [3]: a = {}", "In [3]: from config import device\nIn [3]: a = {}", 13),
    ],
)
def test_positions_and_fixes_allow_for_prompts_and_indents(project, before, after, column):
    project.write("n.ipynb", notebook(before.format('"cuda:0"')))
    assert [each["column"] for each in project.json()] == [column]
    assert project.found("--fix", "--unsafe-fixes") == []
    assert project.read("n.ipynb") == notebook(after.format("device"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"cells": [', "not valid JSON"),
        ("[]", "no list of cells"),
        ('{"worksheets": []}', "format 3"),
        ('{"cells": [3]}', "cell 1 of the notebook has no known cell_type"),
        ('{"cells": [{"cell_type": "Code", "source": "x"}]}', "no known cell_type"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "is not text"),
        pytest.param("[" * 200_000, "too deep", id="deep"),
    ],
)
def test_names_what_is_wrong_with_a_notebook(project, content, cause):
    project.write("n.ipynb", content)
    (finding,) = project.json()
    assert finding["code"] == "GPU901"
    assert cause in finding["message"]


@pytest.mark.parametrize("as_lists", [True, False])
@pytest.mark.parametrize("layout", [{}, {"indent": None}, {"indent": "\t", "ensure_ascii": True}])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_fix_leaves_the_rest_byte_for_byte(project, as_lists, layout, line_end):
    def saved(*cells):
        text = notebook(*cells, markdown("x.cuda() é"), as_lists=as_lists, **layout)
        return codecs.BOM_UTF8 + text.replace("\n", line_end).encode()

    path = project.write("n.ipynb", saved("import a\nimport b", "%ls\n'😀', x.cuda(), \"cuda:0\""))
    assert project.found("--fix", "--unsafe-fixes") == []
    assert path.read_bytes() == saved(
        "from config import device\nimport a\nimport b", "%ls\n'😀', x.to(device), device"
    )
    nbformat.validate(json.loads(path.read_bytes()))


def test_a_line_added_after_a_cell_stays_in_that_cell():
    document = read_notebook(notebook("import torch", "%%time\nx").encode())
    edited = document.edited([Edit(2, 1, 2, 1, "\ndevice = 1\n")])
    assert edited.data.decode() == notebook("import torch\n\ndevice = 1", "%%time\nx")


@pytest.mark.parametrize("cell", ["%time x.cuda()", '%%time\n"cuda:0"'])
def test_no_fix_touches_a_magic_or_goes_above_a_cell_magic(project, cell):
    project.write("n.ipynb", notebook(cell))
    assert [finding["fix"] for finding in project.json("--fix", "--unsafe-fixes")] == [None]
    assert project.read("n.ipynb") == notebook(cell)


def test_an_edit_may_not_cross_cells():
    assert not read_notebook(notebook("a", "b").encode()).can_edit(Edit(1, 1, 3, 2, ""))


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text('ab"\\é😀\n', min_size=1).map("r'''{} '''".format), min_size=1, max_size=3),
    st.text('c"\\中\n'),
    st.booleans(),
    st.booleans(),
    st.data(),
)
def test_an_edit_of_a_cell_changes_that_source_alone(cells, new, as_lists, ensure_ascii, data):
    text = notebook(*cells, as_lists=as_lists, ensure_ascii=ensure_ascii)
    document = read_notebook(text.encode())
    index = data.draw(st.integers(0, len(cells) - 1))
    start = data.draw(st.integers(4, len(cells[index]) - 4))
    end = data.draw(st.integers(start, len(cells[index]) - 4))
    base = document.lines.offset(document.cells[index].first_line, 1)
    edit = Edit(*document.lines.position(base + start), *document.lines.position(base + end), new)

    result = document.edited([edit]).data.decode()

    cells[index] = cells[index][:start] + new + cells[index][end:]
    assert sources(result) == cells
    before, after = text.split('"source"'), result.split('"source"')
    del before[index + 1], after[index + 1]
    assert before == after
