"""Finds the formulas in a sentence, so that LaTeX sets them in the model's symbols."""

import re
from collections.abc import Collection
from itertools import accumulate

from analytic.document import Inline, Math, ModelName, Notation
from analytic.models.description import Description
from analytic.models.typed_map import Map

_NAME = r"[^\W\d]\w*"
_SIGNS = {"<=": r" \le ", ">=": r" \ge ", "!=": r" \ne ", "==": "=", "*": r" \cdot "}
_WORDS = {"inf": r"\infty ", "f": "f", "df": "f'"}


def symbols_of(model: Description) -> list[str]:
    """The names that stand for symbols in a sentence about this model."""
    return [*model.parameters, model.variable, "K"]


def in_words(name: ModelName) -> Inline:
    """A model for a paper: its name, and then its settings as mathematics, in brackets."""
    title, *settings = re.split(rf" (?={_NAME}=)", name.text)
    model, pairs = name.model, [setting.split("=", 1) for setting in settings]
    typed = next((value for key, value in pairs if key == "f"), "")
    names = {*re.findall(rf"\b({_NAME})\b(?!\()", typed), *(k for k, _ in pairs if len(k) == 1)}
    names = names - {"f"} | set(symbols_of(model) if model else ())
    parts: list[Inline] = []
    for key, value in pairs:
        low, dots, high = value.partition("..")
        if key == "f" and type(model) is Map:
            for variable, formula in zip(model.variables, model.formulas, strict=True):
                arrow = Notation(f"{variable} ->", rf"<{variable}> \mapsto")
                parts += [", ", (arrow, " ", Math(formula))]
        elif key in names:
            setting = " <= ".join(filter(None, (low, key, high))) if dots else f"{key} = {value}"
            parts += [", ", typeset(setting, {*names, *re.findall(r"\b[^\W\d]\b", value)})]
        elif key == "name" and title == "map":
            title = value
        elif key not in ("variables", "simplex") or type(model) is not Map:
            parts += [", ", f"{key} = ", typeset(value, names) if key == "f" else value]
    return (title, " (", *parts[1:], ")") if parts else title


def typeset(text: str, names: Collection[str]) -> Inline:
    r"""`text`, with each formula in the symbols `names` marked as one. Plain text is unchanged.

    >>> [getattr(part, "latex", part) for part in typeset("a <= b**2 or at a jump", ["a", "b"])]
    ['<a>  \\le  <b>^{2}', ' or at a jump']
    """
    # Before most words, "a" is the article.
    own = [re.escape(n) + r"\b" + r"(?! (?!is\b|and\b|or\b)[a-z])" * (n == "a") for n in names]
    operand = "|".join([*own, r"d?f(?=\()", r"inf\b", r"[0-9]+(?:\.[0-9]+)?\b"])
    term = rf"[(-]*(?<![\w.])(?:{operand})\)*"
    formula = rf"(?<![\w-])({term}(?:(?: ?(?:\*\*|[<>=!]=|\.\.|[-+*/^<>=]) ?|(?=\()){term})*)"
    parts: list[Inline] = []
    for place, piece in enumerate(re.split(formula, text)):
        parts += _marked(piece, names) if place % 2 else [piece]
    return tuple(part for part in parts if part)


def _marked(formula: str, names: Collection[str]) -> list[Inline]:
    """Brackets that open before the formula or close after it belong to the sentence."""
    surplus = formula.count("(") - formula.count(")")
    start, stop = max(surplus, 0), len(formula) + min(surplus, 0)
    inner = formula[start:stop]
    depths = list(accumulate((c == "(") - (c == ")") for c in inner))
    if min(depths) < 0 or depths[-1] or not re.search(_NAME, inner):
        return [formula]

    def written(token: re.Match[str]) -> str:
        return f"<{token[0]}>" if token[0] in names else (_SIGNS | _WORDS).get(token[0], token[0])

    latex = re.sub(r"(?:\*\*|\^) ?(?:\(([^()]*)\)|(-?[\w.]+)(?![\w.(]))", r"^{\1\2}", inner)
    if re.search(r"\*\*|\^(?!\{)|\} ?\^", latex):
        return [formula]
    latex = re.sub(rf"{_NAME}|[<>=!]=|\*|[<>]", lambda t: written(t) + " " * (t[0] in "<>"), latex)
    return [formula[:start], Notation(inner, latex.replace("..", r"\ldots ")), formula[stop:]]
