"""The methods of a combination that take it apart."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

from combiner.analyses.compatibility import CompatibilityResult, Grouping, compatibility, partition
from combiner.analyses.graph import GraphResult, structure
from combiner.analyses.impact import ImpactResult, impact
from combiner.analyses.prediction import PredictionResult, find_observable, predict
from combiner.analyses.projection import ProjectionResult, project, projected_model, scenario, true_point
from combiner.api.base import Loaded
from combiner.api.results import Presentable
from combiner.distributions import levels
from combiner.errors import input_error
from combiner.output import diagnostics as summaries
from combiner.output.blocks import TextBlock
from combiner.settings import Overrides

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Impact(Presentable, ImpactResult):
    """What leaving out each measurement does to a quantity, and its errors by source."""

    def blocks(self) -> list[TextBlock]:
        return summaries.impact_summary(self)

    def plot(self, **options: Any) -> "Figure":
        """Takes `top`, the most measurements to draw, and `style` and `corner`."""
        from combiner.output.figures.impact import plot_impact

        return plot_impact(self, **options)


class Compatibility(Presentable, CompatibilityResult):
    """A parameter's value in each group of measurements, and the tension between them."""

    def blocks(self) -> list[TextBlock]:
        return summaries.compatibility_summary(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """A forest plot. Takes `xlim`, `style` and `corner`."""
        from combiner.output.figures.forest import plot_compatibility

        return plot_compatibility(self, ax, **options)


class Projection(Presentable, ProjectionResult):
    """A quantity's interval today, and as it would be with other errors."""

    def blocks(self) -> list[TextBlock]:
        return summaries.projection_summary(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """A forest plot. Takes `xlim`, `style` and `corner`."""
        from combiner.output.figures.forest import plot_projection

        return plot_projection(self, ax, **options)


class Prediction(Presentable, PredictionResult):
    """What all other observables predict for one, and its tension with them."""

    def blocks(self) -> list[TextBlock]:
        return summaries.prediction_summary(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """A forest plot. Takes `xlim`, `style` and `corner`."""
        from combiner.output.figures.forest import plot_prediction

        return plot_prediction(self, ax, **options)


class Graph(Presentable, GraphResult):
    """Which measurement constrains which parameter."""

    def blocks(self) -> list[TextBlock]:
        return summaries.graph_summary(self)

    def to_dot(self) -> str:
        """The graph as Graphviz source."""
        return summaries.graph_dot(self)

    def plot(self, ax: Any = None, **options: Any) -> "Figure":
        """A matrix of measurements and parameters. Takes `style` and `corner`."""
        from combiner.output.figures.incidence import plot_graph

        return plot_graph(self, ax, **options)


class Diagnostics(Loaded):
    """Part of `Combination`."""

    def impact(self, name: str, *, cl: float | None = None, **settings: Unpack[Overrides]) -> Impact:
        """Refit a parameter, definition or expression without each measurement, and split its errors by source.

        cl: the one confidence level of the intervals; by default 1 sigma.
        """
        self.model.quantity(name)
        chosen = levels(0.6827 if cl is None else cl)
        if len(chosen) > 1:
            raise input_error("impacts are ranked at one confidence level", "Give one")
        return self._present(Impact, impact(self._minima(**settings), name, chosen[0]), cl=cl)

    def compatibility(
        self,
        name: str,
        groups: Grouping = "experiment",
        *,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Compatibility:
        """Let a parameter differ between groups of measurements, while all other parameters stay shared.

        groups: `experiment`, `measurement`, or ids and glob patterns by name, as in `{"Bs": ["lhcb/bs_*"]}`.
            Measurements that depend on the parameter and are in no named group form the group `others`.
        cl: confidence levels; by default 1 and 2 sigma.
        """
        parts, chosen = partition(self.model, name, groups), levels(cl)
        result = compatibility(self._minima(**settings), parts, chosen)
        return self._present(
            Compatibility, result, groups=dict(groups) if isinstance(groups, Mapping) else groups, cl=cl
        )

    def project(
        self,
        name: str,
        *,
        luminosity: Mapping[str, float] | None = None,
        scale: Mapping[str, float] | None = None,
        at: Mapping[str, float] | None = None,
        cl: float | Sequence[float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Projection:
        """A quantity's interval today and in a projection. See `projected` for the arguments."""
        self.model.quantity(name)
        plan, chosen = scenario(self.model, luminosity or {}, scale or {}, at or {}), levels(cl)
        result = project(self._minima(**settings), name, plan, chosen)
        return self._present(Projection, result, luminosity=luminosity, scale=scale, at=at, cl=cl)

    def projected(
        self,
        *,
        luminosity: Mapping[str, float] | None = None,
        scale: Mapping[str, float] | None = None,
        at: Mapping[str, float] | None = None,
        **settings: Unpack[Overrides],
    ) -> Self:
        """This combination with Asimov data and scaled errors. Its title and all its results say so.

        luminosity: how many times the data some measurements have, as in `{"belle/*": 50}`. It divides their `stat`
            errors by the root of that number; `"belle/*:syst"` does so for another source.
        scale: factors on the errors, for one source as in `{"belle/*:syst": 0.5}`, or for all as in `{"belle/*": 0.5}`.
        at: true values of some parameters. The others are fitted to the data with these held.
        """
        plan = scenario(self.model, luminosity or {}, scale or {}, at or {})
        model = projected_model(self.model, true_point(self._minima(**settings), plan.at), plan)
        return type(self)(model, self.targets, self.options, self.settings)

    def predict(
        self, observable: str, *, cl: float | Sequence[float] | None = None, **settings: Unpack[Overrides]
    ) -> Prediction:
        """Predict `measurement:observable` from all other observables. A name that is unique needs no measurement."""
        row, chosen = find_observable(self.model, observable), levels(cl)
        return self._present(Prediction, predict(self._minima(**settings), row, chosen), cl=cl)

    def graph(self) -> Graph:
        """Which measurement depends on which free parameter. Nothing is fitted."""
        return self._present(Graph, structure(self.model, self.settings))
