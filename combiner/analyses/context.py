"""What an analysis is given, and the one gate through which its result leaves."""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar, cast

from combiner.analyses.blind import BlindRule, check_minimum, permit
from combiner.analyses.migrations import refuse_earlier_likelihood
from combiner.analyses.results import Result, Written, stamped
from combiner.arguments import option_text
from combiner.distributions import ONE_SIGMA
from combiner.errors import input_error
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import Notice, issuing, without_effect
from combiner.profiles.intervals import Interval
from combiner.settings import TOY_SETTINGS, Overrides, Settings
from combiner.toys.runner import ToyRunner, open_runner

Function = TypeVar("Function", bound=Callable[..., Any])


class FitKeywords(Overrides, total=False):
    """The keywords of `Combination.fit`, for the methods that pass them on."""

    var: str | Sequence[str]
    derive: str | Sequence[str]
    intervals: bool
    cl: float | Sequence[float] | None
    unfold: bool
    toys: int | None
    method: Literal["plugin"] | None
    scale_errors: bool


class Supply:
    """Where analyses get their minima, and where they keep their toys. A report has its own, for all its entries."""

    def minima(self, model: Model, settings: Settings) -> Minima:
        return Minima(model, settings)

    def for_toys(self, settings: Settings, run: Sequence[Any]) -> Settings:
        """The settings for some toys. Beside those, the toys depend only on `run`."""
        return settings


_supply = ContextVar("supply", default=Supply())  # noqa: B039


@contextmanager
def supplied_by(supply: Supply) -> Iterator[None]:
    token = _supply.set(supply)
    try:
        yield
    finally:
        _supply.reset(token)


@dataclass(frozen=True)
class Context:
    """A combination during one call. `searches` holds the minima found so far, and is shared between calls.

    An analysis is a function of a context. It checks its arguments first, and only then asks for `minima`.
    """

    model: Model
    targets: tuple[str, ...]
    options: Options
    defaults: Settings
    overrides: Overrides
    searches: dict[tuple[int, int | None], Minima]

    @cached_property
    def settings(self) -> Settings:
        return replace(self.defaults, **self.overrides)

    @property
    def minima(self) -> Minima:
        """The minima, from which results may be made."""
        minima = self.search()
        check_minimum(minima)
        return minima

    def search(self) -> Minima:
        """The minima, searched for once for each seed, with the settings of this call."""
        self.model.subset.refuse_doubts()
        key = (self.settings.seed, self.settings.starts)
        if key not in self.searches:
            self.searches[key] = _supply.get().minima(self.model, self.settings)
        return self.searches[key].continued(self.settings)

    @property
    def idle_toy_settings(self) -> tuple[Notice, ...]:
        """What a call that never throws toys has to say about settings for them."""
        return without_effect((name for name in TOY_SETTINGS if self.overrides.get(name)), "no toys are thrown here")

    def provenance(self, keywords: Mapping[str, Any]) -> Result:
        """An empty result that records where those of this call come from. `analysis` adds that to each."""
        model, settings = self.model, self.settings
        asked = {"targets": self.targets, **asdict(self.options), "starts": settings.starts, **keywords}
        return Result(
            kind="",
            title=model.title,
            label=_label(model),
            published_intervals=self._published(),
            options=json.loads(json.dumps(asked, default=_jsonable)),
            seed=settings.seed,
            digest=model.digest,
            asymmetric=model.rules,
            is_projection=is_projected(model),
            blind=model.blind_tags,
            year=_year(model),
            auxiliary=model.auxiliary,
        )

    def load_call(self, **settings: Any) -> str:
        """The call of `load` that makes this combination."""
        keywords = (f"{key}={value!r}" for key, value in (vars(self.options) | settings).items() if value)
        return f"load({', '.join([*map(repr, self.targets), *keywords])})"

    def _published(self) -> dict[str, Interval]:
        """What the result may be set beside."""
        model, options = self.model, self.options
        changed = options.fix or options.free or options.within or options.without or options.only or options.sources
        if changed or model.blind or is_projected(model):
            return {}
        return {
            model.canonical(name): Interval(ONE_SIGMA, lower, upper, best=value, headline=True)
            for name, (lower, value, upper) in model.selection.published_ranges.items()
        }

    def toy_runner(self, toys: int, **purpose: Any) -> AbstractContextManager["ToyRunner"]:
        """Where toys come from. Open it before any fit, so that a bad store or scheduler is refused at once."""

        if self.settings.store is not None:
            refuse_earlier_likelihood(self.settings.store, self.model, self.targets)
        derived = [name for name in purpose.get("variables", ()) if name not in self.model.columns]
        definitions = {name: fingerprint(self.model, name) for name in derived}
        settings = _supply.get().for_toys(self.settings, [self.model.digest, purpose, definitions])
        return open_runner(toys, settings, self.model.digest, purpose, definitions)

    def without_toys(self) -> AbstractContextManager[None]:
        """Stands in for `toy_runner` if no toys were asked for, and refuses the settings that only toys use."""
        if given := [name for name in TOY_SETTINGS if self.overrides.get(name) is not None]:
            cause = f"{option_text(given[0])} is for toys, and none were asked for"
            raise input_error(cause, f"Give their number, as in {option_text('toys', 10000)}")
        return nullcontext()


