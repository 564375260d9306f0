import base64
import json

import msgspec

from grader.intake import copies, notebook
from grader.intake.discover import Submission
from grader.intake.files import File


def copied(tmp_path, data):
    (path := tmp_path / "a.ipynb").write_bytes(data)
    return copies.copy_of(Submission("a", (File(("a", "a.ipynb"), path),), ()))


def test_a_copy_keeps_all_the_text_and_a_plot_from_each_cell(tmp_path):
    plot = {"data": {"image/png": base64.b64encode(bytes(300_000)).decode(), "text/plain": "<Figure>"}}
    outputs = [[plot] * 30, [None, {"data": 3}, plot], "junk"]
    data = json.dumps({"cells": [{"cell_type": "code", "source": ["é\r\n", "x"], "outputs": o} for o in outputs]})
    texts, packed = copied(tmp_path, data.encode("utf-16"))
    kept = msgspec.msgpack.decode(packed, type=list[copies.Output])
    assert len(packed) < copies.MAX_OUTPUTS and {o.cell for o in kept if o.media_type == "image/png"} == {0, 1}
    assert [o.cell for o in kept if b"left out" in o.data] == [0]
    again = copies.restored("a", "hash", texts)
    assert notebook.cells(again.notebooks[0].read()) == notebook.cells(data.encode())
    assert again.fingerprint() == "hash"


def test_a_copy_of_what_is_unreadable_gives_the_same_cause(tmp_path):
    assert copies.restored("a", "", copied(tmp_path, b"")[0]).notebooks[0].problem == "The file is empty."
