"""What people can do to a job."""

from fastapi import APIRouter

ROUTERS: list[APIRouter] = []
