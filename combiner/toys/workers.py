"""Where batches of toys run: on local threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from combiner.errors import FitError, input_error
from combiner.settings import Settings
from combiner.toys.fitter import ToyFitter
from combiner.version import __version__

_CONNECT_SECONDS = 10
_RETRIES = 2


@dataclass(frozen=True)
class Workers:
    """`submit(fitter, name, *arguments)` starts a method of a fitter. `slots` says how many can run at once now."""

    submit: Callable[..., "Future[Any]"]
    slots: Callable[[], int]


@contextmanager
def open_workers(settings: Settings) -> Iterator[Workers]:
    """Refuses a cluster that cannot be used, before any toy is thrown."""
    if settings.scheduler is not None:
        with _client(settings.scheduler) as client:
            yield from _on_cluster(client)
        return
    pool = ThreadPoolExecutor(settings.threads, thread_name_prefix="combiner-toys")
    try:
        yield Workers(lambda *call: pool.submit(_call, __version__, *call), lambda: settings.threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _client(scheduler: Any) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        remedy = "Install the extra: pip install '.[cluster]' in combiner's checkout"
        raise input_error("a scheduler needs Dask, which is not installed", remedy) from None
    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise input_error(f"the Dask client is {scheduler.status}", "Give one that is running")
        yield scheduler
        return
    if not isinstance(scheduler, str):
        cause = f"the scheduler is of type {type(scheduler).__name__}, not an address or a Dask client"
        raise input_error(cause, "For a cluster object, give distributed.Client(cluster)")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f"no Dask scheduler answers at {scheduler} ({error})"
        raise input_error(cause, "Start one with 'dask scheduler', and give the address that it prints") from None
    with client:
        yield client


def _on_cluster(client: Any) -> Iterator[Workers]:
    from distributed import KilledWorker

    _check_versions(client)
    executor, sent = client.get_executor(pure=False, retries=_RETRIES), {}

    def submit(fitter: ToyFitter, *call: Any) -> "Future[Any]":
        # As a task's result and not scattered data, the tape can be made again when its worker is lost.
        if fitter not in sent:
            sent[fitter] = client.submit(_keep, fitter, pure=False)
        return executor.submit(_call, __version__, sent[fitter], *call)

    try:
        yield Workers(submit, lambda: max(1, sum(client.nthreads().values())))
    except (CancelledError, KilledWorker, OSError, ImportError) as error:
        kept = "A store keeps the finished batches, and the same command then resumes"
        raise FitError(f"The cluster failed: {str(error) or 'its scheduler is gone'}. {kept}.") from None
    finally:
        if client.status == "running":
            executor.shutdown(wait=False)


def _check_versions(client: Any) -> None:
    def version() -> str:  # a local function travels by value, so it also runs where the package is missing
        try:
            from combiner.version import __version__ as installed
        except ImportError:
            return "not installed"
        return installed

    try:
        versions = client.run(version)
    except (OSError, RuntimeError) as error:
        raise input_error(
            f"the Dask cluster does not answer ({error})", "Check that its scheduler is running"
        ) from None
    for worker, theirs in versions.items():
        if theirs != __version__:
            cause = f"combiner is {__version__} here, but {theirs} on the worker {worker}"
            raise input_error(cause, "Install the same version on the scheduler and on every worker")


def _keep(fitter: ToyFitter) -> ToyFitter:
    return fitter


def _call(version: str, fitter: ToyFitter, method: str, *arguments: Any) -> Any:
    if version != __version__:
        raise ImportError(f"a worker that joined later has combiner {__version__}, not {version}")
    return getattr(fitter, method)(*arguments)
