"""Writes the test files with pyreadstat, pandas and haven, and expected.json with what pyreadstat reads from them.

usage: generate.py    (in this directory, with Rscript on PATH and libreadstat installed)
"""

import ctypes
import datetime as dt
import json
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

FRAME = pd.DataFrame({
    "id": [1.0, 2.0, 3.0, 4.0],
    "value": [0.0, -1.1e-7, np.nan, 123456789.125],
    "arm": [2.0, 1.0, np.nan, 2.0],
    "site": ["Zürich", "", "Bern", " x"],
    "seen": [dt.date(1959, 12, 31), None, dt.date(2024, 2, 29), dt.date(1970, 1, 1)],
    "drawn": [dt.datetime(2024, 2, 29, 23, 30, 5), dt.datetime(1901, 1, 1, 0, 0, 1), None, dt.datetime(2001, 9, 9)],
})
LABELS = {"value": "Größe (cm)", "arm": "Trial arm"}
VALUE_LABELS = {"arm": {1: "placebo", 2: "active"}}
LONG = FRAME.assign(note_with_a_long_name=["".join(chr(97 + i % 26) for i in range(size)) for size in (2100, 255, 256, 0)])


def write_files() -> None:
    for version, stata_release in {113: 8, 114: 10, 115: 12, 117: 13, 118: 14, 119: 15}.items():
        frame = LONG if version >= 118 else FRAME.assign(site=["Zurich", "", "Bern", " x"])
        labels = LABELS if version >= 118 else {"arm": "Trial arm"}
        pyreadstat.write_dta(frame, f"v{version}.dta", column_labels=labels, variable_value_labels=VALUE_LABELS, version=stata_release)
    typed = LONG.assign(
        int8=np.int8([-127, 100, 0, 1]), int16=np.int16([-32767, 32740, 0, 1]), int32=np.int32([-2147483647, 2147483620, 0, 1]),
        float32=np.float32([0.1, np.nan, -3, 1e30]), seen=pd.to_datetime(FRAME.seen), arm=pd.Categorical(["b", "a", None, "b"], ["b", "a"]))
    for version in (114, 117, 118, 119):
        frame = typed.drop(columns="note_with_a_long_name") if version == 114 else typed
        frame.to_stata(f"big-endian-v{version}.dta", version=version, byteorder="big", write_index=False,
                       convert_dates={"seen": "td"}, variable_labels=LABELS, time_stamp=dt.datetime(2024, 1, 1))
    sav = LONG.assign(score=[9.0, 97.5, 3.0, -1.0], code=["ok", "??", "ok", "no"], wide=["first value", "none given", "none", "first value"])
    options = {
        "column_labels": LABELS, "missing_ranges": {"score": [{"lo": 97, "hi": 99}, 9], "code": ["??"], "wide": ["none"]},
        "variable_value_labels": VALUE_LABELS | {"code": {"ok": "Passed", "no": "Failed"}, "wide": {"first value": "First", "none given": "Second"}},
    }
    pyreadstat.write_sav(sav, "plain.sav", **options)
    pyreadstat.write_sav(sav, "bytecode.sav", row_compress=True, **options)
    pyreadstat.write_sav(sav, "zlib.zsav", compress=True, **options)
    pyreadstat.write_xport(FRAME, "v5.xpt", column_labels=LABELS, file_format_version=5)
    pyreadstat.write_xport(LONG, "v8.xpt", column_labels=LABELS | {"id": "A label " * 8 + "end"}, file_format_version=8)
    subprocess.run(["Rscript", "-e", "haven::write_sas(haven::read_xpt('v8.xpt'), 'plain.sas7bdat')"], check=True)