def analysis(*, blind: BlindRule | None = None, throws_toys: bool = False) -> Callable[[Function], Function]:
    """Make a function of a `Context` an analysis. Every number leaves a `Combination` through one.

    A blind model is refused, unless a `blind` rule lets it through. A result gets the record of where it comes from,
    with the function's keyword-only arguments, and its warnings go to Python's `warnings`.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        recorded = [name for name, entry in signature.parameters.items() if entry.kind is entry.KEYWORD_ONLY]

        @issuing
        @wraps(function)
        def run(context: Context, /, *arguments: Any, **keywords: Any) -> Any:
            call = signature.bind(context, *arguments, **keywords)
            call.apply_defaults()
            permit(context.model, function.__name__, blind, call.arguments)
            provenance = context.provenance({name: call.arguments[name] for name in recorded})
            result = function(context, *arguments, **keywords)
            if isinstance(result, Result | Written) and not throws_toys:
                result = replace(result, warnings=result.warnings + context.idle_toy_settings)
            return stamped(result, provenance) if isinstance(result, Result) else result

        return cast(Function, run)

    return decorate


def is_projected(model: Model) -> bool:
    """Whether a model holds Asimov data in place of what was measured."""
    return any(notice.code == "projection" for notice in model.notices)


def _year(model: Model) -> int | None:
    own = (o for o in model.observables if (o.measurement, o.name) not in model.subset.auxiliary)
    years = [paper.year or 0 for o in own if (paper := model.declarations[o.measurement]) in model.papers]
    return max(years) if years and all(years) else None


def _label(model: Model) -> str | None:
    """The model's title with each target's `label` in place of its own. A model that was renamed has none."""
    headings = model.selection.headings
    titles = [title for title, _ in headings]
    if not any(label for _, label in headings) or not model.title.endswith(" + ".join(titles)):
        return None
    labels = [with_dollars(label) if label else title.replace("$", r"\$") for title, label in headings]
    return model.title.removesuffix(" + ".join(titles)) + " + ".join(labels)


def with_dollars(label: str) -> str:
    """A label that is plainly mathematics may leave its dollar signs out, as a `latex` label does."""
    return f"${label}$" if "$" not in label and any(mark in label for mark in ("\\", "^", "_{")) else label


def _jsonable(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def fingerprint(model: Model, name: str) -> str:
    """What a derived variable means. The model's digest covers only the definitions that observables use."""
    theory, quantity = model.theory, model.quantity(name)
    definition = theory.scope.named(name)
    written, home = (definition.name, definition.declaration) if definition else (name, theory._top)
    expression = theory.scope.expression(written, home)
    behind = theory.definitions_behind([expression])
    recipe = [
        theory.fingerprint(expression),
        sorted(theory.fingerprint(theory.bodies[key], theory.scope.definitions[key]) for key in behind),
        quantity.is_angle,
    ]
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
