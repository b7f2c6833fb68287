import io
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from orihon.compaction.pages import CELL_HEIGHT, CELL_WIDTH, COLUMNS, ROWS, can_draw, draw

ALPHABET = string.ascii_letters + string.digits + string.punctuation + " é\n\t"
TRANSCRIPT = "".join(f"[turn {n} user]\nFix it.\n[turn {n} assistant]\nif x:\n    y()\n" for n in range(500))


def cells(pages):
    for page in pages:
        image = Image.open(io.BytesIO(page.png)).convert("RGB")
        for top in range(0, page.height, CELL_HEIGHT):
            for left in range(0, page.width, CELL_WIDTH):
                yield image.crop((left, top, left + CELL_WIDTH, top + CELL_HEIGHT))


def shape(cell):
    return bytes(level == 255 for level in cell.convert("L").tobytes())


SHAPES = {shape(cell): char for cell, char in zip(cells(draw(ALPHABET)), ALPHABET, strict=False)}


def read(pages):
    return "".join(SHAPES[shape(cell)] for cell in cells(pages)).rstrip(" ")


def test_no_two_characters_look_the_same():
    assert len(SHAPES) == len(ALPHABET)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.text(ALPHABET, max_size=600))
def test_the_text_can_be_read_back_from_the_pixels(text):
    assert read(draw(text)) == text.rstrip(" ")


def test_nothing_is_lost_between_pages_and_the_last_is_only_as_tall_as_it_needs():
    text = (ALPHABET * 200)[: COLUMNS * ROWS] + "the end"
    pages = draw(text)
    assert [(page.width, page.height) for page in pages] == [(1568, 728), (1568, 14)]
    assert [Image.open(io.BytesIO(page.png)).size for page in pages] == [(1568, 728), (1568, 14)]
    assert read(pages) == text


def test_pages_of_short_lines_bill_under_half_the_tokens_of_their_text():
    billed = sum(page.width * page.height / 750 for page in draw(TRANSCRIPT))
    assert billed < 0.5 * len(TRANSCRIPT.encode()) / 3.2


def test_a_character_that_the_font_lacks_is_spelt_as_its_code():
    assert read(draw("ok 🎉\x1b\ud800")) == "ok <U+1F389><U+001B><U+D800>"


def test_a_label_at_the_start_of_a_line_is_coloured_by_who_speaks():
    text = "[turn 1 user]\nsee [turn 0 user]\n[turn 1 assistant]\n"
    corners = [cell.getpixel((0, 0)) for cell in cells(draw(text))]
    papers = [corners[text.index(label)] for label in ("[turn 1 user", "[turn 0 user", "[turn 1 assistant")]
    assert papers == [(176, 0, 32), (255, 255, 255), (0, 0, 0)]


@pytest.mark.parametrize(
    "text",
    ["done 🎉", r"¯\_(ツ)_/¯", "Привет, κόσμε, Tiếng Việt", "cafe\u0301\r\n" * 9, TRANSCRIPT + "✓ ok\n" * 200],
    ids=lambda text: text[:12],
)
def test_covered_scripts_and_stray_symbols_can_be_drawn(text):
    assert can_draw(text)


@pytest.mark.parametrize(
    "text",
    ["请修复这个测试", "שלום עולם", "مرحبا بالعالم", "नमस्ते दुनिया", "🎉" * 50, TRANSCRIPT + "请修复这个测试" * 20],
    ids=lambda text: text[:12],
)
def test_a_script_that_the_font_lacks_cannot_be_drawn(text):
    assert not can_draw(text)
