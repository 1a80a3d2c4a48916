"""The rebate centre's template, and the workbooks made on it."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
