import msgspec
import yaml

from orihon.config.describe import describe
from orihon.config.settings import Settings


def test_the_description_reads_back_as_the_same_settings(configure):
    tree = {
        "model": "no",
        "thinking": "off",
        "compaction": {"instructions": 'a: "b" # c\n折本 😀 \x1b \x85 \u2028 end'},
        "retry": {"fallbackChains": {"default": ["a", {"model": "b"}]}},
        "prices": {"a": {"input": 0.5}},
    }
    configuration = configure(settings=tree)
    text = describe(configuration)
    assert msgspec.convert(yaml.safe_load(text), Settings) == configuration.settings
    assert configure(text).settings == configuration.settings


def test_each_line_names_its_source(configure, user_file):
    lines = [line.split() for line in describe(configure("compaction: {strategy: shake}")).splitlines()]
    assert ["strategy:", "shake", "#", *str(user_file).split()] in lines
    assert ["thinking:", "auto", "#", "default"] in lines


def test_credentials_are_masked(configure):
    text = describe(
        configure("headers: {X-Key: hunter2}\nproxy: http://me:hunter2@proxy.test\napiKeyCommand: echo sk-ant-hunter2")
    )
    assert "hunter2" not in text
    assert yaml.safe_load(text)["proxy"] == "http://***@proxy.test"
