from pathlib import Path
from textwrap import dedent

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

import devlint
from devlint.catalogue import all_rules

from .editor import Editor
from .programs import BUGGY, HELPER, IMPORTER, MENDED, MENDED_HELPER


def test_the_text_in_the_editor_counts_and_not_the_file(editor, write):
    uri = editor.open(write("a.py", MENDED), BUGGY)
    (found,) = editor.diagnostics(uri)
    assert (found.code, found.source) == ("GPU102", "devlint")
    assert found.severity == types.DiagnosticSeverity.Error
    assert editor.text_in(uri, found.range) == "batch.cuda()"
    editor.type(uri, ".cuda()", ".to(device)")
    assert editor.codes(uri) == []


def test_the_findings_are_those_of_the_command(editor, write):
    paths = [write(f"{rule.name}/program.py", dedent(rule.bad)) for rule in all_rules()]
    expected = [(f.path, f.line, f.code, f.message) for f in devlint.lint_paths(paths)]
    shown = []
    for path in sorted(paths, key=str):
        found = editor.diagnostics(editor.open(path))
        shown += [(path, each.range.start.line + 1, each.code, each.message) for each in found]
    assert len(expected) > 10
    assert shown == expected


def test_the_link_opens_the_page_of_the_rule(editor, write):
    (found,) = editor.diagnostics(editor.open(write("a.py", BUGGY)))
    page = Path(to_fs_path(found.code_description.href)).read_text("utf-8")
    assert page.startswith("# GPU102 bare-cuda\n")


