"""`alsobought train`."""

import time

from rich.console import Console

from app.cli.exiting import exit_on_sigterm
from app.cli.stores import open_store
from app.settings import Settings
from app.store import lease
from app.store.database import Database
from app.training.job import Job
from app.training.options import Step
from app.training.run import train
from app.training.trainer import EXIT_SECONDS


def train_once(settings: Settings) -> None:
    exit_on_sigterm(within=EXIT_SECONDS)
    console = Console(highlight=False, markup=False, soft_wrap=True)
    with open_store(settings) as database, console.status("Training") as status:
        while not (token := lease.acquire(database)):
            status.update("Waiting for another training to end")
            time.sleep(0.25)

        def show(step: Step) -> None:
            status.update(step.stage)
            console.print(_progress_line(step))

        model = train(training_job(settings, database), token, show)
    if model is None:
        print("There are no events yet, so there is no model. Load some with `alsobought import`.")
    else:
        print(f"Published model {model.version} after {model.seconds:.1f} s.")


def training_job(settings: Settings, database: Database) -> Job:
    return Job(database, settings.training, settings.scale, settings.model_dir)


def _progress_line(step: Step) -> str:
    if step.iteration is None:
        return step.stage
    losses = {"training": step.training_loss, "validation": step.validation_loss}
    shown = [f"{name} loss {loss:.5g}" for name, loss in losses.items() if loss is not None]
    return ", ".join([f"  {step.stage}: iteration {step.iteration}", *shown])
