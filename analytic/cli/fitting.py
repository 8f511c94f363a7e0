"""The command `fit`, and the options with which `plot` and `report` fit a model too."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import analytic
import numeric
from analytic.cli.loading import Named
from analytic.cli.options import option
from analytic.cli.output import printed
from analytic.errors import InputError, quoted

if TYPE_CHECKING:
    from analytic.models.description import Description
    from numeric.fitting.result import Fit


@dataclass
class Corpus:
    """The options that name a table of counts, and say how to fit it."""

    data: Annotated[
        str | None, option("FILE", "Dated counts to fit: year or period, count and total.")
    ] = None
    generation: Annotated[float | None, option("YEARS", "The length of a generation.")] = None
    by: Annotated[
        str | None, option("COLUMN", "Give each context its own first share. none pools them.")
    ] = None
    only: Annotated[str | None, option("A,B", "Keep only these contexts.")] = None
    years: Annotated[str | None, option("A..B", "Keep the rows whose middle is in the range.")] = (
        None
    )
    compare: Annotated[
        list[str] | None,
        option("MODELS", "Rank these too, as in 'variational, tla K=10 a=0.3'. Repeatable."),
    ] = None
    time: Annotated[
        str | None, option("COLUMN", "The years, dates or periods, or two columns: FIRST,LAST.")
    ] = None
    count: Annotated[
        str | None,
        option("COLUMN", "The tokens of grammar 1, or with a row for each token COLUMN=WORD."),
    ] = None
    total: Annotated[str | None, option("COLUMN", "All tokens, or a sum such as old+new.")] = None

    def words(self) -> list[str]:
        """These options as they are typed. A paper has no need of the folder of the data."""
        given = vars(self) | {"data": self.data and Path(self.data).name}
        given["generation"] = self.generation and f"{self.generation:.15g}"
        return [
            str(word)
            for name, value in given.items()
            for each in (value if isinstance(value, list) else [value] * (value is not None))
            for word in (f"--{name}", each)
        ]

    def fitted(self, model: Named) -> "Fit":
        if self.data is None:
            raise InputError("a fit needs counts. Add --data FILE.")
        if self.generation is None:
            raise InputError("a fit needs the years in a generation. Add --generation 25, say.")
        loaded, K = model.with_range()
        rivals = [_rival(text) for given in self.compare or () for text in _models(given)]
        options: dict[str, Any] = vars(self) | {"compare": rivals, "K": K}
        return numeric.fit(loaded, options.pop("data"), **options)


def _models(text: str) -> list[str]:
    """The models in a list. A comma inside a setting, as in fitness=1,w, parts none."""
    from analytic.models.catalogue import MODELS

    models: list[str] = []
    for item in filter(str.strip, text.split(",")):
        name = item.split()[0]
        is_model = name.lower() in MODELS or re.search(r"\.py(:|$)", name)
        is_more = models and "=" in models[-1] and not is_model and name != "logistic"
        models.append(f"{models.pop()},{item}" if is_more else item)
    # The logistic curve is always compared.
    return [each for each in models if each.strip() != "logistic"]


def _rival(text: str) -> "Description | tuple[Description, str]":
    try:
        name, *settings = shlex.split(text)
    except ValueError:
        raise InputError(f"--compare {quoted(text)} has a stray quotation mark. Pair it.") from None
    model, K = Named(name, settings).with_range()
    return model if K is None else (model, K)


@printed
def fit(
    model: Named,
    timeout: Annotated[
        float, option("SECONDS", "The time to look for bifurcations along each parameter.")
    ] = 20,
    *,
    corpus: Corpus,
) -> Any:
    """Estimate a learner's parameters from dated corpus counts.

    Parameters that are left out, or given a range such as K=2..20, are estimated. plot and report
    take --data too.

    \b
    Examples:
      langdyn fit variational --data counts.csv --generation 25 --by context
      langdyn fit cue threshold=0.6 K=10 --data counts.csv --generation 25 --compare variational
    """
    return analytic.summary(corpus.fitted(model), timeout=timeout)
