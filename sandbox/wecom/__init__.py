"""WeCom, as a self-built application meets it."""

from sandbox.wecom.api import WeComStandIn

__all__ = ["WeComStandIn"]
