"""Adds the dashboard's pages to the application."""

from fastapi import FastAPI

from app.dashboard import experiment, explore, keys, models, overview, shops, sign_in
from app.dashboard.error_pages import ErrorPages
from app.dashboard.report import routes as report
from app.dashboard.rules import editor
from app.dashboard.rules import routes as rules


def add_dashboard(app: FastAPI, is_demo: bool = False) -> None:
    app.state.is_demo = is_demo
    app.add_middleware(ErrorPages)
    every = overview, report, explore, models, keys, rules, editor, experiment, shops, sign_in
    for pages in every:
        app.include_router(pages.router)
