"""Small files, and what each one means. Write a new case from the file's meaning, never from what the reader gives."""

import datetime
import io
import zipfile
from dataclasses import dataclass, field, fields

import pytest
import xlsxwriter

from errbound import InputError
from errbound.readers.read import read_table
from errbound.tables.dates import as_dates
from errbound.tables.numbers import as_numbers
from errbound.tables.options import ReadOptions
from errbound.tables.schema import infer_schema


@dataclass(frozen=True)
class Case:
    """A file, read with the options in `given`, and after the case `like` as if that were a saved model's table.

    `cells` has the names and then each row, with " / " between rows and "|" between cells. `means` has the values of
    some columns: floats for numbers, dates for dates and strings for categories. `found` is part of what is saved about
    the reading. `warns` has some words of every warning, in order, and `refused` is a pattern for the error.
    """

    content: str | bytes
    cells: str | None = None
    given: dict = field(default_factory=dict)
    like: "Case | None" = None
    means: dict = field(default_factory=dict)
    found: dict = field(default_factory=dict)
    warns: tuple = ()
    refused: str | None = None


def workbook(sheets, touch_up=None):
    """Each sheet is a list of rows. `touch_up` is handed the last sheet."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy", "in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
        if touch_up:
            touch_up(sheet)
    return content.getvalue()


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", text)
    return content.getvalue()


def days(*written):
    return [datetime.date.fromisoformat(each) for each in written]


HEADER, BODY = "name,age,ok\n", "Ann,31,yes\nBob,45,no\nCy,27,yes\nDi,52,no\n"
PLAIN = HEADER + BODY
ROWS = "Ann|31|yes / Bob|45|no / Cy|27|yes / Di|52|no"
PEOPLE = f"name|age|ok / {ROWS}"
PLACES = "column 1|column 2|column 3"
GRID = [["name", "age", "ok"], ["Ann", 31, "yes"], ["Bob", 45, "no"], ["Cy", 27, "yes"], ["Di", 52, "no"]]
PETS = [["pet", "legs"], ["cat", 4], ["hen", 2]]
WESTERN, WESTERN_CELLS = "city,fee\nSão Paulo,5 €\nZürich,7 €\n", "city|fee / São Paulo|5 € / Zürich|7 €"
MIXED = b"w,n\n\xe9,1\n\xc3\xa9,2\n"
RUSSIAN, RUSSIAN_CELLS = "n,город\n1,Москва\n2,Казань\n", "n|город / 1|Москва / 2|Казань"
RUSSIAN_MODEL = Case("n,город\n3,Тверь\n".encode("cp1251"), given={"encoding": "cp1251"})
SALES, SALES_CELLS = (
    "shop,units,cost\nA,1,10\nB,2,20\nC,4,40\nD,8,80\n",
    "shop|units|cost / A|1|10 / B|2|20 / C|4|40 / D|8|80",
)
EITHER_ORDER = "day,ok\n01/02/2024,yes\n03/04/2024,no\n"
TITLE, UNITS, FOOTER, INDEX = "above the table as a title", "of units under", "of totals or notes", "as a saved index"

SEPARATOR = {
    "commas": Case(PLAIN, PEOPLE, found={"separator": ",", "format": "text"}),
    "semicolons": Case(PLAIN.replace(",", ";"), PEOPLE, found={"separator": ";"}),
    "tabs": Case(PLAIN.replace(",", "\t"), PEOPLE, found={"separator": "\t"}),
    "pipes": Case(PLAIN.replace(",", "|"), PEOPLE, found={"separator": "|"}),
    "a space after each comma": Case(PLAIN.replace(",", ", "), "name|age|ok / " + ROWS.replace("|", "| ")),
    "declared as Excel does": Case("sep=:\n" + PLAIN.replace(",", ":"), PEOPLE, found={"separator": ":"}),
    "commas lose a tie": Case("last, first;n\nLee, Ann;1\nWu, Bob;2\n", "last, first|n / Lee, Ann|1 / Wu, Bob|2"),
    "semicolons in some cells": Case("tags,n\na;b,1\nc,2\nd;e;f,3\n", "tags|n / a;b|1 / c|2 / d;e;f|3"),
    "semicolons inside quotes": Case('"a;b",n\n"c;d",1\n"e;f",2\n', "a;b|n / c;d|1 / e;f|2"),
    "the wider of two that fit": Case("a;b\tc\td\nx;y\t1\t2\nz;w\t3\t4\n", "a;b|c|d / x;y|1|2 / z;w|3|4"),
    "one column": Case("name\nAnn\nBob\n", "name / Ann / Bob"),
    "a tie": Case("a;b\tc\nx;y\t1\nz;w\t2\n", refused="could be separated by .* --separator"),
    "a tie, settled": Case("a;b\tc\nx;y\t1\nz;w\t2\n", "a;b|c / x;y|1 / z;w|2", given={"separator": "tab"}),
    "spaces": Case(PLAIN.replace(",", " "), PEOPLE, given={"separator": "space"}),
    "the model's unusual one": Case(
        PLAIN.replace(",", ":"), PEOPLE, like=Case("name:age:ok\nEd:20:no\n", given={"separator": ":"})
    ),
    "the file's own before the model's": Case(PLAIN, PEOPLE, like=Case("a:b\nx:1\n", given={"separator": ":"})),
    "two characters": Case(PLAIN, given={"separator": "::"}, refused="--separator takes one plain character"),
}

ENCODING = {
    "ASCII": Case(PLAIN, PEOPLE, found={"encoding": "UTF-8"}),
    **{
        codec: Case(WESTERN.encode(codec), WESTERN_CELLS, found={"encoding": name})
        for codec, name in {
            "utf-8": "UTF-8",
            "utf-8-sig": "UTF-8",
            "utf-16": "UTF-16",
            "utf-32": "UTF-32",
            "utf-32-le": "UTF-32-LE",
            "cp1252": "Windows-1252",
        }.items()
    },
    **{
        f"{codec} with no mark, {how}": case
        for codec in ("utf-16-le", "utf-16-be")
        for how, case in {
            "not named": Case(WESTERN.encode(codec), refused="Cannot read .* --encoding"),
            "all ASCII": Case(PLAIN.encode(codec), refused="Cannot read .* --encoding"),
            "named": Case(WESTERN.encode(codec), WESTERN_CELLS, given={"encoding": codec}),
        }.items()
    },
    "big-endian with a mark": Case(f"\ufeff{RUSSIAN}".encode("utf-16-be"), RUSSIAN_CELLS, found={"encoding": "UTF-16"}),
    "two byte-order marks": Case(f"\ufeff{PLAIN}".encode("utf-8-sig"), PEOPLE),
    "an accent as the last byte": Case("n,drink\n1,café".encode("cp1252"), "n|drink / 1|café"),
    "accents beside quotation marks": Case(
        "n,said\n1,„Fuß“\n2,«\xa0été\xa0»\n".encode("cp1252"), "n|said / 1|„Fuß“ / 2|«\xa0été\xa0»"
    ),
    **{
        f"{name} first, as a binary format starts, in {codec}": Case(
            f"{name},city\n1,Köln\n2,Bonn\n".encode(codec), f"{name}|city / 1|Köln / 2|Bonn"
        )
        for name in ("BMI", "MZ", "ID3", "OTTO")
        for codec in ("utf-8", "cp1252")
    },
    **{
        f"a cell that declares {charset}": Case(
            f"html,n\n<meta charset={charset}>,1\n{word},22\n", f"html|n / <meta charset={charset}>|1 / {word}|22"
        )
        for charset, word in {"windows-1252": "é", "utf-16": "ab", "utf-16le": "ab", "utf-16be": "abc"}.items()
    },
    "cells that look like UTF-7": Case("code,n\n+AGEAYgBj-,1\n~{ab~},2\n", "code|n / +AGEAYgBj-|1 / ~{ab~}|2"),
    "doubled returns": Case(PLAIN.replace("\n", "\r\r\n"), PEOPLE),
    "an end-of-file mark": Case(PLAIN + "\x1a", PEOPLE),
    "Cyrillic, not named": Case(RUSSIAN.encode("cp1251"), refused="is not Windows-1252. Name its --encoding"),
    "Cyrillic": Case(
        RUSSIAN.encode("cp1251"), RUSSIAN_CELLS, given={"encoding": "cp1251"}, found={"encoding": "cp1251"}
    ),
    "named, though it is UTF-8 too": Case("w,n\né,1\n", "w|n / Ã©|1", given={"encoding": "windows-1252"}),
    "the model's": Case(RUSSIAN.encode("cp1251"), RUSSIAN_CELLS, like=RUSSIAN_MODEL, found={"encoding": "cp1251"}),
    "Unicode before the model's": Case(RUSSIAN, RUSSIAN_CELLS, like=RUSSIAN_MODEL, found={"encoding": "UTF-8"}),
    **{
        f"{codec} for a model in {saved}": Case(
            "都市,n\n東京,1\n".encode(codec),
            "都市|n / 東京|1",
            like=Case("都市,n\n大阪,2\n".encode(saved), given={"encoding": saved}),
        )
        for saved in ("shift_jis", "euc_jp")
        for codec in (saved, "utf-8")
    },
    **{
        f"Windows-1252 for a model in {saved}": Case(
            WESTERN.encode("cp1252"), WESTERN_CELLS, like=Case(PLAIN.encode(saved), given={"encoding": saved})
        )
        for saved in ("UTF-8", "UTF-16", "UTF-16-LE", "Windows-1252", "ascii")
    },
    **{
        f"{word} in UTF-8, then Windows-1252": Case(
            f"city,n\n{word},1\n{word},2\n".encode() + "Köln,3\n".encode("cp1252"), refused="--encoding"
        )
        for word in ("Zürich", "Wrocław", "Москва", "Тверь", "東京", "大阪", "5 €")
    },
    "Windows-1252, then UTF-8": Case(
        WESTERN.encode("cp1252") + "Köln,3\n".encode(), refused="Line 4 .* UTF-8.* --encoding"
    ),
    "mixed, as for the model's own file": Case(
        MIXED, "w|n / é|1 / Ã©|2", like=Case(MIXED, given={"encoding": "Windows-1252"})
    ),
    "a UTF-8 mark, then Windows-1252": Case(b"\xef\xbb\xbf" + WESTERN.encode("cp1252"), refused="--encoding"),
    "bytes that Windows-1252 lacks": Case(b"a,b\n\x81\x8d,1\n", refused="Cannot read .* --encoding"),
    "UTF-16 cut in a character": Case(WESTERN.encode("utf-16")[:-1], refused="Cannot read .* --encoding"),
    "a NUL": Case(PLAIN.replace("Bob", "B\0b"), refused="line 3 holds a NUL .* --encoding"),
    "binary": Case(bytes(range(256)) * 4, refused="Cannot read .* as text.* --encoding"),
    "a bitmap": Case(b"BM" + bytes(range(64)), refused="Cannot read .* as text.* --encoding"),
    "the wrong one": Case(WESTERN.encode("cp1252"), given={"encoding": "utf-8"}, refused='as "utf-8".* --encoding'),
    "an unknown one": Case(PLAIN, given={"encoding": "klingon"}, refused='There is no encoding "klingon"'),
}

DECIMAL = {
    "points": Case("x,k\n1.5,a\n2.25,b\n", means={"x": [1.5, 2.25]}, found={"decimal": ".", "decimal_known": True}),
    "commas": Case("x;k\n1,5;a\n2,25;b\n", means={"x": [1.5, 2.25]}, found={"decimal": ",", "decimal_known": True}),
    "commas inside quotes": Case('x,k\n"1,5",a\n"2,25",b\n', means={"x": [1.5, 2.25]}),
    "points for thousands": Case("x;k\n1.234,5;a\n2.000;b\n", means={"x": [1234.5, 2000.0]}),
    "commas for thousands": Case('x,k\n"1,234",a\n"2,000",b\n', means={"x": [1234.0, 2000.0]}),
    "settled by another column": Case("x;z;k\n1,234;0,5;a\n2,345;1,5;b\n", means={"x": [1.234, 2.345]}),
    "whole numbers show nothing": Case("x;k\n1;a\n2;b\n", means={"x": [1.0, 2.0]}, found={"decimal_known": False}),
    "one comma among many whole numbers": Case(
        "x;k\n" + "7;a\n" * 2001 + "0,5;b\n" + "7;a\n" * 9, means={"x": [7.0] * 2001 + [0.5] + [7.0] * 9}
    ),
    "a whole label stays one word": Case("x;k\n1,5;1,0\n2,5;0,0\n", "x|k / 1,5|1 / 2,5|0"),
    "three places after a point, between tabs": Case("x\tk\n1.234\ta\n2.345\tb\n", means={"x": [1.234, 2.345]}),
    "three places after a point, between semicolons": Case("x;k\n1.234;a\n2.345;b\n", refused='"1.234".* --decimal'),
    "three places after a comma": Case("x\tk\n1,234\ta\n2,345\tb\n", refused='"1,234".* --decimal'),
    "lists may be all that speaks for a comma": Case('x,ids\n1.234,"1,2"\n2.345,"3,4"\n', refused="--decimal"),
    "named as a comma": Case("x;k\n1,234;a\n2,345;b\n", given={"decimal": ","}, means={"x": [1.234, 2.345]}),
    "named as a point": Case("x;k\n1,234;a\n2,345;b\n", given={"decimal": "."}, means={"x": [1234.0, 2345.0]}),
    "the model's": Case("x;k\n1,234;a\n2,345;b\n", like=Case("x;k\n1,5;a\n"), means={"x": [1.234, 2.345]}),
    "a model that never saw one": Case("x;k\n1,234;a\n", like=Case("x;k\n1;a\n"), refused="--decimal"),
    "neither": Case(PLAIN, given={"decimal": ";"}, refused="--decimal takes"),
}

DATES = {
    "ISO": Case("day,ok\n2024-02-01,yes\n2024-04-03,no\n", means={"day": days("2024-02-01", "2024-04-03")}),
    "day first": Case("day,ok\n01/02/2024,yes\n25/04/2024,no\n", means={"day": days("2024-02-01", "2024-04-25")}),
    "month first": Case("day,ok\n01/02/2024,yes\n04/25/2024,no\n", means={"day": days("2024-01-02", "2024-04-25")}),
    "points mean day first": Case(EITHER_ORDER.replace("/", "."), means={"day": days("2024-02-01", "2024-04-03")}),
    "by name": Case('day,ok\n1 Feb 2024,yes\n"April 3, 2024",no\n', means={"day": days("2024-02-01", "2024-04-03")}),
    "either order": Case(EITHER_ORDER, means={"day": []}, refused="--dates day-first or --dates month-first"),
    "named day first": Case(
        EITHER_ORDER, given={"dates": "day-first"}, means={"day": days("2024-02-01", "2024-04-03")}
    ),
    "named month first": Case(
        EITHER_ORDER, given={"dates": "month-first"}, means={"day": days("2024-01-02", "2024-03-04")}
    ),
}

TYPES = {
    "numbers and words": Case(PLAIN, means={"age": [31.0, 45.0, 27.0, 52.0], "name": ["Ann", "Bob", "Cy", "Di"]}),
    "one word in ten": Case("x,k\n" + "1,a\n" * 9 + "few,b\n", means={"x": [1.0] * 9 + [None]}),
    "one word in three": Case("x,k\n1,a\n2,a\nfew,b\n", means={"x": ["1", "2", "few"]}),
    "as numbers": Case("x,k\n1,a\n2,a\nfew,b\n", given={"types": ["x=number"]}, means={"x": [1.0, 2.0, None]}),
    "as codes": Case("zip,k\n02134,a\n10001,b\n", given={"types": ["zip=category"]}, means={"zip": ["02134", "10001"]}),
    "as dates": Case(
        "day,k\n20240201,a\n20240403,b\n",
        given={"types": ["day=date"]},
        means={"day": days("2024-02-01", "2024-04-03")},
    ),
    "no such kind": Case(PLAIN, given={"types": ["age=integer"]}, refused="--type takes"),
    "no such column": Case(PLAIN, given={"types": ["agee=number"]}, refused='no column "agee".* "age"'),
    "two kinds": Case(PLAIN, given={"types": ["age=number", "age=date"]}, refused="two types"),
}

HEADERS = {
    "names": Case(PLAIN, PEOPLE, found={"header": True}),
    "only words": Case("name,city\nAnn,Oslo\nBob,Rome\n", "name|city / Ann|Oslo / Bob|Rome"),
    "padded names": Case(" name , age ,ok \n" + BODY, PEOPLE),
    "a name on two lines": Case('name,"age\nin years",ok\n' + BODY, f"name|age\nin years|ok / {ROWS}"),
    "a repeated name": Case("x,x,ok\n" + BODY, f"x (1)|x (2)|ok / {ROWS}", warns=("share a name",)),
    "a missing name": Case("name,,ok\n" + BODY, f"name|column 2|ok / {ROWS}"),
    "years as names": Case(
        "2021,2022,2023\n5,3,9\n4,8,1\n", "2021|2022|2023 / 5|3|9 / 4|8|1", warns=("taken as column names",)
    ),
    "a first line of data": Case(BODY, refused="line 1 .* looks like a row of data.* --no-header"),
    "none": Case(BODY, f"{PLACES} / {ROWS}", given={"header": False}, found={"header": False, "n_columns": 3}),
    "none, with trailing commas": Case(BODY.replace("\n", ",\n"), f"{PLACES} / {ROWS}", given={"header": False}),
    "none, though it looks like one": Case(
        PLAIN, f"{PLACES} / {PEOPLE}", given={"header": False}, warns=("looks like column names",)
    ),
    "names that look like data": Case(BODY, ROWS, given={"header": True}),
    "none, like the model's": Case(BODY, f"{PLACES} / {ROWS}", like=Case("Ed,20,no\n", given={"header": False})),
    "one, unlike the model's": Case(PLAIN, PEOPLE, like=Case(BODY, given={"header": False})),
    "files joined": Case(PLAIN + PLAIN, refused="Line 6 .* repeats the column names"),
    "a row like the names": Case(PLAIN + PLAIN, f"{PEOPLE} / {PEOPLE}", given={"header": True}),
    "row names as R writes them": Case("age,ok\n" + BODY, refused="as R writes it"),
    "names alone": Case(HEADER, refused="no rows"),
    "an empty file": Case("", refused="There is nothing in"),
}

TITLE_LINES = {
    "one line": Case("Staff list\n" + PLAIN, PEOPLE, found={"title_lines": 1}, warns=(f"1 line {TITLE}",)),
    "and a gap": Case("Staff\nMarch\n\n" + PLAIN, PEOPLE, found={"title_lines": 3}, warns=(f"3 lines {TITLE}",)),
    "padded by a spreadsheet": Case("Staff list,,\n,,\n" + PLAIN, PEOPLE, warns=(f"2 lines {TITLE}",)),
    "comments": Case("# made by a script, v2\n# seed 1\n" + PLAIN, PEOPLE, warns=(f"2 lines {TITLE}",)),
    "settings and a gap": Case("site,Oslo\nby,Ed\n\n" + PLAIN, PEOPLE, warns=(f"3 lines {TITLE}",)),
    "above no header": Case("Staff list\n\n" + BODY, f"{PLACES} / {ROWS}", given={"header": False}, warns=(TITLE,)),
    "a sparse first row is none": Case(
        ",19,\n\n" + BODY, f"{PLACES} / |19| / {ROWS}", given={"header": False}, found={"title_lines": 0}
    ),
    "a name that starts with # is none": Case("#name,age,ok\n" + BODY, f"#{PEOPLE}", found={"title_lines": 0}),
    "blank lines are none": Case("\n\n" + PLAIN, PEOPLE),
    "as wide as the table": Case("who,how old,result\n" + PLAIN, PEOPLE, given={"title_lines": 1}),
    "with an open quote": Case('"Staff; all\n' + PLAIN, PEOPLE, given={"title_lines": 1}),
    "none": Case("id,,\n" + BODY, f"id|column 2|column 3 / {ROWS}", given={"title_lines": 0}),
    "too many": Case(PLAIN, given={"title_lines": 9}, refused="nothing in .* below line 9"),
}

UNITS_ROWS = {
    "words above numbers": Case(HEADER + ",years,\n" + BODY, PEOPLE, found={"units_rows": 1}, warns=(UNITS,)),
    "in brackets": Case(HEADER + "(text),[a],(flag)\n" + BODY, PEOPLE, warns=(UNITS,)),
    "a rule of dashes": Case(HEADER + "----,---,--\n" + BODY, PEOPLE, warns=(UNITS,)),
    "1 among other units": Case("a,b,c,d\nm,kg,s,1\n2,3,4,5\n6,7,8,9\n", "a|b|c|d / 2|3|4|5 / 6|7|8|9", warns=(UNITS,)),
    "a missing number is none": Case(HEADER + "Ed,n/a,\n" + BODY, f"name|age|ok / Ed|n/a| / {ROWS}"),
    "a usual label is none": Case(HEADER + "Ed,old,no\n" + BODY, f"name|age|ok / Ed|old|no / {ROWS}"),
    "usual brackets are none": Case("tag,k\n[a],\n[b],x\n[c],x\n", "tag|k / [a]| / [b]|x / [c]|x"),
    "kept": Case(HEADER + ",years,\n" + BODY, f"name|age|ok / |years| / {ROWS}", given={"units_rows": 0}),
    "two": Case(HEADER + ",years,\n,0-120,\n" + BODY, PEOPLE, given={"units_rows": 2}, warns=(f"2 rows {UNITS}",)),
    "too many": Case(PLAIN, given={"units_rows": 4}, refused="No row .* --units-rows"),
}

FOOTER_ROWS = {
    "a total with a gap": Case(PLAIN + "Total,155,\n", PEOPLE, found={"footer_rows": 1}, warns=(f"1 row {FOOTER}",)),
    "a total that adds up": Case(SALES + "Total,15,150\n", SALES_CELLS, warns=(FOOTER,)),
    "in German": Case("Ort;Preis\nA;1,5\nB;2,25\nSumme;3,75\n", "Ort|Preis / A|1,5 / B|2,25", warns=(FOOTER,)),
    "sums with no word": Case(SALES + ",15,150\n", SALES_CELLS, warns=(FOOTER,)),
    "a word among numbers": Case("id,x\n1,4\n2,6\n3,8\nMean,6\n", "id|x / 1|4 / 2|6 / 3|8", warns=(FOOTER,)),
    "a total and a note": Case(PLAIN + "Total,155,\n\nSource: our survey\n", PEOPLE, warns=(f"2 rows {FOOTER}",)),
    "a database's count": Case(PLAIN + "(4 rows)\n", PEOPLE, warns=(FOOTER,)),
    "a comment": Case(PLAIN + "# end of export\n", PEOPLE, warns=(FOOTER,)),
    "Max Weber is a row": Case(PLAIN + "Max Weber,56,no\n", f"{PEOPLE} / Max Weber|56|no"),
    "a category called All": Case("to,n\nAll,1\nAnn,2\nAll,3\n", "to|n / All|1 / Ann|2 / All|3"),
    "a total that does not add up": Case(SALES + "Total,3,7\n", refused="--footer-rows 1 .* --footer-rows 0"),
    "sums with no gap": Case("a,b\n1,10\n2,20\n4,40\n8,80\n15,150\n", refused="line 6 .* may hold totals"),
    "a row that was cut off": Case(PLAIN + "Ed\n", refused="Line 6 .* has 1 cell"),
    "a shop called Total": Case(SALES + "Total,3,7\n", f"{SALES_CELLS} / Total|3|7", given={"footer_rows": 0}),
    "two": Case(PLAIN + "Ed\nchecked,by,Flo,today\n", PEOPLE, given={"footer_rows": 2}, warns=(f"2 rows {FOOTER}",)),
    "as for the model's own file": Case(
        SALES + "Total,3,7\n", f"{SALES_CELLS} / Total|3|7", like=Case(SALES + "Total,3,7\n", given={"footer_rows": 0})
    ),
    "too many": Case(PLAIN, given={"footer_rows": 4}, refused="No row .* --footer-rows"),
}

KEEP_INDEX = {
    "as pandas writes it": Case(",x,k\n0,5,a\n1,7,b\n", "x|k / 5|a / 7|b", warns=(INDEX,)),
    "as R writes it": Case('"","x","k"\n"1",5,"a"\n"2",7,"b"\n', "x|k / 5|a / 7|b", warns=(INDEX,)),
    "saved twice": Case(",Unnamed: 0,x,k\n0,0,5,a\n1,1,7,b\n", "x|k / 5|a / 7|b", warns=(INDEX,)),
    "beside one column": Case(",x\n0,5\n1,7\n", "x / 5 / 7", warns=(INDEX,)),
    "in JSON": Case('{"Unnamed: 0": 0, "x": 5}\n', "x / 5", warns=(INDEX,)),
    "a named column is none": Case("id,x\n0,5\n1,7\n", "id|x / 0|5 / 1|7"),
    "kept": Case(",x,k\n0,5,a\n1,7,b\n", "column 1|x|k / 0|5|a / 1|7|b", given={"keep_index": True}),
    "kept in JSON": Case('{"Unnamed: 0": 0, "x": 5}\n', "Unnamed: 0|x / 0|5", given={"keep_index": True}),
}

SHEET = {
    "the only one": Case(workbook({"staff": GRID}), PEOPLE, found={"format": "xlsx", "sheet": "staff"}),
    "beside notes and an empty one": Case(workbook({"about": [["Read me"]], "staff": GRID, "spare": []}), PEOPLE),
    "beside a hidden one": Case(workbook({"staff": GRID, "pets": PETS}, lambda sheet: sheet.hide()), PEOPLE),
    "two tables": Case(workbook({"pets": PETS, "staff": GRID}), refused='"pets", "staff".* --sheet'),
    "by name": Case(workbook({"pets": PETS, "staff": GRID}), PEOPLE, given={"sheet": "staff"}),
    "by place": Case(workbook({"pets": PETS, "staff": GRID}), PEOPLE, given={"sheet": "2"}, found={"sheet": "staff"}),
    "a name before a place": Case(workbook({"2": GRID, "pets": PETS}), PEOPLE, given={"sheet": "2"}),
    "misspelled": Case(workbook({"staff": GRID}), given={"sheet": "staf"}, refused='Did you mean "staff"'),
}

WORKBOOKS = {
    "each kind of cell": Case(
        workbook({"s": [list("abcde"), [0.123456789012345, "007", True, datetime.date(2024, 2, 1), 123456789012]]}),
        "a|b|c|d|e / 0.123456789012345|007|True|2024-02-01|123456789012",
    ),
    "a title, a margin, units and a total": Case(
        workbook({"s": [[None, *row] for row in (["Staff"], [], GRID[0], [None, "years"], *GRID[1:], ["Total", 155])]}),
        PEOPLE,
        warns=(TITLE, UNITS, FOOTER),
    ),
    "a title that is named": Case(workbook({"s": [["who", "old", "fit"], *GRID]}), PEOPLE, given={"title_lines": 1}),
    "no header": Case(workbook({"s": GRID[1:]}), f"{PLACES} / {ROWS}", given={"header": False}),
    "numbers beside text with decimal commas": Case(
        workbook({"s": [["x", "k"], [1.234, "a"], ["2,5", "b"]]}), means={"x": [1.234, 2.5]}
    ),
    "a hidden row": Case(
        workbook({"s": GRID}, lambda sheet: sheet.set_row(2, options={"hidden": True})), PEOPLE, warns=("1 hidden row",)
    ),
    "a merged cell": Case(
        workbook({"s": [["n", "k"], [1], [2], [3, "b"]]}, lambda sheet: sheet.merge_range("B2:B3", "a")),
        "n|k / 1|a / 2|a / 3|b",
        warns=("merged over several rows",),
    ),
    "an error": Case(
        workbook({"s": GRID}, lambda sheet: sheet.write_formula("B3", "=1/0", None, "#DIV/0!")),
        PEOPLE.replace("45", ""),
        warns=("1 cell, with an error",),
    ),
    "formulas never calculated": Case(
        workbook({"s": [["x", "y"], [1, "=A2*2"], [2, "=A3*2"]]}), means={"y": []}, refused="never calculated"
    ),
    "such formulas, not used": Case(workbook({"s": [["x", "y"], [1, "=A2*2"], [2, "=A3*2"]]}), means={"x": [1.0, 2.0]}),
    "cut short": Case(workbook({"s": GRID})[:-99], refused="damaged or cut short"),
    "a zipped CSV": Case(zipped(PLAIN), refused="not an xlsx workbook"),
}

JSON = {
    "lines": Case(
        '{"x": 1.50, "k": "a"}\n\n{"k": "b", "x": 2}\n', "x|k / 1.50|a / 2|b", found={"format": "JSON Lines"}
    ),
    "an array": Case('[\n {"x": 1, "k": "a"},\n {"x": 2, "k": "b"}\n]', "x|k / 1|a / 2|b"),
    "keys that come and go": Case('{"x": 1}\n{"k": "b"}\n{"x": 3}\n', "x|k / 1| / |b / 3|"),
    "empty cells": Case('{"n": 1, "a": null, "b": NaN, "c": "", "d": "NaN"}\n', "n|a|b|c|d / 1||||NaN"),
    "a long ID": Case('{"id": 12345678901234567890123, "ok": true}\n', "id|ok / 12345678901234567890123|True"),
    "a nested value": Case('{"n": 1, "v": {"b": "é", "a": ["x"]}}\n', 'n|v / 1|{"a": ["x"], "b": "é"}'),
    "numbers beside text with decimal commas": Case(
        '{"x": 1.234, "k": "a"}\n{"x": "2,5", "k": "b"}\n', means={"x": [1.234, 2.5]}
    ),
    "in UTF-16": Case('{"k": "é"}\n'.encode("utf-16"), "k / é", found={"encoding": "UTF-16"}),
    "braces in a CSV": Case("{a},b\n{x},1\n", "{a}|b / {x}|1", found={"format": "text"}),
    "by columns": Case('{"x": {"0": 1}, "k": {"0": "a"}}', refused='orient="records"'),
    "cut short": Case('{"x": 1}\n{"x": \n', refused="Line 2 .* not whole JSON"),
    "a key twice": Case('{"x": 1}\n{"x": 1, "x": 2}\n', refused='Line 2 .* "x" twice'),
    "a key twice in an array": Case('[\n{"x": 1},\n{"x": 1, "x": 2}\n]', refused='An item .* "x" twice'),
    "a list among the rows": Case('{"x": 1}\n[2]\n', refused="Line 2 .* not a JSON object"),
    "half a character": Case('{"k": "\\ud83d"}\n', refused="half a character"),
}

LAYOUT = {
    "blank lines": Case(PLAIN.replace("\n", "\n\n"), PEOPLE),
    "a row of empty cells": Case(
        PLAIN.replace("Cy", ",,\nCy"), PEOPLE, warns=("1 row with every cell empty, from line 4",)
    ),
    "trailing commas": Case(PLAIN.replace("\n", ",,\n"), PEOPLE),
    "trailing commas on the rows alone": Case(HEADER + BODY.replace("\n", ",\n"), PEOPLE),
    "trailing commas on the header alone": Case("name,age,ok,\n" + BODY, PEOPLE),
    "an empty column that has a name": Case("x,note\n1,\n2,\n", "x|note / 1| / 2|"),
    "quotes": Case('said,n\n"a ""b""\nc",1\n"d, e",2\n', 'said|n / a "b"\nc|1 / d, e|2'),
    "two stray quotes": Case('k,n\n"a,1\nb,2\nc",3\nd,4\n', refused="runs on from line 2 to line 4"),
    "a short row": Case(PLAIN.replace("45,", ""), refused="Line 3 .* has 2 cells"),
    "a long row": Case(PLAIN.replace("Bob", "Wu, Bob"), refused="Line 3 .* has 4 cells"),
}

SUBTOTAL = HEADER + "Ed,20,no\nSubtotal,20,\n" + BODY
ACCEPT = {
    "subtotals": Case(SUBTOTAL, refused="may hold subtotals.* --accept subtotals"),
    "subtotals that are accepted": Case(
        SUBTOTAL, f"name|age|ok / Ed|20|no / Subtotal|20| / {ROWS}", given={"accept": ["subtotals"]}
    ),
    "a name like a total, where gaps are usual": Case(
        "film,note\nTotal Recall,\nAlien,\nUp,fun\n", "film|note / Total Recall| / Alien| / Up|fun"
    ),
}

# Cases that concern an option are under the name of its field.
CORPUS = {
    "separator": SEPARATOR,
    "encoding": ENCODING,
    "decimal": DECIMAL,
    "dates": DATES,
    "types": TYPES,
    "header": HEADERS,
    "title_lines": TITLE_LINES,
    "units_rows": UNITS_ROWS,
    "footer_rows": FOOTER_ROWS,
    "keep_index": KEEP_INDEX,
    "sheet": SHEET,
    "accept": ACCEPT,
    "workbook": WORKBOOKS,
    "JSON": JSON,
    "layout": LAYOUT,
}
CASES = {f"{topic}: {name}": case for topic, cases in CORPUS.items() for name, case in cases.items()}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "table"

    def read_case(case, **more):
        like = case.like and read_case(case.like).reading
        path.write_bytes(case.content if isinstance(case.content, bytes) else case.content.encode())
        return read_table(path, ReadOptions(**case.given), like=like, **more)

    return read_case


def meaning(table, name):
    (column,), cells = infer_schema(table, [name], name, "merge").features, table.column(name)
    if column.kind == "number":
        return [value if value == value else None for value in as_numbers(cells, table.reading.decimal).tolist()]
    if column.kind == "date":
        return as_dates(cells, column.order, has_time=False).astype("datetime64[D]").tolist()
    return cells.to_list()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.refused])
def test_a_file_is_read_as_it_was_meant(read, name):
    table = read(case := CASES[name])
    if case.cells is not None:
        expected = [tuple(cell or None for cell in row.split("|")) for row in case.cells.split(" / ")]
        assert [tuple(table.column_names), *table.frame.rows()] == expected
    assert {column: meaning(table, column) for column in case.means} == case.means
    assert {setting: getattr(table.reading, setting) for setting in case.found} == case.found
    assert len(table.reading.warnings) == len(case.warns), table.reading.warnings
    for words, warning in zip(case.warns, table.reading.warnings, strict=True):
        assert words in warning


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.refused])
def test_a_doubtful_file_is_refused(read, name):
    def use(case):
        table = read(case)
        return [meaning(table, column) for column in case.means]

    with pytest.raises(InputError, match=CASES[name].refused):
        use(CASES[name])


@pytest.mark.parametrize("option", [each.name for each in fields(ReadOptions)])
def test_every_option_is_both_detected_and_overridden(option):
    assert {option in case.given for case in CORPUS[option].values() if not case.refused} == {False, True}


@pytest.mark.parametrize(("codec", "name"), [("utf-8", "UTF-8"), ("cp1252", "Windows-1252")])
def test_the_only_accent_may_come_late(read, codec, name):
    table = read(Case(("city,n\n" + ("Oslo" * 50 + ",1\n") * 10_000 + "Köln,2\n").encode(codec)))
    assert (table.frame.row(-1), table.reading.encoding) == (("Köln", "2"), name)


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("cell", ["12.5", "5 €", "m²", "Wrocław"])
def test_utf16_with_no_mark_is_never_read_the_wrong_way_round(read, codec, cell):
    try:
        found = read(Case(("x,y\n" + f"{cell},{cell}\n" * 40).encode(codec))).frame.rows()
    except InputError as error:
        found = str(error)
    assert found == [(cell, cell)] * 40 or "--encoding" in found


def test_output_that_must_line_up_keeps_empty_rows_and_asks_about_units(read):
    assert read(Case("x,k\n1,a\n,\n2,b\n"), keep_blank_rows=True).frame.rows() == [("1", "a"), (None, None), ("2", "b")]
    with pytest.raises(InputError, match=r"line 2 .* may hold units"):
        read(Case("x,y\nfew,\n1,2\n3,4\n"), keep_blank_rows=True)


def test_an_empty_row_may_be_a_missing_loss_unless_rows_have_names(read):
    assert read(Case("id,loss\na,0.5\n,\nb,\n"), losses=["loss"]).frame.rows() == [("a", "0.5"), ("b", None)]
    with pytest.raises(InputError, match="could be rows with no loss"):
        read(Case("loss,note\n0.5,\n,\n1,late\n"), losses=["loss"])


# For each option: its flag, a file, and the count of rows and of errors that `check` finds only with that flag.
THREE = "t,p\na,a\nb,a\nb,b\n"
CHECKED = {
    "separator": (["--separator", ":"], THREE.replace(",", ":"), (3, 1)),
    "encoding": (["--encoding", "cp037"], THREE.encode("cp037"), (3, 1)),
    "decimal": (["--decimal", ","], "t;p\n1,000;1\n0;1\n0;0\n", (3, 1)),
    "sheet": (["--sheet", "new"], workbook({"old": PETS, "new": [line.split(",") for line in THREE.split()]}), (3, 1)),
    "header": (["--header"], "t,p\nt,p\np,p\nt,t\n", (3, 1)),
    "title_lines": (["--title-lines", 1], "truth,guess\n" + THREE, (3, 1)),
    "units_rows": (["--units-rows", 1], THREE, (2, 1)),
    "footer_rows": (["--footer-rows", 1], THREE, (2, 1)),
    "accept": (["--accept", "line-breaks"], 'note,t,p\n"x,a,b\ny",a,a\nz,b,a\n', (2, 1)),
}
# And for those that only `fit` heeds, two kinds of row, with words that only the flag puts in the model.
FITTED = {
    "keep_index": (["--keep-index"], ",x,y\n", "1,5,a\n2,5,b\n", "column 1"),
    "dates": (["--dates", "month-first"], "x,y\n", "03/01/2024,a\n03/03/2024,b\n", "2024-03-0"),
    "types": (["--type", "x=date"], "x,y\n", "20240301,a\n20240303,b\n", "2024-03-0"),
}


def test_every_option_has_a_flag_that_is_tried():
    assert {*CHECKED, *FITTED} == {each.name for each in fields(ReadOptions)}


@pytest.mark.parametrize("option", CHECKED)
def test_a_flag_changes_what_check_counts(run, tmp_path, option):
    flags, content, counts = CHECKED[option]
    (path := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())

    def counted(*flags):
        outcome = run("check", path, "--truth", "t", "--pred", "p", "--json", *flags)
        return outcome.err if outcome.code else (outcome.json["n_rows"], outcome.json["n_errors"])

    assert counted(*flags) == counts != counted()


@pytest.mark.slow
@pytest.mark.parametrize("option", FITTED)
def test_a_flag_changes_what_fit_learns(run, tmp_path, option):
    flags, header, rows, words = FITTED[option]
    (path := tmp_path / "table").write_text(header + rows * 40)
    command = ["fit", path, "--target", "y", "--models", "tree", "--use", "x", "--json"]
    assert words in run(*command, *flags).json["model"]["text"]
    assert (without := run(*command)).code == 2 or words not in without.json["model"]["text"]


def test_no_header_reaches_the_reader(run, tmp_path):
    (path := tmp_path / "table").write_text("a,a\nb,a\nb,b\n")
    found = run("check", path, "--truth", "column 1", "--pred", "column 2", "--no-header", "--json").json
    assert (found["n_rows"], found["n_errors"]) == (3, 1)


@pytest.mark.parametrize(
    "command",
    [
        "fit TABLE --target t",
        "predict MODEL TABLE",
        "verify MODEL TABLE",
        "check TABLE --truth t --pred p",
        "compare TABLE --truth t --pred p --pred q",
        "capacity halfspaces --points TABLE",
        "capacity --matrix TABLE",
        "capacity --graph TABLE",
        "simulate coverage TABLE --target t",
    ],
)
def test_every_command_hands_its_flags_to_the_reader(run, tmp_path, request, command):
    (path := tmp_path / "table").write_text(THREE)
    paths = {"TABLE": path, "MODEL": request.path.parents[1] / "promises" / "format-1" / "tree-list-prior.json"}
    outcome = run(*(paths.get(word, word) for word in command.split()), "--encoding", "klingon")
    assert (outcome.code, 'no encoding "klingon"' in outcome.err) == (2, True), outcome.err