def write_compressed_sas(path: str, is_64_bit: bool) -> None:
    """Writes run-length compression through libreadstat, whose bindings do not offer it."""
    library, pointer = ctypes.CDLL("libreadstat.so.1"), ctypes.c_void_p
    library.readstat_writer_init.restype = library.readstat_add_variable.restype = pointer
    chunks: list[bytes] = []
    collect = ctypes.CFUNCTYPE(ctypes.c_ssize_t, pointer, ctypes.c_size_t, pointer)(lambda b, size, _: chunks.append(ctypes.string_at(b, size)) or size)
    writer = pointer(library.readstat_writer_init())
    library.readstat_set_data_writer(writer, collect)
    library.readstat_writer_set_compression(writer, 1)
    library.readstat_writer_set_file_format_is_64bit(writer, is_64_bit)
    number, text = (pointer(library.readstat_add_variable(writer, *spec)) for spec in ((b"value", 5, ctypes.c_size_t(8)), (b"note", 0, ctypes.c_size_t(700))))
    library.readstat_begin_writing_sas7bdat(writer, None, ctypes.c_long(4))
    varied = bytes(33 + i * i % 89 for i in range(700))
    notes = [b"@@@@@" + b"x" * 9 + varied[:20] + b"@" * 40 + varied[:40] + b"y" * 300 + varied[:55] + b"   z", varied[:300], varied, b""]
    for value, note in zip((0, 1.5, -1e-7, 365), notes):
        library.readstat_begin_row(writer)
        library.readstat_insert_double_value(writer, number, ctypes.c_double(value))
        library.readstat_insert_string_value(writer, text, note)
        library.readstat_end_row(writer)
    library.readstat_end_writing(writer)
    Path(path).write_bytes(b"".join(chunks))


def compress_ross(row: bytes) -> bytes:
    items: list[tuple[int, bytes]] = []
    position = 0
    while position < len(row):
        run = len(re.match(rb"(.)\1*", row[position:], re.S).group())
        length, distance = max(((next((n for n in range(271) if row[position + n:position + n + 1] != row[position - d + n:position - d + n + 1]), 271), d)
                                for d in range(3, position + 1)), default=(0, 0))
        length = min(length, distance)
        if run >= 3:
            item = [run - 3, row[position]] if run < 19 else [16 | (run - 19) & 15, (run - 19) >> 4, row[position]]
            length = run
        elif length >= 3:
            item = [length << 4 | (distance - 3) & 15, (distance - 3) >> 4] if length < 16 else [32 | (distance - 3) & 15, (distance - 3) >> 4, length - 16]
        else:
            item, length = [row[position]], 1
        items.append((int(len(item) > 1), bytes(item)))
        position += length
    groups = [items[i:i + 16] for i in range(0, len(items), 16)]
    return b"".join(sum(flag << 15 - i for i, (flag, _) in enumerate(group)).to_bytes(2, "big") + b"".join(item for _, item in group) for group in groups)


def write_ross_sas(source: str, path: str) -> None:
    """Recompresses the rows of a 64-bit run-length file of one page. No free library writes this compression."""
    content = bytearray(Path(source).read_bytes().replace(b"SASYZCRL", b"SASYZCR2"))
    rows = [struct.pack("<d", value) + note.encode().ljust(700) for value, note in pyreadstat.read_sas7bdat(source)[0].to_numpy()]
    page, end = struct.unpack_from("<I", content, 196)[0], 0
    for pointer in range(page + 40, page + 40 + 24 * struct.unpack_from("<H", content, page + 36)[0], 24):
        offset, size, state, _ = struct.unpack_from("<QQBB", content, pointer)
        if state == 4 or size == 708:
            compressed = compress_ross(rows.pop(0))
            end = (end or offset + size) - len(compressed)
            content[page + end:page + end + len(compressed)] = compressed
            struct.pack_into("<QQB", content, pointer, end, len(compressed), 4)
    Path(path).write_bytes(content)


def encode_cell(cell: object) -> float | str | None:
    if isinstance(cell, str):
        return cell
    if pd.isna(cell):
        return None
    if isinstance(cell, dt.date):
        return pd.Timestamp(cell).as_unit("ms").asm8.astype("int64") / 1000
    return float(cell)


def read_file(path: Path) -> list[dict[str, object]]:
    readers = {".dta": pyreadstat.read_dta, ".xpt": pyreadstat.read_xport, ".sas7bdat": pyreadstat.read_sas7bdat}
    frame, meta = readers.get(path.suffix, pyreadstat.read_sav)(str(path))
    return [{"name": name, "label": meta.column_names_to_labels[name] or "", "cells": [encode_cell(cell) for cell in frame[name]]} for name in frame]


if __name__ == "__main__":
    write_files()
    write_compressed_sas("run-length-32.sas7bdat", is_64_bit=False)
    write_compressed_sas("run-length-64.sas7bdat", is_64_bit=True)
    write_ross_sas("run-length-64.sas7bdat", "ross.sas7bdat")
    paths = sorted(path for path in Path().iterdir() if path.suffix not in (".py", ".json") and path.is_file())
    lines = [f"{json.dumps(path.name)}: {json.dumps(read_file(path))}" for path in paths]
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
