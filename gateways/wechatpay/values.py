"""What WeChat Pay says of an order, a refund, a transfer or a profit share. Amounts are in fen.

A query and a callback give the same value. The fields have WeChat Pay's names, with `amount` flattened.
"""

from typing import Literal

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, ConfigDict, Field

AccountType = Literal["MERCHANT_ID", "PERSONAL_OPENID"]


class Said(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, hide_input_in_errors=True)


class Order(Said):
    mchid: str
    appid: str | None = None
    out_trade_no: str
    # The last three arise only when a cashier scans the payer's code.
    trade_state: Literal["NOTPAY", "SUCCESS", "REFUND", "CLOSED", "REVOKED", "USERPAYING", "PAYERROR"]
    transaction_id: str | None = None
    success_time: AwareDatetime | None = None
    # An order that was not paid may come without its amount.
    total: int | None = Field(default=None, validation_alias=AliasPath("amount", "total"))
    openid: str | None = Field(default=None, validation_alias=AliasPath("payer", "openid"), repr=False)

    @property
    def is_paid(self) -> bool:
        """An order with a refund was paid too."""
        return self.trade_state in ("SUCCESS", "REFUND")

    @property
    def is_closed(self) -> bool:
        return self.trade_state in ("CLOSED", "REVOKED")


class Refund(Said):
    # Only a callback names the merchant.
    mchid: str | None = None
    out_trade_no: str
    out_refund_no: str
    refund_id: str
    status: Literal["PROCESSING", "SUCCESS", "CLOSED", "ABNORMAL"] = Field(
        validation_alias=AliasChoices("status", "refund_status")
    )
    refund: int = Field(validation_alias=AliasPath("amount", "refund"))
    total: int = Field(validation_alias=AliasPath("amount", "total"))
    success_time: AwareDatetime | None = None
    # When it was accepted. A callback leaves this out.
    create_time: AwareDatetime | None = None


class Transfer(Said):
    """The answer to a new transfer has no merchant or amount, and only that answer has `package_info`."""

    mchid: str | None = Field(default=None, validation_alias=AliasChoices("mch_id", "mchid"))
    out_bill_no: str
    transfer_bill_no: str
    state: Literal[
        "ACCEPTED", "PROCESSING", "WAIT_USER_CONFIRM", "TRANSFERING", "CANCELING", "SUCCESS", "FAIL", "CANCELLED"
    ]
    transfer_amount: int | None = None
    openid: str | None = Field(default=None, repr=False)
    fail_reason: str | None = None
    package_info: str | None = Field(default=None, repr=False)


class Share(Said):
    type: str
    account: str = Field(repr=False)
    amount: int
    result: Literal["PENDING", "SUCCESS", "CLOSED"]
    fail_reason: str | None = None


class Sharing(Said):
    """FINISHED does not mean success: read each receiver's `result`. What is unfrozen is a share to the merchant."""

    out_order_no: str
    order_id: str
    state: Literal["PROCESSING", "FINISHED"]
    receivers: tuple[Share, ...] = ()


class Return(Said):
    out_return_no: str
    return_id: str | None = None
    amount: int
    result: Literal["PROCESSING", "SUCCESS", "FAILED"]
    fail_reason: str | None = None


class Event(Said):
    """A callback that WeChat Pay signed. `mchid` is the merchant whose key opened it."""

    id: str
    event_type: str
    mchid: str
    # None for a kind of event that nothing here asks for.
    subject: Order | Refund | Transfer | None
