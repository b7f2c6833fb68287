import io

import pytest
from PIL import Image

from harness import KEY
from orihon.errors import UserError
from orihon.tools.attachments import attach_image, attach_path, attach_selection, mentions


def test_a_file_is_attached_as_the_user_sees_it(host, put):
    host.editor.buffers[put("a.py", "saved")] = f"one\n{KEY}\nthree\n"
    attached = host.wait(attach_path(host, "a.py"))
    assert attached.text == '<file path="a.py">\none\n[masked key]\nthree\n</file>'
    assert attached.file == host.call("read", path="a.py").file
    lines = host.wait(attach_path(host, "a.py", 3, 3))
    assert (lines.label, lines.text) == ("a.py:3-3", '<file path="a.py:3-3">\nthree\n</file>')


def test_a_folder_is_attached_as_a_listing(host, put):
    put("src/a.py")
    assert host.wait(attach_path(host, "src/")).text == '<folder path="src">\na.py\n</folder>'


def test_a_secret_file_asks_and_is_marked(host, put):
    put(".env", "TOKEN=1")
    host.mode = "ask"
    with pytest.raises(UserError, match="Denied"):
        host.wait(attach_path(host, ".env"))
    host.answers.append("allow")
    assert host.wait(attach_path(host, ".env")).secret
    assert attach_selection(host, ".env", 1, 1, "TOKEN").secret


@pytest.mark.parametrize("path", ["absent", "a" * 300, "\ud83d"], ids=["absent", "too long", "not text"])
def test_a_path_that_cannot_be_attached_is_a_user_error(host, path):
    with pytest.raises(UserError):
        host.wait(attach_path(host, path))


def test_a_selection_may_come_from_an_untitled_document(host):
    attached = attach_selection(host, "Untitled-1", 2, 3, "a\r\nb")
    assert attached.text == '<selection path="Untitled-1:2-3">\na\nb\n</selection>'


def test_a_pasted_image_is_scaled(host):
    Image.new("RGB", (3136, 200)).save(data := io.BytesIO(), "PNG")
    image = attach_image(host, data.getvalue(), "shot").image
    assert Image.open(io.BytesIO(host.blobs.read(image.blob))).size == (1568, 100)
    with pytest.raises(UserError, match="shot is damaged"):
        attach_image(host, b"", "shot")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See @a.py, then (@src/) and @a.py.", ["a.py", "src/"]),
        ('Open @"src/a b.txt" please', ["src/a b.txt"]),
        ("请看@a.py，然后修改", ["a.py"]),
        ("me@a.py @absent @decorator @. @/ @\0 @\ud83d", []),
    ],
    ids=range(4),
)
def test_mentions_are_the_paths_that_exist(host, put, text, expected):
    put("a.py")
    put("src/a b.txt")
    assert mentions(host, text) == expected
