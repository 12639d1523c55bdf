"""Writes the tests' cleanCSV table in the formats of other programs. Requires pyarrow, pandas, DuckDB, openpyxl and XlsxWriter."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

table = {
    "id": ["007", "7", "8"],
    "bili": [1.5, None, 1234.25],
    "cells": [1200, 15, 3],
    "site": ["Zürich", "Bern", "Bern"],
    "smoker": [True, False, None],
    "seen": [date(2024, 1, 31), date(2024, 2, 1), date(2023, 12, 5)],
}
midnights = [datetime(d.year, d.month, d.day) for d in table["seen"]]
rows = [list(table), *map(list, zip(*table.values()))]

pq.write_table(pa.table(table), "plain.parquet", store_schema=False)
narrow = {"bili": pa.array(table["bili"], pa.float32()), "cells": pa.array(table["cells"], pa.uint16()), "seen": pa.array(midnights, pa.timestamp("us", "UTC"))}
pq.write_table(pa.table(table | narrow), "narrow.parquet", compression="zstd", data_page_version="2.0", store_schema=False)
warehouse = {
    "bili": pa.array([Decimal("1.5"), None, Decimal("1234.25")], pa.decimal128(38, 10)),
    "seen": pa.array(midnights, pa.timestamp("ns")),
    "change": pa.array([Decimal("-0.25"), Decimal("-300"), Decimal("0")], pa.decimal128(9, 2)),
    "code": ["250.1", "42", "401.9"],
    "visits": [[1], [], [2, 3]],
}
pq.write_table(pa.table(table | warehouse), "warehouse.parquet", compression="gzip", row_group_size=2, use_deprecated_int96_timestamps=True, store_schema=False)

annotated = pd.DataFrame(
    {
        "day": pd.to_datetime(["2024-03-09", "2024-03-11", None]).tz_localize("Asia/Tokyo"),
        "at": pd.to_datetime(["2024-03-09 23:30", "2024-03-11 00:30", None]).tz_localize("America/New_York"),
        "stay": pd.to_timedelta(["36h", "-6h", None]),
        "quarter": pd.PeriodIndex(["2024Q2", "1969Q4", None], freq="Q"),
        "pain": pd.Categorical(["severe", "none", None], ["none", "mild", "severe"], ordered=True),
        "half": pd.array([1.5, -0.25, float("nan")], dtype="float16").to_numpy(),
    },
    index=pd.RangeIndex(20, 11, -3, name="case"),
)
annotated.to_parquet("pandas.parquet", row_group_size=2)
duckdb.sql("""copy (from (values (interval '36 hours', interval '1 day'), (interval '2 days', interval '1 month')) t(stay, gap)) to 'intervals.parquet'""")

book = openpyxl.Workbook(iso_dates=True)
for row in rows:
    book.active.append(row)
book.save("iso-dates.xlsx")

with xlsxwriter.Workbook("from-1904.xlsx", {"date_1904": True, "default_date_format": "dd/mm/yy"}) as book:
    book.add_worksheet("Empty")
    sheet = book.add_worksheet("Visits")
    sheet.merge_range("A1:F1", "Liver study")
    for i, row in enumerate(rows):
        sheet.write_row(i + 2, 1, row)
