"""The reference bot: what any RPA platform has to do to work procurement nodes safely."""

from sandbox.bot.runner import ReferenceBot

__all__ = ["ReferenceBot"]