def test_closing_a_file_clears_its_diagnostics(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    assert editor.codes(uri) == ["GPU102"]
    editor.close(uri)
    assert editor.comes_to_show(uri, [])


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file://", "git:/project/a.py?HEAD"])
def test_a_buffer_without_a_file(editor, uri):
    assert editor.codes(editor.open(uri, BUGGY)) == ["GPU102"]


@pytest.mark.parametrize("name", ["a b/é #1%41.py", "script", "jupytext.ipynb"])
def test_unusual_names(editor, write, name):
    assert editor.codes(editor.open(write(name, BUGGY))) == ["GPU102"]


def test_a_file_in_another_language_is_left_alone(editor, write):
    other = editor.open(write("notes.md", "# Not (Python"), language="markdown")
    assert editor.codes(editor.open(write("a.py", BUGGY))) == ["GPU102"]
    assert (editor.published[other], editor.actions(other)) == ([], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_in_each_encoding(tmp_path, write, encoding):
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    editor = Editor(tmp_path, types.ClientCapabilities(general=general))
    assert editor.capabilities.position_encoding == encoding
    one_line = 'import torch; s = "é😀"; x = torch.ones(1); y = x.to("cuda:0")'
    for number, text in enumerate(
        (
            BUGGY,
            BUGGY.replace("\n", "\r\n"),
            BUGGY.replace("\n", "\r"),
            "# a\u2028b\x85c\n\f\n" + BUGGY,
            "\ufeff" + BUGGY.rstrip(),
        )
    ):
        uri = editor.open(write(f"m{number}.py", text))
        editor.type(uri, "model(batch", "model(  batch")
        (found,) = editor.diagnostics(uri)
        assert editor.text_in(uri, found.range) == "batch.cuda()"
        fixed = editor.texts[uri].replace(".cuda()", ".to(device)")
        fix, _, fix_all = editor.actions(uri, "batch.cuda")
        assert editor.apply(fix) == editor.apply(fix_all) == {uri: fixed}

    uri = editor.open(write("marked.py", "\ufeff" + one_line))
    assert {editor.text_in(uri, each.range) for each in editor.diagnostics(uri)} <= {
        '"cuda:0"',
        'x.to("cuda:0")',
    }
    hover = editor.hover(uri, "y =")
    assert editor.text_in(uri, hover.range) == "y"
    assert hover.contents.value.startswith("Tensor on `cuda:0`")
    assert editor.quit() == (0, "")


def test_a_related_location_in_the_same_file(editor, write):
    uri = editor.open(write("a.py", BUGGY))
    (related,) = editor.diagnostics(uri)[0].related_information
    assert (related.location.uri, related.location.range.start.line) == (uri, 4)


def test_a_related_location_in_an_imported_file(editor, write):
    helper = write("helper.py", HELPER)
    (found,) = editor.diagnostics(editor.open(write("main.py", IMPORTER)))
    uri = editor.open(helper)
    (place,) = (each.location for each in found.related_information if each.location.uri == uri)
    assert editor.text_from(uri, place.range.start).startswith("torch.ones(3)")


def test_an_importer_is_refreshed_when_a_file_is_saved(editor, write):
    helper = write("helper.py", MENDED_HELPER)
    main, uri = editor.open(write("main.py", IMPORTER)), editor.open(helper)
    assert editor.codes(main) == []
    editor.type(uri, ', device="cuda"', "")
    editor.save(helper)
    assert editor.comes_to_show(main, ["GPU502"])


def test_an_importer_sees_unsaved_text_until_it_is_thrown_away(editor, write):
    uri = editor.open(write("helper.py", MENDED_HELPER), HELPER)
    editor.diagnostics(uri)
    main = editor.open(write("main.py", IMPORTER))
    assert editor.codes(main) == ["GPU502"]
    editor.close(uri)
    assert editor.comes_to_show(main, [])


def test_an_importer_does_not_see_half_a_line(editor, write):
    uri = editor.open(write("helper.py", HELPER))
    editor.diagnostics(uri)
    editor.type(uri, "ones(3)", "ones(3")
    assert editor.codes(uri) == ["GPU901"]
    assert editor.codes(editor.open(write("main.py", IMPORTER))) == ["GPU502"]


def test_an_imported_file_appears_changes_and_goes(editor, write):
    main = editor.open(write("main.py", IMPORTER))
    assert editor.codes(main) == []
    for text, codes in ((HELPER, ["GPU502"]), (MENDED_HELPER, []), (HELPER, ["GPU502"])):
        editor.notice(helper := write("helper.py", text))
        assert editor.comes_to_show(main, codes)
    helper.unlink()
    editor.notice(helper)
    assert editor.comes_to_show(main, [])


def test_an_edit_sees_the_disk_as_it_is_without_being_told(editor, write):
    write("helper.py", MENDED_HELPER)
    main = editor.open(write("main.py", IMPORTER))
    assert editor.codes(main) == []
    write("helper.py", HELPER)
    editor.type(main, "total", "sum_")
    assert editor.codes(main) == ["GPU502"]


def test_versions_that_are_typed_over_are_not_published(editor, write):
    uri = editor.open(write("a.py", "pass\n"))
    editor.diagnostics(uri)
    for length in range(len(BUGGY) + 1):
        editor.type(uri, editor.texts[uri], BUGGY[:length])
    assert editor.codes(uri) == ["GPU102"]
    versions = [each.version for each in editor.published[uri]]
    assert versions == sorted(versions)
    assert len(versions) < len(BUGGY) / 2


def test_no_half_typed_text_floods_or_fails(editor, write):
    for length in range(0, len(BUGGY), 3):
        uri = editor.open(write(f"m{length}.py", ""), BUGGY[:length])
        found = editor.diagnostics(uri)
        assert len(found) <= 1
        assert not any("internal error" in each.message for each in found)
        editor.hover(uri, BUGGY[max(length - 2, 0) : length])
        editor.actions(uri)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 100_000,
        "x = " + "-" * 100_000 + "1",
        "x = a.cuda()" + ".b" * 100_000,
        "x = 1\0",
        "'\ud800",
    ],
    ids=["brackets", "signs", "chain", "null", "surrogate"],
)
def test_text_that_the_parser_must_not_see(editor, write, text):
    uri = editor.open(write("a.py", ""), "import torch\n" + text)
    assert editor.codes(uri) == ["GPU901"]
    assert (editor.hover(uri, "torch"), editor.actions(uri)) == (None, [])
    assert editor.codes(editor.open(write("b.py", BUGGY))) == ["GPU102"]
