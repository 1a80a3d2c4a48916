"""WeCom's sign-in and callbacks."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
