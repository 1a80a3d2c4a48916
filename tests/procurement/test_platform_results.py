import json
from types import SimpleNamespace
from uuid import uuid4

import pytest

from domain.procurement.platforms.results import report_of
from domain.procurement.platforms.rules import NEEDS, tags
from domain.procurement.rules.nodes import BOT_NODES, SYSTEM_OF, BotError, Errand, Node
from domain.procurement.rules.outcomes import may_have_written
from domain.procurement.rules.protocol import Search, Success

DOCUMENT = {"documentNo": "PO-1", "keyFields": {"contractNo": "HT-1", "totalAmount": "12.00"}, "checkPassed": True}
SCREENSHOT = uuid4()


def report(result, mishap=None, screenshot=SCREENSHOT, node=Node.M5_ORDER, purpose=Errand.EXECUTE):
    assignment = SimpleNamespace(attempt_no=2, node_code=node, purpose=purpose)
    return report_of(assignment, json.dumps(result) if isinstance(result, dict) else result, mishap, screenshot)


def test_a_whole_result_is_the_report_that_a_bot_would_send():
    ours = {"attemptNo": 2, "screenshotFileId": SCREENSHOT}

    assert report(DOCUMENT | {"attemptNo": 9, "screenshotFileId": str(uuid4())}) == Success(**DOCUMENT, **ours)
    assert report({"matches": []}, purpose=Errand.VERIFY) == Search(matches=[], **ours)
    failure = report({"errorCode": "WRONG_PASSWORD", "account": "robot"}, screenshot=None)
    assert (failure.error_code, failure.account, may_have_written(failure)) == (BotError.WRONG_PASSWORD, "robot", False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"result": None}, "没有输出参数 result"),
        ({"result": "成功"}, "不是有效的 JSON"),
        ({"result": "[" * 100_000}, "不是有效的 JSON"),
        ({"result": DOCUMENT | {"documentNo": "PO\0"}}, "不是有效的 JSON"),
        ({"result": DOCUMENT | {"documentNo": " "}}, "documentNo"),
        ({"result": DOCUMENT, "screenshot": None}, "没有截图"),
        ({"result": DOCUMENT, "node": Node.CONTRACT_ENTRY}, "审核状态"),
        ({"result": DOCUMENT, "purpose": Errand.VERIFY}, "matches"),
        ({"result": {"errorCode": "OOPS"}}, "errorCode"),
        ({"result": {"errorCode": "LOGIN_FAILED"}, "mishap": "被停止\0\ud800"}, "被停止"),
    ],
)
def test_anything_less_leaves_the_outcome_unknown_and_says_why(arguments, cause):
    failure = report(**arguments)

    assert may_have_written(failure)
    assert cause in failure.message
    assert b"\0" not in failure.message.encode()


def test_every_node_that_a_bot_works_has_its_needs_and_its_system():
    assert set(NEEDS) == set(SYSTEM_OF) == set(BOT_NODES)


def test_a_tag_is_the_same_however_it_is_typed():
    assert tags([" Web_UI", "ｗｅｂ_ｕｉ", " ", "sap"]) == ["web_ui", "sap"]
