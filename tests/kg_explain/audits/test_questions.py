import json

import pytest

from kg_explain import KGExplainError
from kg_explain.audits.questions import Item, read_items

EXPECTED = [
    Item("007", "Who, if anyone, wrote Café?", ("NA", "Zoë"), gold_facts=(("a", "b", "c"),)),
    Item("2", "When?"),
]
RECORDS = [
    {
        "id": "007",
        "question": EXPECTED[0].question,
        "answers": ["NA", "Zoë"],
        "gold_facts": [["a", "b", "c"]],
    },
    {"question": "When?"},
]


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_items(tmp_path / name, traces=False, notices=[])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.jsonl", "\r\n\r\n".join(json.dumps(r, ensure_ascii=False) for r in RECORDS)),
        ("q.json", json.dumps(RECORDS, indent=2)),
        (
            "q.csv",
            "ID,Question,Answers,Gold facts\n"
            '007,"Who, if anyone, wrote Café?",NA|Zoë,a|b|c\n,When?',
        ),
        (
            "q.csv",
            "sep=;\r\nMy questions\r\n\r\nanswer;QUESTION;id;gold_facts\r\n"
            "['NA', 'Zoë'];Who, if anyone, wrote Café?;007;[('a', 'b', 'c')]\r\n"
            ";;;\r\n;When?;;\r\n",
        ),
        (
            "q.tsv",
            'id\tquestion\tanswers\tgold_facts\n007\tWho, if anyone, wrote Café?\t["NA", "Zoë"]\t'
            '[["a", "b", "c"]]\n\tWhen?\n',
        ),
    ],
)
def test_files_as_people_save_them_give_the_same_questions(tmp_path, name, text, encoding):
    assert read(tmp_path, name, text, encoding) == EXPECTED


@pytest.mark.parametrize("name", ["q.csv", "q.txt", "q.tsv"])
@pytest.mark.parametrize("header", ["", "Question\n"])
def test_a_lone_column_is_read_whole(tmp_path, name, header):
    items = read(tmp_path, name, f"{header}Who, then?\nWhen?\n")
    assert [item.question for item in items] == ["Who, then?", "When?"]


def test_one_bad_line_spoils_only_itself(tmp_path):
    lines = ['{"question": "a"}', '{"question": "b", ', '{"id": 1, "question": "c"}', '{"id": "x"}']
    items = read(tmp_path, "q.jsonl", "\n".join(lines))
    assert [(item.id, item.problem and item.problem[:6]) for item in items] == [
        ("1", None), ("2", "Line 2"), ("1 (2)", None), ("x", "Line 4")
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.csv", "a,b\nc,d\n", "no header"),
        ("q.jsonl", "", "no questions"),
        ("q.jsonl", "{", "line 1"),
    ],
)
def test_a_file_without_questions_is_refused(tmp_path, name, text, message):
    with pytest.raises(KGExplainError, match=message):
        read(tmp_path, name, text)
