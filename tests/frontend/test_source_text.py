import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devlint.findings import Edit, UnreadableSource
from devlint.source.text import UneditableSource, changed_lines, decode


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (codecs.BOM_UTF8 + b"a\r\nb\rc\n", "a\nb\nc\n"),
        (b"# coding: latin-1\n'\xe9'", "# coding: latin-1\n'é'"),
        (b"# \xe9\r# vim: fileencoding=cp1252\r", "# é\n# vim: fileencoding=cp1252\n"),
        (b"# -*- coding: utf-8-unix -*-\n'\xc3\xa9'", "# -*- coding: utf-8-unix -*-\n'é'"),
        (b"x = 1\n# coding: latin-1\n'\xc3\xa9'", "x = 1\n# coding: latin-1\n'é'"),
        (b"\n\n# coding: nonsense\n", "\n\n# coding: nonsense\n"),
        (b"\x0ca\x0cb\n", "\fa\fb\n"),
    ],
)
def test_decodes_as_python_does(data, text):
    assert decode(data).text == text


@pytest.mark.parametrize(
    ("data", "cause", "position"),
    [
        (b"a\r\nb = '\xe9'", "byte 0xe9 is not valid utf-8", (2, 6)),
        (b"a\nb\0", "null byte", (2, 2)),
        ("a".encode("utf-16"), "0xff is not valid utf-8; save the file as UTF-8", (1, 1)),
        (codecs.BOM_UTF8 + b"a = '\xe9'", "byte 0xe9 is not valid utf-8;", (1, 6)),
        (b"# coding: klingon\n", "unknown encoding: klingon", (1, 1)),
        (b"# coding: hex\n", "cannot be decoded as hex|'hex' is not a text encoding", (1, 1)),
        (codecs.BOM_UTF8 + b"# coding: latin-1\n", "`coding` comment cannot be obeyed", (1, 1)),
    ],
)
def test_names_the_cause_and_place_of_bad_bytes(data, cause, position):
    with pytest.raises(UnreadableSource, match=cause) as raised:
        decode(data)
    assert (raised.value.line, raised.value.column) == position


def test_keeps_bytes_that_would_encode_differently():
    character = b"\x87\x90"
    assert character.decode("cp932").encode("cp932") != character
    source = decode(b"# coding: cp932\n'" + character + b"' + a\n")
    assert source.edited([Edit(2, 7, 2, 8, "b")]).data == source.data.replace(b"+ a", b"+ b")


def test_new_lines_end_like_their_neighbour():
    edits = [Edit(1, 1, 1, 1, "x\n"), Edit(2, 1, 2, 1, "y\n"), Edit(3, 2, 3, 2, "\nz")]
    assert decode(b"a\nb\r\nc").edited(edits).data == b"x\na\ny\r\nb\r\nc\r\nz"


def test_refuses_an_edit_that_would_fuse_two_kinds_of_line_end():
    with pytest.raises(UneditableSource):
        decode(b"a\rb\n").edited([Edit(2, 1, 2, 1, "\n")])


def test_refuses_an_edit_that_displaces_the_coding_cookie():
    source = decode(b"# coding: latin-1\n'\xc3\xa9'\n")
    with pytest.raises(UneditableSource):
        source.edited([Edit(1, 1, 1, 1, "import os\n")])


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (Edit(2, 1, 2, 1, "new\n"), []),
        (Edit(2, 1, 2, 1, "new"), [2]),
        (Edit(2, 1, 4, 1, ""), [2, 3]),
        (Edit(2, 5, 3, 1, ""), [2, 3]),
        (Edit(2, 5, 2, 5, "\n"), [2]),
    ],
)
def test_changed_lines(edit, lines):
    assert list(changed_lines(edit)) == lines


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.text("ab \t\fé😀\u2028", min_size=1), st.sampled_from(["\n", "\r\n", "\r"]))
    ),
    st.sampled_from([b"", codecs.BOM_UTF8]),
    st.text("xé"),
    st.data(),
)
def test_an_edit_changes_no_other_byte_and_can_be_undone(rows, bom, new, data):
    rows = [*rows, ("last", "")]
    source = decode(bom + "".join(map("".join, rows)).encode())
    index = data.draw(st.integers(0, len(rows) - 1))
    content, line_end = rows[index]
    start = data.draw(st.integers(0, len(content) - 1))
    end = data.draw(st.integers(start, len(content) - 1))

    edited = source.edited([Edit(index + 1, start + 1, index + 1, end + 1, new)])

    rows[index] = (content[:start] + new + content[end:], line_end)
    assert edited.data == bom + "".join(map("".join, rows)).encode()
    undo = Edit(index + 1, start + 1, index + 1, start + len(new) + 1, content[start:end])
    assert edited.edited([undo]).data == source.data
