"""The callbacks' cipher and the cards' JSON, with no server."""

import json
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateways.wecom_callbacks import Callbacks, NotFromWeCom, Seal
from gateways.wecom_cards import Card
from sandbox.records import Receiver
from sandbox.wecom import callbacks as stand_in
from sandbox.wecom.cards import check

NOW = datetime(2026, 1, 5, tzinfo=UTC)
OURS = Callbacks("ww1", "token", "k" * 43)


def seal(text, secrets=OURS, at=NOW):
    query, encrypted = stand_in.sealed(Receiver(url="", **vars(secrets)), text, int(at.timestamp()))
    return Seal(query["msg_signature"], query["timestamp"], query["nonce"]), encrypted


@pytest.mark.parametrize("name", ["message", "url_verification"])
def test_the_vendors_vectors_open_and_the_stand_in_encrypts_them_alike(name):
    if not (folder := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
        pytest.skip("LIUZHUAN_OUTSIDE_DATA is not set")
    vectors = json.loads(Path(folder, "data/wecom-vectors.json").read_text())
    vector, theirs = vectors[name], Callbacks(vectors["corp_id"], vectors["token"], vectors["encoding_aes_key"])
    at = int(vector["timestamp"])

    query = Seal(vector["msg_signature"], vector["timestamp"], vector["nonce"])
    assert theirs.open(query, vector["encrypted"], datetime.fromtimestamp(at, UTC)) == vector["plaintext"]
    receiver, prefix = Receiver(url="", **vars(theirs)), vector["random_prefix"].encode()
    assert stand_in.sealed(receiver, vector["plaintext"], at, prefix)[1] == vector["encrypted"]


def test_a_message_of_every_padding_opens():
    for text in ("流转" + "x" * length for length in range(33)):
        assert OURS.open(*seal(text), NOW) == text


@pytest.mark.parametrize(
    ("sealed", "why"),
    [
        (seal("x", replace(OURS, token="other")), "signature"),
        ((seal("x")[0], seal("y")[1]), "signature"),
        ((Seal("签名", "", ""), ""), "signature"),
        (seal("x", replace(OURS, aes_key="o" * 43)), "key|company"),
        (seal("x", replace(OURS, corp_id="ww2")), "company"),
        (seal("x", at=NOW - timedelta(seconds=301)), "old"),
        (seal("x", at=NOW + timedelta(seconds=301)), "clock"),
    ],
)
def test_anything_else_is_refused(sealed, why):
    with pytest.raises(NotFromWeCom, match=why):
        OURS.open(*sealed, NOW)


@pytest.mark.parametrize(
    "body", [b"", b"{}", b"\xff\xfe", b'<?xml version="1.0" encoding="x"?><a/>', b'<!DOCTYPE a [<!ENTITY b "c">]><a/>']
)
def test_a_body_that_is_not_plain_xml_is_refused(body):
    with pytest.raises(NotFromWeCom, match="XML"):
        OURS.tap_in(Seal("", "", ""), body, NOW)


def test_a_members_own_message_is_no_tap():
    query, encrypted = seal("<xml><MsgType>text</MsgType><Content>你好</Content></xml>")
    assert OURS.tap_in(query, f"<xml><Encrypt>{encrypted}</Encrypt></xml>".encode(), NOW) is None


words = st.text(min_size=1, max_size=200)


@given(
    st.builds(
        Card,
        title=words,
        url=st.just("http://127.0.0.1/h5"),
        text=st.text(max_size=200),
        facts=st.lists(st.tuples(words, words), max_size=8),
        picture_url=st.sampled_from([None, "http://127.0.0.1/picture"]),
        buttons=st.integers(0, 8).map(lambda count: [("按钮", str(key)) for key in range(count)]),
        id=st.just("1"),
    )
)
def test_whatever_a_card_says_it_is_one_that_wecom_takes(card):
    sent = card.as_sent()

    check(sent)
    assert ("task_id" in sent, "card_image" in sent) == (bool(card.buttons), bool(card.picture_url))
    assert "\\u" not in json.dumps(sent, ensure_ascii=False).replace("\\\\", "")
